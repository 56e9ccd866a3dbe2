from apps.api.tokens import issue
from tests.web.routes.table import BREEDER, MARKUP, MEMBERS, Route, project


def breeders_token(lab):
    member = lab.breeder.memberships.get()
    issue(member, MARKUP)
    return [member.tokens.get().pk]


def project_with_token(lab):
    breeders_token(lab)
    return project(lab)


ROUTES = [
    Route("tokens:list", MEMBERS, project_with_token),
    Route("tokens:revoke", BREEDER, breeders_token, get=405),
]
