"""Finding the header of a table of spectra, and the axis that it states."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from brixel.errors import InputError
from brixel.formats.cells import Row, Sheet
from brixel.formats.numbers import TO_ASCII
from brixel.formats.spectra_file import pick_signal, signal_type
from brixel.spectra import Array, Axis
from brixel.traits import bare_name, standard_trait, tidy_name

MIN_BANDS = 3
MIN_BANDS_UNDER_ANY_NAME = 10  # fewer, such as side1 to side4, are readings
OPTICAL_NM = (150, 2700)  # what UV, visible and NIR instruments cover

_UNITS = {"nm": r"nm", "um": r"[uµμ]m", "cm-1": r"cm\^?[-−⁻][1¹]|1/cm|wavenumbers?|wn"}
_ANY_UNIT = "|".join(_UNITS.values())
_BAND = re.compile(
    rf"(?P<prefix>(?:[^\W\d]|[ .:(]){{0,30}}?)(?:(?<=[a-z])-)?"
    rf"(?P<number>\d{{1,9}}(?:[.,]\d+)?(?:e\+?\d{{1,2}})?)[ _]*[(\[]?(?P<unit>{_ANY_UNIT})?[)\]]?"
)
_COUNTING_PREFIXES = {"band", "b", "channel", "ch", "pixel", "px", "v", "var"}
_PREFIXES = {"", "x", "w", "wl", "wave", "wavelength", "nm", "wn", "r", "a", *_COUNTING_PREFIXES}

AXIS_NAME = (
    r"(?:wavelengths?|wavenumbers?|wl|wvl|lambda|wellenlange|longueurdonde|longituddeonda"
    r"|comprimentodeonda)(?:nm|[uμ]m|cm1|1cm)?|nm|[uμ]m|cm1"
)
NO_BANDS = (
    "no row of wavelengths or band numbers heads its columns, and no column holds wavelengths"
)
_MISTYPED = re.compile(r"[\dOolI.,]*\d[\dOolI.,]*|\d[\d.,]*[^\d.,][\d.,]*")


class NoBands(InputError):
    """The file is not a table of spectra at all."""


@dataclass(frozen=True)
class BandHeader:
    row: Row
    names: list[str]
    bands: slice  # the columns that hold the spectrum
    axis: Axis  # in the order of the columns
    signal: str  # reflectance, percent, absorbance or empty
    signals: list[str]  # the names of all that stand side by side
    other_signals: set[str]  # the names of their columns


class _Band(NamedTuple):
    column: int
    number: float
    unit: str


def find_band_header(sheet: Sheet) -> BandHeader:
    """The first row that names bands and is as wide as the table. Rows above it are titles."""
    titles: list[list[str]] = []
    chosen = set(map(tidy_name, sheet.choices.roles))
    middle_width = sum(map(bool, sheet.cells(sheet.rows[len(sheet.rows) // 2])))
    for row, names in sheet.head():
        groups = _band_groups(["" if n and n in chosen else n for n in map(tidy_name, names)])
        width = sum(map(bool, names))
        if groups and 2 * width >= middle_width:
            if any(len(set(title) - {""}) >= width for title in titles):
                break  # the real header stands above, and these are values
            return _band_header(sheet, row, names, groups, titles)
        titles.append(names)
    raise NoBands(NO_BANDS, sheet.source)


def names_bands(names: list[str]) -> bool:
    return any(len(group) >= MIN_BANDS_UNDER_ANY_NAME for group in _band_groups(names).values())


def could_be_wavelengths(values: Array) -> bool:
    """Whether numbers rise or fall through the range of some spectrometer's axis."""
    return len(values) >= MIN_BANDS and values.min() >= OPTICAL_NM[0] and _is_monotonic(values)


def is_evenly_spaced(values: Array) -> bool:
    steps = np.diff(np.sort(values))
    usual = np.median(steps)
    return bool(usual > 0 and np.mean(np.abs(steps - usual) <= 0.3 * usual) >= 0.9)


def _band_groups(names: list[str]) -> dict[str, list[_Band]]:
    """Columns named by a number, grouped by what stands before the number."""
    groups = defaultdict(list)
    for column, name in enumerate(names):
        if match := _BAND.fullmatch(name.translate(TO_ASCII).lower()):
            number = float(match["number"].replace(",", "."))
            prefix = match["prefix"] and bare_name(match["prefix"])
            groups[prefix].append(_Band(column, number, match["unit"] or ""))
    return {
        prefix: group
        for prefix, group in groups.items()
        if len(group) >= (MIN_BANDS if prefix in _PREFIXES else MIN_BANDS_UNDER_ANY_NAME)
        and not standard_trait(prefix)
    }


