import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from brixel.chemometrics.monitoring.control_chart import control_chart
from brixel.chemometrics.monitoring.diagnosis import probable_cause
from brixel.errors import InputError
from brixel.imaging.spec import ImagingSpec
from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.drift import drift_report, drift_reports
from brixel.pipelines.plan import Plan
from brixel.pipelines.predict import predict
from brixel.spectra import Axis
from tests.science.point_spectra import NM, peak, table

OLD = table(80, batch="old")


@pytest.fixture(scope="module")
def model():
    return calibrate(OLD, "brix", Plan("pls")).model


def with_brix(spectra, brix):
    return replace(spectra, traits={"brix": brix})


def changed(spectra):
    return replace(spectra, values=spectra.values + 0.03 * peak(1600), traits={})


def said(report):
    return " ".join(report["reasons"])


def test_bias_sep_and_slope_match_scipy(model):
    batch = table(30, seed=1)
    readings, values = batch.traits["brix"], [row.value for row in predict(model, batch)]
    report = drift_report(model, batch)
    figures = [report["checks"][name]["value"] for name in ("bias", "sep", "slope")]
    errors = readings - values
    assert figures == pytest.approx(
        [errors.mean(), stats.tstd(errors), stats.linregress(values, readings).slope]
    )
    assert report["residuals"]["residual"] == pytest.approx(errors, rel=1e-5)
    assert report["verdict"] == "ok"


@pytest.mark.parametrize(
    ("name", "spoil", "words"),
    [
        ("bias", lambda brix: brix + 1.5, "too low"),
        ("slope", lambda brix: 12 + 1.6 * (brix - 12), "understates"),
        ("sep", lambda brix: brix + np.resize([2, -2], len(brix)), "scatter more"),
    ],
)
def test_each_fault_is_named(model, name, spoil, words):
    batch = table(40, seed=2)
    report = drift_report(model, with_brix(batch, spoil(batch.traits["brix"])))
    assert report["verdict"] == report["checks"][name]["level"] == "drift"
    assert words in said(report)


def test_a_trivial_bias_in_5000_fruit_is_ok_and_the_report_stays_small(model):
    batch = table(5000, seed=3)
    values = model.predict(batch.values)
    errors = batch.traits["brix"] - values
    brix = values + errors - errors.mean() + 0.15 * model.validation.rmse
    batch.values[4321] += 0.5 * peak(1600)
    report = drift_report(model, with_brix(batch, brix))
    assert report["verdict"] == "ok"
    assert len(json.dumps(report, allow_nan=False)) < 150_000
    assert "F4321" in report["distances"]["batch"]["sample"]
    assert sum(report["distributions"]["predicted"]["counts"]) == 5000


def test_a_shrunken_model_may_read_sweet_fruit_low():
    weak = calibrate(table(300, noise=0.012), "brix", Plan("pls")).model
    fruit = table(3000, seed=4, noise=0.012)
    sweet = fruit.take(np.abs(fruit.traits["brix"] - 14.5) < 1)
    report = drift_report(weak, sweet)
    assert report["checks"]["bias"]["value"] > 0.5 * weak.validation.rmse
    assert report["verdict"] == "ok"


def test_a_mistyped_reading_is_named_and_hides_no_bias(model):
    batch = table(20, seed=5)
    brix = batch.traits["brix"].copy()
    brix[7] *= 10
    report = drift_report(model, with_brix(batch, brix))
    assert report["verdict"] == "watch"
    assert "F7 reads" in said(report)
    assert drift_report(model, with_brix(batch, brix + 1.5))["verdict"] == "drift"


