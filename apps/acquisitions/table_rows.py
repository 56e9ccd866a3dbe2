"""Turn the rows of tables into the fruit and readings that each batch is to get."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from django.utils import timezone
from django.utils.dateparse import parse_datetime

from apps.acquisitions.destinations import Delivery
from apps.catalog.readings import NewReading
from apps.catalog.services import NewSample
from brixel.errors import InputError
from brixel.formats.problems import MOST_PER_FILE, Problems
from brixel.readings import SAME_READING, Readings
from brixel.spectra import WHOLE, Spectra
from brixel.traits import (
    ACID_DESCRIPTION,
    bare_name,
    standard_trait,
    stated_acid,
    unit_description,
)

_GENOTYPE = ("genotype", "cultivar", "variety", "accession", "germplasm", "clone")
_WEIGHT = re.compile(r"(?:fruit|berry)?(?:weight|mass)g?")
_TEMPERATURE = re.compile(r"(?:fruit|sample)?temp(?:erature)?o?c?")
_TIME = re.compile(r"(?:scan|reading|measurement)?(?:date|datetime|time|timestamp)|createdat")
_ISO_DATE = re.compile(r"\d{4}-\d\d?-\d\d?")


class Row(NamedTuple):
    label: str  # of its batch
    sample: str
    region: str
    pool: str
    values: dict[str, float]
    units: dict[str, str]
    descriptions: dict[str, str]
    taken_at: datetime | None


def rows_of(table: Spectra | Readings) -> list[Row]:
    texts = {name: column.tolist() for name, column in table.descriptions.items()}
    blank = [""] * len(table)
    acids = texts.pop(ACID_DESCRIPTION, blank)
    units = {key: texts.pop(unit_description(key), blank) for key in table.traits}
    if "ta" in units:
        units["ta"] = list(map(_with_acid, units["ta"], acids, strict=True))
    times = next(
        (column for name, column in texts.items() if _TIME.fullmatch(bare_name(name))), blank
    )
    traits = {key: column.tolist() for key, column in table.traits.items()}
    ids = (column.tolist() for column in (table.batch, table.sample, table.region, table.pool))
    return [
        Row(
            label,
            sample,
            region,
            pool,
            {key: column[at] for key, column in traits.items() if column[at] == column[at]},
            {key: column[at] for key, column in units.items()},
            {name: column[at] for name, column in texts.items() if column[at]},
            _moment(times[at]),
        )
        for at, (label, sample, region, pool) in enumerate(zip(*ids, strict=True))
    ]


def new_sample(name: str, row: Row, descriptions: Mapping[str, str]) -> NewSample:
    described = dict(descriptions)
    genotype = next((described[key] for key in _GENOTYPE if key in described), "")
    described.pop("genotype", None)
    whole = row.values if row.region == WHOLE and not row.pool else {}
    return NewSample(
        name,
        genotype=genotype,
        plot=described.pop("plot", ""),
        weight_g=next((v for key, v in whole.items() if _is_named(_WEIGHT, key)), None),
        temperature_c=next((v for key, v in whole.items() if _is_named(_TEMPERATURE, key)), None),
        pool=row.pool,
        descriptions=described,
    )


def new_readings(name: str, row: Row) -> Iterator[NewReading]:
    for key, value in row.values.items():
        unit = row.units[key]
        yield NewReading(key, value, name, row.pool, row.region, unit, taken_at=row.taken_at)


def deliver_readings(
    table: Readings, deliveries: dict[str, Delivery], may_add: bool, problems: Problems, noun: str
) -> None:
    """Rows of one fruit are replicates. A pool's reading may stand on each member's row."""
    unknown, pooled = [], set[tuple[Any, ...]]()
    for at, row in enumerate(rows_of(table)):
        delivery = _holder(row, deliveries)
        name = delivery.find(row.sample) or (row.sample if may_add else "")
        if row.sample and not name:
            unknown += [(at, row.sample, delivery)] if row.values or row.pool else []
            continue
        if name:
            delivery.add(new_sample(name, row, row.descriptions))
        for reading in new_readings(name, row):
            juice = (id(delivery), row.pool, row.region, reading.trait, reading.value)
            if not (row.pool and juice in pooled):
                delivery.readings[table.source].append(reading)
                pooled.add(juice)
    for at, name, delivery in unknown[:MOST_PER_FILE]:
        problems.add(table.error(at, _no_such_fruit(name, delivery, noun)))
    if (more := len(unknown) - MOST_PER_FILE) > 0:
        problems.add(InputError(f"{more} more rows are for unknown fruit", table.source))


def deliver_scanned(
    rows: Sequence[Row], sources: Sequence[str], delivery: Delivery, problems: Problems
) -> list[dict[str, str]]:
    """Add the fruit and readings of rows of spectra; return what describes each scan alone."""
    varying = _varying(rows)
    first_seen: dict[tuple[Any, ...], float] = {}
    named = set()
    for row, source in zip(rows, sources, strict=True):
        own = (
            row._replace(values={k: v for k, v in row.values.items() if k not in varying})
            if varying
            else row
        )
        if row.sample not in named or row.pool or row.descriptions:
            shared = {k: text for k, text in row.descriptions.items() if k not in varying}
            delivery.add(new_sample(row.sample, own, shared))
            named.add(row.sample)
        for reading in new_readings(row.sample, own):
            juice = (*_juice(row), reading.trait)
            if juice not in first_seen:
                first_seen[juice] = reading.value
                delivery.readings[source].append(reading)
            elif abs(first_seen[juice] - reading.value) > SAME_READING * abs(reading.value):
                whose = f"pool '{row.pool}'" if row.pool else f"fruit '{row.sample}'"
                values = f"{reading.trait} {first_seen[juice]:g} and {reading.value:g}"
                problems.add(InputError(f"the scans of {whose} have {values}; correct one", source))
    return [
        {k: str(v) for k, v in {**row.descriptions, **row.values}.items() if k in varying}
        for row in rows
    ]


def _varying(rows: Sequence[Row]) -> set[str]:
    """Columns that differ between a fruit's scans, such as a detector's temperature or the side."""
    seen = defaultdict(set)
    for row in rows:
        for name, text in row.descriptions.items():
            seen[name, row.sample].add(text)
        for key, value in row.values.items():
            if not _is_standard(key):
                seen[key, _juice(row)].add(value)  # type: ignore[index, arg-type]
    return {name for (name, _), values in seen.items() if len(values) > 1}


def _juice(row: Row) -> tuple[Any, ...]:
    day = row.taken_at and row.taken_at.date()
    return row.pool, "" if row.pool else row.sample, row.region, day


def _holder(row: Row, deliveries: dict[str, Delivery]) -> Delivery:
    """A row with no batch goes to the one batch that has its fruit."""
    if row.label or len(deliveries) == 1:
        return deliveries[row.label]
    holders = {each for each in deliveries.values() if each.find(row.sample)}
    return holders.pop() if len(holders) == 1 else deliveries[""]


def _no_such_fruit(name: str, delivery: Delivery, noun: str) -> str:
    names = [*delivery.stored_names, *(sample.name for sample in delivery.samples)][:2_000]
    near = [other for other in names if bare_name(other).lstrip("0") == bare_name(name).lstrip("0")]
    near = near or difflib.get_close_matches(name, names, n=1)
    hint = f"; did you mean '{near[0]}'?" if near else ""
    return f"there is no {noun} of fruit '{name}' in {delivery.batch}{hint}"


def _with_acid(unit: str, acid: str) -> str:
    return f"{unit} {acid} acid" if unit and acid and not stated_acid(unit) else unit


@lru_cache(maxsize=1024)
def _is_named(pattern: re.Pattern[str], key: str) -> bool:
    return bool(pattern.fullmatch(bare_name(key)))


@lru_cache(maxsize=1024)
def _is_standard(key: str) -> bool:
    return standard_trait(key) is not None


@lru_cache(maxsize=4096)
def _moment(text: str) -> datetime | None:
    """Only ISO dates count: 03/04/2026 means different days in different labs."""
    try:
        moment = parse_datetime(text) if _ISO_DATE.match(text) else None
    except ValueError:
        return None
    if moment is None or not 1900 < moment.year < 3000:
        return None
    return moment if moment.tzinfo else timezone.make_aware(moment)
