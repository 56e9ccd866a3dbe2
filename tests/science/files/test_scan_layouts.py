"""Each maker's layout holds a scene of reflectance 0.5."""

import random
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose

from brixel.errors import InputError
from brixel.formats.envi import open_cube
from brixel.formats.heights import read_heights
from brixel.formats.scan_folder import read_scan_folder
from brixel.imaging.reflectance import Reflectance
from brixel.instrument import ScanSettings
from tests.science.files.cubes import flat, mutate, write_cube

WHOLE = slice(None), slice(None)
HEIGHTS = np.array([[np.nan, 1.5, 2], [3, -4.25, 5], [6, 7, np.nan]])
GOCATOR = (
    "Info\nCSV Version,XResolution\n2,0.2\nEnd\n\nPart\nFrame,Source\n1,0\n"
    "Y\\X,-0.2,0.0,0.2\n1.0,,1.5,2\n1.5,3,-4.25,5\n2.0,6,7,\nEnd\n"
)


def references(folder, white="WHITEREF", dark="DARKREF", extra=""):
    write_cube(folder / f"{white}.hdr", flat(2100, 2), extra)
    write_cube(folder / f"{dark}.hdr", flat(100, 3), extra)


def specim_iq(folder):
    capture = folder / "S1/capture"
    write_cube(capture / "S1.hdr", flat(2100), "tint = 20")
    write_cube(capture / "DARKREF_S1.hdr", flat(100), "tint = 20")
    write_cube(capture / "WHITEREF_S1.hdr", flat(2060), "tint = 10")
    write_cube(capture / "WHITEDARKREF_S1.hdr", flat(60), "tint = 10")
    write_cube(folder / "S1/results/REFLECTANCE_S1.hdr", flat(0.4, dtype="f4"), suffix=".dat")


def specim_result(folder):
    header = folder / "S1/results/REFLECTANCE_S1.hdr"
    write_cube(header, flat(0.5, dtype="f4"), "tint = 19", ".dat")


def specim_autodark(folder):
    write_cube(folder / "S1.hdr", np.vstack([flat(1100), flat(100, 2)]), "autodarkstartline = 4")
    white = np.vstack([flat(2050, 1), flat(50, 2)])
    write_cube(folder / "WHITEREF.hdr", white, "autodarkstartline = 1", interleave="bsq")


def headwall(folder):
    write_cube(folder / "S1/raw_0.hdr", flat(1100), ";Exposure (ms) = 100", "")
    write_cube(folder / "S1/darkReference.hdr", flat(100, 1), ";Exposure (ms) = 100", ".bin")
    white = flat(2100, 1, dtype="f4")
    write_cube(folder / "S1/whiteReference.hdr", white, "", ".bin", "bip", None)


def resonon_raw(folder):
    write_cube(folder / "S1.bil.hdr", flat(1100), "reflectance scale factor = 4095", "")
    references(folder / "references", "white", "dark")


def resonon_reflectance(folder):
    write_cube(folder / "S1.bil.hdr", flat(5000), "reflectance scale factor = 10000", "")
    references(folder)


def hyspex(folder):
    def stated(microseconds):
        return (
            f"description = {{\n Integration time = {microseconds}\n}}\ndata ignore value = 65535"
        )

    write_cube(folder / "S1.hdr", flat(600), stated(4000), ".hyspex", offset=999)
    references(folder, extra=stated(8000))
    write_cube(folder / "WHITEREF.hdr", np.vstack([flat(2100), flat(65535)]), stated(8000))


def percent(folder):
    write_cube(folder / "S1.hdr", flat(50))
    (folder / "instrument.toml").write_text("reflectance_scale = 100\nwhite_exposure_ms = 5")


LAYOUTS = [specim_iq, specim_result, specim_autodark, headwall]
LAYOUTS += [resonon_raw, resonon_reflectance, hyspex, percent]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_give_their_reflectance_and_reopen_from_their_headers(tmp_path, layout):
    layout(tmp_path)
    [scan] = read_scan_folder(tmp_path).scans
    roles = ("cube", "white", "dark", "white_dark")
    reopened = replace(scan, **{role: open_cube(getattr(scan, role).header) for role in roles})
    assert scan.name == "S1"
    for each in scan, reopened:
        image = Reflectance(each).image(lambda block: block.reflectance.copy(), WHOLE)
        assert_allclose(image, flat(0.5, dtype="f4"), rtol=1e-6)


