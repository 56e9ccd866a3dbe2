"""Text files, in the encodings that laboratories' programs save."""

import codecs
import math
import mmap
from pathlib import Path

from charset_normalizer import from_path

from brixel.errors import InputError

# A table has too few words to judge by language, so the first encoding that fits is taken.
ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
MAPPED_FROM_BYTES = 16_000_000
PIECE_BYTES = 1 << 16

Utf8 = bytes | mmap.mmap


def read_text(path: Path, source: str = "") -> str:
    matches = from_path(path, cp_isolation=ENCODINGS, threshold=math.inf)
    if not matches:
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252", source or path.name)
    return str(min(matches, key=lambda match: ENCODINGS.index(match.encoding)))


def read_utf8(path: Path, source: str) -> Utf8:
    """Copying a large file takes longer than parsing it, so it is mapped where that will do."""
    if path.stat().st_size >= MAPPED_FROM_BYTES:
        with path.open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if _is_utf8(mapped):
            return mapped
    return read_text(path, source).encode()


def _is_utf8(mapped: mmap.mmap) -> bool:
    pieces = iter(lambda: mapped.read(PIECE_BYTES), b"")
    try:
        return all(codecs.iterdecode(pieces, "utf-8"))
    except UnicodeDecodeError:
        return False
