"""Slowing the guessing of passwords, without letting a guesser keep the real users out.

A browser in which a user has been before carries a signed cookie, and has an allowance of its own.
Wrong guesses made anywhere else never touch it, even from the same address.
"""

import ipaddress
import math
import secrets
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.utils.crypto import salted_hmac

from apps.accounts.models import SignInAttempt, User
from brixel.errors import InputError

WINDOW = timedelta(minutes=15)
MOST_FROM_ONE_PLACE = 5  # for one username
MOST_FOR_USERNAME = 25
MOST_FROM_ADDRESS = 100
BROWSER_KNOWN_FOR = timedelta(days=365)


def begin_attempt(request: HttpRequest, username: str) -> QuerySet[SignInAttempt]:
    """Delete the rows returned if the password was right.

    They are written before it is checked, so guesses sent all at once are counted too.
    """
    now = timezone.now()
    SignInAttempt.objects.filter(at__lte=now - WINDOW).delete()
    allowances = _allowances(request, User.normalize_username(username))
    rows = SignInAttempt.objects.bulk_create(SignInAttempt(key=key, at=now) for key in allowances)
    attempt = SignInAttempt.objects.filter(pk__in=[row.pk for row in rows])
    latest = SignInAttempt.objects.order_by("-at").values_list("at", flat=True)
    spent = [at for key, most in allowances.items() for at in latest.filter(key=key)[most:][:1]]
    if spent:
        attempt.delete()  # a refused attempt does not lengthen the wait
        minutes = math.ceil((max(spent) + WINDOW - now) / timedelta(minutes=1))
        raise InputError(
            f"Too many wrong passwords. Try again in {minutes} min, "
            "or ask an admin of your project for a password link."
        )
    return attempt


def remember_browser(response: HttpResponseBase, user: User) -> None:
    response.set_signed_cookie(
        _cookie_name(user.username),
        secrets.token_urlsafe(12),
        max_age=BROWSER_KNOWN_FOR,
        path="/sign-in/",
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def _allowances(request: HttpRequest, username: str) -> dict[str, int]:
    name = _cookie_name(username)
    if browser := request.get_signed_cookie(name, None, max_age=BROWSER_KNOWN_FOR):
        return {_key("browser", browser): MOST_FROM_ONE_PLACE}
    address = _client_address(request)
    return {
        _key("place", address, username): MOST_FROM_ONE_PLACE,
        _key("username", username): MOST_FOR_USERNAME,
        _key("address", address): MOST_FROM_ADDRESS,
    }


def _client_address(request: HttpRequest) -> str:
    """Of a list, only the last entry is our proxy's word. One IPv6 client has a whole /64."""
    stated = request.META.get(settings.CLIENT_ADDRESS_HEADER, "").rpartition(",")[2].strip()
    try:
        address = ipaddress.ip_address(stated)
    except ValueError:
        return ""
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or ipaddress.ip_network((int(address), 64), strict=False))
    return str(address)


def _cookie_name(username: str) -> str:
    return f"brixel_known_{_key('cookie', username)[:12]}"


def _key(*parts: str) -> str:
    """Hashed, because people type their password into the username's box."""
    return salted_hmac(__name__, repr(parts), algorithm="sha256").hexdigest()
