"""A control chart of check residuals, in the order in which they were measured."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from brixel.errors import InputError
from brixel.spectra import Array

WARNING_SEPS, ACTION_SEPS = 2, 3
# By name: so many of the last so many points lie past so many SEP, on one side.
RULES = {
    "action": (1, 1, ACTION_SEPS, "One point is past an action limit."),
    "two_of_three": (2, 3, WARNING_SEPS, "Two of three points are past the same warning limit."),
    "nine_on_one_side": (9, 9, 0, "Nine points in a row are on one side of zero."),
}


def control_chart(residuals: Sequence[float] | Array, sep: float) -> dict[str, Any]:
    """JSON. It holds no verdict: the rules together fire in one healthy 30-point run in six."""
    values = np.asarray(residuals, dtype=float)
    if not (np.isfinite(values).all() and 0 < sep < np.inf):
        raise InputError("a control chart needs finite residuals and an SEP above zero")
    seps = values / sep
    fired = {name: _fires(seps, *rule[:3]) for name, rule in RULES.items()}
    zones = np.select(
        [np.abs(seps) > ACTION_SEPS, np.abs(seps) > WARNING_SEPS], ["action", "warning"], "within"
    )
    return {
        "warning_limit": WARNING_SEPS * float(sep),
        "action_limit": ACTION_SEPS * float(sep),
        "points": [
            {"residual": value, "zone": zone, "rules": [name for name in RULES if fired[name][n]]}
            for n, (value, zone) in enumerate(zip(values.tolist(), zones.tolist(), strict=True))
        ],
        "rules": [
            {"name": name, "text": rule[3], "points": int(fired[name].sum())}
            for name, rule in RULES.items()
        ],
    }


def _fires(seps: Array, needed: int, window: int, limit: int) -> Array:
    """A mask of the points that complete the pattern."""
    past = np.array([seps > limit, seps < -limit])
    totals = np.pad(past.cumsum(axis=1), ((0, 0), (window, 0)))
    return np.asarray((past & (totals[:, window:] - totals[:, :-window] >= needed)).any(axis=0))
