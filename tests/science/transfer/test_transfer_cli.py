"""All fruit here are simulated."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from brixel.cli.main import cli
from brixel.formats.csv_writer import write_csv
from brixel.formats.model_file import read_model, write_model
from brixel.imaging.folding import fold
from brixel.imaging.spec import ImagingSpec
from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.plan import Plan
from brixel.pipelines.transfer import suggest_fruit
from brixel.simulate import Rig, write_scans
from tests.science.point_spectra import NM, peak, table

MODEL = calibrate(table(40), "brix", Plan("snv+pls")).model
NEW = table(30, repeats=2, seed=1)


def run(line):
    return CliRunner().invoke(cli, line.split(), catch_exceptions=False)


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_model(MODEL, Path("old.brixel"))
    for name, values in ("old.csv", NEW.values), ("new.csv", NEW.values + 0.01 * peak(1220)):
        rows = ([sample, "=2027", *scan] for sample, scan in zip(NEW.sample, values, strict=True))
        write_csv(name, ["sample", "batch", *NM], rows)


def test_suggest_fill_in_and_transfer():
    assert run("transfer old.brixel new.csv --suggest 12 --out sheet.csv").exit_code == 0
    sheet, brix = rows_of("sheet.csv"), dict(zip(NEW.sample, NEW.traits["brix"], strict=True))
    assert len({row["sample"] for row in sheet}) == len(sheet) == 12
    filled = [",".join([row["sample"], row["batch"], f"{brix[row['sample']]}"]) for row in sheet]
    Path("sheet.csv").write_text("\n".join([",".join(sheet[0]), *filled]))
    line = "transfer old.brixel new.csv --readings sheet.csv"
    report = json.loads(run(f"{line} --out new.brixel --json").stdout)
    assert (report["counts"]["readings"], report["change"]) == (12, "better")
    assert read_model(Path("new.brixel")).provenance["parent"]["name"] == "old.brixel"
    assert "SS-PFCE" in run(f"{line} --out new.brixel --method bias").stdout
    run(f"{line} --suggest 99 --out more.csv")
    assert {row["sample"] for row in rows_of("more.csv") + sheet} == set(NEW.sample)
    assert len(rows_of("more.csv")) == 18


def test_paired_scans_without_readings():
    said = run("transfer old.brixel new.csv --paired old.csv --out new.brixel").stdout
    assert "not validated" in said
    assert "difference from the old instrument's predictions" in said


def test_suggestions_span_the_fruit_and_pass_over_a_failed_scan():
    values = table(1).values + np.linspace(0, 0.01, 21)[:, None] * peak(1200)
    values[7] = np.random.default_rng(0).random(len(NM))
    sheet = suggest_fruit(MODEL, table(21, values=values, traits={}), 3)
    assert {sample for _, sample in sheet.fruit} == {"F0", "F10", "F20"}


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("--out x.brixel", "new.csv: it has no readings"),
        ("--out old.brixel", "overwrite an input"),
        ("--out x.brixel --suggest 5", "must end in .csv"),
        ("--out old.csv --suggest 5", "may hold readings"),
        ("--out x.csv --suggest 5 --method pds", "drop --method"),
    ],
)
def test_refusals_write_nothing(rest, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(f"transfer old.brixel new.csv {rest}")
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_scan_model_still_maps_on_another_camera():
    rig = Rig(lines=32, samples=32, bands=32, noise=0.5)
    write_scans(Path("first"), 30, rig, seed=1)
    write_scans(Path("second"), 14, replace(rig, bands=36, drift=1.0, serial=1), seed=2)
    shutil.move("second/readings.csv", "readings.csv")
    run("calibrate first --trait brix --out scan.brixel")
    run("transfer scan.brixel second --suggest 3 --out sheet.csv")
    assert {row["region"] for row in rows_of("sheet.csv")} == {
        row["region"] for row in rows_of("readings.csv")
    }
    run("transfer scan.brixel second --readings readings.csv --out new.brixel")
    old, new = (read_model(Path(name)) for name in ("scan.brixel", "new.brixel"))
    assert ImagingSpec.of(old).reliabilities
    assert ImagingSpec.of(new) == replace(ImagingSpec.of(old), reliabilities=())
    chains = [fold(m.steps[:-1], m.steps[-1].predict, np.arange(36)) for m in new.members]
    assert all(chain.head is None for chain in chains)
    assert run("map new.brixel second --out maps").exit_code == 0
    mapped = {row["sample"]: row for row in rows_of("maps/summary.csv")}
    errors = [
        float(mapped[row["sample"]][row["region"].replace("whole", "mean")]) - float(row["brix"])
        for row in rows_of("readings.csv")
    ]
    assert np.sqrt(np.mean(np.square(errors))) < 0.4 * new.trait_sd
