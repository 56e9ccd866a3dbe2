"""Simulated models, lots and trials whose truth is known, for tests and benchmarks."""

from dataclasses import dataclass

import numpy as np

from brixel.chemometrics.metrics import Validation
from brixel.decisions.lot_sample import TraitValues
from brixel.decisions.model_error import ModelError
from brixel.decisions.ranking import MEASURED, Observations
from brixel.spectra import Array


@dataclass(frozen=True)
class SimulatedModel:
    """It shrinks towards its mean as a least-squares fit does."""

    mean: float = 10.0
    rmse: float = 0.5
    rpd: float = 2.5
    held_out: int = 100

    def predict(self, truth: Array, rng: np.random.Generator) -> Array:
        r2 = 1 - self.rpd**-2
        noise = rng.normal(0, self.rmse * np.sqrt(r2), len(truth))
        return self.mean + r2 * (truth - self.mean) + noise

    def validated(self, rng: np.random.Generator) -> ModelError:
        """What one validation finds, chance included. An unusable one would never be used."""
        while True:
            readings = rng.normal(self.mean, self.rpd * self.rmse, self.held_out)
            predicted = self.predict(readings, rng)
            figures = Validation.of(readings, predicted, self.held_out, "simulated")
            if figures.usable:
                batches = np.zeros(self.held_out)
                return ModelError.from_held_out(readings, predicted, batches, figures)

    def scanned(
        self, truth: Array, rng: np.random.Generator, bias_in_rmse: float = 0, checks: int = 0
    ) -> TraitValues:
        predicted = self.predict(truth, rng) + bias_in_rmse * self.rmse
        readings = np.where(np.arange(len(truth)) < checks, truth, np.nan)
        return TraitValues.of(readings, predicted, self.validated(rng))


def simulated_trial(
    rng: np.random.Generator,
    genotypes: int,
    batches: int,
    per_batch: int,
    fruit: int,
    model: SimulatedModel | None = None,
) -> tuple[Observations, dict[str, float]]:
    """Each batch has two plots of G0 and of `per_batch` others, over up to four trials.

    Also returns each genotype's true value in the average batch. The model's bias has a standard
    deviation of half its RMSE between genotypes, and of 0.3 between batches.
    """
    entries = [
        [0, *1 + rng.choice(genotypes - 1, per_batch, replace=False)] for _ in range(batches)
    ]
    genotype = np.repeat(np.ravel(entries), 2 * fruit)
    batch = np.repeat(np.arange(batches), (per_batch + 1) * 2 * fruit)
    plot, trial = np.arange(len(batch)) // fruit % 2, batch % 4
    merit, of_batch = rng.normal(0, 0.8, genotypes), rng.normal(10, 1, batches)
    value = merit[genotype] + of_batch[batch] + rng.normal(0, 0.8, len(batch))
    value += rng.normal(0, 0.25, (genotypes, 4))[genotype, trial]
    value += rng.normal(0, 0.3, (genotypes, 4, 2))[genotype, trial, plot]
    if model:
        bias = rng.normal(0, 0.5, genotypes)[genotype] + rng.normal(0, 0.3, batches)[batch]
        value = model.predict(value, rng) + model.rmse * bias
    data = Observations(
        value=value,
        genotype=np.char.add("G", genotype.astype(str)),
        batch=batch,
        trial=trial,
        plot=plot.astype(str),
        source=np.full(len(batch), 0 if model else MEASURED),
        errors=(model.validated(rng),) if model else (),
    )
    return data, {f"G{at}": float(of_batch.mean() + each) for at, each in enumerate(merit)}
