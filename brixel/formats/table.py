"""Tables of point spectra, one scan per row."""

import re
from pathlib import Path

import numpy as np

from brixel.errors import InputError
from brixel.formats.bands import (
    MIN_BANDS_UNDER_ANY_NAME,
    BandHeader,
    could_be_wavelengths,
    find_band_header,
    is_evenly_spaced,
)
from brixel.formats.body import Body, read_body
from brixel.formats.cells import Sheet, find_table
from brixel.formats.columns import BATCH, POOL, Columns, names_sample
from brixel.spectra import Array, Spectra, number_by_first_appearance
from brixel.traits import bare_name, standard_trait

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods")

MIN_FRUIT_TO_TELL = 10  # that shared readings are no coincidence

_DEVICE_FORMATS = {r"\.(?:j?dx|jcm)": "JCAMP-DX", r"\.spc": "SPC", r"\.asd": "ASD", r"\.\d": "OPUS"}
_AXIS_NAME = r"(?:wavelengths?|wavenumbers?|wl|lambda)(?:nm|cm1)?|nm|cm1"
# The top left cell is often blank or names the header row, while the column under it holds ids.
_CORNER = rf"|unnamed0|{_AXIS_NAME}"
_MICRONIR_REPEAT = re.compile(r"-\d+\.sam$")


def read_spectra(path: Path, source: str = "") -> Spectra:
    """Read a CSV, TSV or workbook. Messages call it `source`, by default its file name."""
    source = source or path.name
    _refuse_device_format(source)
    sheet, header = find_table(path, source, find_band_header)
    body = read_body(sheet, header.row, header.bands)
    _check_scans_are_rows(sheet, header, body)
    columns = Columns(sheet, body)
    order = np.argsort(header.axis.values)
    values = body.values if (np.diff(order) == 1).all() else body.values.take(order, axis=1)
    samples = _samples(columns)
    spectra = Spectra(
        values=_measured(sheet, body.lines, values),
        axis=header.axis.take(order),
        sample=np.array(samples or [str(row + 1) for row in range(len(values))]),
        batch=columns.take_text(BATCH),
        region=columns.take_regions(),
        pool=columns.take_text(POOL),
        traits=columns.take_traits(),
        descriptions=columns.descriptions,
        signal=header.signal,
        source=source,
    )
    if samples is None:
        _check_no_hidden_repeats(spectra)
    return spectra


def _refuse_device_format(source: str) -> None:
    for suffix, name in _DEVICE_FORMATS.items():
        if re.fullmatch(suffix, Path(source).suffix.lower()):
            advice = "export the spectra as one table, with one scan per row"
            raise InputError(f"{name} files are not supported; {advice}", source)


def _check_scans_are_rows(sheet: Sheet, header: BandHeader, body: Body) -> None:
    """Numbered fruit look just like band numbers, so look for wavelengths in other places."""
    numbered = header.axis.unit == "band"
    if header.bands.start and _runs_down_the_spectrum(body.names[0], body.columns[0], numbered):
        cause = "its first column holds wavelengths; transpose it so that each row is one scan"
        raise InputError(cause, sheet.source)
    first = body.values[0]
    is_long = len(first) >= MIN_BANDS_UNDER_ANY_NAME
    if numbered and is_long and could_be_wavelengths(first) and is_evenly_spaced(first):
        cause = "it holds wavelengths under a header of band numbers; keep only the wavelengths"
        raise sheet.error(body.lines[0], cause)


def _runs_down_the_spectrum(name: str, cells: list[str], numbered: bool) -> bool:
    if names_sample(name) or not all(re.fullmatch(r"\d+[.,]?\d*", cell) for cell in cells):
        return False
    numbers = np.array([float(cell.replace(",", ".")) for cell in cells])
    if not could_be_wavelengths(numbers):
        return False
    if re.fullmatch(_AXIS_NAME, bare_name(name)):
        return True
    is_grid = len(numbers) >= MIN_BANDS_UNDER_ANY_NAME and is_evenly_spaced(numbers)
    return is_grid and (numbered or (not name and np.median(np.abs(np.diff(numbers))) != 1))


def _samples(columns: Columns) -> list[str] | None:
    samples = columns.take_samples(_CORNER)
    if samples is None:
        return None
    if "" in samples:
        raise columns.sheet.error(
            columns.lines[samples.index("")],
            "the scan has no sample id; fill it in or delete the row",
        )
    return [_MICRONIR_REPEAT.sub("", sample) for sample in samples]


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
                advice = "head that column 'sample' if it names the fruit, or 'pool' if a pool"
                raise InputError(f"{cause}; {advice}", spectra.source)


def _measured(sheet: Sheet, lines: list[int], values: Array) -> Array:
    """Felix instruments pad both ends of a scan with zeros, for bands they did not measure."""
    for row in np.flatnonzero(np.isnan(values[:, 0])):
        if np.isnan(values[row]).all():
            raise sheet.error(lines[row], "the row has no spectrum; fill it in or delete the row")
    for row in np.flatnonzero(~values[:, [0, 1, -2, -1]].any(axis=1)):
        if len(measured := np.flatnonzero(values[row])):
            values[row, : measured[0]] = values[row, measured[-1] + 1 :] = np.nan
    return values