def test_repeats_regions_pools_and_copies_count_once(model):
    repeats = table(9, repeats=3, seed=6)
    regions = replace(repeats, region=np.tile(["whole", "top", "bottom"], 9))
    copies = replace(repeats.take(np.arange(27) // 3 * 3), sample=np.arange(27).astype(str))
    pools = replace(copies, values=repeats.values, pool=repeats.sample)
    for batch in repeats, regions, copies, pools:
        report = drift_report(model, batch)
        assert (report["verdict"], report["counts"]["readings"]) == ("too_few", 9)


def test_one_fruit_gives_a_report(model):
    report = drift_report(model, table(1, seed=6))
    assert json.loads(json.dumps(report, allow_nan=False))["verdict"] == "too_few"


def test_the_models_own_fruit_cannot_vouch_for_a_batch(model):
    own = drift_report(model, OLD)
    assert (own["verdict"], own["counts"]["readings"], own["residuals"]) == ("too_few", 0, None)
    mixed = table(92, seed=7, batch="new")
    values = np.vstack([OLD.values, changed(mixed).values[80:]])
    report = drift_report(model, replace(mixed, values=values, traits={}))
    assert (report["verdict"], report["counts"]["fitted"]) == ("drift", 80)
    assert drift_report(model, changed(OLD))["verdict"] == "drift"


def test_single_scans_against_means_of_repeats_are_not_drift():
    model = calibrate(table(60, repeats=8, noise=0.006), "brix", Plan("pls")).model
    singles = table(200, seed=8, noise=0.006)
    assert drift_report(model, singles)["verdict"] == "ok"
    assert drift_report(model, table(200, seed=8, noise=0.02))["verdict"] == "drift"


def test_a_model_of_three_colour_features():
    def features(fruit, seed, cast=0.0):
        spectra, rng = table(fruit, seed=seed), np.random.default_rng([seed, 1])
        values = np.outer(spectra.traits["brix"], [1, -1, 0.5]) + rng.normal(0, 1, (fruit, 3))
        return replace(spectra, values=values + cast, axis=Axis(np.arange(3.0), "band"))

    model = calibrate(features(80, 0), "brix", Plan("ols")).model
    assert drift_report(model, features(50, 1))["verdict"] == "ok"
    assert drift_report(model, replace(features(50, 1, 4), traits={}))["verdict"] == "drift"


def test_fallen_map_reliability(model):
    spec = ImagingSpec(reliabilities=tuple(np.linspace(0.7, 0.9, 12)))
    mapper, batch = replace(model, imaging=spec.to_json()), table(12, seed=1)
    for reliability, level in (0.78, "ok"), (0.6, "watch"), (0.3, "drift"):
        report = drift_report(mapper, batch, dict.fromkeys(batch.sample, reliability))
        assert report["checks"]["reliability"]["level"] == level
        assert report["reliability"]["validation"]["mean"] == pytest.approx(0.8)


def test_a_model_that_was_never_validated_is_judged_by_the_readings_own_scatter(model):
    unknown = replace(model, validation=replace(model.validation, fruit=0, rmse=model.trait_sd))
    batch = table(30, seed=1)
    assert "sep" not in drift_report(unknown, batch)["checks"]
    assert drift_report(unknown, batch)["verdict"] == "ok"
    assert drift_report(unknown, with_brix(batch, batch.traits["brix"] + 1))["verdict"] == "drift"


def test_blank_scans_are_counted(model):
    batch = table(30, seed=1)
    batch.values[:10, 5] = np.nan
    report = drift_report(model, batch)
    assert (report["verdict"], report["counts"]["unreadable"]) == ("watch", 10)


def test_acid_readings_are_converted_to_the_models_unit(model):
    acid, batch = replace(model, trait="ta", unit="g/L"), table(30, seed=1)
    percent = {"traits": {"ta": batch.traits["brix"] / 10}}
    batch = replace(batch, **percent, descriptions={"ta unit": np.full(30, "%")})
    assert drift_report(acid, batch)["checks"]["bias"]["level"] == "ok"


def test_pca_separates_a_changed_batch_along_its_loading(model):
    pca = drift_report(model, changed(table(30, seed=1)))["pca"]
    gaps = [
        abs(stats.ttest_ind(old, new).statistic)
        for old, new in zip(pca["calibration"]["scores"], pca["batch"]["scores"], strict=True)
    ]
    assert max(gaps) > 10
    assert pca["most_apart"] == np.argmax(gaps)
    assert NM[np.argmax(pca["loadings"][pca["most_apart"]])] == pytest.approx(1600, abs=60)


def test_batches_come_in_order_of_appearance(model):
    spectra = table(30, seed=1)
    reports = drift_reports(model, replace(spectra, batch=np.resize(["b", "a"], 30)))
    assert [(each["batch"], each["counts"]["fruit"]) for each in reports] == [("b", 15), ("a", 15)]


def test_refusals(model):
    with pytest.raises(InputError, match=r"fruit\.csv.*brixel transfer"):
        drift_report(model, table(20, axis=Axis(NM + 7, "nm")))
    with pytest.raises(InputError, match="different readings"):
        drift_report(model, with_brix(table(20, repeats=2, seed=1), np.arange(40.0)))


def test_probable_causes():
    def spectrum(slip_nm=0):
        return 0.7 - 0.3 * peak(1450 + slip_nm, 90) - 0.1 * peak(1150 + slip_nm, 70)

    axis, old = Axis(NM, "nm"), spectrum()
    assert "slipped by about 3" in probable_cause(axis, old, 1.05 * spectrum(3))
    assert "the lamp" in probable_cause(axis, old, 0.9 * old + 0.001 * peak(1000))
    assert "near 1300 nm" in probable_cause(axis, old, old + 0.02 * peak(1300))


def test_control_chart_rules():
    chart = control_chart([-1, 4.5, -1, 5, -7, -4.2, *[0.1] * 9], sep=2)
    assert (chart["warning_limit"], chart["action_limit"]) == (4, 6)
    fired = {n: point["rules"] for n, point in enumerate(chart["points"]) if point["rules"]}
    assert fired == {
        3: ["two_of_three"],
        4: ["action"],
        5: ["two_of_three"],
        14: ["nine_on_one_side"],
    }
    assert [point["zone"] for point in chart["points"][2:5]] == ["within", "warning", "action"]
    assert control_chart([], 1)["points"] == []
    with pytest.raises(InputError):
        control_chart([np.nan], 1)


def test_run_rules_fire_in_about_one_healthy_run_in_six():
    runs = np.random.default_rng(0).normal(size=(1000, 30))
    fired = [any(rule["points"] for rule in control_chart(run, 1)["rules"]) for run in runs]
    assert np.mean(fired) == pytest.approx(0.16, abs=0.03)
