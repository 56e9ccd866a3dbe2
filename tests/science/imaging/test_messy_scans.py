"""Folders as a laboratory leaves them, through the command line."""

import json
from dataclasses import replace

import numpy as np
import pytest
import tifffile

from brixel.errors import InputError
from brixel.formats.envi import open_cube
from brixel.formats.model_file import write_model
from brixel.imaging.fruit_map import map_fruit
from brixel.imaging.numbering import Place, name_places, turned_over
from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.load import load_spectra
from brixel.pipelines.plan import Plan
from brixel.simulate import write_scans
from brixel.spectra import Axis
from tests.science.imaging.scan_files import views
from tests.science.imaging.test_map_command import rows_of, run


@pytest.fixture
def folder(tmp_path, rig):
    write_scans(tmp_path / "scans", 2, rig, seed=3)
    return tmp_path / "scans"


def test_batches_in_subfolders_may_use_the_same_names(tmp_path, rig):
    readings = {}
    for seed, day in enumerate(["mon", "tue"]):
        write_scans(tmp_path / day, 6, rig, seed=seed)
        for row in rows_of(tmp_path / day / "readings.csv"):
            readings[day, f"{day}-{row['sample']}", row["region"]] = float(row["brix"])
    words = "calibrate", tmp_path, "--trait", "brix", "--out", tmp_path / "m.brixel"
    assert "separate batches" in run(*words).stderr.splitlines()[0]
    result = run(*words, "--same-ids", "batches", "--method", "snv+pls", "--json")
    points = json.loads(result.stdout)["points"]
    keys = zip(points["batch"], points["sample"], points["region"], strict=True)
    assert dict(zip(keys, points["measured"], strict=True)) == readings
    assert max(np.abs(np.subtract(points["measured"], points["predicted"]))) < 3


def test_repeats_give_one_value_and_a_map_each(model_file, folder, tmp_path):
    (folder / "readings.csv").write_text("sample,brix\nS,9\n")
    run("map", model_file, folder, "--repeat-mark", "-", "--out", tmp_path / "maps")
    run("predict", model_file, folder, "--repeat-mark", "-", "--out", tmp_path / "values.csv")
    [row], whole = rows_of(tmp_path / "maps/summary.csv"), rows_of(tmp_path / "values.csv")[0]
    assert (row["sample"], whole["scans"], row["grade"]) == ("S", "2", whole["grade"])
    assert float(row["mean"]) == pytest.approx(float(whole["value"]), abs=1e-4)
    assert {path.name for path in (tmp_path / "maps").glob("*.tif")} == {"S.tif", "S (2).tif"}


def test_a_name_that_no_file_can_have_is_refused(model_file, folder, tmp_path):
    result = run("map", model_file, folder, "--rename", "S-000=../A", "--out", tmp_path / "maps")
    assert (result.exit_code, "S-000.hdr" in result.stderr) == (2, True)


def test_predictions_replace_earlier_ones_but_never_readings(model_file, folder):
    typed = (folder / "readings.csv").read_bytes()
    for name, code in ("values.csv", 0), ("values.csv", 0), ("readings.csv", 2):
        assert run("predict", model_file, folder, "--out", folder / name).exit_code == code
    assert (folder / "readings.csv").read_bytes() == typed


def test_an_unusable_model_says_so_beside_its_maps(model, folder, tmp_path):
    poor = replace(model, validation=replace(model.validation, grade="unusable", rpd=1.2))
    write_model(poor, tmp_path / "m.brixel")
    result = run("map", tmp_path / "m.brixel", folder, "--out", tmp_path / "maps")
    assert "unusable" in result.stderr
    assert rows_of(tmp_path / "maps/summary.csv")[0]["grade"] == "unusable"


@pytest.mark.parametrize("scan", ["line", "rotation"])
@pytest.mark.parametrize("lost", [np.s_[30], np.s_[:, :, 30:32]])
def test_a_dropped_frame_or_a_dead_column_leaves_one_fruit(tmp_path, rig, scan, lost):
    write_scans(tmp_path, 1, replace(rig, scan=scan))
    [whole] = views(tmp_path)
    cube = open_cube(tmp_path / "S-000.hdr")
    counts = np.array(cube.counts())
    counts[lost] = 0
    counts.tofile(cube.binary)
    [view] = views(tmp_path)
    assert view.name == "S-000"
    assert 0.9 < view.flesh.sum() / whole.flesh.sum() < 1


@pytest.mark.parametrize("scan", ["line", "rotation"])
@pytest.mark.parametrize(
    ("wrong", "cause"), [(lambda mm: mm / 1000, "not in mm"), (lambda mm: 200 - mm, "hollow")]
)
def test_heights_in_metres_or_from_the_profiler_are_refused(tmp_path, rig, scan, wrong, cause):
    write_scans(tmp_path, 1, replace(rig, scan=scan))
    path = tmp_path / "S-000_height.tif"
    tifffile.imwrite(path, wrong(tifffile.imread(path)))
    result = run("inspect", tmp_path)
    assert result.exit_code == 2
    assert "S-000_height.tif" in result.stderr
    assert cause in result.stderr


def test_a_model_of_percent_gives_the_same_map(calibration_scans, folder):
    spectra, view = load_spectra(calibration_scans), views(folder)[0]
    percent = replace(spectra, values=100 * spectra.values, signal="unstated")
    plan = Plan(method="d1+pls(components=4)")
    maps = [map_fruit(calibrate(s, "brix", plan).model, view) for s in (spectra, percent)]
    assert np.isfinite(maps[0].values).sum() > 100
    np.testing.assert_allclose(maps[1].values, maps[0].values, atol=0.01)


@pytest.mark.parametrize(("rows", "shift"), [(4, 0), (3, 0), (5, 25), (5, 60)])
def test_a_second_side_keeps_its_names_if_rows_are_lost_or_the_tray_moves(rows, shift):
    first = name_places([Place("", 25 * (n // 4), 25 * (n % 4), 10, 10) for n in range(20)], "T")
    second = [replace(place, name="", line=place.line + shift) for place in first[: 4 * rows]]
    named = name_places(second, "T", turned_over(first, second, "auto"))
    assert [place.name for place in named] == [place.name for place in first[: 4 * rows]]


def test_a_saturated_white_is_pointed_out(folder):
    assert "saturated" not in run("inspect", folder).stdout
    white = open_cube(folder / "WHITEREF.hdr")
    counts = np.array(white.counts())
    np.minimum(counts * (5000 / counts.max()), 4095).astype(counts.dtype).tofile(white.binary)
    assert "of the white is saturated" in run("inspect", folder).stdout


def test_grids_with_the_same_ends_are_told_apart_by_a_band():
    own, wanted = (Axis(np.array([900, middle, 1100]), "nm") for middle in (1000, 1020))
    with pytest.raises(InputError, match="such as 1020"):
        own.locate(wanted)
