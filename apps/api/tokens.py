"""Making, recognising and revoking tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.models import Membership, User
from apps.api.models import Token

PREFIX = "brixel_"  # lets people and secret scanners know one when they see it


@transaction.atomic
def issue(membership: Membership, name: str, days: int | None = None) -> str:
    """Returns the secret, which cannot be had again."""
    secret = PREFIX + secrets.token_urlsafe(32)
    token = Token(membership=membership, name=name, secret_hash=_hash(secret), ending=secret[-4:])
    token.expires_at = token.created_at + timedelta(days=days) if days else None
    audit.validate(token)
    token.save()
    summary = f"Made the API token “{token}”"
    audit.record(membership.user, "token.created", token, summary, expires_at=token.expires_at)
    return secret


@transaction.atomic
def revoke(token: Token, by: User) -> None:
    summary = f"Revoked the API token “{token}” of {token.membership.user.username}"
    audit.record(by, "token.revoked", token, summary)
    token.delete()


def recognise(secret: str) -> Token | None:
    """The working token that has this secret. Its use is noted."""
    tokens = Token.objects.select_related("membership__user", "membership__project")
    token = tokens.filter(secret_hash=_hash(secret)).first()
    if token is None or token.has_expired or not token.membership.user.is_active:
        return None
    if token.last_used_on != (today := timezone.localdate()):
        Token.objects.filter(pk=token.pk).update(last_used_on=today)
    return token


def _hash(secret: str) -> str:
    """256 random bits cannot be guessed, so they need no slow hash."""
    return hashlib.sha256(secret.encode()).hexdigest()
