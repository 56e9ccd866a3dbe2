"""Reference readings, and joining them to the spectra of their fruit."""

import difflib
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from brixel.errors import InputError
from brixel.formats.problems import MOST_PER_FILE, Problems
from brixel.spectra import WHOLE, Array, Spectra
from brixel.traits import ACID_DESCRIPTION, bare_name, standard_trait, unit_description

REPLICATE_SPREAD = 0.25  # for traits that are not standard, as a share of the replicates' mean
SAME_READING = 0.005  # a table may hold a reading rounded to three digits


@dataclass(frozen=True, eq=False)
class Readings:
    """Rows of readings. Rows of one fruit and region, or of one pool, are replicates.

    Columns are as in `Spectra`. A row with a pool needs no sample.
    """

    sample: Array
    batch: Array
    region: Array
    pool: Array
    traits: dict[str, Array]
    descriptions: dict[str, Array]
    lines: Array  # where each row stands in the source
    source: str = ""
    roles: dict[str, str] = field(default_factory=dict)  # what each column was taken for

    def __len__(self) -> int:
        return len(self.sample)

    def take(self, rows: Array) -> Readings:
        columns = ("sample", "batch", "region", "pool", "lines")
        return replace(
            self,
            **{name: getattr(self, name)[rows] for name in columns},
            traits={name: column[rows] for name, column in self.traits.items()},
            descriptions={name: column[rows] for name, column in self.descriptions.items()},
        )

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"line {self.lines[row]}: {cause}", self.source)


def attach(spectra: Spectra, readings: Readings) -> Spectra:
    """Give each scan the readings, pool and descriptions of its fruit and region."""
    problems = Problems(MOST_PER_FILE)
    fruit_scans = _find_fruit(spectra, readings, problems)
    scans: list[list[int]] = [[] for _ in fruit_scans]
    for row, found in enumerate(fruit_scans):
        with problems.noted():
            scans[row] = found and _in_region(spectra, readings, row, found)
    batch = _merge_text(spectra.batch, readings.batch, fruit_scans, readings, "batch")
    pool = _merge_text(spectra.pool, readings.pool, scans, readings, "pool")
    spectra = replace(spectra, batch=batch, pool=pool)
    groups = _replicate_groups(spectra, readings, scans)
    traits = {k: _merge_trait(spectra, readings, k, groups, problems) for k in readings.traits}
    problems.raise_any()
    return replace(
        spectra,
        traits=spectra.traits | traits,
        descriptions=_merge_descriptions(spectra, readings, fruit_scans),
    )


def _find_fruit(spectra: Spectra, readings: Readings, problems: Problems) -> list[list[int]]:
    """For each row of readings, the scans of the fruit or pool that it names."""
    by_sample, by_pool = _scans_by(spectra.sample), _scans_by(spectra.pool)
    found = []
    for row, (sample, batch) in enumerate(zip(readings.sample, readings.batch, strict=True)):
        name, names = (sample, spectra.sample) if sample else (readings.pool[row], spectra.pool)
        scans = (by_sample if sample else by_pool).get(name.casefold(), [])
        scans = [
            s for s in scans if not batch or spectra.batch[s].casefold() in ("", batch.casefold())
        ]
        scans = [s for s in scans if names[s] == name] or scans
        distinct = sorted({f"'{names[s]}' in batch '{spectra.batch[s]}'" for s in scans})
        if len(distinct) > 1:
            cause = f"{_subject(readings, row)} could be {' or '.join(distinct[:3])}"
            problems.add(readings.error(row, f"{cause}; give its batch in a 'batch' column"))
            scans = []
        elif not scans and _says_anything(readings, row):
            cause = f"there is no spectrum of {_subject(readings, row)}"
            problems.add(readings.error(row, cause + _suggestion(name, names, spectra.batch)))
        found.append(scans)
    return found


def _scans_by(names: Array) -> dict[str, list[int]]:
    scans = defaultdict(list)
    for scan, name in enumerate(names.tolist()):
        scans[name.casefold()].append(scan)
    return scans


def _says_anything(readings: Readings, row: int) -> bool:
    """A prepared sheet may list fruit that were neither scanned nor juiced."""
    return bool(readings.pool[row]) or any(np.isfinite(t[row]) for t in readings.traits.values())


def _subject(readings: Readings, row: int) -> str:
    sample, batch = readings.sample[row], readings.batch[row]
    name = f"fruit '{sample}'" if sample else f"pool '{readings.pool[row]}'"
    return f"{name} in batch '{batch}'" if batch else name


