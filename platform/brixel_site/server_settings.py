"""What the server profile changes: PostgreSQL, Redis, perhaps S3, and a TLS proxy in front."""

import os
from urllib.parse import quote, urlsplit

import environ

from brixel.errors import InputError


def _required(name: str, shortest: int = 1) -> str:
    value = os.environ.get(name, "")
    if not value:
        raise InputError(f"the server profile needs {name} in its environment")
    if len(value) < shortest or (shortest > 1 and len(set(value)) < 5):
        raise InputError(f"{name} must be at least {shortest} random characters")
    return value


SECRET_KEY = _required("BRIXEL_SECRET_KEY", 50)

DATABASES = {
    "default": environ.Env.db_url_config(_required("BRIXEL_DATABASE_URL"))
    | {
        "PASSWORD": _required("BRIXEL_DATABASE_PASSWORD", 12),
        "CONN_MAX_AGE": 60,
        "CONN_HEALTH_CHECKS": True,
    }
}
DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)

_redis = urlsplit(_required("BRIXEL_REDIS_URL"))
_redis_password = quote(_required("BRIXEL_REDIS_PASSWORD", 12), safe="")
CELERY_BROKER_URL = _redis._replace(netloc=f":{_redis_password}@{_redis.netloc}").geturl()
# A page never waits for the broker, and a worker waits for ever.
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, float] = {
    "max_retries": 0,
    "socket_connect_timeout": 2,
    "socket_timeout": 5,
    "socket_keepalive": True,
}
CELERY_TASK_PUBLISH_RETRY_POLICY = {"max_retries": 1, "interval_start": 0}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False

if _bucket := os.environ.get("BRIXEL_S3_BUCKET"):
    FILE_STORE = {
        "BACKEND": "apps.files.bucket.BucketStorage",
        "OPTIONS": {
            "bucket_name": _bucket,
            "endpoint_url": _required("BRIXEL_S3_ENDPOINT"),
            "region_name": _required("BRIXEL_S3_REGION"),
            "access_key": _required("BRIXEL_S3_ACCESS_KEY"),
            "secret_key": _required("BRIXEL_S3_SECRET_KEY"),
        },
    }

_address = urlsplit(_required("BRIXEL_ADDRESS"))
if _address.scheme != "https" or not _address.hostname or _address.path.strip("/"):
    raise InputError("BRIXEL_ADDRESS must be https:// and a host, with no path")
SITE_ADDRESS = f"https://{_address.netloc.removesuffix(':443')}"
_host = f"[{_address.hostname}]" if ":" in _address.hostname else _address.hostname
ALLOWED_HOSTS = [_host, "127.0.0.1"]  # the second for the health check

# Only the proxy can reach gunicorn, and it replaces these two headers.
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
CLIENT_ADDRESS_HEADER = "HTTP_X_FORWARDED_FOR"

SECURE_SSL_REDIRECT = True
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
SECURE_CROSS_ORIGIN_OPENER_POLICY = "same-origin"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
# The prefix stops other hosts of an institute's domain from setting them.
SESSION_COOKIE_NAME = f"__Host-brixel_session_{_address.port or 443}"
CSRF_COOKIE_NAME = f"__Host-brixel_csrf_{_address.port or 443}"

LOG_LEVEL = "INFO"
