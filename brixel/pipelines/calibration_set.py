"""From scans and readings to what a study fits: one mean spectrum per reading."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from brixel.chemometrics.groups import first_rows, group_means, linked, renumbered
from brixel.errors import InputError
from brixel.model import is_measured
from brixel.pipelines.hidden_repeats import hidden_repeats
from brixel.pipelines.plan import Exclusion, Plan
from brixel.spectra import WHOLE, Array, Axis, Spectra, number_by_first_appearance
from brixel.traits import standard_trait

MIN_FRUIT = 10
# Gaps cost their bands while that loses at most this share of them, and otherwise their scans.
SPARE_BANDS = 0.1
NAMES_SHOWN = 5


@dataclass(frozen=True, eq=False)
class CalibrationSet:
    """A row per reading: of a fruit, a region of one, or a pool."""

    trait: str
    scans: dict[str, Spectra]  # the input, by variant
    bands: Array  # the input's bands that are used
    row_of_scan: Array  # for each input row, the row that it went into, or -1
    X: dict[str, Array]  # by variant
    y: Array
    fruit: Array  # equal for regions of a fruit, and for fruit that share a pool
    groups: Array  # as `fruit`, but copies of one spectrum and likely repeats are joined too
    first_scan: Array  # the input row that names each row
    notes: list[str]

    @property
    def spectra(self) -> Spectra:
        return next(iter(self.scans.values()))

    @property
    def axis(self) -> Axis:
        return self.spectra.axis.take(self.bands)

    def names(self) -> dict[str, list[str]]:
        """The `sample`, `batch` and `region` of each row. A pool goes by its own name."""
        scans = self.spectra.take(self.first_scan)
        pairs = zip(scans.sample.tolist(), scans.pool.tolist(), strict=True)
        return {
            "sample": [f"pool {pool}" if pool else sample for sample, pool in pairs],
            "batch": scans.batch.tolist(),
            "region": scans.region.tolist(),
        }

    def count_fruit(self, rows: Array | slice = slice(None)) -> int:
        return len(np.unique(self.fruit[rows]))

    def scans_of(self, rows: Array) -> Array:
        """A mask of rows, as a mask of the input rows that went into them."""
        return (self.row_of_scan >= 0) & rows[self.row_of_scan]


def calibration_set(scans: Mapping[str, Spectra], trait: str, plan: Plan) -> CalibrationSet:
    spectra = next(iter(scans.values()))
    notes: list[str] = []
    part = number_by_first_appearance(spectra.batch, spectra.sample, spectra.region)
    juice = juice_groups(spectra, part)
    used = _not_excluded(spectra, part, trait, plan.exclusions, notes)
    readings = agreed_readings(spectra, trait, juice, used, notes)
    used &= np.isfinite(readings)
    _need_fruit(len(np.unique(spectra.fruit[used])), trait, notes)
    bands, used = _without_gaps(scans, used, plan.bands, notes)
    _need_fruit(len(np.unique(spectra.fruit[used])), trait, notes)

    row, part = renumbered(juice[used]), renumbered(part[used])
    row_of_scan = np.full(len(spectra), -1)
    row_of_scan[used] = row
    X = {
        name: group_means(group_means(s.values[np.ix_(used, bands)], part), row[first_rows(part)])
        for name, s in scans.items()
    }
    first = first_rows(row)
    fruit = linked(row, renumbered(spectra.fruit[used]))
    groups = linked(fruit, copy_groups(spectra.values[np.ix_(used, bands)]))
    if groups.max() < fruit.max():
        noun = scan_noun(spectra)
        notes.append(f"Some fruit have identical {noun}s, and were kept on one side of each split.")
    first_scan = np.flatnonzero(used)[first]
    y = readings[first_scan]
    groups = _with_hidden_repeats(spectra.take(first_scan), y, groups[first], notes)
    data = CalibrationSet(
        trait, dict(scans), bands, row_of_scan, X, y, fruit[first], groups, first_scan, notes
    )
    _check_variation(data)
    notes += _implausible(data)
    return data


def fruit_name(spectra: Spectra, row: int) -> str:
    details = [
        text for text in (spectra.batch[row], spectra.region[row]) if text not in ("", WHOLE)
    ]
    return f"{spectra.sample[row]} ({', '.join(details)})" if details else str(spectra.sample[row])


def scan_noun(spectra: Spectra) -> str:
    return "photo" if spectra.signal == "photo" else "scan"


def repeat_numbers(part: Array) -> Array:
    """Which repeat each scan is, counted from 1."""
    order, counts = np.argsort(part, kind="stable"), np.bincount(part)
    return np.argsort(order) - (counts.cumsum() - counts)[part] + 1


def _listed(spectra: Spectra, rows: Array) -> str:
    names = list(dict.fromkeys(fruit_name(spectra, row) for row in rows))
    more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(names[:NAMES_SHOWN]) + more


def juice_groups(spectra: Spectra, part: Array) -> Array:
    """Equal for scans that one reading stands for."""
    alone = np.where(spectra.pool == "", part, -1)
    return linked(
        part, number_by_first_appearance(spectra.batch, spectra.pool, spectra.region, alone)
    )


def scans_of_excluded_fruit(spectra: Spectra, exclusion: Exclusion) -> Array:
    """All scans of the fruit or pool that it names, whatever its region and scan."""
    rows: Array = spectra.sample == exclusion.sample
    rows |= (spectra.pool != "") & (spectra.pool == exclusion.sample.removeprefix("pool "))
    return rows if exclusion.batch is None else rows & (spectra.batch == exclusion.batch)


def _not_excluded(
    spectra: Spectra, part: Array, trait: str, exclusions: tuple[Exclusion, ...], notes: list[str]
) -> Array:
    kept = np.ones(len(spectra), dtype=bool)
    for exclusion in exclusions:
        if exclusion.trait not in (None, trait):
            continue
        rows = scans_of_excluded_fruit(spectra, exclusion)
        for wanted, column in (
            (exclusion.region, spectra.region),
            (exclusion.scan, repeat_numbers(part)),
        ):
            if wanted is not None:
                rows &= column == wanted
        if not rows.any():
            raise InputError(f"there is no such fruit or scan to leave out: {exclusion.sample}")
        if len(set(spectra.batch[rows])) > 1:
            raise InputError(f"several batches have a {exclusion.sample}; say which to leave out")
        kept &= ~rows
        which = f"{scan_noun(spectra)} {exclusion.scan} of " if exclusion.scan else ""
        notes.append(
            f"Left out {which}{_listed(spectra, np.flatnonzero(rows))}: {exclusion.reason}"
        )
    return kept


def agreed_readings(
    spectra: Spectra, trait: str, juice: Array, used: Array, notes: list[str]
) -> Array:
    """Each scan's reading, which may stand on just one of the rows that it belongs to."""
    column = np.where(is_measured(spectra.traits[trait]), spectra.traits[trait], np.nan)
    lowest, highest, spare = np.full((3, juice.max() + 1), np.nan)
    np.fmin.at(lowest, juice[used], column[used])
    np.fmax.at(highest, juice[used], column[used])
    disputed = np.flatnonzero(used & (highest - lowest > 1e-9 * np.abs(highest))[juice])
    if len(disputed):
        first = juice[disputed[0]]
        raise InputError(
            f"repeats or pooled fruit have different readings of {trait}: "
            f"{_listed(spectra, disputed)}; "
            f"the first has {lowest[first]:g} and {highest[first]:g}. "
            "Give each one reading or, if they are different fruit, different names or batches"
        )
    # A scan that is left out may be the one that carries its fruit's reading.
    np.fmin.at(spare, juice, column)
    readings = np.where(np.isnan(lowest), spare, lowest)[juice]
    fruit = spectra.fruit
    unread = np.flatnonzero(used & ~np.isin(fruit, fruit[np.isfinite(readings)]))
    if len(unread):
        count = len(np.unique(fruit[unread]))
        names = _listed(spectra, unread[first_rows(fruit[unread])])
        notes.append(f"Left out {count} fruit with no reading of {trait}: {names}.")
    return readings


