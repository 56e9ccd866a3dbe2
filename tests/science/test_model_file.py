import io
import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from brixel.errors import InputError
from brixel.formats import model_file
from brixel.formats.model_file import read_model, write_model
from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.plan import Plan
from brixel.pipelines.predict import predict
from tests.science.point_spectra import table

# Fitted to simulated fruit, with a part of every kind. They must never be written again.
FORMAT_1 = Path(__file__).with_name("format-1.brixel")
TRANSFERRED = FORMAT_1.with_stem("format-1-transferred")
STORED = [FORMAT_1, TRANSFERRED, FORMAT_1.parent / "photo" / "format-1-photo.brixel"]


def saved(model):
    file = io.BytesIO()
    write_model(model, file)
    return file.getvalue()


def edited(change=lambda text: text, **entries):
    result = io.BytesIO()
    with zipfile.ZipFile(FORMAT_1) as old, zipfile.ZipFile(result, "w") as new:
        entries["model.json"] = change(old.read("model.json").decode())
        for name in old.namelist():
            new.writestr(name, entries.get(name) or old.read(name))
    return result


@pytest.mark.parametrize("method", ["auto", "stacking", "msc+dosc+kpca+ols", "snv+spa+pca+ridge"])
def test_a_model_comes_back_as_it_was_written(method):
    model = calibrate(table(20, repeats=2), "brix", Plan(method, folds=2)).model
    model = replace(model, imaging={"kind": "line", "array": [1, None]})
    again = read_model(io.BytesIO(saved(model)))
    assert saved(again) == saved(model)
    assert (again.imaging, again.validation) == (model.imaging, model.validation)
    for ours, theirs in zip(*(predict(m, table(5, seed=1)) for m in (model, again)), strict=True):
        assert vars(ours) == pytest.approx(vars(theirs))


@pytest.mark.parametrize("path", STORED)
def test_the_first_format_still_opens_and_needs_only_numpy(path):
    manifest = "".join(zipfile.Path(p, "model.json").read_text() for p in STORED)
    assert all(f'"kind": "{kind}"' in manifest for kind in model_file.KINDS)
    script = (
        "import sys, brixel.pipelines.predict, brixel.formats.model_file as files;"
        "print(files.read_model(sys.argv[1]).trait, {'sklearn', 'scipy', 'numba'} & {*sys.modules})"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert printed.split() == ["brix", "set()"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 2', "from a newer Brixel"),
        ('"kind": "snv"', '"kind": "os.system"', "unknown kind"),
        ('"intercept_": ', '"intercept_": 1e3, "x_": ', "test vectors"),
        ('"half_width": ', '"half_width": 9', "test vectors"),
        ('"trait": "brix"', '"trait": 5', "wrong type"),
        ('"trait": "brix"', '"trait": "brix", "predict": 1', "damaged"),
        ('"intercept_"', '"__class__"', "private attribute"),
        ('"test_results"', '"other"', "damaged"),
    ],
)
def test_an_edited_file_is_refused(old, new, cause):
    with pytest.raises(InputError, match=f"mango.brixel: .*{cause}"):
        read_model(edited(lambda text: text.replace(old, new)), "mango.brixel")


def test_pickled_arrays_are_refused():
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], dtype=object))
    with pytest.raises(InputError, match="damaged"):
        read_model(edited(**{"arrays/0.npy": pickled.getvalue()}))


def test_a_cut_or_corrupted_file_is_refused_or_unharmed():
    content = FORMAT_1.read_bytes()
    whole = saved(read_model(FORMAT_1))
    rng = np.random.default_rng(0)
    refused = 0
    for at in [*rng.integers(len(content), size=20), *range(len(content) - 120, len(content), 3)]:
        with pytest.raises(InputError, match="damaged"):
            read_model(io.BytesIO(content[:at]))
        flipped = content[:at] + bytes([content[at] ^ 0x55]) + content[at + 1 :]
        try:
            assert saved(read_model(io.BytesIO(flipped))) == whole
        except InputError:
            refused += 1
    assert refused > 20


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(model_file, "MAX_MANIFEST_BYTES", 10**6)
    padded = edited(lambda text: json.dumps(json.loads(text) | {"pad": " " * 10**6}))
    with pytest.raises(InputError, match="unpacks to more"):
        read_model(padded)


def test_a_large_study_keeps_a_sample_of_its_fruit_but_knows_them_all():
    spectra = table(2500)
    model = calibrate(spectra, "brix", Plan("pls(components=4)", folds=2)).model
    assert model.calibration.spectra.shape == (2000, 41)
    assert all(row.fitted for row in predict(model, spectra))
