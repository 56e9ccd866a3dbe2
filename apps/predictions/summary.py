"""A run's values in a few figures."""

from collections import Counter
from typing import Any

import numpy as np

from apps.acquisitions.models import OF_LIVE_FRUIT
from apps.predictions.models import Prediction, Run, Status

_MOST_BINS = 30


def summary_now(run: Run) -> dict[str, Any]:
    """The stored one, unless some of its fruit have been deleted since."""
    deleted = Prediction.with_deleted.filter(~OF_LIVE_FRUIT, run=run)
    return summary_of(list(run.predictions.all())) if deleted.exists() else run.summary


def summary_of(predictions: list[Prediction]) -> dict[str, Any]:
    """Of the reported values. The mean and spread leave out those outside the model."""
    reported = [each for each in predictions if each.is_reported]
    known = [each for each in reported if each.value is not None]
    values = np.array([each.value for each in known], dtype=float)
    statuses = np.array([each.status for each in known], dtype=str)
    inside = values[statuses != Status.OUTSIDE]
    edges = np.histogram_bin_edges(values, min(_MOST_BINS, 4 + int(np.sqrt(len(values)))))
    return {
        "fruit": len({each.sample_id for each in reported}),
        "fitted": len({each.sample_id for each in reported if each.fitted}),
        "statuses": Counter(each.status for each in reported),
        "mean": float(inside.mean()) if len(inside) else None,
        "sd": float(inside.std(ddof=1)) if len(inside) > 1 else None,
        "edges": edges.tolist(),
        "bins": {s: np.histogram(values[statuses == s], edges)[0].tolist() for s in Status.values},
    }
