"""Compressed cubes, which are streamed into a temporary file so that they can be mapped."""

import gzip
import shutil
import tempfile
import threading
import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO

from brixel.errors import InputError
from brixel.formats.archive import CHUNK_BYTES, SPARE_DISK_BYTES

KEPT_UNPACKED = 8
_MOST_GROWTH = 1032  # that Deflate can reach
_lock = threading.Lock()


def unpacked_size(path: Path, expected: int, enough: int, source: str) -> int:
    """Counts no further than `enough`, and not at all if the trailer states `expected`."""
    packed = path.stat().st_size
    if expected > packed * _MOST_GROWTH:
        raise InputError(f"the cube is truncated: it cannot unpack to {expected:,} bytes", source)
    with path.open("rb") as file:
        file.seek(max(packed - 4, 0))
        if int.from_bytes(file.read(), "little") == expected % 2**32:
            return expected
    return sum(map(len, _pieces(path, enough, source)))


def unpacked(path: Path, size: int, source: str) -> IO[bytes]:
    with _lock:
        return _unpacked(path, path.stat().st_mtime_ns, size, source)


@lru_cache(KEPT_UNPACKED)
def _unpacked(path: Path, modified_ns: int, size: int, source: str) -> IO[bytes]:
    if size > shutil.disk_usage(tempfile.gettempdir()).free - SPARE_DISK_BYTES:
        raise InputError(f"the disk has no room to unpack its {size / 2**30:,.1f} GiB", source)
    file = tempfile.TemporaryFile(prefix="brixel-")  # noqa: SIM115  (closed on leaving the cache)
    file.writelines(_pieces(path, size + CHUNK_BYTES, source))
    file.flush()
    if file.tell() < size:
        raise InputError("the cube is truncated", source)
    return file


def _pieces(path: Path, enough: int, source: str) -> Iterator[bytes]:
    try:
        with gzip.open(path) as packed:
            while packed.tell() < enough and (piece := packed.read(CHUNK_BYTES)):
                yield piece
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError("the compressed cube is truncated, damaged or not gzip", source) from error
