import csv
import json

import click
import pytest
from click.testing import CliRunner

from brixel.cli.calibrate import calibrate
from brixel.cli.common import Commands
from brixel.cli.predict import predict
from brixel.formats.csv_writer import write_csv
from brixel.formats.model_file import read_model
from tests.science.point_spectra import NM, table

CLI: click.Group = Commands(commands=[calibrate, predict])


def run(line, *more):
    return CliRunner().invoke(CLI, [*line.split(), *more], catch_exceptions=False)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spectra = table(24, repeats=2)
    rows = (
        [name, f"week {n // 16}", brix, 4 + n // 2 % 5, *spectra.values[n]]
        for n, (name, brix) in enumerate(zip(spectra.sample, spectra.traits["brix"], strict=True))
    )
    write_csv("fruit.csv", ["sample", "batch", "SSC", "TA (g/L)", *NM], rows)
    return tmp_path


def test_calibrate_then_predict(folder):
    report = json.loads(run("calibrate fruit.csv --trait Brix --out m.brixel --json").stdout)
    assert report["fruit"] == 24
    assert report["validation"].keys() >= {"rmse", "r2", "rpd", "bias"}
    assert report["recipe"].startswith("Automatic")
    assert run("predict m.brixel fruit.csv --out p.csv").exit_code == 0
    rows = list(csv.DictReader((folder / "p.csv").read_text().splitlines()))
    assert [(row["sample"], row["region"], row["fitted"]) for row in rows] == [
        (f"F{number}", "whole", "yes") for number in range(24)
    ]
    for row, reading in zip(rows, report["points"]["measured"], strict=True):
        assert float(row["low"]) < reading < float(row["high"])
        assert row["status"] == "ok"


def test_a_grid_over_several_traits_with_a_fruit_left_out(folder):
    result = run(
        "calibrate fruit.csv --trait brix --trait ta --trait taste_index --out m.brixel "
        "--pretreatment snv --pretreatment d1 --model pls --model ridge --leave-out batch",
        *("--exclude", "week 0::F3", "bruised"),
    )
    assert "Candidates: 4" in result.stderr
    assert "Left out F3 (week 0): bruised" in result.stdout
    assert "leaving out each batch" in result.stdout
    models = [read_model(folder / f"m-{name}.brixel") for name in ("brix", "ta", "taste_index")]
    assert [(model.unit, model.fruit) for model in models] == [("°Brix", 23), ("g/L", 23), ("", 23)]
    assert "Do not use it" in run("predict m-ta.brixel fruit.csv --out p.csv").stderr
    assert (folder / "p.csv").read_text().count("unusable") == 24


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (
            "calibrate fruit.csv --trait brix --trait ph --out out",
            "fruit.csv: there are no readings",
        ),
        (
            "calibrate fruit.csv --trait brix --folds 30 --out out",
            "fruit.csv: 24 fruit are too few",
        ),
        ("calibrate fruit.csv --trait brix --method snv+pl --out out", "'pl' is not a step"),
        ("calibrate fruit.csv --trait brix --out fruit.csv", "would overwrite"),
        ("predict fruit.csv fruit.csv --out out", "fruit.csv: not a Brixel model"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(folder, line, cause):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
    assert [path.name for path in folder.iterdir()] == ["fruit.csv"]