def _suggestion(name: str, names: Array, batches: Array) -> str:
    if name in names:
        return f"; there is one in batch '{batches[names == name][0]}'"
    known = list(dict.fromkeys(names.tolist()))
    near = [other for other in known if bare_name(other).lstrip("0") == bare_name(name).lstrip("0")]
    near = near or difflib.get_close_matches(name, known, n=1)
    return f"; did you mean '{near[0]}'?" if near else ""


def _in_region(spectra: Spectra, readings: Readings, row: int, scans: list[int]) -> list[int]:
    if not readings.sample[row]:
        return scans
    region = readings.region[row]
    matching = [scan for scan in scans if spectra.region[scan] == region]
    if not matching and _says_anything(readings, row):
        present = " and ".join(sorted(set(spectra.region[scans])))
        cause = f"{_subject(readings, row)} has no spectrum of region '{region}', only of {present}"
        hint = "; a cube has halves only if the instrument's apex is set" * (present == WHOLE)
        raise readings.error(row, cause + hint)
    return matching


def _merge_text(
    present: Array, given: Array, scans: list[list[int]], readings: Readings, what: str
) -> Array:
    merged = present.tolist()
    for row, text in enumerate(given.tolist()):
        for scan in scans[row] if text else []:
            if merged[scan].casefold() not in ("", text.casefold()):
                cause = f"fruit '{readings.sample[row]}' has the {what} '{text}' here"
                raise readings.error(row, f"{cause}, but '{merged[scan]}' elsewhere")
            merged[scan] = merged[scan] or text
    return np.array(merged)


def _merge_descriptions(
    spectra: Spectra, readings: Readings, scans: list[list[int]]
) -> dict[str, Array]:
    """A scan keeps its own date, notes and so on. Only the units of readings must agree."""
    units = {unit_description(key) for key in readings.traits} | {ACID_DESCRIPTION}
    descriptions = dict(spectra.descriptions)
    for name, given in readings.descriptions.items():
        present = descriptions.get(name, np.full(len(spectra), ""))
        if name in units:
            descriptions[name] = _merge_text(present, given, scans, readings, name)
            continue
        merged = present.tolist()
        for text, found in zip(given.tolist(), scans, strict=True):
            for scan in found:
                merged[scan] = merged[scan] or text
        descriptions[name] = np.array(merged)
    return descriptions


def _replicate_groups(
    spectra: Spectra, readings: Readings, scans: list[list[int]]
) -> list[tuple[list[int], list[int]]]:
    """Rows of readings that measure the same juice, each with the scans that share it."""
    members = defaultdict(list)
    juices = [
        (batch, pool) if pool else (batch, sample, region)
        for batch, pool, sample, region in zip(
            spectra.batch, spectra.pool, spectra.sample, spectra.region, strict=True
        )
    ]
    for scan, juice in enumerate(juices):
        members[juice].append(scan)
    rows = defaultdict(list)
    for row in range(len(readings)):
        for juice in {juices[scan] for scan in scans[row]}:
            rows[juice].append(row)
    return [(replicates, members[juice]) for juice, replicates in rows.items()]


def _merge_trait(
    spectra: Spectra,
    readings: Readings,
    key: str,
    groups: list[tuple[list[int], list[int]]],
    problems: Problems,
) -> Array:
    merged = spectra.traits.get(key, np.full(len(spectra), np.nan)).copy()
    given = readings.traits[key].tolist()
    for replicates, scans in groups:
        rows = [row for row in replicates if not np.isnan(given[row])]
        if not rows:
            continue
        with problems.noted():
            value = _mean_of_replicates(readings, key, rows)
            for scan in scans:
                if abs(merged[scan] - value) > SAME_READING * abs(value):
                    cause = f"{_subject(readings, rows[0])} has {key} {value:g} here"
                    where = spectra.source or "the table of spectra"
                    raise readings.error(rows[0], f"{cause}, but {merged[scan]:g} in {where}")
                merged[scan] = value
    return merged


def _mean_of_replicates(readings: Readings, key: str, rows: list[int]) -> float:
    values = readings.traits[key][rows].tolist()
    low, high, mean = min(values), max(values), sum(values) / len(values)
    if low == high:
        return low
    trait = standard_trait(key)
    if high - low > (trait.replicate_spread if trait else REPLICATE_SPREAD) * abs(mean):
        first, second = sorted((rows[values.index(low)], rows[values.index(high)]))
        pool = readings.pool[second]
        subject = f"pool '{pool}'" if pool else _subject(readings, second)
        raise readings.error(
            second,
            f"the {key} readings of {subject} disagree: {readings.traits[key][second]:g} here and "
            f"{readings.traits[key][first]:g} on line {readings.lines[first]}; correct one",
        )
    return mean
