"""The stored values of point spectra: one NPY file for each acquisition."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from apps.acquisitions.models import Acquisition
from apps.files.models import StoredFile
from apps.files.services import adopt, scratch_folder
from brixel.formats.choices import Choices
from brixel.formats.joining import join
from brixel.formats.problems import Problems
from brixel.formats.spectra_file import SpectraFile, bare_spectra
from brixel.spectra import Array, Spectra


def store_values(values: Array) -> StoredFile:
    with scratch_folder() as folder:
        np.save(folder / "values.npy", np.ascontiguousarray(values), allow_pickle=False)
        return adopt(folder / "values.npy")


def read_values(acquisition: Acquisition) -> Array:
    assert acquisition.values
    with acquisition.values.open() as file:
        return np.load(file)


def read_rows(acquisition: Acquisition, rows: Sequence[int]) -> Array:
    """Reads those rows only, so a web request may call it."""
    assert acquisition.values
    with acquisition.values.open() as file:
        np.lib.format.read_magic(file)
        (_, bands), _, dtype = np.lib.format.read_array_header_1_0(file)
        start, row_bytes = file.tell(), bands * dtype.itemsize
        values = np.empty((len(rows), bands), dtype)
        for index, row in enumerate(rows):
            file.seek(start + row * row_bytes)
            values[index] = np.frombuffer(file.read(row_bytes), dtype)
    return values


def stored_table(acquisition: Acquisition, values: Array) -> Spectra:
    """Some of its values, with their axis and signal but no labels."""
    bare = bare_spectra(values, acquisition.axis, [""] * len(values), acquisition.name)
    return replace(bare, signal=acquisition.signal)  # type: ignore[arg-type]


def on_one_axis(tables: Sequence[Spectra]) -> list[Spectra]:
    """Near-equal grids are aligned, and reflectance and absorbance converted."""
    problems = Problems()
    files = [SpectraFile(table, "rows", "cells") for table in tables]
    joined = join(files, Choices(same_ids="repeats"), problems)
    problems.raise_any()
    return joined
