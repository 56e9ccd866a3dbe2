"""Folders that each hold a batch, whose names start again in every folder."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePosixPath
from posixpath import commonpath, dirname

import numpy as np

from brixel.readings import Readings
from brixel.spectra import Spectra


def batch_folders(sources: Collection[str]) -> dict[str, str]:
    """By file, its outermost folder that does not hold all of the files."""
    folders = {source: PurePosixPath(source).parent.parts for source in sources}
    shared = len(PurePosixPath(commonpath(list(map(dirname, sources)) or [""])).parts)
    return {s: p[shared].removesuffix(".zip") for s, p in folders.items() if len(p) > shared}


def in_batch(batch: str, name: str) -> str:
    """Maps are files named after their fruit, so a scan's name must be unique."""
    return f"{batch}-{name}" if batch and name else name


def named_by_batch(readings: Readings, folder: str) -> Readings:
    """A table outside the batches' folders names them in its `batch` column."""
    pairs = zip(readings.batch.tolist(), readings.sample.tolist(), strict=True)
    return replace(
        readings,
        sample=np.array([in_batch(folder or batch, sample) for batch, sample in pairs]),
        batch=np.where(readings.batch == "", folder, readings.batch),
    )


def in_batch_beside(readings: Readings, parts: list[Spectra]) -> Readings:
    """Readings that name no batch belong to the spectra in their folder, if those are one batch."""
    folder = PurePosixPath(readings.source).parent
    beside = (part for part in parts if folder in PurePosixPath(part.source).parents)
    batches = {batch for part in beside for batch in part.batch.tolist()}
    if len(batches) != 1:
        return readings
    return replace(readings, batch=np.where(readings.batch == "", batches.pop(), readings.batch))
