"""Join an upload's chunks into files, and put each zip's contents in the zip's place."""

import shutil
from pathlib import Path, PurePosixPath

from apps.acquisitions.models import Upload, UploadFile
from apps.files.models import StoredFile
from apps.files.services import adopt, scratch_folder
from brixel.errors import InputError
from brixel.formats.archive import MAX_FILES, unpack
from brixel.progress import Progress, within


def unpacked_files(upload: Upload, progress: Progress) -> dict[str, StoredFile]:
    """All of the upload's files by path. One sent later takes its namesake's place."""
    files = list(upload.files.select_related("stored").prefetch_related("chunks__stored"))
    earlier = {file.path: file.stored for file in files if file.stored}
    fresh = [file for file in files if not file.stored]
    total, done = sum(file.size_bytes + 1 for file in fresh), 0
    arrived: dict[str, StoredFile] = {}
    for file in fresh:
        stage = within(progress, done / total, (done := done + file.size_bytes + 1) / total)
        for path, stored in _contents(file, is_alone=len(files) == 1, progress=stage).items():
            if arrived.setdefault(path, stored) != stored:
                raise InputError("two different files have this name", path)
    merged = earlier | {_replaced(path, earlier): stored for path, stored in arrived.items()}
    if len(merged) > MAX_FILES:
        raise InputError(f"{len(merged):,} files are past the limit of {MAX_FILES:,}", upload.name)
    return merged


def _contents(file: UploadFile, is_alone: bool, progress: Progress) -> dict[str, StoredFile]:
    chunks, path = [chunk.stored for chunk in file.chunks.all()], PurePosixPath(file.path)
    is_zip = path.suffix.lower() == ".zip"
    if len(chunks) == 1 and not is_zip:
        return {file.path: chunks[0]}
    with scratch_folder() as scratch:
        whole, members = scratch / "whole", scratch / "members"
        _join(chunks, whole, within(progress, 0, 0.2 if is_zip else 0.7), path.name)
        if not is_zip:
            return {file.path: adopt(whole)}
        unpack(whole, members, within(progress, 0.2, 0.7), file.path)
        whole.unlink()
        home = PurePosixPath() if is_alone else path.with_suffix("")
        paths = sorted(member for member in members.rglob("*") if member.is_file())
        contents = {}
        for index, member in enumerate(paths):
            progress(0.7 + 0.3 * index / len(paths), f"Storing {member.name}")
            contents[str(home / member.relative_to(members).as_posix())] = adopt(member)
        return contents


def _join(chunks: list[StoredFile], target: Path, progress: Progress, name: str) -> None:
    with target.open("wb") as whole:
        for index, chunk in enumerate(chunks):
            progress(index / len(chunks), f"Joining {name}")
            with chunk.open() as part:
                shutil.copyfileobj(part, whole, 1 << 20)


def _replaced(path: str, earlier: dict[str, StoredFile]) -> str:
    """A mended file is often dropped on its own, without the folders round it."""
    namesakes = [old for old in earlier if f"/{old}".casefold().endswith(f"/{path}".casefold())]
    return namesakes[0] if len(namesakes) == 1 else path
