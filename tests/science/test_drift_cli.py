import json
import shutil

import pytest
from click.testing import CliRunner

from brixel.cli.main import cli
from brixel.simulate import Crop, Rig, write_point_spectra, write_scans


def run(line):
    return CliRunner().invoke(cli, line.split(), catch_exceptions=False)


def batches(line):
    return json.loads(run(f"drift {line} --json").stdout)["batches"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_tables(folder):
    write_point_spectra("old.csv", 80)
    run("calibrate old.csv --trait brix --method pls --out m.brixel")
    write_point_spectra("new.csv", 25, crop={"z": Crop(), "a": Crop(season=2)}, seed=1)
    found = batches("m.brixel new.csv")
    assert [(each["batch"], each["verdict"]) for each in found] == [("z", "ok"), ("a", "drift")]
    text = run("drift m.brixel new.csv").stdout
    assert "a: drift (25 fruit, 25 check readings)" in text
    assert "Bias" in text

    rows = [line.split(",") for line in (folder / "new.csv").read_text().splitlines()[:26]]
    (folder / "bare.csv").write_text("\n".join(",".join([r[0], *r[-64:]]) for r in rows))
    column = rows[0].index("brix")
    (folder / "read.csv").write_text("\n".join(f"{r[0]},{r[column]}" for r in rows[:13]))
    (only,) = batches("m.brixel bare.csv --readings read.csv")
    assert (only["batch"], only["counts"]["readings"]) == ("", 12)
    (folder / "acid.csv").write_text("sample,ta\nS-000,0.8")
    assert "no readings of brix" in run("drift m.brixel bare.csv --readings acid.csv").stderr

    write_point_spectra("grid.csv", 12, Rig(bands=50))
    refused = run("drift m.brixel grid.csv --json")
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert "grid.csv" in refused.stderr
    assert "brixel transfer" in refused.stderr


def test_a_zip_of_scans():
    write_scans("old", 36, Rig(lines=32, samples=32, bands=32))
    assert run("calibrate old --trait brix --method pls --out m.brixel").exit_code == 0
    for name, drift in ("same", 0), ("slipped", 2):
        write_scans(name, 10, Rig(lines=32, samples=32, bands=32, drift=drift), seed=1)
    shutil.make_archive("same", "zip", "same")
    (same,), (slipped,) = batches("m.brixel same.zip"), batches("m.brixel slipped")
    assert (same["counts"]["fruit"], same["counts"]["readings"]) == (10, 10)
    assert (same["verdict"], slipped["verdict"]) == ("ok", "drift")
    assert sum(same["reliability"]["batch"]["counts"]) == 10
