"""The sorting line's call, against `brixel predict` on a file of the same spectra."""

import csv
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from click.testing import CliRunner

from brixel.cli.predict import predict as predict_command
from brixel.formats.model_file import write_model
from brixel.model import Member
from tests.web import predicting
from tests.web.api.calling import Caller

NAMES = ["A", "A", "B", "C", "D"]


@cache
def model():
    return replace(predicting.point_model(), signal="reflectance")


def spectra():
    """Two repeats, an ordinary fruit, one with a spike, and one with a missing band."""
    values = model().calibration.spectra[:5] * np.linspace(1, 1.002, len(model().axis))
    values[3, 9] += 0.2
    values[4, 5] = np.nan
    return values


def listed(values):
    return [[None if np.isnan(value) else value for value in row] for row in values.tolist()]


@pytest.fixture
def live(lab):
    return predicting.in_production(lab, model(), lab.spectrometer)


@pytest.fixture
def caller(lab):
    return Caller.of(lab.qa)


@pytest.fixture
def body(lab):
    purpose = {"instrument": lab.spectrometer.pk, "crop": "Strawberry", "trait": "brix"}
    return purpose | {"axis": model().axis.values.tolist(), "spectra": listed(spectra()[:1])}


def finer(axis, values):
    between = np.sort([*axis, *(axis[1:] + axis[:-1]) / 2]).round(3)
    return between, np.array([np.interp(between, axis, row) for row in values]), {}


FORMS = {
    "as calibrated": lambda axis, values: (axis, values, {}),
    "percent": lambda axis, values: (axis, 100 * values, {"signal": "percent"}),
    "unstated percent": lambda axis, values: (axis, 100 * values, {}),
    "absorbance": lambda axis, values: (axis, -np.log10(values), {"signal": "absorbance"}),
    "falling": lambda axis, values: (axis[::-1], values[:, ::-1], {}),
    "wavenumbers": lambda axis, values: ((1e7 / axis).round(2), values, {"axis_unit": "cm-1"}),
    "finer": finer,
}


@pytest.mark.parametrize("form", FORMS)
def test_it_gives_what_the_command_gives(live, caller, body, form, tmp_path):
    axis, values, options = FORMS[form](model().axis.values, spectra())
    table, file, out = (tmp_path / name for name in ("t.csv", "m.brixel", "out.csv"))
    with table.open("w", newline="") as text:
        rows = [[name, *row] for name, row in zip(NAMES, listed(values), strict=True)]
        csv.writer(text).writerows([["sample", *axis.tolist()], *rows])
    write_model(model(), file)
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    ran = CliRunner().invoke(predict_command, [str(file), str(table), "--out", str(out), *flags])
    assert ran.exit_code == 0, ran.exception
    expected = list(csv.DictReader(out.read_text("utf-8-sig").splitlines()))

    sent = body | options | {"axis": axis.tolist(), "spectra": listed(values), "samples": NAMES}
    answer = caller.predict_spectra(**sent)

    assert (answer["model"]["id"], answer["model"]["sha256"]) == (live.pk, live.file_id)
    for ours, theirs in zip(answer["predictions"], expected, strict=True):
        for key in ("sample", "status", "scans"):
            assert str(ours[key]) == theirs[key]
        for key in ("value", "low", "high", "t2", "q"):
            assert ours[key] == (pytest.approx(float(theirs[key])) if theirs[key] else None)
    assert [row["status"] for row in answer["predictions"][2:]] == ["outside", "outside"]
    assert answer["predictions"][0]["value"] == pytest.approx(
        model().predict(spectra()[:2].mean(axis=0)[None])[0], abs=1e-6
    )


def test_a_promotion_and_a_roll_back_hold_from_the_next_call(lab, live, caller, body):
    def served():
        answer = caller.predict_spectra(**body)
        return answer["model"]["name"], answer["predictions"][0]["value"]

    members = [Member(2 * member.weight, member.steps) for member in model().members]
    doubled = predicting.candidate(lab, replace(model(), members=members), lab.spectrometer)
    admin, (name, value) = Caller.of(lab.admin), served()
    assert name == "Strawberry Brix v1"
    admin.promote_model(doubled.pk, reason="Sweeter", although_unusable=True)
    assert served() == ("Strawberry Brix v2", pytest.approx(2 * value))
    assert admin.roll_back_model(doubled.pk, reason="Too sweet")["id"] == live.pk
    assert served() == (name, value)
    admin.retire_model(live.pk, reason="Season over")
    assert "No model of brix is in production" in caller.refusal(422, "predict_spectra", **body)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda a, x: {"axis": a[5:], "spectra": [x[5:]]}, "lack bands that are needed"),
        (lambda a, x: {"axis": a[::2] + a[-1:], "spectra": [x[::2] + x[-1:]]}, "too coarse"),
        (lambda a, x: {"axis": [1e7 / nm for nm in a]}, "give axis_unit"),
        (lambda a, x: {"axis": list(range(len(a)))}, "lack bands"),
        (lambda a, x: {"axis": [a[1], *a[1:]]}, "names a band twice"),
        (lambda a, x: {"spectra": [x, x[1:]]}, "spectra[1] has 31 values, but the axis has 32"),
        (lambda a, x: {"spectra": [(-np.log10(x)).tolist()]}, "mirror the model's"),
        (lambda a, x: {"spectra": [[None, *x[1:]]]}, "no scan has all the bands"),
        (lambda a, x: {"spectra": [x] * 101}, "at most 100"),
        (lambda a, x: {"samples": ["A", "B"]}, "one name for each spectrum"),
        (lambda a, x: {"model": 1}, "either instrument, crop and trait, or model"),
        (lambda a, x: {"crop": None}, "either instrument, crop and trait, or model"),
        (lambda a, x: {"crop": "pear"}, "No model of brix is in production for pear"),
    ],
)
def test_spectra_that_the_model_cannot_read_are_refused(live, caller, body, change, cause):
    sent = body | change(body["axis"], body["spectra"][0])
    assert cause in caller.refusal(422, "predict_spectra", **sent)


@pytest.mark.parametrize("level", [0, -300, 1e29])
@pytest.mark.parametrize("signal", ["reflectance", "absorbance"])
def test_absurd_spectra_are_outside(live, caller, body, level, signal):
    sent = body | {"spectra": [[level] * len(body["axis"])], "signal": signal}
    answer = caller.ask("predict_spectra", **sent)
    assert "NaN" not in answer.text and "Infinity" not in answer.text
    assert answer.json()["predictions"][0]["status"] == "outside"
