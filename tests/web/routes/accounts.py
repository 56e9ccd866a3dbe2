from apps.accounts import links, services
from tests.web.routes.table import ADMIN, ANYONE, MARKUP, PASSWORD, QA, SIGNED_IN, Route, project


def token_of(path):
    return [path.split("/")[2]]


def member(lab):
    return [lab.breeder.memberships.get().pk]


def deactivated(lab):
    user = services.create_user("former", PASSWORD, MARKUP)
    member = services.add_member(lab.project, user, "qa", lab.admin)
    return [services.deactivate(member, lab.admin).pk]


def invitation_token(lab):
    return token_of(links.invitation_link(lab.project, MARKUP, "qa", lab.admin))


def invitation(lab):
    invitation_token(lab)
    return [links.open_invitations(lab.project).get().pk]


ROUTES = [
    Route("accounts:home", SIGNED_IN, get=302),
    Route("accounts:sign_in", ANYONE),
    Route("accounts:sign_out", SIGNED_IN, get=405),
    Route("accounts:password", SIGNED_IN),
    Route("accounts:details", SIGNED_IN),
    Route("accounts:first_start", ANYONE, lambda lab: ["spent"], get=410),
    Route("accounts:reset", ANYONE, lambda lab: token_of(links.reset_link_from_console("qa"))),
    Route("accounts:invitation", ANYONE, invitation_token),
    Route("accounts:new_project", ADMIN, project),
    Route("accounts:audit", QA, project),
    Route("accounts:members", ADMIN, project),
    Route("accounts:member_role", ADMIN, member, get=405),
    Route("accounts:member_deactivate", ADMIN, member, get=405),
    Route("accounts:member_reactivate", ADMIN, deactivated, get=405),
    Route("accounts:member_remove", ADMIN, deactivated, get=405),
    Route("accounts:member_password", ADMIN, member, get=405),
    Route("accounts:invitation_withdraw", ADMIN, invitation, get=405),
]
