"""An installation is a data folder: its database, stored files and secret key."""

import os
import secrets
import tempfile
from pathlib import Path

import platformdirs

DATABASE_NAME = "brixel.sqlite3"
SCRATCH_NAME = "brixel-scratch"  # emptied at each start, so no name that a user's folder may have
ADDRESS_NAME = "address.txt"  # where the server last listened, for the links that we print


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
