"""The rows of the route table. Each other module in this folder holds one app's.

Pages are its `ROUTES`. The API's routes are `CALLS`, in api.py, and the forms that take ids are
`FORMS`, in forms.py.
"""

from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import Model

MARKUP = "<i>'\"&"
PASSWORD = "ripe-and-ready"

ADMIN = frozenset({"admin"})
BREEDER = ADMIN | {"breeder"}
QA = ADMIN | {"qa"}
MEMBERS = BREEDER | QA
SIGNED_IN = MEMBERS | {"stranger"}
ANYONE = SIGNED_IN | {"anonymous"}


@dataclass(frozen=True)
class Route:
    name: str
    allowed: frozenset[str]
    # Given the `lab` fixture, the URL's arguments. It may make the rows that they name.
    args: Callable = lambda lab: []
    get: int = 200  # what those allowed get for a GET; 405 if it takes only POST


@dataclass(frozen=True)
class Call:
    """A valid request to the API, or a valid form, in terms of a lab of `two_labs`."""

    name: str
    allowed: frozenset[str] = MEMBERS
    row: str = ""  # the lab's attribute that the URL names
    # Given the lab, the body or query. Rows stand for their ids, and are swapped for foreign ones.
    data: Callable = lambda lab: {}
    status: int = 200
    more_args: tuple = ()

    def args(self, lab):
        return [getattr(lab, self.row).pk, *self.more_args] if self.row else []

    def id_fields(self, lab):
        return [name for name, value in self.data(lab).items() if _holds_rows(value)]

    def sent(self, lab, foreign_lab=None, foreign_field=None, keep_own=True):
        data = self.data(lab)
        if foreign_field:
            own, foreign = data[foreign_field], self.data(foreign_lab)[foreign_field]
            data[foreign_field] = own + foreign if keep_own and isinstance(own, list) else foreign
        return {name: _as_ids(value) for name, value in data.items()}


def _holds_rows(value):
    return isinstance(value[0] if isinstance(value, list) and value else value, Model)


def _as_ids(value):
    if not _holds_rows(value):
        return value
    return [row.pk for row in value] if isinstance(value, list) else value.pk


def given(**data):
    return lambda lab: dict(data)


def rows(fixed=None, **attributes):
    """Each field with the name of the lab's row for it, or a list of such names."""

    def data(lab):
        return (fixed or {}) | {
            field: [getattr(lab, n) for n in name] if isinstance(name, list) else getattr(lab, name)
            for field, name in attributes.items()
        }

    return data


def project(lab):
    return [lab.project.pk]


def batch(lab):
    return [lab.batch.pk]
