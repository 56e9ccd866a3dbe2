"""Every lookup starts from what this user may see.

A model reaches its project through a `project` field, or names the way in `project_path`, such as
`"batch__project"`. Nobody sees a row with `deleted_at` set, or anything that hangs from it.
"""

from collections.abc import Callable
from functools import cache, reduce, wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404

from apps.accounts.models import Membership, Project, User
from apps.accounts.permissions import Can

View = Callable[..., HttpResponseBase]


class UserRequest(HttpRequest):
    user: User


class MemberRequest(UserRequest):
    """What a view under `requires` is given."""

    project: Project
    membership: Membership


def visible[M: Model](model: type[M], user: User) -> QuerySet[M]:
    lookup = "__".join([*_steps_to_project(model), "memberships__user"])
    undeleted = dict.fromkeys(_deletion_marks(model))
    return model._default_manager.filter(**{lookup: user}, **undeleted)


@cache
def _deletion_marks(model: type[Model]) -> list[str]:
    """Lookups such as `run__batch__deleted_at`, by the shortest ways to each kind of owner."""
    marks: list[str] = []
    seen, level = {model}, [("", model)]
    while level:
        owners: list[tuple[str, Any]] = [
            (f"{way}{field.name}__", field.related_model)
            for way, step in level
            for field in step._meta.concrete_fields
            if field.is_relation and field.related_model not in seen
        ]
        marks += [f"{way}deleted_at" for way, owner in owners if hasattr(owner, "deleted_at")]
        seen |= {owner for _, owner in owners}
        level = [(way, owner) for way, owner in owners if hasattr(owner, "project_path")]
    return marks


def project_of(row: Model) -> Project:
    project: Any = reduce(getattr, _steps_to_project(type(row)), row)
    return project


def _steps_to_project(model: type[Model]) -> list[str]:
    return [] if model is Project else getattr(model, "project_path", "project").split("__")


def requires[M: Model](
    permission: Can | Callable[[M], Can], model: type[M]
) -> Callable[[View], View]:
    """Hand the view the row that the URL's `pk` names.

    Outside the row's project the answer is 404, as if there were no such row. A member whose role
    lacks the permission, which may depend on the row, gets 403.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: MemberRequest, pk: int, **kwargs: Any) -> HttpResponseBase:
            row = get_object_or_404(visible(model, request.user), pk=pk)
            request.project = project_of(row)
            request.membership = get_object_or_404(request.project.memberships, user=request.user)
            needed = permission if isinstance(permission, Can) else permission(row)
            if not request.membership.can(needed):
                raise PermissionDenied
            return view(request, row, **kwargs)

        return guarded

    return decorate
