"""Restoring a backup. No row is written until every byte of it has been checked."""

import json
import shutil
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from django.core.management import call_command
from django.db import DataError, IntegrityError, transaction

from apps.backups import archive, rows, schema
from apps.files.models import StoredFile
from apps.files.services import CHUNK_BYTES, move_into_store, scratch_folder
from brixel.errors import InputError
from brixel.progress import Progress


class _Damaged(InputError):
    def __init__(self, what: str) -> None:
        super().__init__(f"this is not a whole Brixel backup: {what}. Nothing was restored")


class _OtherTables(InputError):
    def __init__(self, label: str) -> None:
        super().__init__(
            f"its table {label} is not as its migrations make it, so it comes from a changed or "
            "unreleased Brixel. Nothing was restored"
        )


class _Entries:
    """A tar's files, in order. Their names are compared with ours, and never used as paths."""

    def __init__(self, source: IO[bytes]) -> None:
        self._entries = self._read(source)
        self.name, self._content = next(self._entries, ("", source))

    def take(self, name: str, path: Path) -> str:
        """Copy the next entry, which must have this name, and return its SHA-256."""
        if self.name != name:
            raise _Damaged(f"it lacks {name}")
        with path.open("wb") as copy:
            shutil.copyfileobj(self._content, copy, CHUNK_BYTES)
        self.name, self._content = next(self._entries, ("", self._content))
        return archive.sha256_of(path)

    @staticmethod
    def _read(source: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
        with tarfile.open(fileobj=source, mode="r|*") as tar:
            for entry in tar:
                if entry.isfile() and (content := tar.extractfile(entry)):
                    yield entry.name, content


def restore_backup(source: IO[bytes], progress: Progress) -> archive.Contents:
    """The rows go into the tables of the release that made them, which are then upgraded."""
    schema.check_empty()
    with scratch_folder() as folder:
        try:
            manifest, damaged = _unpack(_Entries(source), folder, progress)
        except tarfile.TarError as error:
            raise _Damaged(f"it is cut short, or is another kind of file ({error})") from error
        except (ValueError, KeyError, TypeError) as error:
            raise _Damaged("its description cannot be read") from error
        progress(1, "Filling the database")
        _load_tables(manifest, folder)
    call_command("migrate", verbosity=0, interactive=False)
    counts = {label: table["rows"] for label, table in manifest["tables"].items()}
    return archive.Contents(sum(counts.values()), counts[archive.FILE_TABLE], damaged)


def _unpack(entries: _Entries, folder: Path, progress: Progress) -> tuple[Any, list[str]]:
    """Leaves the rows in the folder and the files in the store."""
    manifest_sha256 = entries.take(archive.MANIFEST, folder / archive.MANIFEST)
    manifest = json.loads((folder / archive.MANIFEST).read_bytes())
    if manifest["format"] > archive.FORMAT:
        raise InputError(f"it was made by Brixel {manifest['brixel']}; upgrade this one first")
    manifest["migrations"] = [tuple(node) for node in manifest["migrations"]]
    (folder / archive.ROWS).mkdir()
    tables = schema.tables_at(manifest["migrations"])
    if unlike := tables.keys() ^ manifest["tables"].keys():
        raise _OtherTables(min(unlike))
    for label, model in tables.items():
        name = archive.rows_name(label)
        if entries.take(name, folder / name) != manifest["tables"][label]["sha256"]:
            raise _Damaged(f"{name} has been altered")
        if set(rows.columns_in(folder / name)) != set(rows.columns_of(model)):
            raise _OtherTables(label)
    lost = _store_files(entries, folder, manifest["tables"][archive.FILE_TABLE]["rows"], progress)
    entries.take(archive.END, folder / archive.END)
    end = json.loads((folder / archive.END).read_bytes())
    if end["manifest_sha256"] != manifest_sha256:
        raise _Damaged(f"{archive.MANIFEST} has been altered")
    if newly_lost := set(lost) - set(end["damaged"]):
        raise _Damaged(f"the file {min(newly_lost)} is missing or altered")
    return manifest, lost


def _store_files(entries: _Entries, folder: Path, count: int, progress: Progress) -> list[str]:
    """Returns the hashes of those that were absent or altered."""
    lost = []
    for done, row in enumerate(rows.read_rows(folder / archive.rows_name(archive.FILE_TABLE))):
        progress(done / count, "Restoring files")
        stored, copy = StoredFile(sha256=row["sha256"]), folder / "file"
        name = f"{archive.FILES}/{stored.storage_name}"
        if entries.name == name and entries.take(name, copy) == stored.sha256:
            move_into_store(copy, stored)
        else:
            lost.append(stored.sha256)
    return lost


def _load_tables(manifest: Any, folder: Path) -> None:
    schema.rebuild_at(manifest["migrations"])
    with transaction.atomic():
        schema.check_empty()  # copying the files may have taken hours
        for label, model in schema.tables_at(manifest["migrations"]).items():
            try:
                rows.insert_rows(model, folder / archive.rows_name(label))
            except (DataError, IntegrityError) as error:
                raise InputError(f"this database refuses a row of {label}: {error}") from error
            if last_id := manifest["tables"][label]["last_id"]:
                rows.set_last_id(model, last_id)
