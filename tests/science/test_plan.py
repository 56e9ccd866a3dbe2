import json
from dataclasses import replace

import pytest

from brixel.errors import InputError
from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.plan import Exclusion, Plan, Size
from tests.science.point_spectra import table


def test_a_plan_survives_json():
    exclusions = (Exclusion("F1", "bruised", "monday", scan=2),)
    plan = Plan("grid", ("snv", "d1"), ("cars",), bands=(900, 1700), exclusions=exclusions)
    assert Plan.from_json(json.loads(json.dumps(plan.to_json()))) == plan


def test_a_plan_knows_its_size():
    plan = Plan("grid", ("none", "snv"), ("none", "cars", "spa"), ("pls", "ols"))
    assert plan.size() == Size(12, 12 * 6 * 6)
    assert replace(plan, split="stratified").size(variants=4) == Size(48, 48 * 6)
    assert [Plan(name).size().candidates for name in ("kiwifruit", "blueberry", "pear")] == [
        50,
        8,
        21,
    ]


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"method": "magic"}, "the method is one of auto, pls"),
        ({"split": "random"}, "use kfold"),
        ({"folds": 1}, "from 2 to 50"),
        ({"selectors": ("cars",)}, "use the method grid"),
        ({"method": "grid", "selectors": ("car",)}, "not a step"),
        ({"method": "grid", "pretreatments": ("snv",) * 501}, "from 1 to 500"),
        ({"method": "stacking", "pretreatments": ("snv",), "models": ("pls",)}, "two recipes"),
    ],
)
def test_mistakes_are_refused_before_any_work(choices, cause):
    with pytest.raises(InputError, match=cause):
        Plan(**choices)


def test_the_kiwifruit_preset_stacks_its_best_two():
    plan = Plan("kiwifruit", ("snv", "dosc"), ("pca", "kpca", "ftest"), folds=3)
    report = calibrate(table(40), "brix", plan).report
    stack, first, second, *_ = report["leaderboard"]
    assert [member["recipe"] for member in report["members"]] == [first["recipe"], second["recipe"]]
    assert stack["chosen"]
    assert stack["held_out"] == report["validation"]
    assert report["validation"]["r2"] > 0.8
    assert "SPXY" in report["comparison"]["label"]


def test_the_pear_preset_tries_selectors_on_its_best_pretreatment_only():
    plan = Plan("pear", selectors=("none", "spa"), folds=2, repeats=5)
    study = calibrate(table(30), "brix", plan)
    *whole, selected = study.trials
    best = min(whole, key=lambda trial: trial.rmsecv)
    assert len(study.trials) == plan.size().candidates == len(study.report["comparison"]["rows"])
    assert selected.candidate.recipe.pretreatments == best.candidate.recipe.pretreatments


def test_the_blueberry_preset_takes_no_second_logarithm():
    plan = Plan("blueberry", selectors=("none",), folds=2)
    assert calibrate(table(20), "brix", plan).model.recipe.startswith("Absorbance")
    study = calibrate(table(20, signal="absorbance"), "brix", plan)
    assert "bsorbance" not in study.model.recipe
    assert "absorbance already" in study.report["notes"][0]
