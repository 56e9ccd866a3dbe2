import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from apps.accounts import links, services
from apps.accounts.models import AuditEvent, OneTimeLink, Project, User
from brixel.errors import InputError
from tests.web.routes.table import PASSWORD

NEW = "sweeter-each-year"
ACCOUNT = {"username": "Newcomer", "password1": NEW, "password2": NEW}
PROJECT = {"project": "Berries", "instrument": "Bench", "kind": "spectrometer"}
NEW_PASSWORD = {"new_password1": NEW, "new_password2": NEW}


def signs_in(username, password):
    typed = {"username": username, "password": password}
    return Client().post(reverse("accounts:sign_in"), typed).status_code == 302


def test_the_first_start_link_works_once(db, client):
    replaced, link = links.first_start_link(), links.first_start_link()
    assert client.get(replaced).status_code == 410
    assert link.split("/")[2] not in str(OneTimeLink.objects.values().get())
    weak = {"password1": "password", "password2": "password"}
    assert "too common" in client.post(link, ACCOUNT | PROJECT | weak).text
    landing = client.post(link, ACCOUNT | PROJECT, follow=True)
    assert (landing.status_code, landing.resolver_match.view_name) == (200, "reports:home")
    project = Project.objects.get()
    assert (project.instruments.get().name, project.memberships.get().role) == ("Bench", "admin")
    assert not project.simulated
    assert Client().post(link, ACCOUNT | PROJECT | {"username": "second"}).status_code == 410
    assert links.first_start_link() is None
    assert signs_in("NEWCOMER", NEW)


def test_a_reset_link_works_once_and_ends_other_sessions(lab, client, client_of):
    old_session = client_of(lab.qa)
    link = links.reset_link_from_console("QA")
    assert client.post(link, NEW_PASSWORD).status_code == 302
    assert (signs_in("qa", NEW), signs_in("qa", PASSWORD)) == (True, False)
    assert client.get(link).status_code == 410
    assert old_session.get(lab.project.get_absolute_url()).status_code == 302


def test_links_expire_and_serve_one_purpose(lab, client):
    link = links.invitation_link(lab.project, "Newcomer", "qa", lab.admin)
    assert client.get(link.replace("/join/", "/reset/")).status_code == 410
    assert client.get(link).status_code == 200
    OneTimeLink.objects.update(expires_at=timezone.now())
    assert client.get(link).status_code == 410


def test_an_invitation_makes_an_account_or_adds_to_one(lab, client, client_of):
    first, second = (links.invitation_link(lab.project, "x", "qa", lab.admin) for _ in range(2))
    assert "taken" in client.post(first, ACCOUNT | {"username": "Stranger"}).text
    assert "already a member" in client_of(lab.breeder).post(first).text
    client.post(first, ACCOUNT)
    client_of(lab.stranger).post(second)
    checkers = lab.project.memberships.filter(role="qa").values_list("user__username", flat=True)
    assert set(checkers) == {"qa", "newcomer", "stranger"}
    assert not OneTimeLink.objects.exists()


def test_an_invitation_dies_with_its_senders_role(lab, client):
    link = links.invitation_link(lab.project, "Myself again", "admin", lab.admin)
    services.change_role(lab.qa.memberships.get(), "admin", lab.admin)
    services.remove_member(lab.admin.memberships.get(), lab.qa)
    assert client.post(link, ACCOUNT).status_code == 410
    assert not User.objects.filter(username="newcomer").exists()


def test_an_admin_cannot_take_over_an_account_that_reaches_other_projects(lab, client):
    issued_earlier = links.reset_link_from_admin(lab.qa, lab.admin)
    assert client.get(issued_earlier).status_code == 200
    services.add_member(lab.other, lab.qa, "breeder", lab.stranger)
    with pytest.raises(InputError, match="also belongs"):
        links.reset_link_from_admin(lab.qa, lab.admin)
    assert client.post(issued_earlier, NEW_PASSWORD).status_code == 410
    assert signs_in("qa", PASSWORD)


def test_links_made_on_the_server_itself_use_its_network_address(lab, client_of, settings):
    settings.SITE_ADDRESS = "http://lab-pc:8000"
    url = reverse("accounts:members", args=[lab.project.pk])
    page = client_of(lab.admin).post(url, {"invitee": "x", "role": "qa"}, HTTP_HOST="localhost")
    assert "http://lab-pc:8000/join/" in page.text


@pytest.mark.parametrize("route", ["accounts:member_role", "accounts:member_deactivate"])
def test_the_last_admin_stays(lab, client_of, route):
    client, url = client_of(lab.admin), reverse(route, args=[lab.admin.memberships.get().pk])
    assert "only admin" in client.post(url, {"role": "qa"}, follow=True).text
    services.change_role(lab.qa.memberships.get(), "admin", lab.admin)
    assert client.post(url, {"role": "qa"}, follow=True).status_code == 200
    assert lab.project.memberships.get(role="admin").user == lab.qa


def test_changing_a_password_takes_the_old_one(lab, client_of):
    client, url = client_of(lab.qa), reverse("accounts:password")
    client.post(url, NEW_PASSWORD | {"old_password": "wrong"})
    assert not signs_in("qa", NEW)
    page = client.post(url, NEW_PASSWORD | {"old_password": PASSWORD}, follow=True)
    assert "is changed" in page.text
    assert signs_in("qa", NEW)


def test_a_new_project_is_apart_from_the_first(lab, client_of):
    url = reverse("accounts:new_project", args=[lab.project.pk])
    made = client_of(lab.admin).post(url, PROJECT).url
    assert "Simulated data" not in client_of(lab.admin).get(made).text
    assert client_of(lab.breeder).get(made).status_code == 404


def test_the_audit_trail_is_append_only(lab):
    event, events = AuditEvent.objects.first(), lab.project.audit_events.all()
    for change in (event.save, event.delete, events.delete, lambda: events.update(summary="")):
        with pytest.raises(TypeError, match="append-only"):
            change()
