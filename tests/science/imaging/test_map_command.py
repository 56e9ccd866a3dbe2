import csv
import json
import shutil

import numpy as np
import pygltflib
import pytest
import tifffile
import trimesh
from click.testing import CliRunner

from brixel.cli.main import cli
from brixel.simulate import Rig, write_scans, write_tray
from tests.science.imaging.scan_files import rms


def run(*words):
    return CliRunner().invoke(cli, [str(word) for word in words], catch_exceptions=False)


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def calibrated(folder):
    result = run("calibrate", folder, "--trait", "brix", "--out", folder / "m.brixel", "--json")
    report = json.loads(result.stdout)
    assert report["validation"]["rmse"] < 0.6
    assert len(report["imaging"]["table"]) >= 8
    return folder / "m.brixel"


@pytest.fixture
def batch(tmp_path, rig):
    return tmp_path / "batch", write_scans(tmp_path / "batch", 3, rig, seed=3)


def test_map_writes_maps_meshes_and_the_values_that_predict_gives(model_file, batch, tmp_path):
    folder, truths = batch
    archive = shutil.make_archive(tmp_path / "batch", "zip", tmp_path, "batch")
    assert (
        run("map", model_file, archive, "--out", tmp_path / "maps", "--also", "ply").exit_code == 0
    )
    assert run("predict", model_file, folder, "--out", tmp_path / "values.csv").exit_code == 0
    predicted = {(r["sample"], r["region"]): r["value"] for r in rows_of(tmp_path / "values.csv")}
    summary = rows_of(tmp_path / "maps" / "summary.csv")
    assert [row["sample"] for row in summary] == list(truths)
    for row in summary:
        name, truth = row["sample"], truths[row["sample"]]
        for column, region in (("mean", "whole"), ("top", "top"), ("bottom", "bottom")):
            assert float(row[column]) == pytest.approx(float(predicted[name, region]), abs=1e-4)
            assert float(row[column]) == pytest.approx(truth.means[region], abs=0.6)
        assert row["volume_mm3"] == ""
        image = tifffile.imread(tmp_path / "maps" / f"{name}.tif")
        assert (image.dtype, image.shape) == (np.float32, truth.brix.shape)
        assert rms((image - truth.brix)[np.isfinite(image)]) < 0.35
        ply = trimesh.load(tmp_path / "maps" / f"{name}.ply", process=False)
        values = ply.metadata["_ply_raw"]["vertex"]["data"]["value"]
        assert np.nanmean(values) == pytest.approx(np.nanmean(image), abs=1e-4)


def test_another_library_reads_the_glb_in_metres(model_file, batch, tmp_path):
    folder, truths = batch
    run("map", model_file, folder, "--out", tmp_path / "maps")
    gltf = pygltflib.GLTF2().load(tmp_path / "maps" / "S-000.glb")
    attributes = gltf.meshes[0].primitives[0].attributes
    position = gltf.accessors[attributes.POSITION]
    assert position.max[0] - position.min[0] == pytest.approx(
        truths["S-000"].length_mm / 1000, rel=0.06
    )
    assert gltf.accessors[attributes.COLOR_0].count == position.count


def test_rotation_scans_give_watertight_meshes_and_volumes(tmp_path):
    truths = write_scans(tmp_path / "scans", 20, Rig(scan="rotation", lines=64, white_stack=True))
    run("map", calibrated(tmp_path / "scans"), tmp_path / "scans", "--out", tmp_path / "maps")
    for row in rows_of(tmp_path / "maps" / "summary.csv"):
        mesh = trimesh.load_mesh(tmp_path / "maps" / f"{row['sample']}.glb")
        assert mesh.is_watertight
        assert mesh.volume * 1e9 == pytest.approx(float(row["volume_mm3"]), rel=1e-4)
        assert float(row["volume_mm3"]) == pytest.approx(truths[row["sample"]].volume_mm3, rel=0.02)


def test_a_tray_without_heights_gets_flat_maps_of_both_sides(tmp_path):
    truth = write_tray(tmp_path / "tray")["T1_B"]
    run("map", calibrated(tmp_path / "tray"), tmp_path / "tray", "--out", tmp_path / "maps")
    assert [row["sample"] for row in rows_of(tmp_path / "maps" / "summary.csv")] == truth.names
    assert not list((tmp_path / "maps").glob("*.glb"))
    assert set(truth.labels[np.isfinite(tifffile.imread(tmp_path / "maps" / "T1-08_B.tif"))]) == {8}


def test_a_bad_scan_late_in_the_batch_leaves_no_output(model_file, batch, tmp_path):
    folder, _ = batch
    (folder / "S-002.raw").write_bytes(bytes((folder / "S-002.raw").stat().st_size))
    result = run("map", model_file, folder, "--out", tmp_path / "new" / "maps")
    assert result.exit_code == 2
    assert "S-002.hdr: no fruit" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["batch"]


def test_readings_for_unknown_fruit_are_refused(batch, tmp_path):
    folder, _ = batch
    (folder / "readings.csv").write_text("sample,brix\nS-000,9\nS-777,10\n")
    result = run("calibrate", folder, "--trait", "brix", "--out", tmp_path / "m.brixel")
    assert result.exit_code == 2
    assert "readings.csv" in result.stderr
    assert "S-777" in result.stderr
