"""Name the fruit on a tray, and recognise them again by where they lie."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from brixel.spectra import Array

_SIDE = re.compile(r"(.+)[_-](?:side[_-]?)?([AB])", re.IGNORECASE)
_MIRRORS = {"in-place": (1, 1), "left-right": (1, -1), "up-down": (-1, 1)}
_MAX_SKEW_RAD = np.radians(30)


@dataclass(frozen=True)
class Place:
    """Where a fruit lies in its scan, and the half axes of its ellipse, in pixels."""

    name: str
    line: float
    sample: float
    half_lines: float
    half_samples: float


def tray_and_side(scan_name: str) -> tuple[str, str]:
    """("T1", "B") for T1_B, and ("T1", "") for T1."""
    match = _SIDE.fullmatch(scan_name)
    return (match[1], match[2].upper()) if match else (scan_name, "")


def reading_order(places: Sequence[Place]) -> list[int]:
    """Indices row by row from the first line, each row from the first sample."""
    centres = _centres(places) / _usual_size(places)
    skew = _skew(centres)
    down = centres[:, 0] * np.cos(skew) - centres[:, 1] * np.sin(skew)
    by_depth = np.argsort(down)
    row = np.empty(len(places), dtype=int)
    row[by_depth] = np.cumsum(np.diff(down[by_depth], prepend=down.min()) > 0.9)
    return np.lexsort((centres[:, 1], row)).tolist()


def name_places(places: Sequence[Place], tray: str, known: Sequence[Place] = ()) -> list[Place]:
    """Each place takes the name of the known one that it covers, or else an unused number."""
    names = {index: known[other].name for index, other in _same_places(places, known)}
    taken = {place.name for place in known}
    digits = max(2, len(str(len(places))))
    numbers = range(1, len(places) + len(known) + 1)
    fresh = (name for n in numbers if (name := f"{tray}-{n:0{digits}}") not in taken)
    for index in reading_order(places):
        if index not in names:
            names[index] = next(fresh)
    return [replace(place, name=names[index]) for index, place in enumerate(places)]


def turned_over(first_side: Sequence[Place], second: Sequence[Place], flip: str) -> list[Place]:
    """Where the first side's fruit are expected on the second, after the tray has moved.

    On a regular tray every flip fits the places, so `auto` goes by the sizes of the fruit.
    """
    if flip == "auto":
        misfit = {each: _misfit(turned_over(first_side, second, each), second) for each in _MIRRORS}
        best = min(misfit, key=misfit.__getitem__)
        flip = best if len(second) >= 6 and misfit[best] < misfit["in-place"] / 2 else "in-place"
    centres, seen = _centres(first_side) * _MIRRORS[flip], _centres(second)
    shift = (seen.min(0) + seen.max(0) - centres.min(0) - centres.max(0)) / 2
    # A row that is missing moves the middle of the fruit, though the tray has not moved.
    starts = [centres, centres + shift] if flip == "in-place" else [centres + shift]
    size = _usual_size(second)
    tried = [_moved(first_side, _turned_onto(each / size, seen / size) * size) for each in starts]
    return max(tried, key=lambda expected: len(_same_places(second, expected)))


def _moved(places: Sequence[Place], centres: Array) -> list[Place]:
    return [
        replace(place, line=float(line), sample=float(sample))
        for place, (line, sample) in zip(places, centres, strict=True)
    ]


def _turned_onto(points: Array, targets: Array) -> Array:
    """Turn and shift points towards their nearest targets. A few with no partner have no say."""
    z, goal = points @ [1, 1j], targets @ [1, 1j]
    for _ in range(5):
        nearest = goal[np.abs(z[:, None] - goal).argmin(axis=1)]
        gaps = np.abs(nearest - z)
        paired = gaps <= max(1.0, np.median(gaps))
        here, there = z[paired].mean(), nearest[paired].mean()
        turn = np.angle(np.vdot(z[paired] - here, nearest[paired] - there))
        z = (z - here) * np.exp(1j * turn) + there
    return np.column_stack([z.real, z.imag])


def _misfit(expected: Sequence[Place], seen: Sequence[Place]) -> float:
    """The mean relative difference in area between each fruit and the one expected nearest."""
    nearest = _distances(seen, expected).argmin(axis=1)
    return float(np.abs(np.log(_areas(seen) / _areas(expected)[nearest])).mean())


def _same_places(places: Sequence[Place], known: Sequence[Place]) -> list[tuple[int, int]]:
    """Pairs within a radius of each other. A merged or split fruit matches nothing."""
    if not known:
        return []
    near = _distances(places, known) < 1
    area = np.divide.outer(_areas(places), _areas(known))
    alone = (near.sum(axis=0) == 1) & (near.sum(axis=1, keepdims=True) == 1)
    return [(int(i), int(j)) for i, j in np.argwhere(near & alone & (area > 0.6) & (area < 1.7))]


def _skew(centres: Array) -> float:
    """The rows' slant, from the direction of each fruit's nearest neighbour to the right."""
    down, right = (centres[None] - centres[:, None]).transpose(2, 0, 1)
    angle = np.arctan2(down, right)
    distance = np.where(
        (right > 0) & (np.abs(angle) < _MAX_SKEW_RAD), np.hypot(down, right), np.inf
    )
    has_neighbour = np.isfinite(distance).any(axis=1)
    angles = angle[np.arange(len(centres)), distance.argmin(axis=1)][has_neighbour]
    return float(np.median(angles)) if len(angles) else 0.0


def _distances(places: Sequence[Place], others: Sequence[Place]) -> Array:
    """In radii of a usual fruit."""
    gaps = (_centres(places)[:, None] - _centres(others)) / _usual_size(others)
    return np.linalg.norm(gaps, axis=-1)


def _areas(places: Sequence[Place]) -> Array:
    return _sizes(places).prod(axis=1)


def _centres(places: Sequence[Place]) -> Array:
    return np.array([(place.line, place.sample) for place in places])


def _sizes(places: Sequence[Place]) -> Array:
    return np.array([(place.half_lines, place.half_samples) for place in places])


def _usual_size(places: Sequence[Place]) -> Array:
    return np.median(_sizes(places), axis=0)
