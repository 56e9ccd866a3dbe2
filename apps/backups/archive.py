"""A backup's layout: a tar stream, written and read in one pass. See docs/deployment.md."""

import hashlib
from pathlib import Path
from typing import NamedTuple

FORMAT = 1
MANIFEST, ROWS, FILES, END = "brixel-backup.json", "rows", "files", "end.json"
FILE_TABLE = "files.storedfile"


class Contents(NamedTuple):
    rows: int
    files: int
    damaged: list[str]  # files that were already missing or altered when the backup was made


def rows_name(label: str) -> str:
    return f"{ROWS}/{label}.jsonl.gz"


def sha256_of(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