def _without_gaps(
    scans: Mapping[str, Spectra], used: Array, limits: tuple[float, float] | None, notes: list[str]
) -> tuple[Array, Array]:
    spectra = next(iter(scans.values()))
    low, high = limits or (-np.inf, np.inf)
    bands = np.flatnonzero((spectra.axis.values >= low) & (spectra.axis.values <= high))
    if not len(bands):
        raise InputError(f"no band lies from {low:g} to {high:g}; it has {spectra.axis}")
    gaps = np.any([~is_measured(s.values[:, bands]) for s in scans.values()], axis=0)
    lost = gaps[used].mean(axis=0) > 0.5
    kept = used & (gaps[:, ~lost].sum(axis=1) <= SPARE_BANDS * (~lost).sum())
    patchy = gaps[kept].any(axis=0) & ~lost
    if patchy.sum() <= SPARE_BANDS * len(bands):
        lost |= patchy
    kept &= ~gaps[:, ~lost].any(axis=1)
    if lost.all():
        raise InputError("every band is blank in most of its scans")
    if lost.any():
        where = [f"{value:g}" for value in spectra.axis.values[bands[lost]]]
        where[NAMES_SHOWN:-1] = ["..."] if len(where) > NAMES_SHOWN + 1 else where[NAMES_SHOWN:-1]
        notes.append(f"Left out {lost.sum()} bands with missing values: {', '.join(where)}.")
    if len(dropped := np.flatnonzero(used & ~kept)):
        notes.append(
            f"Left out {len(dropped)} scans with missing bands: {_listed(spectra, dropped)}."
        )
    return bands[~lost], kept


