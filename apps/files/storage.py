"""Local storage in which a file is either whole or absent."""

import os
import uuid
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import FileSystemStorage

DRAFTS = "drafts"


class AtomicStorage(FileSystemStorage):
    def __init__(self) -> None:
        # A name is its content's hash, so a second writer can only bring the same bytes.
        super().__init__(allow_overwrite=True)

    def stream(self, name: str) -> IO[bytes]:
        return Path(self.path(name)).open("rb")

    def _save(self, name: str, content: Any) -> str:
        draft_name = f"{DRAFTS}/{uuid.uuid4().hex}"
        draft, final = Path(self.path(draft_name)), Path(self.path(name))
        try:
            super()._save(draft_name, content)  # type: ignore[misc]
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            final.parent.mkdir(exist_ok=True)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
        if os.name == "posix":
            final.chmod(0o400)
            _sync_folder(final.parent)
        return name


def _sync_folder(folder: Path) -> None:
    """Or a power cut could keep the row that refers to a file, and lose the file's name."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
