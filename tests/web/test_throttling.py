"""Wrong passwords are slowed, and keep nobody else out."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client
from django.urls import reverse

from apps.accounts import links, throttling
from apps.accounts.models import SignInAttempt
from tests.web.routes.table import PASSWORD

SIGNED_IN, WRONG, WAIT = 302, 200, 429


def sign_in(username="qa", password="wrong", address="192.0.2.1", client=None, **headers):
    fields = {"username": username, "password": password}
    url = reverse("accounts:sign_in")
    return (client or Client()).post(url, fields, REMOTE_ADDR=address, **headers)


def statuses(responses):
    return [response.status_code for response in responses]


def let_pass(minutes):
    SignInAttempt.objects.update(at=F("at") - timedelta(minutes=minutes))


@pytest.mark.parametrize("username", ["qa", "nobody"])
def test_the_sixth_try_must_wait_whether_or_not_the_account_exists(lab, username):
    assert statuses(sign_in(username) for _ in range(6)) == [WRONG] * 5 + [WAIT]
    assert sign_in(username, PASSWORD).status_code == WAIT
    assert sign_in("admin", PASSWORD).status_code == SIGNED_IN
    assert sign_in("qa", PASSWORD, "192.0.2.2").status_code == SIGNED_IN


def test_the_wait_is_stated_and_trying_again_does_not_lengthen_it(lab):
    for _ in range(5):
        sign_in()
    let_pass(10)
    for _ in range(6):
        assert "Try again in 5 min" in sign_in().text
    let_pass(5)
    assert sign_in(password=PASSWORD).status_code == SIGNED_IN


def test_right_passwords_are_not_counted(lab):
    assert statuses(sign_in(password=PASSWORD) for _ in range(7)) == [SIGNED_IN] * 7


def test_a_known_browser_gets_in_while_its_username_must_wait_everywhere_else(lab):
    own = Client()
    sign_in(password=PASSWORD, client=own)
    own.post(reverse("accounts:sign_out"))
    answers = statuses(sign_in(address=f"192.0.2.{number}") for number in range(26))
    assert answers == [WRONG] * 25 + [WAIT]
    assert sign_in(password=PASSWORD, client=own).status_code == SIGNED_IN
    assert statuses(sign_in(client=own) for _ in range(6)) == [WRONG] * 5 + [WAIT]


def test_one_address_has_an_allowance_over_all_usernames(lab, monkeypatch):
    monkeypatch.setattr(throttling, "MOST_FROM_ADDRESS", 3)
    assert statuses(sign_in(name) for name in "abcd") == [WRONG] * 3 + [WAIT]


def test_an_ipv6_network_counts_as_one_address(lab):
    answers = statuses(sign_in(address=f"2001:db8::{number}") for number in range(6))
    assert answers == [WRONG] * 5 + [WAIT]
    assert sign_in(address="2001:db8:0:1::1").status_code == WRONG


def test_without_a_proxy_a_stated_address_is_ignored(lab):
    answers = statuses(sign_in(HTTP_X_FORWARDED_FOR=f"192.0.2.{number}") for number in range(6))
    assert answers == [WRONG] * 5 + [WAIT]


def test_a_password_typed_as_the_username_is_not_kept(lab):
    sign_in(username=PASSWORD)
    assert SignInAttempt.objects.exists()
    assert PASSWORD not in str(list(SignInAttempt.objects.values()))


def test_a_password_link_ends_the_wait_for_the_browser_that_uses_it(lab, client):
    assert statuses(sign_in(client=client) for _ in range(6))[-1] == WAIT
    new = dict.fromkeys(("new_password1", "new_password2"), "sweet-and-sound")
    client.post(links.reset_link_from_console("qa"), new)
    assert sign_in(password="sweet-and-sound").status_code == WAIT
    assert sign_in(password="sweet-and-sound", client=client).status_code == SIGNED_IN