def test_bad_bands_and_ignored_values_are_not_measurements(tmp_path):
    counts = flat(0.5, dtype="f4")
    counts[0, 2, 0] = -9999
    write_cube(tmp_path / "S1.hdr", counts, "bbl = {0, 1}\ndata ignore value = -9999")
    reflectance = Reflectance(read_scan_folder(tmp_path).scans[0])
    peaks = reflectance.image(lambda block: reflectance.peak_counts(block, slice(None)), WHOLE)
    assert reflectance.live_bands.tolist() == [False, True, True, True, True]
    assert np.argwhere(np.isnan(peaks)).tolist() == [[0, 0]]


def test_every_problem_names_its_file_and_cause(tmp_path):
    for name in "abcd":
        write_cube(tmp_path / name / f"{name}.hdr", flat(1100), "reflectance scale factor = 4095")
        references(tmp_path / name)
    (tmp_path / "a/a.raw").write_bytes(b"12")
    write_cube(tmp_path / "b/WHITEREF.hdr", flat(2100, samples=5))
    for path in tmp_path.glob("c/WHITEREF.*"):
        path.unlink()
    (tmp_path / "d/d.hdr").unlink()
    with pytest.raises(InputError) as refusal:
        read_scan_folder(tmp_path)
    for expected in (
        "a/a.raw: the cube is truncated",
        "b/WHITEREF.hdr: the reference is 5 samples wide, but b/b.hdr is 6",
        "c/c.hdr: its white reference is missing",
        "d/d.raw: its header, d.hdr, is missing",
    ):
        assert expected in str(refusal.value)
    assert len(refusal.value.problems) == 4


def test_keyence_heights(tmp_path):
    path = tmp_path / "x.csv"
    path.write_text("-999.9999,1.5,2,\r\n3,-4.25,5,\r\n6,7,-99999.9999,\r\n")
    assert_allclose(read_heights(path), HEIGHTS)
    path = tmp_path / "x.tif"
    tifffile.imwrite(path, np.nan_to_num(32768 + (HEIGHTS + 2) / 0.0025).round().astype("u2"))
    settings = ScanSettings.from_mapping({"height_step_mm": 0.0025, "height_zero_mm": 2})
    assert_allclose(read_heights(path, settings=settings), HEIGHTS, atol=1e-5)
    with pytest.raises(InputError, match=r"x\.tif: .* set height_step_mm"):
        read_heights(path)


def test_a_gocator_map_brings_its_own_pitch(tmp_path):
    specim_result(tmp_path)
    (tmp_path / "S1_height.csv").write_text(GOCATOR)
    [scan] = read_scan_folder(tmp_path, {"height_pixel_mm": 9}).scans
    assert (scan.settings.height_line_mm, scan.settings.height_pixel_mm) == (0.5, 0.2)
    assert_allclose(read_heights(scan.heights), HEIGHTS)


@pytest.mark.parametrize(
    "name", ["S1_height.csv", "S1_height.npy", "S1_height.tif", "instrument.toml"]
)
def test_damaged_heights_and_settings_give_only_our_error(tmp_path, name):
    specim_result(tmp_path)
    path, refused = tmp_path / name, 0
    if path.suffix in (".npy", ".tif"):
        (np.save if path.suffix == ".npy" else tifffile.imwrite)(path, HEIGHTS)
    else:
        path.write_text(GOCATOR if path.suffix == ".csv" else "pixel_mm = 0.5\nbands_nm = [1, 2]")
    whole = path.read_bytes()
    for seed in range(120):
        path.write_bytes(mutate(random.Random(seed), whole))
        try:
            [scan] = read_scan_folder(tmp_path).scans
            assert not scan.heights or read_heights(scan.heights).ndim == 2
        except InputError:
            refused += 1
    assert refused > 40
