"""An installation is a data folder: its database, stored files and secret key."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from brixel.errors import InputError

DATABASE_NAME = "brixel.sqlite3"
SCRATCH_NAME = "brixel-scratch"  # emptied at each start, so no name that a user's folder may have
ADDRESS_NAME = "address.txt"  # where the server last listened, for the links that we print


def is_server() -> bool:
    profile = os.environ.get("BRIXEL_PROFILE") or "embedded"
    if profile not in ("embedded", "server"):
        raise InputError(f"BRIXEL_PROFILE must be embedded or server, not {profile!r}")
    return profile == "server"


def data_folder(default_name: str = "data") -> Path:
    chosen = os.environ.get("BRIXEL_DATA_DIR")
    default = platformdirs.user_data_path("brixel", appauthor=False) / default_name
    return (Path(chosen).expanduser() if chosen else default).resolve()


def create_private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret_key(folder: Path) -> str:
    path = folder / "secret_key"
    if not path.exists():
        # A temporary file is readable by its owner alone, and is whole once it has its name.
        with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(path)
    return path.read_text().strip()


def open_installation(folder: Path) -> None:
    """Set Django up on this folder, for this process and those that it starts."""
    import django

    os.umask(0o077)  # the folder may be one that others can enter
    os.environ["BRIXEL_DATA_DIR"] = str(folder)
    os.environ["DJANGO_SETTINGS_MODULE"] = "brixel_site.settings"
    os.environ.setdefault("NUMBA_CACHE_DIR", str(folder / "numba"))
    django.setup()


def open_existing() -> None:
    """For commands that would otherwise quietly act on a new, empty installation."""
    folder = data_folder()
    if not (is_server() or (folder / DATABASE_NAME).exists()):
        raise InputError("no installation here; set BRIXEL_DATA_DIR to its folder", str(folder))
    open_installation(folder)
    from django.db import connection

    if "django_migrations" not in connection.introspection.table_names():
        raise InputError("its database has no tables yet; start Brixel once")


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    with (create_private(folder) / "server.lock").open("a") as lock:
        if not _try_lock(lock.fileno()):
            raise InputError("another Brixel server is using this data folder", str(folder))
        yield


def claim_scratch(folder: Path) -> Path:
    """A folder of this process's own, on a shared disk. Those of dead ones are removed."""
    shared = create_private(create_private(folder) / SCRATCH_NAME)
    for other in shared.glob("process-*/"):
        with other.with_suffix(".lock").open("a") as lock:
            if _try_lock(lock.fileno()):
                shutil.rmtree(other, ignore_errors=True)
                other.with_suffix(".lock").unlink(missing_ok=True)
    descriptor, name = tempfile.mkstemp(".lock", "process-", shared)
    os.set_inheritable(descriptor, True)  # held until the process ends, whatever it becomes
    _try_lock(descriptor)
    return create_private(Path(name).with_suffix(""))


def _try_lock(descriptor: int) -> bool:
    from django.core.files import locks

    return locks.lock(descriptor, locks.LOCK_EX | locks.LOCK_NB)
