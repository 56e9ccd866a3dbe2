import hashlib
import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from apps.accounts import services as members
from apps.accounts.models import AuditEvent, User
from apps.api.models import Token
from apps.api.tokens import issue
from tests.web.api.calling import Caller


@pytest.fixture
def page(lab):
    return reverse("tokens:list", args=[lab.project.pk])


def test_a_token_is_shown_once_and_only_its_hash_is_kept(lab, page, client_of):
    client = client_of(lab.qa)
    shown = client.post(page, {"name": "Line 2", "days": 0})
    secret = re.search(r'value="(brixel_[\w-]{43})"', shown.text)[1]
    assert "no-store" in shown["Cache-Control"]
    assert Token.objects.get().secret_hash == hashlib.sha256(secret.encode()).hexdigest()
    kept = [client.get(page).text, list(Token.objects.values()), list(AuditEvent.objects.values())]
    exported = client.get(page, {"format": "csv"}).getvalue().decode()
    assert f"qa,Line 2,{secret[-4:]}" in exported.replace("'", "")
    assert secret not in str([*kept, exported, dict(client.session)])
    assert Caller(secret).get_caller() == {
        "username": "qa",
        "role": "qa",
        "project": {"id": lab.project.pk, "name": lab.project.name, "simulated": True},
    }
    assert Token.objects.get().last_used_on == timezone.localdate()


def test_a_token_has_its_owners_role_of_the_moment(lab):
    caller = Caller.of(lab.breeder)
    caller.add_trait(name="Colour")
    members.change_role(lab.breeder.memberships.get(), "qa", lab.admin)
    cause = caller.refusal(403, "add_trait", name="Size")
    assert cause == "This takes the role Breeder or Admin, and this token's owner is QA."


def removed_and_added_again(lab):
    members.remove_member(lab.qa.memberships.get(), lab.admin)
    members.add_member(lab.project, lab.qa, "qa", lab.admin)


def deactivated_and_reactivated(lab):
    members.reactivate(members.deactivate(lab.qa.memberships.get(), lab.admin), lab.admin)


def account_closed(lab):
    User.objects.filter(pk=lab.qa.pk).update(is_active=False)


def expired(lab):
    token = Token.objects.get()
    assert token.expires_at - token.created_at == timedelta(days=7)
    Token.objects.update(expires_at=timezone.now())


@pytest.mark.parametrize(
    "end", [removed_and_added_again, deactivated_and_reactivated, account_closed, expired]
)
def test_a_token_dies(lab, end):
    caller = Caller(issue(lab.qa.memberships.get(), "Line", days=7))
    caller.get_caller()
    end(lab)
    assert "revoked or expired" in caller.refusal(401, "get_caller")


def test_an_admin_sees_and_revokes_anyones_token_and_both_ends_are_audited(lab, page, client_of):
    caller = Caller(issue(lab.qa.memberships.get(), "Line 2"))
    issue(lab.stranger.memberships.get(), "Theirs")
    assert "Line 2</th>" not in client_of(lab.breeder).get(page).text
    listed = client_of(lab.admin).get(page).text
    assert "Line 2</th>" in listed and "Theirs" not in listed
    client_of(lab.admin).post(reverse("tokens:revoke", args=[Token.objects.get(name="Line 2").pk]))
    caller.refusal(401, "get_caller")
    events = lab.project.audit_events.filter(subject_type="api.token")
    assert [(event.action, event.actor) for event in events] == [
        ("token.revoked", lab.admin),
        ("token.created", lab.qa),
    ]


def test_what_a_token_does_is_audited_as_its_owners(lab):
    Caller.of(lab.breeder).change_batch(lab.batch.pk, site="North")
    event = lab.project.audit_events.first()
    assert (event.actor, event.changes) == (lab.breeder, [("site", ["empty", "North"])])


def test_a_session_opens_no_route_and_a_token_no_page(lab, page, client_of):
    refused = client_of(lab.admin).get("/api/v1/me")
    assert (refused.status_code, refused["WWW-Authenticate"]) == (401, "Bearer")
    assert Caller.of(lab.admin).client.get(page).status_code == 302


def test_the_page_takes_as_many_queries_for_50_tokens_as_for_2(lab, page, client_of):
    client, counts = client_of(lab.admin), []
    client.get(page)
    for more in (2, 48):
        for _ in range(more):
            issue(lab.qa.memberships.get(), "Line")
        with CaptureQueriesContext(connection) as queries:
            client.get(page)
        counts.append(len(queries))
    assert counts[0] == counts[1]
