import re
import socket
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from apps.accounts import links, services
from apps.api import tokens
from brixel.errors import InputError
from tests.web.routes.table import PASSWORD


def invite(client, lab, **typed):
    url = reverse("accounts:members", args=[lab.project.pk])
    return client.post(url, {"invitee": "R&D", "role": "qa", "email": "rd@lab.example", **typed})


def test_deactivating_ends_access_at_once_and_in_one_project_only(lab, client_of):
    member = services.add_member(lab.other, lab.qa, "breeder", lab.stranger)
    admin, client = client_of(lab.stranger), client_of(lab.qa)

    def statuses():
        return [client.get(p.get_absolute_url()).status_code for p in (lab.other, lab.project)]

    token = tokens.issue(member, "Sorting line")
    assert statuses() == [200, 200] and tokens.recognise(token)
    admin.post(reverse("accounts:member_deactivate", args=[member.pk]))
    assert statuses() == [404, 200] and not tokens.recognise(token)
    assert client.login(username="qa", password=PASSWORD)
    admin.post(reverse("accounts:member_reactivate", args=[lab.qa.deactivations.get().pk]))
    assert statuses() == [200, 200]
    assert lab.other.memberships.get(user=lab.qa).role == "breeder"
    actions = lab.other.audit_events.values_list("action", flat=True)[:2]
    assert list(actions) == ["member.reactivated", "member.deactivated"]


def test_signing_in_and_switching_project_lead_to_the_home_page(lab, client):
    services.add_member(lab.other, lab.qa, "qa", lab.stranger)
    own, other = (reverse("reports:home", args=[each.pk]) for each in (lab.project, lab.other))
    typed = {"username": "qa", "password": PASSWORD}
    landing = client.post(reverse("accounts:sign_in"), typed, follow=True)
    assert landing.redirect_chain[-1][0] == own
    assert f'href="{other}"' in landing.text


def test_no_link_leads_round_a_deactivation(lab):
    services.add_member(lab.other, lab.qa, "qa", lab.stranger)
    token = links.invitation_link(lab.project, "x", "admin", lab.admin).split("/")[2]
    services.deactivate(lab.project.memberships.get(user=lab.qa), lab.admin)
    with pytest.raises(InputError, match="was deactivated"):
        links.accept_invitation(links.find(token, links.Purpose.INVITATION), lab.qa)
    # Its password would open the first project again on reactivation.
    with pytest.raises(InputError, match="not an admin"):
        links.reset_link_from_admin(lab.qa, lab.stranger)


def test_links_are_mailed_as_well_as_shown(lab, client_of, client, mail_server, mailoutbox):
    admin = client_of(lab.admin)
    page = invite(admin, lab, invitee="R&D\nBcc: x@lab.example")
    [mail] = mailoutbox
    url = re.search(r"http://\S+", mail.body)[0]
    assert url in page.text
    assert mail.recipients() == ["rd@lab.example"]
    assert "\n" not in mail.subject and str(lab.project) in mail.body
    client.post(url, {"username": "rd", "password1": PASSWORD, "password2": PASSWORD})
    member = lab.project.memberships.get(user__username="rd")
    admin.post(reverse("accounts:member_password", args=[member.pk]))
    assert mailoutbox[1].to == ["rd@lab.example"] and "/reset/" in mailoutbox[1].body


def test_without_a_mail_server_nothing_is_mailed(lab, client_of, mailoutbox):
    assert "/join/" in invite(client_of(lab.admin), lab).text
    assert mailoutbox == []


def test_a_mail_that_fails_loses_no_link(lab, client_of, mail_server, settings):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        options = {"host": "127.0.0.1", "port": deaf.getsockname()[1]}
        settings.MAILERS = {"default": {"OPTIONS": options}}
        page = invite(client_of(lab.admin), lab).text
    assert "could not be sent" in page and "/join/" in page


def test_members_keep_their_own_details(lab, client_of):
    client_of(lab.qa).post(reverse("accounts:details"), {"name": "QA", "email": "qa@lab.example"})
    assert ("email", ["empty", "qa@lab.example"]) in lab.project.audit_events.first().changes


def test_the_trail_is_filtered_by_person_topic_day_and_words(lab, fruit, client_of):
    client, url = client_of(lab.qa), reverse("accounts:audit", args=[lab.project.pk])
    today = timezone.localdate()

    def actions(**query):
        return [event.action for event in client.get(url, query).context["page"]]

    assert actions(who="breeder") == actions(q="3 FRUIT") == ["samples.added"]
    assert actions(topic="Batches and fruit") == ["samples.added", "batch.created"]
    assert actions(since=today, until=today) == actions()
    for nothing in ({"until": today - timedelta(1)}, {"who": "stranger"}, {"until": "9999-12-31"}):
        assert actions(**nothing) == []
