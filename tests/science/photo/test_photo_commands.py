import csv
import json
import shutil

import pytest
from click.testing import CliRunner
from PIL import Image

from brixel.cli.main import cli
from brixel.pipelines.load import load_spectra
from brixel.simulate import Booth, Citrus, write_citrus
from tests.science.photo.citrus_shots import photo_of

BOOTH = Booth("white", (240, 180))


def run(*arguments, code=0):
    result = CliRunner().invoke(cli, [str(argument) for argument in arguments])
    assert result.exit_code == code, result.output
    return result


def save(path, *fruit):
    Image.fromarray(photo_of(fruit, BOOTH)[0].pixels).save(path)


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("citrus")
    write_citrus(folder / "photos", 24, BOOTH)
    save(folder / "photos" / "C-002_2.png")
    archive = shutil.make_archive(folder / "photos", "zip", folder / "photos")
    model = folder / "model.brixel"
    printed = run(
        "calibrate", archive, "--trait", "brix", "--method", "eq9", "--out", model, "--json"
    )
    return model, json.loads(printed.stdout)


def test_calibrate_leaves_out_a_flagged_shot_and_says_so(calibrated):
    _, report = calibrated
    assert report["fruit"] == report["classes"]["count"] == 24
    assert report["validation"]["r2"] > 0.5
    assert report["notes"] == ["Left out photo 2 of C-002: no fruit was found in the photo."]


def test_predict_averages_shots_and_grades_whole_fruit(calibrated, tmp_path):
    save(tmp_path / "ripe.jpg", Citrus(26, 62))
    save(tmp_path / "ripe (2).jpg", Citrus(26, 62))
    save(tmp_path / "pale.jpg", Citrus(44, 74))
    save(tmp_path / "cut.jpg", Citrus(centre=(0.05, 0.5)))

    def predicted(*options):
        run("predict", calibrated[0], tmp_path, "--out", tmp_path / "out.csv", *options)
        with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
            return {r["sample"]: (r["class"], r["scans"], r["flag"]) for r in csv.DictReader(file)}

    assert predicted() == {
        "cut": ("", "0", "the fruit is cut by the frame"),
        "pale": ("semisweet", "1", ""),
        "ripe": ("very sweet", "2", ""),
    }
    assert predicted("--classes", 5, 20)["ripe"][0] == "sweet"


def test_inspect_gives_boxes(tmp_path):
    save(tmp_path / "a_b.png", Citrus(30, 70, 1))
    facts = json.loads(run("inspect", tmp_path / "a_b.png", "--json").stdout)
    assert facts["kind"] == "photo"
    assert facts["fruit"][0]["box"] == pytest.approx([90, 60, 150, 120], abs=1)
    save(tmp_path / "empty.png")
    assert "photo a_b.png: a_b, at [" in run("inspect", tmp_path).stdout


@pytest.mark.parametrize("header", ["Weight (g),150", "weight_g,150", "Fruit mass (kg),0.15"])
def test_weights_are_read_in_grams(tmp_path, header):
    save(tmp_path / "a.png", Citrus())
    (tmp_path / "readings.csv").write_text("sample,{}\na,{}\n".format(*header.split(",")))
    assert load_spectra(tmp_path).values[0, -1] == pytest.approx(150)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b.heic", "", "b.heic: it is not a JPEG or PNG"),
        ("b.jpg", "text", "b.jpg: it is not a JPEG or PNG"),
        ("readings.csv", "sample,weight\na,0.15\n", "the weight of a is 0.15 g"),
        ("nir.csv", "sample,900,910,920\na,0.1,0.2,0.4\n", "was calibrated on photos"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(calibrated, tmp_path, name, content, cause):
    save(tmp_path / "a.png", Citrus())
    (tmp_path / name).write_text(content)
    assert cause in run("predict", calibrated[0], tmp_path, "--out", tmp_path / "o", code=2).output
    assert not (tmp_path / "o").exists()
