import csv
import json

import pytest
from click.testing import CliRunner

from brixel.cli.main import cli
from brixel.simulate import write_point_spectra


@pytest.fixture
def table(tmp_path):
    """Its ids stand under a name that no reader would guess."""
    path = tmp_path / "spectra.csv"
    names = write_point_spectra(path, 20, repeats=2)
    path.write_text(path.read_text().replace("sample", "tag", 1))
    return path, list(names)


def test_every_command_reads_a_file_as_it_is_told(table, tmp_path):
    path, names = table
    model, out = tmp_path / "m.brixel", tmp_path / "out.csv"

    def run(*words):
        result = CliRunner().invoke(cli, [*map(str, words), "--role", "tag=id"])
        assert result.exit_code == 0, result.output
        return result.stdout

    made = run("calibrate", path, "--trait", "brix", "--method", "pls", "--out", model, "--json")
    assert json.loads(made)["fruit"] == 20
    run("predict", model, path, "--out", out)
    with out.open(encoding="utf-8-sig") as file:
        assert [row["sample"] for row in csv.DictReader(file)] == names
    assert json.loads(run("drift", model, path, "--json"))["batches"][0]["counts"]["fruit"] == 20
    other = tmp_path / "other.csv"
    write_point_spectra(other, 12, seed=1, repeats=2)
    other.write_text(other.read_text().replace("sample", "tag", 1))
    moved = run(
        "transfer", model, other, "--method", "bias", "--out", tmp_path / "n.brixel", "--json"
    )
    assert json.loads(moved)["counts"]["fruit"] == 12
