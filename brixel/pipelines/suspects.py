"""Point out readings and scans that look wrong. Leaving one out is the user's decision."""

from typing import Any

import numpy as np

from brixel.chemometrics.estimator import transformed
from brixel.chemometrics.groups import group_means
from brixel.chemometrics.metrics import robust_sd
from brixel.chemometrics.space import upper_limit
from brixel.model import OUTSIDE_RATIO
from brixel.pipelines.assembly import Assembled
from brixel.pipelines.calibration_set import CalibrationSet, repeat_numbers, scan_noun
from brixel.spectra import Array, Spectra, number_by_first_appearance

MAX_SUSPECTS = 200  # of each kind

Suspect = dict[str, Any]


def suspects(
    data: CalibrationSet, variant: str, built: Assembled, predicted: Array
) -> list[Suspect]:
    """Each has `kind`, `why`, and the `sample`, `batch`, `region` and `scan` of an Exclusion."""
    names = data.names()

    def suspect(row: int, kind: str, why: str) -> Suspect:
        name = {key: column[row] for key, column in names.items()}
        return name | {"scan": None, "kind": kind, "why": why}

    seen = "photo" if data.spectra.signal == "photo" else "spectrum"
    errors = data.y - predicted
    spread = max(robust_sd(errors), 1e-6 * data.y.std())
    # A limit that sound readings pass in about 19 of 20 studies, whatever their size.
    limit = max(3.5, np.sqrt(2 * np.log(10 * len(errors))))
    found = []
    for row in _worst(np.abs(errors - np.median(errors)) / spread, limit):
        why = f"The reading is {data.y[row]:g}, but its {seen} suggests {predicted[row]:.3g}."
        found.append(suspect(row, "reading", why))
    space = built.model.space
    ratio = np.maximum(built.t2 / space.t2_limit, built.q / space.q_limit)
    for row in _worst(ratio, OUTSIDE_RATIO):
        why = f"Its {seen} is unlike the others: {ratio[row]:.1f} times the limit for T2 or Q."
        found.append(suspect(row, "scan", why))
    return found + _odd_repeats(data.scans[variant], data.row_of_scan >= 0, built)


def _worst(sizes: Array, limit: float) -> list[int]:
    rows = np.argsort(-sizes)[:MAX_SUSPECTS]
    return rows[sizes[rows] > limit].tolist()


def _odd_repeats(spectra: Spectra, used: Array, built: Assembled) -> list[Suspect]:
    """Scans far from the other repeats of their fruit. Of only two, either could be at fault."""
    part = number_by_first_appearance(spectra.batch, spectra.sample, spectra.region)
    rows = np.flatnonzero(used & (np.bincount(part, used)[part] > 2))
    if not len(rows):
        return []
    X = spectra.values[np.ix_(rows, spectra.axis.locate(built.model.axis))]
    X = transformed(built.model.space.steps, X)
    fruit = number_by_first_appearance(part[rows])
    distances = ((X - group_means(X, fruit)[fruit]) ** 2).sum(axis=1)
    largest = np.zeros(fruit.max() + 1)
    np.maximum.at(largest, fruit, distances)
    ratio = np.where(distances == largest[fruit], distances / upper_limit(distances), 0)
    numbers, noun = repeat_numbers(part), scan_noun(spectra)
    return [
        {
            "sample": str(spectra.sample[row]),
            "batch": str(spectra.batch[row]),
            "region": str(spectra.region[row]),
            "scan": int(numbers[row]),
            "kind": "scan",
            "why": f"{noun.title()} {numbers[row]} is unlike the other {noun}s of this fruit.",
        }
        for row in rows[_worst(ratio, OUTSIDE_RATIO)]
    ]
