"""Find scans of one fruit that came under different names. Split apart, they flatter a model."""

import re
from collections.abc import Iterator

import numpy as np

from brixel.chemometrics.groups import linked
from brixel.spectra import Array, Spectra, number_by_first_appearance

# With two scans a fruit, half of all neighbouring rows agree.
LEAST_AGREEMENT = 0.4
LEAST_PAIRS = 5
BEYOND_CHANCE = 4.0  # standard deviations
SORTED_TREND = 0.6  # the excess of rises over falls, or the reverse, as a share of both

_EXTENSIONS = re.compile(r"(?:\.[a-z]{2,4})+$")
_LAST_PART = re.compile(r"(?:\d+|[^\W\d_]+)\W*$")
_SIDE = re.compile(r"(?<=\d)[ _.-]?(?:side[ _-]?[ab12]|[ab]|top|bottom|apex|base|sun|shade)$")


def hidden_repeats(rows: Spectra, readings: Array, fruit: Array) -> tuple[Array, str]:
    """A grouping that joins likely repeats, and what gave them away. There is a row per reading.

    Unrelated fruit that are joined cost a validation little, so a strong hint is enough.
    """
    names = [name.casefold() for name in rows.sample.tolist()]
    sides = np.array([_SIDE.sub("", name) for name in names])
    found = {
        "have names that differ only in case or side": number_by_first_appearance(rows.batch, sides)
    }
    for hint, labels in _hints(rows, names):
        found[f"{hint} and share their readings"] = _runs(
            number_by_first_appearance(labels, rows.region), readings, fruit
        )
    telling = [hint for hint, joined in found.items() if linked(fruit, joined).max() < fruit.max()]
    return linked(fruit, *found.values()), next(iter(telling), "")


def _hints(rows: Spectra, names: list[str]) -> Iterator[tuple[str, Array]]:
    yield "have the same name", np.array(names)
    yield "follow each other", rows.batch
    stems = [_LAST_PART.sub("", _EXTENSIONS.sub("", name)) for name in names]
    yield "have names that differ only at the end", np.array(stems)
    for name, labels in rows.descriptions.items():
        yield f"have the same '{name}'", labels


def _runs(labels: Array, readings: Array, fruit: Array) -> Array:
    """Join neighbours of one label and reading, if far more of them agree than chance allows."""
    order = np.argsort(labels, kind="stable")
    paired = (np.diff(labels[order]) == 0) & (np.diff(fruit[order]) != 0)
    agree = paired & (np.diff(readings[order]) == 0)
    shares = np.unique(readings, return_counts=True)[1] / len(readings)
    expected = paired.sum() * (shares @ shares)
    least = max(
        LEAST_PAIRS, LEAST_AGREEMENT * paired.sum(), expected + BEYOND_CHANCE * np.sqrt(expected)
    )
    steps = np.sign(np.diff(readings[order]))[paired & ~agree]
    is_sorted = len(steps) >= LEAST_PAIRS and abs(steps.mean()) > SORTED_TREND
    if agree.sum() < least or is_sorted:
        return fruit
    return np.r_[0, np.cumsum(~agree)][np.argsort(order)]
