from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.lot_decisions import CLEAR, JUST_OUTSIDE, MODEL, pass_rate
from brixel.chemometrics.metrics import Validation
from brixel.decisions.lot_intervals import share_within
from brixel.decisions.lot_sample import TraitValues
from brixel.decisions.lots import FAIL, MEASURE_MORE, PASS, judge, verdict_of
from brixel.decisions.model_error import ModelError
from brixel.decisions.simulation import SimulatedModel
from brixel.decisions.specification import ACID, BRIMA, BRIX, RATIO, Limit, Specification
from brixel.errors import InputError

MEAN = Specification((Limit(BRIX, 9),))
SHARE = replace(MEAN, share=0.8)


def normal(mean, sd, count):
    """Exactly that mean and standard deviation, in no order."""
    scores = stats.zscore(stats.norm.ppf((np.arange(count) + 0.5) / count), ddof=1)
    return mean + sd * np.random.default_rng(0).permutation(scores)


def scanned(truth, model=MODEL, **options):
    return {BRIX: model.scanned(truth, np.random.default_rng(0), **options)}


def test_the_mean_of_readings_has_students_interval():
    values = normal(9.5, 1, 12)
    found = judge(MEAN, {BRIX: TraitValues.of(values)}).findings[0]
    assert (found.low, found.high) == pytest.approx(stats.t.interval(0.9, 11, 9.5, 12**-0.5))


def test_the_ratio_of_means_has_fiellers_interval():
    rng = np.random.default_rng(1)
    brix, acid = rng.normal(10, 1, 15), rng.normal(0.8, 0.1, 15)
    traits = {BRIX: TraitValues.of(brix), ACID: TraitValues.of(acid)}
    found = judge(Specification((Limit(RATIO, 10),)), traits).findings[0]
    assert found.verdict == PASS
    for end in found.low, found.high:
        assert stats.ttest_1samp(brix - end * acid, 0).pvalue == pytest.approx(0.1)


def test_the_share_of_readings_has_the_noncentral_t_bound():
    found = judge(SHARE, {BRIX: TraitValues.of(normal(10.3, 1, 30))}).findings[0]
    chance = stats.nct.sf(1.3 * 30**0.5, 29, stats.norm.ppf(found.low) * 30**0.5)
    assert chance == pytest.approx(0.05, abs=0.01)


def test_the_share_meeting_several_limits_is_that_of_many_drawn_fruit():
    mean, covariance = np.array([10, 0.9]), np.array([[1, -0.08], [-0.08, 0.03]])
    brix, acid = np.random.default_rng(0).multivariate_normal(mean, covariance, 200_000).T
    limits = Limit(BRIX, 8.5), Limit(ACID, None, 1.2), Limit(RATIO, 8, 15), Limit(BRIMA, 5.2)
    met = (brix >= 8.5) & (acid <= 1.2) & (brix / acid >= 8) & (brix / acid <= 15)
    share = share_within(mean[None], covariance[None], Specification(limits).bounds, (BRIX, ACID))
    assert share[0] == pytest.approx(np.mean(met & (brix - 4 * acid >= 5.2)), abs=0.004)


def test_the_share_is_not_a_count_of_predictions():
    """A fair model pulls a poor lot up to the limit and squeezes it."""
    model = SimulatedModel(rpd=1.5, held_out=2000)
    traits = scanned(normal(9.3, 0.7, 3000), model)
    true_share = stats.norm.sf(9, 9.3, 0.7)
    assert np.mean(traits[BRIX].predicted >= 9) > true_share + 0.15
    assert judge(SHARE, traits).findings[0].estimate == pytest.approx(true_share, abs=0.04)


def test_more_fruit_do_not_shrink_the_bias_but_check_readings_do():
    truth = normal(9.3, 0.5, 2000)
    found = judge(MEAN, scanned(truth))
    assert found.verdict == MEASURE_MORE
    assert found.advice.readings
    assert not found.advice.fruit
    assert verdict_of(MEAN, scanned(truth, checks=200)) == PASS


def test_readings_of_the_models_own_fruit_are_no_checks():
    checked = scanned(normal(9.3, 0.5, 2000), checks=200)[BRIX]
    own = replace(checked, fitted=np.isfinite(checked.reading))
    assert verdict_of(MEAN, {BRIX: own}) == MEASURE_MORE


def test_check_readings_expose_a_large_bias():
    truth = normal(8.4, 0.5, 60)
    assert verdict_of(MEAN, scanned(truth, bias_in_rmse=3, checks=10)) == FAIL


