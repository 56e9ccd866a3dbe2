"""Values that are possible but unlikely, for the user to confirm."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from brixel.errors import InputError
from brixel.formats.references import BIT_CEILINGS
from brixel.readings import SAME_READING, Readings
from brixel.scan import Scan
from brixel.spectra import Spectra
from brixel.traits import bare_name, standard_trait, trait_unit, unit_description

FAR_SPREADS = 4.5  # robust standard deviations from the median
MIN_READINGS_TO_COMPARE = 10
MOST_PER_KIND = 20
SATURATED_SHARE = 0.01  # of a white's elements; fewer are hot pixels
_NUMBERED_REPEAT = re.compile(r"(.*\d.*)([_. -])\d{1,2}")
_TIME_OF_DAY = re.compile(r"[ T]\d\d?:\d\d.*")
# Descriptions in which the repeats of one fruit cannot differ.
_ORIGIN = re.compile(
    r"(?:genotype|cultivar|variety|accession|clone|plot|block|tree|vine|plant|lot|orchard|site"
    r"|trial|treatment|season|year|(?:harvest)?date|fruit)(?:id|name|no|number)?"
)


def query_readings(table: Spectra | Readings) -> Iterator[InputError]:
    for key, values in table.traits.items():
        known = values[np.isfinite(values)]
        if not (trait := standard_trait(key)) or not len(known):
            continue
        low, high = trait.plausible
        if len(known) >= MIN_READINGS_TO_COMPARE:
            middle = np.median(known)
            reach = FAR_SPREADS * 1.4826 * np.median(np.abs(known - middle)) or np.inf
            low, high = max(low, middle - reach), min(high, middle + reach)
        odd = (values < low) | (values > high)
        pairs = dict.fromkeys(zip(table.sample[odd], values[odd], strict=True))
        for sample, value in list(pairs)[:MOST_PER_KIND]:
            cause = f"fruit '{sample}' has {key} {value:g}, while the expected range is"
            yield InputError(f"{cause} {low:.3g} to {high:.3g}", table.source)
        if key == "ta" and not (trait_unit(key) or unit_description(key) in table.descriptions):
            yield InputError("the TA readings state no unit; choose % or g/L", table.source)


def query_whites(scans: list[Scan]) -> Iterator[InputError]:
    whites = {scan.white.source: scan for scan in scans if not scan.is_reflectance}
    for source, scan in list(whites.items())[:MOST_PER_KIND]:
        frame = scan.white.mean_frame
        top = np.nanmax(frame, initial=0)
        ceiling = scan.settings.saturation_counts or (top if top in BIT_CEILINGS else np.inf)
        if (share := np.mean(frame >= ceiling)) > SATURATED_SHARE:
            cause = f"{share:.0%} of the white is saturated, so reflectance there is too high"
            yield InputError(f"{cause}; take it again with a shorter exposure", source)


def query_spectra(spectra: Spectra) -> Iterator[InputError]:
    yield from _queries(spectra, _odd_scans)
    yield from query_repeats(spectra)
    yield from _queries(spectra, _numbered_repeats)


def query_repeats(spectra: Spectra) -> Iterator[InputError]:
    """Scans that are averaged as repeats, but may be of different fruit."""
    return _queries(spectra, _disagreeing_repeats, _unrelated_repeats)


def _queries(spectra: Spectra, *checks: Callable[[Spectra], Iterator[str]]) -> Iterator[InputError]:
    for check in checks:
        for _, cause in zip(range(MOST_PER_KIND), check(spectra), strict=False):
            yield InputError(cause, spectra.source)


def _odd_scans(spectra: Spectra) -> Iterator[str]:
    first_with: dict[bytes, str] = {}
    some = spectra.values[:, :: 1 + len(spectra.axis) // 64]
    for sample, scan in zip(spectra.sample.tolist(), some, strict=True):
        if np.fmax.reduce(scan) == np.fmin.reduce(scan):
            yield f"a scan of fruit '{sample}' is flat"
        elif (other := first_with.setdefault(scan.tobytes(), sample)) != sample:
            yield f"fruit '{sample}' has the same spectrum as fruit '{other}'"


def _disagreeing_repeats(spectra: Spectra) -> Iterator[str]:
    parts = list(
        zip(*(c.tolist() for c in (spectra.batch, spectra.sample, spectra.region)), strict=True)
    )
    for key in filter(standard_trait, spectra.traits):
        readings: dict[tuple[str, ...], list[float]] = defaultdict(list)
        for part, value in zip(parts, spectra.traits[key].tolist(), strict=True):
            readings[part] += [value] if value == value else []
        for (_, sample, _), values in readings.items():
            if values and max(values) - min(values) > SAME_READING * max(values):
                yield f"repeats of fruit '{sample}' have {key} {min(values):g} and {max(values):g}"


def _unrelated_repeats(spectra: Spectra) -> Iterator[str]:
    for name in (name for name in spectra.descriptions if _ORIGIN.fullmatch(bare_name(name))):
        first: dict[int, str] = {}
        labels = spectra.descriptions[name].tolist()
        for fruit, sample, label in zip(spectra.fruit, spectra.sample, labels, strict=True):
            label = _TIME_OF_DAY.sub("", label)
            if label and (other := first.setdefault(fruit, label)).casefold() != label.casefold():
                yield (
                    f"scans of fruit '{sample}' are taken for repeats, but have the {name} "
                    f"'{other}' and '{label}'; if ids start again in each {name}, "
                    "give that column the role batch"
                )
                break


def _numbered_repeats(spectra: Spectra) -> Iterator[str]:
    ids = list(dict.fromkeys(spectra.sample.tolist()))
    matches = [match for match in map(_NUMBERED_REPEAT.fullmatch, ids) if match]
    sizes = Counter(match[1] for match in matches)
    if len(matches) == len(ids) == len(spectra) and len(sizes) > 1 and min(sizes.values()) > 1:
        stem, mark = matches[0].groups()
        yield (
            f"ids such as '{ids[0]}' are taken for separate fruit; if they are repeats of "
            f"'{stem}', choose '{mark}' as the repeat mark"
        )
