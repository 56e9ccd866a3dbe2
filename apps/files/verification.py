"""Comparing the file store with the database. It is safe while the server runs."""

import hashlib
from collections.abc import Iterator
from contextlib import closing
from typing import IO, NamedTuple

from django.core.files.storage import default_storage
from django.db.models import ForeignObjectRel

from apps.files.collection import collection_paused, referenced, relations_to
from apps.files.models import StoredFile
from apps.files.services import CHUNK_BYTES
from apps.files.storage import DRAFTS
from brixel.progress import Progress


class Findings(NamedTuple):
    checked: int
    missing: list[StoredFile]
    altered: list[StoredFile]
    orphaned: list[str]  # names in the store that the database does not know


class HashingReader:
    def __init__(self, source: IO[bytes]) -> None:
        self._source = source
        self._hash = hashlib.sha256()

    def read(self, size: int = CHUNK_BYTES) -> bytes:
        chunk = self._source.read(size)
        self._hash.update(chunk)
        return chunk

    def sha256(self) -> str:
        """Of everything, including what has not been read yet."""
        while self.read():
            pass
        return self._hash.hexdigest()


def verify(progress: Progress) -> Findings:
    with collection_paused():
        # In this order, because a file gets its row, then its bytes, and is then referred to.
        needed = list(referenced(StoredFile))
        present = set(_names_in(""))
        known = {stored.storage_name for stored in StoredFile.objects.iterator()}
        missing, altered = [], []
        for done, stored in enumerate(needed):
            progress(done / len(needed), "Checking files")
            if stored.storage_name not in present:
                missing.append(stored)
            elif not _is_intact(stored):
                altered.append(stored)
    return Findings(len(needed), missing, altered, sorted(present - known))


def uses_of(stored: StoredFile) -> Iterator[str]:
    """What a damaged file was, in words that its owner knows."""
    relation: ForeignObjectRel
    for relation in relations_to(StoredFile):
        model = relation.related_model
        for row in model._base_manager.filter(**{relation.field.name: stored})[:3]:
            yield f"{model._meta.verbose_name} {row.pk}, {str(row)!r}"


def _is_intact(stored: StoredFile) -> bool:
    with closing(stored.stream()) as content:
        return HashingReader(content).sha256() == stored.sha256


def _names_in(folder: str) -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:  # nothing has been stored yet
        return
    yield from (folder + name for name in files)
    for name in folders:
        if folder + name != DRAFTS:
            yield from _names_in(f"{folder}{name}/")
