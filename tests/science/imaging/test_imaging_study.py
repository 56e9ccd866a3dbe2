import json
from dataclasses import replace

import numpy as np
import pytest

from brixel.formats.extract_file import read_extract, write_extract
from brixel.formats.scan_folder import read_scan_folder
from brixel.imaging.fruit_map import map_fruit
from brixel.imaging.pixels import PixelModel
from brixel.pipelines.imaging_study import fit_imaging_row, imaging_study
from brixel.pipelines.plan import Plan
from brixel.pipelines.scan_set import scan_set
from brixel.simulate import Rig, write_scans, write_tray
from tests.science.imaging.scan_files import rms, study, views


@pytest.fixture(scope="module")
def scans(calibration_scans):
    return scan_set(read_scan_folder(calibration_scans))


def test_the_table_has_the_papers_32_models(paper_study):
    table = paper_study.report["imaging"]["table"]
    assert len({(row["variant"], row["recipe"]) for row in table}) == 32
    assert len(paper_study.previews) == 32
    assert all(0 <= row["reliability"] <= 1 and row["r_star"] > 0.9 for row in table)
    assert paper_study.report["imaging"]["test_fruit"] == 12
    json.dumps(paper_study.report, allow_nan=False)


def test_the_default_is_the_quietest_within_one_standard_error(paper_study):
    board = paper_study.report["leaderboard"]
    noise = {
        (row["variant"], row["recipe"]): row["after_averaging"]
        for row in paper_study.report["imaging"]["table"]
    }
    close = [r for r in board if r["rmsecv"] <= board[0]["rmsecv"] + board[0]["standard_error"]]
    [chosen] = [row for row in close if row["chosen"]]
    quietest = min(noise[row["variant"], row["recipe"]] for row in close)
    assert noise[chosen["variant"], chosen["recipe"]] <= 1.03 * quietest


def test_uncorrected_shading_counts_against_a_map_unless_snv_removes_it(paper_study):
    rows = {(r["variant"], r["recipe"]): r for r in paper_study.report["imaging"]["table"]}
    assert rows["none", "pls"]["shading"] > 0.2
    assert rows["none", "snv+pls"]["shading"] < 1e-3


def test_the_model_keeps_its_validation_fruits_reliabilities(model, calibration_scans):
    mapped = [map_fruit(model, view).quality.reliability for view in views(calibration_scans)]
    assert len(model.imaging["reliabilities"]) == 12
    for kept in model.imaging["reliabilities"]:
        assert np.abs(np.subtract(mapped, kept)).min() < 1e-3


def test_choosing_by_reliability_gives_a_more_reliable_model(scans, model):
    other = imaging_study(scans, "brix", choice="reliability").model
    assert np.mean(other.imaging["reliabilities"]) >= np.mean(model.imaging["reliabilities"])


def test_a_row_picked_by_hand_keeps_its_correction_and_cannot_flatter(scans, paper_study):
    row = next(row for row in paper_study.report["leaderboard"] if row["variant"] == "height")
    picked = fit_imaging_row(scans, "brix", Plan(), paper_study.model, row).model
    assert picked.imaging["correction"] == "height"
    assert picked.validation.rmse >= paper_study.model.validation.rmse


def test_the_automatic_average_maps_in_one_product(tmp_path):
    truths = write_scans(tmp_path, 20, Rig(heights=None, lines=64, samples=64, noise=0.5))
    model = study(tmp_path, Plan(mappable=True, folds=3)).model
    chains = PixelModel(model.members, model.space, np.arange(len(model.axis))).chains
    assert len(model.members) > 1
    assert all(chain.head is None for chain in chains)
    view = views(tmp_path)[0]
    errors = map_fruit(model, view).values - truths[view.name].brix[view.window]
    assert rms(errors[np.isfinite(errors)]) < 0.4


def test_shuffled_readings_earn_nothing(scans):
    by_fruit = scans.labelled.traits["brix"].reshape(40, 3)
    scores = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        # The halves are swapped at random too: that the apex is sweeter is true of any fruit.
        shuffled = rng.permutation(by_fruit)
        shuffled[:, 1:] = rng.permuted(shuffled[:, 1:], axis=1)
        labelled = replace(scans.labelled, traits={"brix": shuffled.ravel()})
        found = imaging_study(replace(scans, labelled=labelled), "brix", Plan(folds=3))
        scores.append(found.model.validation.r2)
    assert np.median(scores) < 0.05


def test_only_corrections_that_all_scans_support_are_offered(tmp_path):
    write_scans(tmp_path, 12, Rig(white_stack=True))
    assert list(scan_set(read_scan_folder(tmp_path)).variants) == [
        "none",
        "tilt",
        "stack",
        "stack-tilt",
    ]
    (tmp_path / "S-004_height.tif").unlink()
    assert {row["variant"] for row in study(tmp_path).report["imaging"]["table"]} == {"none"}


def test_a_trays_two_sides_are_one_fruit(tmp_path):
    write_tray(tmp_path, trays=("T1", "T2"))
    found = study(tmp_path)
    assert (found.report["fruit"], found.report["scans"]) == (60, 120)
    assert found.model.validation.r2 > 0.7


def test_an_extract_is_stored_whole(scans, tmp_path):
    extract = scans.extracts[0]
    write_extract(extract, tmp_path / "fruit.npz")
    back = read_extract(tmp_path / "fruit.npz")
    np.testing.assert_equal(
        vars(back) | {"axis": vars(back.axis)}, vars(extract) | {"axis": vars(extract.axis)}
    )
