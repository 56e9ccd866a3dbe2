"""Putting files into the store and getting them out. Nothing is held in memory whole.

Store files before a transaction and refer to them inside it. SQLite has one write lock, and a
rollback would leave bytes without the row by which they are collected.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.utils import timezone

from apps.files.models import StoredFile
from brixel.errors import InputError

CHUNK_BYTES = 1 << 20


class _Movable(File):
    """Django's local storage moves, and does not copy, a file that has this method."""

    def temporary_file_path(self) -> str:
        return str(self.name)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """On the store's own disk. It is removed even if the job that made it is killed."""
    with tempfile.TemporaryDirectory(dir=settings.SCRATCH_DIR) as folder:
        yield Path(folder)


def store(stream: IO[bytes] | File) -> StoredFile:
    """Copy from an upload, a zip member, a BytesIO or any open file, from where it stands."""
    with scratch_folder() as folder:
        with (folder / "copy").open("wb") as copy:
            shutil.copyfileobj(stream, copy, CHUNK_BYTES)
        return adopt(folder / "copy")


def adopt(path: Path) -> StoredFile:
    """Move a file of our own making into the store. It is gone from `path` afterwards."""
    if path.is_symlink():
        raise InputError("is a link, not a file", path.name)
    with path.open("rb") as content:
        sha256 = hashlib.file_digest(content, "sha256").hexdigest()
    # The row comes first: its fresh time keeps the collector away from bytes already there.
    stored, _ = StoredFile.objects.update_or_create(
        sha256=sha256, defaults={"size_bytes": path.stat().st_size, "stored_at": timezone.now()}
    )
    if not default_storage.exists(stored.storage_name):
        move_into_store(path, stored)
    path.unlink(missing_ok=True)
    return stored


def move_into_store(path: Path, stored: StoredFile) -> None:
    """The bytes alone, which the caller has hashed."""
    path.touch()  # or, on its way in, it could pass for an abandoned draft
    with path.open("rb") as content:
        default_storage.save(stored.storage_name, _Movable(content, str(path)))
    path.unlink(missing_ok=True)


@contextmanager
def checked_out(files: Mapping[str, StoredFile]) -> Iterator[Path]:
    """A scratch folder that holds these files under these relative names. Never write to them."""
    with scratch_folder() as folder:
        for name, stored in files.items():
            target = (folder / name).resolve()
            if folder.resolve() not in target.parents:
                raise InputError("its path leads outside its folder", name)
            if target.exists():
                raise InputError("two files have this name", name)
            target.parent.mkdir(parents=True, exist_ok=True)
            _link_or_copy(stored, target)
        yield folder


def _link_or_copy(stored: StoredFile, target: Path) -> None:
    try:
        os.link(default_storage.path(stored.storage_name), target)
    except NotImplementedError, OSError:  # remote storage, or a disk without hard links
        with closing(stored.stream()) as source, target.open("xb") as copy:
            shutil.copyfileobj(source, copy, CHUNK_BYTES)
