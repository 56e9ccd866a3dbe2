"""Who is calling, and which rows they can reach. A session cookie counts for nothing here."""

from collections.abc import Iterable

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer

from apps.accounts.access import MemberRequest, visible
from apps.accounts.permissions import GRANTS, Can, Role
from apps.api.models import Token
from apps.api.tokens import recognise
from apps.catalog.models import Trait
from brixel.errors import InputError

NO_TOKEN = "Send a token from the API tokens page, in the header “Authorization: Bearer TOKEN”."
DEAD_TOKEN = "This token is unknown, revoked or expired, or its owner no longer has access."


class Bearer(HttpBearer):
    """Checks the role before the body is read, and makes the request a MemberRequest."""

    def __init__(self, permission: Can = Can.READ) -> None:
        super().__init__()
        self.permission = permission

    def __call__(self, request: HttpRequest) -> Token:
        if token := super().__call__(request):
            return token
        raise HttpError(401, NO_TOKEN)

    def authenticate(self, request: HttpRequest, token: str) -> Token:
        found = recognise(token.strip())
        if found is None:
            raise HttpError(401, DEAD_TOKEN)
        member = found.membership
        vars(request).update(user=member.user, project=member.project, membership=member)
        require(request, self.permission)  # type: ignore[arg-type]
        return found


def roles_with(permission: Can) -> str:
    *others, last = (str(role.label) for role in Role if permission in GRANTS[role])
    return f"{', '.join(others)} or {last}" if others else last


def require(request: MemberRequest, permission: Can) -> None:
    if not request.membership.can(permission):
        own = request.membership.get_role_display()
        cause = f"This takes the role {roles_with(permission)}, and this token's owner is {own}."
        raise HttpError(403, cause)


def rows_of[M: Model](request: MemberRequest, model: type[M]) -> QuerySet[M]:
    """In the token's project only, although its owner may belong to others."""
    path = getattr(model, "project_path", "project")
    return visible(model, request.user).filter(**{path: request.project})


def find[M: Model](request: MemberRequest, model: type[M], pk: int) -> M:
    return one_of(rows_of(request, model), pk)


def find_if_given[M: Model](request: MemberRequest, model: type[M], pk: int | None) -> M | None:
    return None if pk is None else find(request, model, pk)


def find_all[M: Model](request: MemberRequest, model: type[M], pks: Iterable[int]) -> list[M]:
    rows, wanted = rows_of(request, model), list(dict.fromkeys(pks))
    found = rows.in_bulk(wanted)
    return [found.get(pk) or one_of(rows, pk) for pk in wanted]


def one_of[M: Model](rows: QuerySet[M], pk: int) -> M:
    """Another project's row gets the same answer as one that does not exist."""
    if row := rows.filter(pk=pk).first():
        return row
    raise HttpError(404, f"This project has no {rows.model._meta.verbose_name} {pk}.")


def trait_with_key(request: MemberRequest, key: str) -> Trait:
    traits = {trait.key: trait for trait in request.project.traits.all()}
    if key not in traits:
        raise InputError(f"This project has no trait “{key}”; use {', '.join(traits)}.")
    return traits[key]


def narrowed[M: Model](rows: QuerySet[M], **wanted: object) -> QuerySet[M]:
    """By those of a list's filters that were given."""
    return rows.filter(**{name: value for name, value in wanted.items() if value is not None})
