"""Tables as a laboratory leaves them, through the command line."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from brixel.cli.main import cli
from tests.science.point_spectra import NM, table

SPECTRA = table(24)
BRIX = SPECTRA.traits["brix"].round(1)


def run(*words):
    return CliRunner().invoke(cli, [str(word) for word in words], catch_exceptions=False)


def written(path, rows=slice(None), **columns):
    cells = np.column_stack([*columns.values(), SPECTRA.values[rows].astype(str)])
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(map(",".join, [[*columns, *NM.astype(str)], *cells])))
    return path


def calibrated(data, trait, *options):
    words = "--trait", trait, "--method", "snv+pls", "--out", data.parent / "m.brixel", "--json"
    return json.loads(run("calibrate", data, *words, *options).stdout)


@pytest.mark.parametrize("name", ["Color", "seed number", "storage_time"])
def test_any_numeric_column_can_be_the_trait(tmp_path, name):
    report = calibrated(written(tmp_path / "a.csv", **{name: BRIX}), name)
    assert report["points"]["measured"] == BRIX.tolist()


def test_zeros_typed_for_missing_readings_are_pointed_out(tmp_path):
    report = calibrated(written(tmp_path / "a.csv", brix=BRIX * (np.arange(24) % 5 > 0)), "brix")
    assert report["notes"][0].endswith("still in the model: 1, 6, 11, 16, 21.")


def test_readings_belong_to_the_batch_in_whose_folder_they_lie(tmp_path):
    for day, rows in ("mon", slice(12)), ("tue", slice(12, 24)):
        written(tmp_path / day / "spectra.csv", rows, sample=np.arange(12))
        lines = (f"{number},{brix}\n" for number, brix in enumerate(BRIX[rows]))
        (tmp_path / day / "readings.csv").write_text("sample,brix\n" + "".join(lines))
    words = "--same-ids", "batches", "--out", tmp_path / "m.brixel"
    assert calibrated(tmp_path, "brix", *words)["points"]["measured"] == BRIX.tolist()


@pytest.mark.parametrize(
    ("columns", "query"),
    [
        ({"tree": np.arange(24) // 3}, "have the tree '0' and '1'"),
        ({"brix": BRIX}, "repeats of fruit '0' have brix"),
        ({"date": [f"2024-05-01 10:{minute:02}" for minute in range(24)]}, ""),
    ],
)
def test_predict_queries_repeats_that_may_be_different_fruit(tmp_path, columns, query):
    calibrated(written(tmp_path / "a.csv", brix=BRIX), "brix")
    new = written(tmp_path / "b.csv", fruit=np.arange(24) % 3, **columns)
    result = run("predict", tmp_path / "m.brixel", new, "--out", tmp_path / "values.csv")
    assert query in result.stderr
    assert ("Check b.csv" in result.stderr) == bool(query)
