"""Make a model of fitted members: its score space, limits, interval and record of its fruit."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from brixel.chemometrics.estimator import transformed
from brixel.chemometrics.metrics import conformal_half_width
from brixel.chemometrics.pls import PLS
from brixel.chemometrics.pretreatment import BandRange
from brixel.chemometrics.recipe import Recipe
from brixel.chemometrics.space import ScoreSpace, upper_limit
from brixel.chemometrics.splits import k_fold
from brixel.model import CalibrationFruit, Member, Model, Repeatability, blend, fingerprints
from brixel.pipelines.calibration_set import CalibrationSet
from brixel.pipelines.search import Pick
from brixel.pipelines.validation import HeldOut
from brixel.spectra import Array

KEPT_ROWS = 2000
KEPT_VALUES = 4_000_000
# Where the model is no plain PLS, its space has this many components, if the fruit allow.
SPACE_COMPONENTS = 10
FRUIT_PER_COMPONENT = 5
LIMIT_FOLDS = 10


@dataclass(frozen=True, eq=False)
class Assembled:
    model: Model
    X: Array  # every row, on the model's axis
    t2: Array  # of every row, with its fruit left out
    q: Array


def assemble(
    data: CalibrationSet, pick: Pick, training: Array, held_out: HeldOut, unit: str, seed: int
) -> Assembled:
    shared = _shared_pretreatments(pick.members)
    members, kept, shared = _without_leading_range(pick.members, shared)
    X, y, bands = data.X[pick.variant][:, kept], data.y, data.bands[kept]
    space, t2, q = _space(members, shared, X, y, data.groups, training, seed)

    used = np.flatnonzero(data.scans_of(training))
    scans = data.scans[pick.variant].values[np.ix_(used, bands)]
    independent = len(np.unique(data.groups[held_out.rows]))
    model = Model(
        trait=data.trait,
        unit=unit,
        axis=data.spectra.axis.take(bands),
        signal=data.spectra.signal,
        members=members,
        space=space,
        validation=held_out.validation(data, held_out.predicted),
        half_width=conformal_half_width(y[held_out.rows] - held_out.predicted, independent),
        trait_range=(float(y[training].min()), float(y[training].max())),
        trait_sd=float(y[training].std(ddof=1)),
        fruit=data.count_fruit(training),
        recipe=pick.label,
        calibration=_record(data, X, held_out.per_row(len(y)), t2, q, training, seed),
        fingerprints=np.unique(
            fingerprints(scans, data.spectra.batch[used], data.spectra.sample[used])
        ),
        repeatability=repeatability(members, space, scans, data.row_of_scan[used], X, t2, q),
    )
    return Assembled(model, X, t2, q)


def _shared_pretreatments(members: list[Member]) -> int:
    """How many pretreatments all members begin with."""
    chains = [Recipe.parse(member.recipe).pretreatments for member in members]
    agree = [len(set(terms)) == 1 for terms in zip(*chains, strict=False)]
    return [*agree, False].index(False)


def _without_leading_range(members: list[Member], shared: int) -> tuple[list[Member], slice, int]:
    """A model must not ask new spectra for bands that it throws away."""
    first = members[0].steps[0]
    if not (shared and isinstance(first, BandRange)):
        return members, slice(None), shared
    trimmed = [replace(member, steps=member.steps[1:]) for member in members]
    return trimmed, slice(first.start, first.stop), shared - 1


def _space(
    members: list[Member],
    shared: int,
    X: Array,
    y: Array,
    groups: Array,
    training: Array,
    seed: int,
) -> tuple[ScoreSpace, Array, Array]:
    steps, rest = members[0].steps[:shared], members[0].steps[shared:]
    if len(members) == 1 and isinstance(rest[0], PLS):
        components = rest[0].n_components
    else:
        components = space_components(groups[training])
    return limited_space(steps, components, X, y, groups, training, seed)


def space_components(groups: Array) -> int:
    return min(SPACE_COMPONENTS, len(np.unique(groups)) // FRUIT_PER_COMPONENT)


def limited_space(
    steps: list[Any], components: int, X: Array, y: Array, groups: Array, training: Array, seed: int
) -> tuple[ScoreSpace, Array, Array]:
    """A fruit's own fit shrinks its Q, so the limits come from fits without it."""
    space = ScoreSpace.fit(steps, X[training], y[training], max(components, 1))
    t2, q = space.distances(X)
    rows = np.flatnonzero(training)
    for mask in k_fold(groups[rows], LIMIT_FOLDS, seed):
        X_rest, y_rest = X[rows[~mask]], y[rows[~mask]]
        refitted = _refitted(steps, X_rest, y_rest)
        without = ScoreSpace.fit(refitted, X_rest, y_rest, max(components, 1))
        t2[rows[mask]], q[rows[mask]] = without.distances(X[rows[mask]])
    # With as many components as bands, Q is only rounding error.
    q_floor = 1e-12 * float((transformed(steps, X[:KEPT_ROWS]) ** 2).sum(axis=1).mean())
    limits = {"t2_limit": upper_limit(t2), "q_limit": max(upper_limit(q), q_floor)}
    return replace(space, **limits), t2, q  # type: ignore[arg-type]


def _refitted(steps: list[Any], X: Array, y: Array) -> list[Any]:
    refitted = [copy(step) for step in steps]
    for step in refitted:
        X = step.fit_transform(X, y)
    return refitted


def repeatability(
    members: list[Member],
    space: ScoreSpace,
    scans: Array,
    row: Array,
    X: Array,
    t2: Array,
    q: Array,
) -> Repeatability:
    """The members of a pool count as its repeats, which errs towards a wider interval."""
    counts = np.bincount(row)
    harmonic_mean = float(1 / np.mean(1 / counts[counts > 0]))
    repeated = np.flatnonzero(counts[row] > 1)
    if not len(repeated):
        return Repeatability()
    repeated = repeated[:: -(-len(repeated) // KEPT_ROWS)]
    singles, means = scans[repeated].astype(float), X[row[repeated]]
    weights = (counts / np.maximum(counts - 1, 1))[row[repeated]] / len(repeated)
    variance = weights @ (blend(members, singles) - blend(members, means)) ** 2
    singles, means = transformed(space.steps, singles), transformed(space.steps, means)
    t2_share, q_share = (
        weights @ ((part(singles) - part(means)) ** 2).sum(axis=1) / max(np.median(typical), 1e-30)
        for part, typical in ((space.whitened, t2), (space.residuals, q))
    )
    return Repeatability(harmonic_mean, float(variance), float(t2_share), float(q_share))


def kept_rows(X: Array, seed: int) -> Array:
    limit = min(KEPT_ROWS, KEPT_VALUES // X.shape[1])
    return np.sort(np.random.default_rng(seed).permutation(len(X))[:limit])


def _record(
    data: CalibrationSet, X: Array, held_out: Array, t2: Array, q: Array, fitted: Array, seed: int
) -> CalibrationFruit:
    rows = kept_rows(X, seed)
    names = {key: [column[row] for row in rows] for key, column in data.names().items()}
    columns = (X, data.y, held_out, t2, q, fitted, data.groups)
    return CalibrationFruit(*(column[rows] for column in columns), **names)  # type: ignore[arg-type]
