"""One-time links by mail. Optional: an admin is always shown the link as well."""

from email.errors import MessageError

import environ
from django.core.exceptions import ImproperlyConfigured
from django.core.mail import get_connection, send_mail

from brixel.errors import InputError

TIMEOUT_SECONDS = 10

_env = environ.Env()


def is_configured() -> bool:
    return all(_env(name, default="") for name in ("BRIXEL_MAIL_URL", "BRIXEL_MAIL_FROM"))


def send(address: str, subject: str, text: str) -> None:
    try:
        server = _env.email_url("BRIXEL_MAIL_URL")
        connection = get_connection(
            server["EMAIL_BACKEND"],
            host=server["EMAIL_HOST"],
            port=server["EMAIL_PORT"],
            username=server["EMAIL_HOST_USER"],
            password=server["EMAIL_HOST_PASSWORD"],
            use_tls=server.get("EMAIL_USE_TLS", False),
            use_ssl=server.get("EMAIL_USE_SSL", False),
            timeout=TIMEOUT_SECONDS,
        )
        one_line = " ".join(subject.split())
        send_mail(one_line, text, _env("BRIXEL_MAIL_FROM"), [address], connection=connection)
    except (OSError, ValueError, MessageError, ImproperlyConfigured) as error:
        raise InputError(f"The mail to {address} could not be sent: {error}") from error
