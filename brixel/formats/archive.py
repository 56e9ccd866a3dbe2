"""Unpacking users' zips."""

import re
import shutil
import stat
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from brixel.errors import InputError
from brixel.progress import Progress, silent

MAX_FILES = 50_000
MAX_UNPACKED_BYTES = 500 << 30
MAX_GROWTH = 200  # scans are noisy, and shrink to a third or so
ANY_GROWTH_BYTES = 1 << 30
MAX_FOLDER_DEPTH = 32
MAX_NAME_BYTES = 255
SPARE_DISK_BYTES = 256 << 20  # a full disk would stop the database too
CHUNK_BYTES = 1 << 20

CLUTTER = re.compile(r"__macosx|\._.*|\.ds_store|thumbs\.db|desktop\.ini|~\$.*", re.IGNORECASE)
_ENCRYPTED = 0x1
_DIRECTORY_ENTRY = b"PK\x01\x02"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError)

Members = dict[PurePosixPath, zipfile.ZipInfo]


def unpack(zip_path: Path, folder: Path, progress: Progress = silent, source: str = "") -> None:
    """Unpack into `folder`, all or nothing. Messages call the zip `source`, by default its name."""
    source = source or zip_path.name
    nearest = next(f for f in (folder, *folder.absolute().parents) if f.is_dir())
    with _open(zip_path, source) as archive:
        members = _members(archive, source)
        _check_room(members, zip_path.stat().st_size, nearest, source)
        for name in {path.parts[0] for path in members}:
            if (folder / name).exists():
                raise InputError(f"'{name}' is already in the folder it unpacks to", source)
        with tempfile.TemporaryDirectory(prefix=".unpacking-", dir=nearest) as draft:
            _extract(archive, members, Path(draft), progress, source)
            folder.mkdir(parents=True, exist_ok=True)
            for entry in Path(draft).iterdir():
                entry.rename(folder / entry.name)


def _open(zip_path: Path, source: str) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(zip_path)
    except _DAMAGE as error:
        raise InputError("it is not a zip, or it is damaged or cut short", source) from error


def _members(archive: zipfile.ZipFile, source: str) -> Members:
    """The files to unpack, by the path that each will get."""
    members: Members = {}
    taken: dict[str, tuple[PurePosixPath, bool]] = {}
    for member in archive.infolist():
        name = member.filename.replace("\\", "/")
        path = PurePosixPath(unicodedata.normalize("NFC", name))
        if cause := _why_unsafe(member, path):
            raise InputError(f"'{member.filename}' {cause}", source)
        if name.endswith("/") or not path.parts or any(map(CLUTTER.fullmatch, path.parts)):
            continue
        _claim(path, taken, source)
        members[path] = member
        if len(members) > MAX_FILES:
            raise InputError(f"it holds more than the limit of {MAX_FILES:,} files", source)
    if not members:
        raise InputError("it holds no files", source)
    return members


def _why_unsafe(member: zipfile.ZipInfo, path: PurePosixPath) -> str:
    if path.is_absolute() or any(re.match(r"\.\.[. ]*$|[A-Za-z]:", part) for part in path.parts):
        return "has a path outside the zip's folder"
    if _DIRECTORY_ENTRY in member.comment:  # a wrong length has swallowed the next file's entry
        return "is damaged"
    if stat.S_ISLNK(member.external_attr >> 16):
        return "is a link; zip the file itself"
    if member.flag_bits & _ENCRYPTED:
        return "is encrypted; zip it without a password"
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is packed by an unsupported method; zip it again with Deflate"
    too_long = any(len(part.encode()) > MAX_NAME_BYTES for part in path.parts)
    if too_long or len(path.parts) > MAX_FOLDER_DEPTH:
        return "has too long a name or lies in too many folders"
    return ""


def _claim(path: PurePosixPath, taken: dict[str, tuple[PurePosixPath, bool]], source: str) -> None:
    """Names that differ only in case are one file on Windows and macOS."""
    for part in (path, *path.parents):
        key, is_file = str(part).casefold(), part is path
        if key in taken and (is_file or taken[key] != (part, False)):
            raise InputError(f"the names '{taken[key][0]}' and '{part}' collide", source)
        taken[key] = part, is_file


def _check_room(members: Members, packed_bytes: int, folder: Path, source: str) -> None:
    """The stated sizes can be trusted, because zipfile never reads past them."""
    size = sum(member.file_size for member in members.values())
    needs = f"it unpacks to {size / 2**30:,.1f} GiB"
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"{needs}, past the limit of {MAX_UNPACKED_BYTES >> 30} GiB", source)
    if size > max(ANY_GROWTH_BYTES, MAX_GROWTH * packed_bytes):
        raise InputError(f"{needs}, past the limit of {MAX_GROWTH} times its own size", source)
    free = shutil.disk_usage(folder).free
    if size > free - SPARE_DISK_BYTES:
        raise InputError(f"{needs}, but the disk has only {free / 2**30:,.1f} GiB free", source)


def _extract(
    archive: zipfile.ZipFile, members: Members, folder: Path, progress: Progress, source: str
) -> None:
    total, done = sum(member.file_size for member in members.values()), 0
    for path, member in members.items():
        for size in _copy(archive, member, folder / path, source):
            done += size
            progress(done / total, f"Unpacking {path.name}")


def _copy(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path, source: str
) -> Iterator[int]:
    """Write one file, and yield the size of each piece."""
    name = member.filename
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(member) as packed, target.open("xb") as file:
            while chunk := packed.read(CHUNK_BYTES):
                yield file.write(chunk)
    except _DAMAGE as error:
        raise InputError(f"'{name}' is damaged or cut short", source) from error
    except OSError as error:
        cause = f"'{name}' could not be unpacked: {error.strerror or error}"
        raise InputError(cause, source) from error