def copy_groups(X: Array) -> Array:
    """Equal for rows that are identical."""
    return number_by_first_appearance(np.array([scan.tobytes() for scan in X], dtype=object))


def _with_hidden_repeats(rows: Spectra, readings: Array, groups: Array, notes: list[str]) -> Array:
    joined, hint = hidden_repeats(rows, readings, groups)
    if not hint:
        return groups
    count = joined.max() + 1
    finding = f"Some fruit {hint}, as repeats do, so there may be only {count} fruit."
    if count < MIN_FRUIT:  # a score with few levels looks like this too
        notes.append(f"{finding} If so, these figures are too good and must not be used.")
        return groups
    notes.append(
        f"{finding} They were kept on one side of every split. "
        "Give repeats one id, and fruit that were juiced together one pool."
    )
    return joined


def _implausible(data: CalibrationSet) -> list[str]:
    """Zeros typed for missing readings can be too many to stand out as suspects."""
    trait = standard_trait(data.trait)
    low, high = trait.plausible if trait else (-np.inf, np.inf)
    odd = data.first_scan[(data.y < low) | (data.y > high)]
    cause = f"Readings outside the plausible {low:g} to {high:g} are still in the model"
    return [f"{cause}: {_listed(data.spectra, odd)}."] if len(odd) else []


def _need_fruit(count: int, trait: str, notes: list[str]) -> None:
    if count < MIN_FRUIT:
        cause = (
            f"a study needs at least {MIN_FRUIT} fruit with readings of {trait}; it has {count}."
        )
        raise InputError(" ".join([cause, *notes]))


def _check_variation(data: CalibrationSet) -> None:
    if np.ptp(data.y) <= 1e-12 * np.abs(data.y).max():
        raise InputError(f"every reading of {data.trait} is {data.y[0]:g}; there is nothing to fit")
    if not any(np.ptp(X, axis=0).any() for X in data.X.values()):
        raise InputError("every fruit has the same spectrum")
    notes = ["A pool counts once, and so do fruit with identical scans.", *data.notes]
    _need_fruit(data.groups.max() + 1, data.trait, notes)
