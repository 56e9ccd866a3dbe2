"""The rows of the route table. Each other module in this folder holds one app's, as `ROUTES`."""

from collections.abc import Callable
from dataclasses import dataclass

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


def project(lab):
    return [lab.project.pk]


def batch(lab):
    return [lab.batch.pk]