def test_the_advised_fruit_settle_a_lot_that_stays_as_it_is():
    advice = judge(MEAN, {BRIX: TraitValues.of(normal(9.3, 1, 12))}).advice
    assert (advice.fruit, advice.readings) == (20, 0)
    assert verdict_of(MEAN, {BRIX: TraitValues.of(normal(9.3, 1, 12 + advice.fruit))}) == PASS
    assert judge(MEAN, {BRIX: TraitValues.of(normal(9.01, 1, 12))}).advice is None


@pytest.mark.parametrize("specification", [MEAN, SHARE])
def test_fruit_outside_the_model_never_help(specification):
    good = scanned(normal(11, 0.7, 40))[BRIX]
    assert verdict_of(specification, {BRIX: good}) == PASS
    lows = []
    for count in 0, 2, 5, 12:
        outside = np.arange(40) < count
        values = replace(good, outside=outside, predicted=np.where(outside, 30, good.predicted))
        found = judge(specification, {BRIX: values})
        assert found.findings[0].unknown == count
        lows.append(found.findings[0].low)
    assert lows == sorted(lows, reverse=True)
    assert (found.verdict, found.advice.outside) == (MEASURE_MORE, 12)
    measured = replace(values, reading=np.where(outside, 11, np.nan))
    assert verdict_of(specification, {BRIX: measured}) == PASS


def test_a_tail_of_unripe_fruit_is_not_smoothed_away():
    truth = np.r_[normal(11.5, 0.4, 300), normal(8.4, 0.2, 100)]
    assert stats.norm.sf(9, truth.mean(), truth.std()) > 0.85
    found = judge(SHARE, {BRIX: TraitValues.of(truth)})
    assert (found.verdict, found.findings[0].estimate) == (FAIL, pytest.approx(0.75, abs=0.01))
    assert verdict_of(SHARE, scanned(truth)) != PASS


def test_limits_that_pass_alone_can_fail_together():
    rng = np.random.default_rng(2)
    traits = {
        BRIX: TraitValues.of(rng.normal(10.1, 1, 2000)),
        ACID: TraitValues.of(rng.normal(0.89, 0.1, 2000)),
    }
    found = judge(Specification((Limit(BRIX, 9), Limit(ACID, None, 1)), 0.8), traits)
    assert [each.verdict for each in found.findings] == [PASS, PASS, FAIL]


def test_a_pool_counts_once_and_gives_no_share():
    pool, readings = np.repeat(np.arange(4), 10), np.array([9.2, 9.9, 9.5, 10.3])
    values = replace(TraitValues.of(np.full(40, np.nan)), pool=pool, pool_reading=readings[pool])
    found = judge(MEAN, {BRIX: values}).findings[0]
    assert found.low == pytest.approx(stats.t.ppf(0.05, 3, readings.mean(), stats.sem(readings)))
    assert judge(SHARE, {BRIX: values}).findings[0].fruit == 0


@pytest.mark.parametrize("count", [0, 1, 2, 9])
def test_a_handful_of_fruit_passes_no_share(count):
    found = judge(SHARE, {BRIX: TraitValues.of(np.full(count, 15.0))})
    assert (found.verdict, found.advice.fruit) == (MEASURE_MORE, 10 - count)


def test_readings_exactly_on_the_limit_meet_it():
    assert verdict_of(SHARE, {BRIX: TraitValues.of(np.full(30, 9.0))}) == PASS
    assert verdict_of(SHARE, {BRIX: TraitValues.of(np.full(10, 9.0))}) == MEASURE_MORE


def test_an_unusable_model_is_refused():
    readings, guesses = np.random.default_rng(0).normal(10, 1, (2, 50))
    with pytest.raises(InputError, match="unusable"):
        ModelError.from_held_out(
            readings, guesses, readings, Validation.of(readings, guesses, 50, "")
        )


def test_bias_between_the_models_own_batches_widens_the_allowance():
    rng = np.random.default_rng(0)
    readings, batches = rng.normal(10, 2, 400), np.arange(400) % 8
    predicted = readings + normal(0, 0.4, 8)[batches] + rng.normal(0, 0.2, 400)
    figures = Validation.of(readings, predicted, 400, "")
    error = ModelError.from_held_out(readings, predicted, batches, figures)
    assert error.bias_sd == pytest.approx(0.4, rel=0.1)


@pytest.mark.parametrize("share", [None, 0.8])
def test_pass_rates_under_a_bias_that_the_card_cannot_rule_out(share):
    assert pass_rate(JUST_OUTSIDE, 0.25, share, lots=100) <= 0.05
    assert np.mean([pass_rate(CLEAR, bias, share, lots=60) for bias in (-0.25, 0.25)]) >= 0.8
