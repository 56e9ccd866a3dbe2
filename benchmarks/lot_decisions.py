"""How often simulated lots pass, how well rankings cover a simulated truth, and their speed."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from benchmarks.timing import best_time
from brixel.decisions.lots import PASS, verdict_of
from brixel.decisions.ranking import rank_genotypes
from brixel.decisions.simulation import SimulatedModel, simulated_trial
from brixel.decisions.specification import ACID, BRIMA, BRIX, Limit, Specification

FRUIT = 30
LOTS = 400
JUST_OUTSIDE, CLEAR = -0.02, 2.0  # in RMSE
MODEL = SimulatedModel()
ACID_MODEL = SimulatedModel(mean=0.9, rmse=0.06)


def pass_rate(
    margin: float,
    bias: float,
    share: float | None,
    model: SimulatedModel = MODEL,
    checks: int = 0,
    sd: float = 2.0,
    lots: int = LOTS,
) -> float:
    """Of lots `margin` inside a lowest Brix of 9. Margin, bias and the fruit's sd are in RMSE."""
    rng = np.random.default_rng(1)
    specification = Specification((Limit(BRIX, 9.0),), share)
    mean = 9 + model.rmse * (margin + sd * special.ndtri(share or 0.5))
    truths = rng.normal(mean, sd * model.rmse, (lots, FRUIT))
    scanned = ({BRIX: model.scanned(truth, rng, bias, checks)} for truth in truths)
    return float(np.mean([verdict_of(specification, lot) == PASS for lot in scanned]))


def brima_pass_rate(
    margin: float, bias: float, share: float | None, lots: int = LOTS // 2
) -> float:
    """Both models are biased in the lot's favour, or both against it."""
    rng = np.random.default_rng(1)
    rmse = np.hypot(MODEL.rmse, 4 * ACID_MODEL.rmse)
    lowest = 10 - 4 * 0.9 - rmse * (margin + 2 * special.ndtri(share or 0.5))
    specification = Specification((Limit(BRIMA, lowest),), share)
    scanned = (
        {
            BRIX: MODEL.scanned(rng.normal(10, 2 * MODEL.rmse, FRUIT), rng, bias),
            ACID: ACID_MODEL.scanned(rng.normal(0.9, 2 * ACID_MODEL.rmse, FRUIT), rng, -bias),
        }
        for _ in range(lots)
    )
    return float(np.mean([verdict_of(specification, lot) == PASS for lot in scanned]))


def coverage(
    genotypes: int, batches: int, model: SimulatedModel | None, trials: int
) -> list[float]:
    """Of the 90% intervals of genotypes, and of their differences from the check."""
    rng = np.random.default_rng(1)
    covered: tuple[list[bool], list[bool]] = [], []
    for _ in range(trials):
        data, truth = simulated_trial(rng, genotypes, batches, genotypes // 2, 6, model)
        for row in rank_genotypes(data, "G0").genotypes:
            covered[0].append(row.estimate.low <= truth[row.genotype] <= row.estimate.high)
            if found := row.against_check:
                covered[1].append(found.low <= truth[row.genotype] - truth["G0"] <= found.high)
    return [float(np.mean(each)) for each in covered]


def _rates(title: str, rate: Callable[[float, float], float], biases: tuple[float, ...]) -> None:
    for bias in biases:
        wrong = rate(JUST_OUTSIDE, bias)
        hindered = rate(CLEAR, -bias)
        helped = rate(CLEAR, bias) if bias else hindered
        print(
            f"{title}, bias {bias} RMSE: just outside {wrong:.1%}; clear "
            f"{(helped + hindered) / 2:.1%}, or {hindered:.1%} if the bias is against the lot",
            flush=True,
        )


def main() -> None:
    print(
        f"Simulated lots of {FRUIT} fruit that pass. Fruit vary by 2 RMSE; the model's RPD is 2.5."
    )
    print("Its 100 held-out fruit cannot rule out a bias of about 0.3 RMSE; larger ones follow.")
    fair = SimulatedModel(rpd=1.6)
    for name, share in ("mean", None), ("80% of fruit", 0.8):
        _rates(name, partial(pass_rate, share=share), (0, 0.15, 0.3, 0.5, 1))
        _rates(f"{name}, 10 checks", partial(pass_rate, share=share, checks=10), (0.5, 1, 2))
        _rates(f"{name}, RPD 1.6", partial(pass_rate, share=share, model=fair, sd=1.3), (0, 0.3))
        _rates(f"{name}, BrimA", partial(brima_pass_rate, share=share), (0, 0.3))
    for genotypes, batches in (6, 3), (30, 8):
        for source, model in ("measured", None), ("predicted", MODEL):
            own, against = coverage(genotypes, batches, model, 600 // genotypes)
            print(f"{genotypes} genotypes, {source}: cover {own:.1%}, against check {against:.1%}")
    data, _ = simulated_trial(np.random.default_rng(1), 2000, 1000, 9, 5, MODEL)
    seconds, _ = best_time(lambda: rank_genotypes(data, "G0"), 1)
    print(f"Ranking {len(data.value):,} fruit, 1,000 batches, 2,000 genotypes: {seconds:.1f} s")


if __name__ == "__main__":
    main()