def _band_header(
    sheet: Sheet,
    row: Row,
    names: list[str],
    groups: dict[str, list[_Band]],
    titles: list[list[str]],
) -> BandHeader:
    least = min(max(map(len, groups.values())), MIN_BANDS_UNDER_ANY_NAME)
    rivals = {prefix: group for prefix, group in groups.items() if len(group) >= least}
    labels = [re.split(r"\d", names[g[0].column])[0].strip(" _.:(-") for g in rivals.values()]
    prefix, group = list(rivals.items())[pick_signal(labels, sheet.choices, sheet.source)]
    bands = slice(group[0].column, group[-1].column + 1)
    numbers = np.array([band.number for band in group])
    remarks = [names[0], *(cell for title in titles for cell in title)]
    unit = unit_in([prefix, *{band.unit for band in group}]) or unit_in(remarks, numbers)
    if not (prefix or unit or _is_monotonic(numbers) or is_evenly_spaced(numbers)):
        raise NoBands(NO_BANDS, sheet.source)
    unit = unit or sheet.choices.axis_unit
    try:
        _check_no_thousands(names[bands], numbers, unit)
        axis = make_axis(numbers, prefix, unit)
        _check_columns(names, group)
        _check_ends(sheet, names, bands)
    except ValueError as error:
        raise sheet.error(row.line, str(error)) from error
    others = {names[band.column] for g in rivals.values() if g is not group for band in g}
    is_scio = prefix == "spectrum" and "wrraw" in rivals  # the sample's counts over the white's
    signal = "reflectance" if is_scio else signal_type(prefix)
    return BandHeader(row, names, bands, axis, signal, labels if others else [], others)


def _check_ends(sheet: Sheet, names: list[str], bands: slice) -> None:
    """A mistyped first or last band would pass for a trait."""
    prefix = re.split(r"\d", names[bands.start])[0]
    for name in names[: bands.start][-1:] + names[bands.stop :][:1]:
        number = name.removeprefix(prefix)
        looks_like_band = (
            name.startswith(prefix) and len(number) > 2 and _MISTYPED.fullmatch(number)
        )
        if looks_like_band and not sheet.choices.role(name):
            raise ValueError(f"'{name}' looks like a mistyped band; correct it or give it a role")


def unit_in(texts: list[str], numbers: Array | None = None) -> str:
    """The one unit that some texts name. A remark counts only if it fits the axis `numbers`."""
    text = " ".join(set(texts)).lower()
    units = [u for u, form in _UNITS.items() if re.search(rf"(?<![a-z])(?:{form})(?![a-z])", text)]
    if numbers is not None:
        # A title may give a resolution in cm-1, or a range in nm over numbered bands.
        fits = {"nm": False, "um": numbers.max() < 30 and not _are_whole(numbers)}
        units = [unit for unit in units if fits.get(unit, numbers.max() > OPTICAL_NM[1])]
    return " and ".join(units)


def make_axis(numbers: Array, prefix: str, unit: str) -> Axis:
    """With no unit the numbers must tell it. A ValueError says why they do not."""
    if unit == "band":
        return Axis(numbers, "band")
    if " and " in unit:
        raise ValueError(f"the bands are stated in both {unit}; use one unit")
    if unit == "um":
        return Axis(np.round(numbers * 1000, 6), "nm")
    if unit:
        return Axis(numbers, "nm" if unit == "nm" else "cm-1")
    counted = prefix in _COUNTING_PREFIXES and np.ptp(numbers) == len(numbers) - 1
    if _are_whole(numbers) and (counted or numbers.min() < OPTICAL_NM[0]):
        return Axis(numbers, "band")
    if OPTICAL_NM[0] <= numbers.min() and numbers.max() <= OPTICAL_NM[1]:
        return Axis(numbers, "nm")
    raise ValueError(
        f"the bands run from {numbers[0]:g} to {numbers[-1]:g}, which are neither band numbers "
        f"nor NIR wavelengths in nm; choose the axis unit, or add the unit to the first of "
        f"them, as in '{numbers[0]:g} cm-1' or '{numbers[0]:g} µm'"
    )


def _check_no_thousands(names: list[str], numbers: Array, unit: str) -> None:
    grouped = [name for name in names if re.fullmatch(r"\D*[1-9]\d?[.,]\d{3}(?:\D.*)?", name)]
    if grouped and (unit in ("nm", "cm-1") or numbers.max() >= OPTICAL_NM[0]):
        raise ValueError(f"'{grouped[0]}' is ambiguous; write bands with no thousands separator")


def _check_columns(names: list[str], group: list[_Band]) -> None:
    seen = set()
    for expected, band in enumerate(group, group[0].column):
        if band.column != expected:
            raise ValueError(
                f"column {expected + 1} ('{names[expected]}') stands between the bands "
                f"'{names[expected - 1]}' and '{names[band.column]}'; correct its name or move it"
            )
        if band.number in seen:
            raise ValueError(f"two columns are headed '{names[band.column]}'")
        seen.add(band.number)


def _is_monotonic(values: Array) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _are_whole(numbers: Array) -> bool:
    return bool((numbers == np.round(numbers)).all())
