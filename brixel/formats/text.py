"""Text files, in the encodings that laboratories' programs save."""

from pathlib import Path

from charset_normalizer import from_path

from brixel.errors import InputError

# A table has too few words to tell code pages apart, so only Western Windows text is a candidate.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def read_text(path: Path, source: str = "") -> str:
    match = from_path(path, cp_isolation=ENCODINGS, threshold=1.0).best()
    if match is None:
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252", source or path.name)
    return str(match)
