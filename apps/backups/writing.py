"""Making a backup, while the server runs or not."""

import hashlib
import io
import json
import tarfile
import time
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import default_storage
from django.utils import timezone

from apps.backups import archive, rows, schema
from apps.files.collection import collection_paused, referenced
from apps.files.models import StoredFile
from apps.files.services import CHUNK_BYTES, scratch_folder
from apps.files.verification import HashingReader
from brixel.progress import Progress


def write_backup(out: IO[bytes], progress: Progress) -> archive.Contents:
    """A damaged file is noted and does not stop it: the rest is then all the more worth keeping."""
    with (
        collection_paused(),
        scratch_folder() as folder,
        tarfile.open(fileobj=out, mode="w|", copybufsize=CHUNK_BYTES) as tar,  # type: ignore[call-overload]
    ):
        progress(0, "Copying the database")
        manifest = _dump_tables(folder)
        manifest_sha256 = _add_json(tar, archive.MANIFEST, manifest)
        for name in map(archive.rows_name, manifest["tables"]):
            with (folder / name).open("rb") as content:
                _add(tar, name, (folder / name).stat().st_size, content)
        count, damaged = manifest["tables"][archive.FILE_TABLE]["rows"], []
        for done, row in enumerate(rows.read_rows(folder / archive.rows_name(archive.FILE_TABLE))):
            progress(done / count, "Copying files")
            if not _add_stored(tar, StoredFile(sha256=row["sha256"])):
                damaged.append(row["sha256"])
        _add_json(tar, archive.END, {"manifest_sha256": manifest_sha256, "damaged": damaged})
    return archive.Contents(sum(t["rows"] for t in manifest["tables"].values()), count, damaged)


def _dump_tables(folder: Path) -> dict[str, Any]:
    (folder / archive.ROWS).mkdir()
    tables = {}
    with rows.snapshot():
        migrations = schema.applied_migrations()
        for label, model in schema.tables_at(migrations).items():
            # A file that nothing refers to is rubbish, or belongs to a job that will run again.
            kept = referenced(model) if label == archive.FILE_TABLE else model._base_manager.all()
            path = folder / archive.rows_name(label)
            tables[label] = {
                "rows": rows.write_rows(kept, path),
                "sha256": archive.sha256_of(path),
                "last_id": rows.last_id(model),
            }
    return {
        "format": archive.FORMAT,
        "brixel": version("brixel"),
        "made_at": timezone.now().isoformat(),
        "migrations": migrations,
        "tables": tables,
    }


def _add_stored(tar: tarfile.TarFile, stored: StoredFile) -> bool:
    """Whether it was there and intact."""
    try:
        size = default_storage.size(stored.storage_name)
    except FileNotFoundError:
        return False
    with closing(stored.stream()) as content:
        reader = HashingReader(content)
        _add(tar, f"{archive.FILES}/{stored.storage_name}", size, reader)
        return reader.sha256() == stored.sha256


def _add_json(tar: tarfile.TarFile, name: str, value: Any) -> str:
    text = json.dumps(value, indent=1).encode()
    _add(tar, name, len(text), io.BytesIO(text))
    return hashlib.sha256(text).hexdigest()


def _add(tar: tarfile.TarFile, name: str, size: int, content: IO[bytes] | HashingReader) -> None:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode, entry.mtime = size, 0o600, int(time.time())
    tar.addfile(entry, content)
