"""The embedded profile: SQLite, an in-memory broker and files in one data folder.

With BRIXEL_PROFILE=server, `server_settings` replaces some of these.
"""

import gc
import hashlib
import os
from importlib.resources import files
from pathlib import Path
from typing import Any

import environ
import tzlocal
from django.core.exceptions import ImproperlyConfigured
from django.utils.csp import CSP

from brixel.errors import InputError
from brixel_site import installation

env = environ.Env()

# A full collection walks all of Django and SciPy. At the usual rate, those walks take a third of
# the time that a large table needs to be stored or exported.
gc.set_threshold(700, 10, 100)

DATA_DIR = installation.create_private(installation.data_folder())
# Beside the stored files, so that moving or linking between the two copies nothing.
SCRATCH_DIR = installation.create_private(
    Path(env("BRIXEL_SCRATCH_DIR", default=DATA_DIR / installation.SCRATCH_NAME))
)

# A wheel carries templates and static files inside this package, a checkout at its top.
_package = Path(__file__).resolve().parent
_assets = _package if (_package / "templates").is_dir() else _package.parents[1]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "ninja",
    "apps.accounts",
    "apps.pages",
    "apps.files",
    "apps.jobs",
    "apps.catalog",
    "apps.acquisitions",
    "apps.registry",
    "apps.predictions",
    "apps.studies",
    "apps.monitoring",
    "apps.reports",
    "apps.api",
]

MIDDLEWARE = [
    "apps.jobs.tracing.request_ids",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]

ROOT_URLCONF = "brixel_site.urls"
WSGI_APPLICATION = "brixel_site.wsgi.application"

# Storage

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / installation.DATABASE_NAME,
        # A transaction that reads and then writes fails at once under contention, unless it takes
        # the write lock as it begins.
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL",
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MEDIA_ROOT = DATA_DIR / "files"
FILE_STORE: dict[str, Any] = {"BACKEND": "apps.files.storage.AtomicStorage"}
FILE_UPLOAD_TEMP_DIR = SCRATCH_DIR
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000  # a page of the readings grid has two for each cell

# Access

ALLOWED_HOSTS = env.list("BRIXEL_ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])
SITE_ADDRESS = env("BRIXEL_ADDRESS", default="")
CLIENT_ADDRESS_HEADER = "REMOTE_ADDR"

# Browsers share cookies between the ports of a host, so each installation names its own.
_installation_id = hashlib.sha256(os.fsencode(DATA_DIR)).hexdigest()[:8]
SESSION_COOKIE_NAME = f"brixel_session_{_installation_id}"
CSRF_COOKIE_NAME = f"brixel_csrf_{_installation_id}"
CSRF_COOKIE_HTTPONLY = True
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
# Over plain http on a lab network browsers ignore this header, and log an error on every page.
SECURE_CROSS_ORIGIN_OPENER_POLICY: str | None = None

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:sign_in"
LOGIN_REDIRECT_URL = "accounts:home"

SECURE_CSP = {
    "default-src": [CSP.SELF],
    "style-src": [CSP.SELF, CSP.UNSAFE_INLINE],  # plotly styles its drawings inline
    "img-src": [CSP.SELF, "data:", "blob:"],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
    "object-src": [CSP.NONE],
}

# Mail, which is optional

DEFAULT_FROM_EMAIL = env("BRIXEL_MAIL_FROM", default="")
if DEFAULT_FROM_EMAIL and env("BRIXEL_MAIL_URL", default=""):
    try:
        _mail = env.email_url("BRIXEL_MAIL_URL")
    except ImproperlyConfigured, ValueError:  # their messages may quote the password
        raise InputError("BRIXEL_MAIL_URL must be like smtp+tls://USER:PASSWORD@HOST:587") from None
    _options = {
        "host": _mail["EMAIL_HOST"],
        "port": _mail["EMAIL_PORT"] or None,
        "username": _mail["EMAIL_HOST_USER"],
        "password": _mail["EMAIL_HOST_PASSWORD"],
        "use_tls": _mail.get("EMAIL_USE_TLS"),
        "use_ssl": _mail.get("EMAIL_USE_SSL"),
        "timeout": 10,
    }
    MAILERS = {"default": {"BACKEND": _mail["EMAIL_BACKEND"], "OPTIONS": _options}}

# Pages

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.templatetags.static", "apps.pages.templatetags.pages"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "apps.pages.navigation.layout",
            ],
        },
    }
]
FORM_RENDERER = "apps.pages.forms.Renderer"

STATIC_URL = "static/"
STATICFILES_DIRS = [
    _assets / "static",
    ("bootstrap", str(files("django_include_bootstrap") / "static")),
    ("plotly", str(files("plotly") / "package_data")),
]
WHITENOISE_USE_FINDERS = True

USE_I18N = False
TIME_ZONE = env("BRIXEL_TIME_ZONE", default=tzlocal.get_localzone_name() or "UTC")

# Jobs

JOB_LEASE_SECONDS = env.int("BRIXEL_JOB_LEASE_SECONDS", default=60)
# Off in a job's own process, which cannot reach an in-memory broker: its parent wakes the workers.
JOB_WAKES_WORKERS = env.bool("BRIXEL_JOB_WAKES_WORKERS", default=True)

CELERY_BROKER_URL = "memory://"
CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.02}  # the default is a whole second
CELERY_IMPORTS = ["workers.tasks"]
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 0  # at a limit, the consumer stalls for two seconds

LOG_LEVEL = "WARNING"

if installation.is_server():
    from brixel_site.server_settings import *  # noqa: F403
else:
    SECRET_KEY = installation.secret_key(DATA_DIR)

STORAGES = {
    "default": FILE_STORE,
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "apps.jobs.tracing.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "apps": {"level": LOG_LEVEL},
        "gunicorn.error": {"handlers": ["stderr"], "propagate": False},
        "django": {"handlers": [], "level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},
        "kombu.connection": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
