"""Files of point spectra. Tables with a scan per row are read here, and others handed on."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from brixel.errors import InputError
from brixel.formats.bands import (
    AXIS_NAME,
    MIN_BANDS_UNDER_ANY_NAME,
    BandHeader,
    NoBands,
    could_be_wavelengths,
    find_band_header,
    is_evenly_spaced,
)
from brixel.formats.body import Body, read_body
from brixel.formats.cells import Sheet, find_table
from brixel.formats.choices import NO_CHOICES, Choices
from brixel.formats.columns import Columns
from brixel.formats.devices import device_format, read_device_file
from brixel.formats.spectra_columns import ColumnBlock, find_column_block, read_columns
from brixel.formats.spectra_file import SpectraFile, finished
from brixel.spectra import Array, Spectra, number_by_first_appearance
from brixel.traits import standard_trait

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dpt", ".prn", ".xlsx", ".xlsm", ".xls", ".ods")

MIN_FRUIT_TO_TELL = 10  # that shared readings are no coincidence

# The top left cell is often blank or names the header row, while the column under it holds ids.
_CORNER = rf"|unnamed0|{AXIS_NAME}"


def read_spectra(path: Path, source: str = "", choices: Choices = NO_CHOICES) -> Spectra:
    """Read a table or a device's file. Messages call it `source`, by default its file name."""
    return read_spectra_file(path, source or path.name, choices).spectra


def read_spectra_file(path: Path, source: str, choices: Choices) -> SpectraFile:
    if form := device_format(path, source):
        return read_device_file(path, source, form, choices)
    sheet, header = find_table(path, source, _find_layout, choices)
    file = read_columns(sheet, header) if isinstance(header, ColumnBlock) else _rows(sheet, header)
    return replace(file, spectra=replace(file.spectra, source=source))


def _find_layout(sheet: Sheet) -> ColumnBlock | BandHeader:
    block = find_column_block(sheet)
    if not block and sheet.choices.layout == "columns":
        raise NoBands("its first column holds no wavelengths", sheet.source)
    return block or find_band_header(sheet)


def _rows(sheet: Sheet, header: BandHeader) -> SpectraFile:
    body = read_body(sheet, header.row, header.bands)
    _check_header_is_single(sheet, header, body)
    columns = Columns(sheet, body, header.other_signals)
    samples = columns.take_scan_ids(_CORNER)
    numbers = [str(row + 1) for row in range(len(body.values))]
    values = _measured(columns, body.values)
    spectra = columns.spectra(values, header.axis, samples or numbers)
    if samples is None:
        _check_no_hidden_repeats(spectra)
    spectra = finished(spectra, header.signal, sheet.choices)
    return SpectraFile(
        spectra, "rows", "cells" if samples else "order", columns.roles, header.signals
    )


def _check_header_is_single(sheet: Sheet, header: BandHeader, body: Body) -> None:
    first = body.values[0]
    if header.axis.unit != "band" or len(first) < MIN_BANDS_UNDER_ANY_NAME:
        return
    if could_be_wavelengths(first) and is_evenly_spaced(first):
        cause = "it holds wavelengths under a header of band numbers; keep only the wavelengths"
        raise sheet.error(body.lines[0], cause)


def _check_no_hidden_repeats(spectra: Spectra) -> None:
    """Repeats taken for separate fruit would make every error figure look too good."""
    readings = [np.nan_to_num(c) for key, c in spectra.traits.items() if standard_trait(key)]
    for name, labels in spectra.descriptions.items():
        fruit = number_by_first_appearance(spectra.batch, labels)
        if not MIN_FRUIT_TO_TELL <= fruit.max() + 1 <= len(spectra) / 1.5:
            continue
        for column in readings:
            is_shared = number_by_first_appearance(fruit, column).max() == fruit.max()
            if is_shared and len(np.unique(column)) > fruit.max() / 2 + 1:
                cause = f"rows with the same '{name}' share their readings, as repeats do"
                advice = "give that column the role id if it names the fruit, or pool if a pool"
                raise InputError(f"{cause}; {advice}", spectra.source)


def _measured(columns: Columns, values: Array) -> Array:
    """Felix instruments pad both ends of a scan with zeros, for bands they did not measure."""
    for row in np.flatnonzero(np.isnan(values[:, 0])):
        if np.isnan(values[row]).all():
            columns.note(columns.lines[row], "the row has no spectrum; fill it in or delete it")
    for row in np.flatnonzero(~values[:, [0, 1, -2, -1]].any(axis=1)):
        if len(measured := np.flatnonzero(values[row])):
            values[row, : measured[0]] = values[row, measured[-1] + 1 :] = np.nan
    return values
