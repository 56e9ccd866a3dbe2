import io
import json
from dataclasses import replace

import numpy as np
import pytest

from brixel.errors import InputError
from brixel.formats.model_file import read_model, write_model
from brixel.photo.features import WEIGHT
from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.drift import drift_reports
from brixel.pipelines.photo_grades import class_limits, sweetness_class
from brixel.pipelines.photo_study import fit_photo_row, photo_study
from brixel.pipelines.photos import needs_weight, require_features
from brixel.pipelines.plan import Plan
from brixel.pipelines.predict import predict
from brixel.pipelines.transfer import transfer
from tests.science.photo.citrus_shots import featured
from tests.science.point_spectra import table

QUICK = Plan(folds=3)


@pytest.fixture(scope="module")
def study():
    return photo_study(featured(), "brix", replace(QUICK, class_limits=(11.5, 13.0)))


def unweighed(spectra, rows):
    spectra.values[rows, WEIGHT] = np.nan
    return spectra


def test_the_report_has_the_rank_sums_and_a_held_out_confusion_matrix(study):
    report = json.loads(json.dumps(study.report, allow_nan=False))
    assert len(report["photo"]["ranks"]) == len(report["leaderboard"]) == 10
    assert report["photo"]["ranks"][0]["label"] == study.model.recipe
    read, graded = (np.array(report["points"][key]) for key in ("measured", "predicted"))
    assert report["classes"]["matrix"][0][1] == ((read < 11.5) & (graded >= 11.5)).sum()
    assert report["classes"]["matrix"][2][2] == ((read > 13) & (graded > 13)).sum()


def test_the_error_and_limits_hold_on_new_fruit_from_a_stored_model(study):
    write_model(study.model, file := io.BytesIO())
    new = unweighed(featured(200, seed=1), slice(None))
    rows = predict(read_model(file), new)
    error = np.sqrt(np.mean((new.traits["brix"] - [row.value for row in rows]) ** 2))
    assert error < 1.3 * study.model.validation.rmse < 0.7
    assert np.mean([row.status == "outside" for row in rows]) < 0.03


def test_shuffled_readings_leak_nothing_through_the_dummies():
    spectra, rng = featured(), np.random.default_rng(0)
    shuffles = [{"brix": rng.permutation(spectra.traits["brix"])} for _ in range(20)]
    plan = Plan(folds=2)
    models = [photo_study(replace(spectra, traits=t), "brix", plan).model for t in shuffles]
    assert np.median([model.validation.r2 for model in models]) < 0.05
    assert {sweetness_class(model, 12, "ok") for model in models} == {""}


def test_a_model_that_needs_weight_refuses_fruit_without_it_by_name():
    model = photo_study(featured(brix_from="weight"), "brix", QUICK).model
    assert needs_weight(model)
    with pytest.raises(InputError, match=r"weight.* F1-3;"):
        require_features(model, unweighed(featured(5, seed=1), 3))


def test_weight_is_offered_only_where_every_fruit_has_one():
    spectra = unweighed(featured(brix_from="weight"), 3)
    found = photo_study(spectra, "brix", Plan("ridge"))
    assert (found.model.fruit, needs_weight(found.model)) == (40, False)
    assert found.report["notes"] == ["Weight was not used, since F0-3 had none."]
    with pytest.raises(InputError, match="none for F0-3"):
        photo_study(spectra, "brix", Plan("eq11"))


def test_weight_never_predicts_itself():
    found = photo_study(featured(), "weight_g", Plan("ridge"))
    assert found.model.validation.r2 < 0.2
    assert found.report["classes"] is None


def test_another_row_of_the_leaderboard_becomes_a_model(study):
    [row] = [row for row in study.report["leaderboard"] if "eq11" in row["recipe"]]
    other = fit_photo_row(featured(), study.model, row)
    assert (other.model.members[0].steps[-1].low, needs_weight(other.model)) == (11.5, True)
    assert other.report["photo"]["equation"]["formula"].endswith("P/xw")


def test_photos_and_spectra_never_meet(study):
    spectra = table(12)
    with pytest.raises(InputError):
        predict(study.model, spectra)
    with pytest.raises(InputError):
        predict(calibrate(spectra, "brix", Plan("snv+pls")).model, featured(3))
    with pytest.raises(InputError, match="for photos, not spectra"):
        calibrate(spectra, "brix", Plan("citrus"))
    with pytest.raises(InputError, match="snv is for spectra"):
        photo_study(featured(), "brix", Plan("snv+pls"))


def test_a_moved_camera_is_drift_and_a_transfer_mends_it(study):
    moved = featured(30, seed=2)
    moved.values[:, WEIGHT - 1] *= 2.5
    assert drift_reports(study.model, moved)[0]["verdict"] == "drift"
    model = transfer(study.model, moved).model
    assert model.validation.rmse < 0.7
    assert (model.signal, class_limits(model)) == ("photo", (11.5, 13))
