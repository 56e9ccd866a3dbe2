import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV

from brixel.chemometrics.metrics import Validation, conformal_half_width
from brixel.chemometrics.splits import k_fold
from brixel.errors import InputError
from brixel.pipelines.calibrate import calibrate, fit_row, trait_stages
from brixel.pipelines.plan import Exclusion, Plan
from tests.science.point_spectra import SUGAR_NM, table

PLAIN = Plan("snv+pls")


def test_the_card_equals_a_nested_search_in_scikit_learn():
    spectra = table(40)
    X, y = spectra.values, spectra.traits["brix"]
    expected = np.empty(40)
    for test in k_fold(np.arange(40), 5, seed=0):
        inner = [(np.flatnonzero(~m), np.flatnonzero(m)) for m in k_fold(np.arange(32), 5, seed=0)]
        search = GridSearchCV(
            PLSRegression(scale=False),
            {"n_components": range(1, 7)},
            cv=inner,
            scoring=lambda model, X, y: -((model.predict(X) - y) ** 2).sum(),
        )
        expected[test] = search.fit(X[~test], y[~test]).predict(X[test])
    report = calibrate(spectra, "brix", Plan("none+pls", max_components=6)).report
    np.testing.assert_allclose(report["points"]["predicted"], expected)
    assert report["validation"]["rmse"] == pytest.approx(np.sqrt(np.mean((y - expected) ** 2)))


@pytest.mark.parametrize("method", ["pls", "dosc+ridge", "msc+cars+pls", "stacking", "auto"])
def test_a_fruits_reading_has_no_effect_on_its_held_out_prediction(method):
    spectra, plan = table(20, repeats=2), Plan(method, folds=2)
    before = calibrate(spectra, "brix", plan).report["points"]["predicted"]
    spectra.traits["brix"][:2] += 5
    after = calibrate(spectra, "brix", plan).report["points"]["predicted"]
    assert after[0] == before[0]
    assert after != before


def test_figures_on_a_known_answer():
    figures = Validation.of(np.array([10.0, 12, 14]), np.array([9.0, 12, 13]), 3, "")
    assert figures.rmse == pytest.approx((2 / 3) ** 0.5)
    assert (figures.r2, figures.bias) == pytest.approx((0.75, 2 / 3))
    assert (figures.rpd, figures.mape) == pytest.approx((6**0.5, 100 * (1 / 10 + 1 / 14) / 3))
    assert figures.grade == "very good"


@pytest.mark.parametrize(("fruit", "rank"), [(9, 9), (18, 18), (19, 18), (50, 46), (99, 90)])
def test_the_interval_takes_the_finite_sample_rank(fruit, rank):
    errors = -np.arange(1.0, fruit + 1)
    assert conformal_half_width(errors, fruit) == rank
    assert conformal_half_width(errors.repeat(3), fruit) == rank


def test_the_report_is_json_and_shows_where_the_sugar_is():
    report = calibrate(table(60), "SSC", Plan("pls")).report
    assert json.loads(json.dumps(report, allow_nan=False))["unit"] == "°Brix"
    assert report["validation"]["grade"] == "excellent"
    assert [row["chosen"] for row in report["leaderboard"]] == [True] + [False] * 6
    assert report["suspects"] == []
    bands = calibrate(table(60), "brix", Plan("range(low=1000)+pls")).report["bands"]
    assert bands["positions"][0] == 1000
    assert bands["positions"][np.argmin(bands["coefficients"])] == SUGAR_NM
    assert bands["positions"][np.argmax(bands["vip"])] == SUGAR_NM


def test_chosen_bands_are_those_that_the_model_reads():
    study = calibrate(table(40), "brix", Plan("cars+pls", folds=2))
    chosen, slopes = (np.array(study.report["bands"][key]) for key in ("chosen", "coefficients"))
    assert 0 < chosen.sum() < 41
    np.testing.assert_allclose(slopes[chosen], study.model.members[0].steps[-1].coef_, rtol=1e-6)
    np.testing.assert_allclose(slopes[~chosen], 0, atol=1e-6)


def test_a_model_of_noise_says_so():
    spectra = table(40, traits={"brix": np.random.default_rng(5).normal(12, 2, 40)})
    study = calibrate(spectra, "brix", PLAIN)
    assert "no better than guessing the mean" in study.report["verdict"]
    assert study.model.validation.grade == "unusable"


def test_suspects_are_pointed_out_and_can_be_excluded():
    spectra = table(50, repeats=4)
    spectra.traits["brix"][8:12] += 10
    spectra.values[42, 30:] += 0.1
    report = calibrate(spectra, "brix", PLAIN).report
    found = {(s["kind"], s["sample"], s["scan"]) for s in report["suspects"]}
    assert found >= {("reading", "F2", None), ("scan", "F10", 3)}
    assert report["fruit"] == 50
    exclusions = (Exclusion("F2", "typing error"), Exclusion("F10", "probe slipped", scan=3))
    report = calibrate(spectra, "brix", replace(PLAIN, exclusions=exclusions)).report
    assert (report["fruit"], report["scans"], report["suspects"]) == (49, 195, [])
    assert report["notes"][1] == "Left out scan 3 of F10: probe slipped"


def test_constant_bands_do_no_harm():
    spectra = table(30)
    spectra.values[:, :5] = 0
    for method in "autoscale+pls", "ols", "auto":
        assert calibrate(spectra, "brix", Plan(method, folds=3)).model.validation.r2 > 0.5


