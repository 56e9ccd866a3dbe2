"""Devices' own files, against readings of them that share no code with Brixel's."""

import gzip
import json
import logging
import random
import re
import struct

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from spectral.io import envi

from brixel.cli.main import cli
from brixel.errors import InputError
from brixel.formats.envi import open_cube
from brixel.formats.heights import read_heights, stated_pitch
from brixel.formats.scan_folder import read_scan_folder
from brixel.formats.table import read_spectra
from brixel.imaging.reflectance import Reflectance
from tests.science.files.cubes import mutate


def asd(path):
    content = path.read_bytes()
    counts = np.frombuffer(content, "<f8", 2151, 484)
    white = np.frombuffer(content, "<f8", 2151, 484 + 8 * 2151 + 20)
    return np.arange(350, 2501), [counts / white]


def spc(path):
    content = path.read_bytes()
    points, first, last, scans = struct.unpack_from("<IddI", content, 4)
    layout = [("flags", "u1"), ("exponent", "i1"), ("rest", "V30"), ("y", "<i4", points)]
    scans = np.frombuffer(content, layout, scans, 512)
    exponents = scans["exponent"].astype(int)[:, None]
    values = np.where(
        exponents == -128, scans["y"].view("<f4"), scans["y"] * 2.0 ** (exponents - 32)
    )
    return np.linspace(first, last, points), values


def jcamp(path):
    head, rows = re.split(r"##XYDATA.*\n", path.read_text().partition("##END")[0])
    stated = {
        key: float(re.search(f"##{key}=(.*)", head)[1]) for key in ("FIRSTX", "LASTX", "YFACTOR")
    }
    y = [float(v) for row in rows.splitlines() for v in re.findall(r"[+-]?[\d.]+", row)[1:]]
    return np.linspace(stated["FIRSTX"], stated["LASTX"], len(y)), [np.array(y) * stated["YFACTOR"]]


def opus(path):
    content = path.read_bytes()
    start, _, blocks = struct.unpack_from("<3i", content, 12)
    entries = np.frombuffer(content, "<u4", 3 * blocks, start).reshape(-1, 3)
    places = {int(kind) & 0xFFFF: (int(size), int(at)) for kind, size, at in entries}
    (_, data_at), (_, stated_at) = places[0x100F], places[0x101F]  # absorbance and its parameters

    def stated(key, form):
        return struct.unpack_from(form, content, content.index(key, stated_at) + 8)[0]

    y = np.frombuffer(content, "<f4", stated(b"NPT", "<i"), data_at) * stated(b"CSF", "<d")
    return np.linspace(stated(b"FXV", "<d"), stated(b"LXV", "<d"), len(y)), [y]


def in_columns(skipped, separator):
    def read(path):
        table = np.loadtxt(path, skiprows=skipped, delimiter=separator, encoding="utf-8")
        return table[:, 0], [table[:, 1]]

    return read


def scio(path):
    frame = pd.read_csv(path, skiprows=[*range(10), 11]).filter(like="spectrum_")
    return np.arange(740, 1071), frame.to_numpy()


EXPORTS = {
    "asd": (asd, "nm"),
    "spc": (spc, "nm"),
    "jcamp": (jcamp, "cm-1"),
    "opus": (opus, "cm-1"),
    "ocean": (in_columns(16, "\t"), "nm"),
    "innospectra": (in_columns(29, ","), "nm"),
    "scio": (scio, "nm"),
}


def inspected(path):
    result = CliRunner().invoke(cli, ["inspect", str(path), "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.mark.parametrize("device", EXPORTS)
def test_exports(data, device, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (read, unit), paths = EXPORTS[device], list((data / "exports" / device).iterdir())
    handlers = list(logging.root.handlers)
    assert paths
    for path in paths:
        centres, values = read(path)
        order, facts = np.argsort(centres), inspected(path)
        assert_allclose(read_spectra(path).values, np.array(values)[:, order], rtol=1e-6)
        assert_allclose(facts["axis"], centres[order])
        counts = [facts[key] for key in ("kind", "count", "bands", "axis_unit")]
        assert counts == ["spectra", len(values), len(centres), unit]
    assert (list(tmp_path.iterdir()), logging.root.handlers) == ([], handlers)


@pytest.mark.parametrize("device", ["asd", "spc", "jcamp", "opus"])
def test_damaged_exports_give_only_our_error(data, device, tmp_path, capsys):
    refused = 0
    for path in (data / "exports" / device).iterdir():
        whole = path.read_bytes()
        for seed in range(100):
            rng = random.Random(seed)
            reach = rng.choice([40, 600, len(whole)])
            (tmp_path / path.name).write_bytes(mutate(rng, whole[:reach]) + whole[reach:])
            try:
                assert np.isfinite(read_spectra(tmp_path / path.name).axis.values).all()
            except InputError:
                refused += 1
    assert refused > 20
    assert not capsys.readouterr().out


@pytest.mark.filterwarnings("ignore:Parameters with non-lowercase")
def test_every_header_and_cube(data):
    headers = list(data.glob("cubes/*/*.hdr"))
    assert len(headers) == 18
    for header in headers:
        stated, facts = envi.read_envi_header(str(header)), inspected(header)
        size = {key: int(stated[key]) for key in ("lines", "samples", "bands")}
        assert {key: facts[key] for key in size} == size
        if "wavelength" in stated:
            assert facts["axis"] == [float(nm) for nm in stated["wavelength"] if nm]
        if header.parent.name == "headers":
            assert (facts["binary"], facts["axis_unit"]) == (None, "nm")
            continue
        content = (header.parent / facts["binary"]).read_bytes()
        content = gzip.decompress(content) if "file compression" in stated else content
        dtype = np.dtype(envi.envi_to_dtype[stated["data type"]])
        counts = np.frombuffer(content, dtype.newbyteorder("<>"[int(stated.get("byte order", 0))]))
        order = {"bil": "lbs", "bip": "lsb", "bsq": "bls"}[stated["interleave"]]
        assert_array_equal(np.einsum(f"lbs->{order}", open_cube(header).counts()).ravel(), counts)


def test_published_figures_of_the_cubes(data):
    for header in data.glob("cubes/gdal/envi_rgbsmall_*.hdr"):
        assert open_cube(header).counts().sum() == 448487
    [scan] = read_scan_folder(data / "cubes/maize").scans
    window = slice(12, 18), slice(18, 24)
    counts, white, dark = (
        c.counts()[window[0], 300, window[1]] * 1.0 for c in (scan.cube, scan.white, scan.dark)
    )
    assert np.median((counts - dark) / (white - dark)) == pytest.approx(0.8536, abs=1e-4)
    image = Reflectance(scan).image(lambda block: block.reflectance[:, 300].copy(), window)
    white, dark = (c.counts()[:, 300, window[1]].mean(axis=0) for c in (scan.white, scan.dark))
    assert_allclose(image, (counts - dark) / (white - dark), rtol=1e-5)


def test_gocator(data):
    path = data / "heights/gocator.csv"
    start = [line[:3] for line in path.read_text().splitlines()].index("Y\\X")
    expected = np.genfromtxt(path, delimiter=",", skip_header=start + 1, max_rows=428)[:, 1:453]
    assert_array_equal(read_heights(path), expected.astype("f4"))
    assert stated_pitch(path, "") == {"height_line_mm": 0.3, "height_pixel_mm": 0.3}
    assert (inspected(path)["lines"], inspected(path)["samples"]) == (428, 452)
