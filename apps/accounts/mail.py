"""One-time links by mail. Optional: an admin is always shown the link as well."""

from email.errors import MessageError

from django.core.exceptions import ImproperlyConfigured
from django.core.mail import mailers, send_mail

from brixel.errors import InputError


def is_configured() -> bool:
    return "default" in mailers


def send(address: str, subject: str, text: str) -> None:
    try:
        send_mail(" ".join(subject.split()), text, None, [address])
    except (OSError, ValueError, MessageError, ImproperlyConfigured) as error:
        raise InputError(f"The mail to {address} could not be sent: {error}") from error
