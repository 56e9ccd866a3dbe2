"""Predict fruit that took no part in any choice, by repeating the whole pick without them."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from brixel.chemometrics import splits
from brixel.chemometrics.groups import linked, renumbered
from brixel.chemometrics.metrics import MIN_HELD_OUT, Validation
from brixel.chemometrics.trials import Candidate
from brixel.errors import InputError
from brixel.pipelines.calibration_set import CalibrationSet
from brixel.pipelines.plan import MAX_LEAVE_OUT_FOLDS, Plan
from brixel.pipelines.search import Pick
from brixel.progress import Progress, within
from brixel.spectra import Array

MIN_TRAINING = 4

Search = Callable[[Array, Progress], Pick]


@dataclass(frozen=True, eq=False)
class HeldOut:
    method: str
    masks: list[Array]
    rows: Array  # the masks' rows one after another; Monte Carlo splits repeat them
    predicted: Array  # by the pick
    by_candidate: dict[Candidate, Array]  # by those that were tried in every fold

    def validation(self, data: CalibrationSet, predicted: Array) -> Validation:
        return Validation.of(data.y[self.rows], predicted, data.count_fruit(self.rows), self.method)

    def per_row(self, count: int) -> Array:
        """Each row's first prediction, or NaN. A mean of several would flatter."""
        rows, first = np.unique(self.rows, return_index=True)
        predicted = np.full(count, np.nan)
        predicted[rows] = self.predicted[first]
        return predicted


def validated_pick(
    data: CalibrationSet, plan: Plan, search: Search, progress: Progress
) -> tuple[Pick, Array, HeldOut]:
    """The final pick, a mask of the rows that it was fitted on, and its held-out predictions."""
    masks, method = _outer_split(data, plan)
    _check_sizes(data, masks)
    set_aside = plan.split == "stratified"
    searches = len(masks) + (not set_aside)
    predicted, by_candidate = [], defaultdict(list)
    for number, mask in enumerate(masks):
        stage = within(progress, number / searches, (number + 1) / searches)
        pick = search(~mask, _titled(stage, f"Validating, {number + 1} of {len(masks)}"))
        predicted.append(pick.predict(data, mask))
        for trial in pick.trials:
            X = data.X[trial.candidate.variant][mask]
            by_candidate[trial.candidate].append(trial.predict(X))
    training = ~masks[0] if set_aside else np.ones(len(data.y), dtype=bool)
    if not set_aside:
        pick = search(training, _titled(within(progress, 1 - 1 / searches, 1), "Final model"))
    rows = np.concatenate([np.flatnonzero(mask) for mask in masks])
    complete = {c: np.concatenate(p) for c, p in by_candidate.items() if len(p) == len(masks)}
    return pick, training, HeldOut(method, masks, rows, np.concatenate(predicted), complete)


def _titled(progress: Progress, title: str) -> Progress:
    return lambda share, step: progress(share, f"{title}: {step}")


def _outer_split(data: CalibrationSet, plan: Plan) -> tuple[list[Array], str]:
    share = f"{plan.share:.0%} of the fruit"
    if plan.split == "stratified":
        mask = splits.stratified(data.y, data.groups, plan.share, plan.seed)
        return [mask], f"{share}, set aside at random before any choice"
    if plan.split == "monte-carlo":
        masks = splits.monte_carlo(data.groups, plan.share, plan.repeats, plan.seed)
        return masks, f"{len(masks)} nested Monte Carlo splits, each holding out {share}"
    if plan.split == "leave-out":
        masks = splits.k_fold(_levels(data, plan.leave_out), MAX_LEAVE_OUT_FOLDS, plan.seed)
        return masks, f"nested cross-validation, leaving out each {plan.leave_out} in turn"
    if plan.folds > data.groups.max() + 1:
        raise InputError(f"{data.groups.max() + 1} fruit are too few for {plan.folds} folds")
    masks = splits.k_fold(data.groups, plan.folds, plan.seed)
    return masks, f"nested {plan.folds}-fold cross-validation by fruit"


def _levels(data: CalibrationSet, name: str) -> Array:
    """Each row's batch, season or genotype. Those that share a pool are held out together."""
    spectra, used = data.spectra, data.row_of_scan >= 0
    columns = spectra.traits | spectra.descriptions | {"batch": spectra.batch}
    if name.lower() not in columns:
        raise InputError(f"there is no column '{name}' to leave out; it has {', '.join(columns)}")
    labels = columns[name.lower()][used].astype(str)
    if blank := np.isin(labels, ["", "nan"]).sum():
        raise InputError(f"{blank} scans have no {name}, so it cannot be left out in turn")
    levels = np.full(len(spectra), -1)
    levels[used] = linked(renumbered(labels), data.groups[data.row_of_scan[used]])
    if levels.max() < 1:
        raise InputError(f"leaving out a {name} needs at least two that share no fruit")
    return levels[data.first_scan]


def _check_sizes(data: CalibrationSet, masks: list[Array]) -> None:
    held_out = len(np.unique(data.groups[np.any(masks, axis=0)]))
    if held_out < MIN_HELD_OUT:
        raise InputError(
            f"this split holds out {held_out} fruit, and a 90% interval needs {MIN_HELD_OUT}; "
            "use K-fold cross-validation or more fruit"
        )
    training = min(len(np.unique(data.groups[~mask])) for mask in masks)
    if training < MIN_TRAINING:
        raise InputError(f"this split leaves only {training} fruit to fit on; use another")