def test_leaving_out_a_batch_shows_an_offset_that_random_folds_hide():
    spectra = replace(table(60), batch=np.repeat(["a", "b", "c"], 20))
    for number in range(3):
        spectra.values[20 * number : 20 * number + 20, number] += 0.2
    spectra.traits["brix"][:20] += 3
    mixed = calibrate(spectra, "brix", PLAIN).model.validation
    apart = calibrate(spectra, "brix", replace(PLAIN, split="leave-out")).model.validation
    assert apart.rmse > 2 * mixed.rmse
    assert "each batch" in apart.method


def test_monte_carlo_counts_each_fruit_once():
    plan = replace(PLAIN, split="monte-carlo", repeats=30)
    assert calibrate(table(20), "brix", plan).model.validation.fruit == 20


@pytest.mark.parametrize("split", ["spxy", "kennard-stone"])
def test_a_split_by_distance_is_a_comparison_and_never_the_card(split):
    study = calibrate(table(40), "brix", replace(PLAIN, split=split))
    assert study.model.validation == calibrate(table(40), "brix", PLAIN).model.validation
    assert "flatter" in study.report["comparison"]["note"]
    assert study.report["comparison"]["rows"][0]["rmse"] != study.model.validation.rmse


def test_choose_sees_each_fold_and_only_its_training_fruit():
    clean = table(30, repeats=2)
    variants = {"clean": clean, "noisy": table(30, repeats=2, noise=0.02)}
    calls = []

    def worst(trials, training_scans):
        calls.append(training_scans)
        assert all(len(trial.cross_validated) == training_scans.sum() / 2 for trial in trials)
        return max(trials, key=lambda trial: trial.rmsecv)

    assert calibrate(variants, "brix", PLAIN).variant == "clean"
    study = calibrate(variants, "brix", PLAIN, choose=worst)
    assert study.variant == "noisy"
    assert [mask.sum() for mask in calls] == [48] * 5 + [60]
    assert study.model.validation.rmse == study.report["leaderboard"][1]["held_out"]["rmse"]


def test_fruit_that_are_set_aside_take_no_part_in_the_model():
    spectra = table(40)
    study = calibrate(spectra, "brix", replace(PLAIN, split="stratified"))
    assert (study.model.fruit, study.model.validation.fruit) == (28, 12)
    assert (study.training_scans != study.held_out_scans).all()
    alone = calibrate(spectra.take(study.training_scans), "brix", PLAIN).model
    np.testing.assert_allclose(study.model.predict(spectra.values), alone.predict(spectra.values))


def test_the_one_standard_error_rule_takes_the_simplest_that_is_close_enough():
    plan, saved = Plan("none+pls"), 0
    for seed in range(6):
        spectra = table(40, seed=seed)
        (best,) = calibrate(spectra, "brix", plan).trials
        (simple,) = calibrate(spectra, "brix", replace(plan, one_standard_error=True)).trials
        simpler = best.curve[: simple.components - 1]
        assert simple.rmsecv <= best.rmsecv + best.standard_error < simpler.min()
        saved += best.components - simple.components
    assert saved > 0


def test_a_row_picked_by_hand_never_looks_better_than_the_study():
    spectra, plan = table(30), Plan("pls")
    study = calibrate(spectra, "brix", plan)
    rows = sorted(study.report["leaderboard"], key=lambda row: row["held_out"]["rmse"])
    luckiest, worst = (fit_row(spectra, "brix", plan, study.model, rows[i]) for i in (0, -1))
    assert rows[0]["held_out"]["rmse"] < study.model.validation.rmse
    assert luckiest.model.validation.rmse == study.model.validation.rmse
    assert worst.report["validation"]["rmse"] == rows[-1]["held_out"]["rmse"]
    assert worst.model.members[0].recipe == rows[-1]["recipe"]
    assert "picked by hand" in luckiest.report["validation"]["method"]


def test_progress_rises_to_one_and_can_cancel():
    shares = []
    calibrate(table(20), "brix", Plan("pls"), lambda share, step: shares.append(share))
    assert np.diff(shares).min() > -1e-12
    assert shares[-1] == 1

    def cancel(share, step):
        if share > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        calibrate(table(20), "brix", Plan(), cancel)


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        (Plan(folds=25), "20 fruit are too few for 25 folds"),
        (Plan(split="stratified"), "holds out 6 fruit"),
        (Plan(split="leave-out"), "have no batch"),
        (Plan(split="leave-out", leave_out="season"), "no column 'season'"),
        (Plan(bands=(2000, 2500)), "no band lies"),
        (Plan("d1(window=51)"), "needs 51 bands"),
    ],
)
def test_a_plan_that_does_not_suit_the_data_names_the_file(plan, cause):
    with pytest.raises(InputError, match=f"fruit.csv: .*{cause}"):
        calibrate(table(20), "brix", plan)


def test_taste_index_takes_acid_in_percent():
    spectra = table(30)
    brix = spectra.traits["brix"]
    spectra.traits["ta"] = grams_per_litre = np.random.default_rng(1).normal(8, 1, 30)
    with pytest.raises(InputError, match="no stated unit"):
        calibrate(spectra, "taste index", PLAIN)
    plan = replace(PLAIN, acid_unit="g/L")
    names = trait_stages(spectra, ["brix", "acidity", "Taste index"], plan)
    studies = {name: calibrate(spectra, name, plan) for name in names}
    measured = studies["taste_index"].report["points"]["measured"]
    np.testing.assert_allclose(measured, 10 * brix / grams_per_litre)
    pears = calibrate(spectra, "pear_taste_index", plan).report["points"]["measured"]
    np.testing.assert_allclose(pears, 0.09 * grams_per_litre + 0.119 * brix / grams_per_litre)
