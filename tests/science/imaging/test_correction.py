from dataclasses import replace

import numpy as np
import pytest
import tifffile

from brixel.errors import InputError
from brixel.imaging.corrections import correct, supported
from brixel.imaging.extract import extract
from brixel.simulate import SPHERE_RIG, Profiler, Rig, write_scans, write_sphere
from tests.science.imaging.scan_files import plain_reflectance, survey, views, whole_scan

EVERYTHING = (slice(None), slice(None))


def streamed(folder, **overrides):
    reflectance = survey(folder, **overrides).reflectance
    return reflectance.image(lambda block: block.reflectance.copy(), EVERYTHING).transpose(0, 2, 1)


def unevenness(folder, truth, correction):
    """The largest relative error of a sphere's corrected brightness, out to 70 degrees."""
    [view] = views(folder)
    each = correct(view, correction)
    level = view.reflectance.image(
        lambda block: block.reflectance.mean(axis=1), view.window, each.stack_heights_mm
    )
    level = level if each.gain is None else level * each.gain
    inside = truth.tilt_deg[view.window] <= 70
    assert each.pixels[inside].all()
    return np.abs(level[inside] / truth.reflectance.mean() - 1).max()


@pytest.mark.parametrize("interleave", ["bil", "bip", "bsq"])
def test_reflectance_is_equation_1_in_every_interleave(tmp_path, interleave):
    write_scans(tmp_path, 1, Rig(lines=300, bands=128, interleave=interleave))
    np.testing.assert_allclose(streamed(tmp_path), plain_reflectance(tmp_path, "S-000"), atol=1e-5)


def test_a_shorter_white_exposure_gives_the_same_reflectance(tmp_path):
    write_scans(tmp_path / "same", 1, Rig(noise=0))
    write_scans(tmp_path / "short", 1, Rig(noise=0, white_exposure_ms=4))
    np.testing.assert_allclose(streamed(tmp_path / "short"), streamed(tmp_path / "same"), atol=2e-3)


def test_an_exposure_stated_on_one_side_only_is_refused_until_it_is_set(tmp_path):
    write_scans(tmp_path, 1, Rig(noise=0, white_exposure_ms=4))
    expected = streamed(tmp_path)
    header = tmp_path / "WHITEREF.hdr"
    kept = [line for line in header.read_text().splitlines() if not line.startswith("tint")]
    header.write_text("\n".join(kept))
    with pytest.raises(InputError, match=r"WHITEREF.hdr: its exposure is unknown"):
        streamed(tmp_path)
    np.testing.assert_array_equal(streamed(tmp_path, white_exposure_ms=4), expected)


def test_dead_elements_are_bridged(tmp_path):
    write_scans(tmp_path / "sound", 1, Rig(noise=0, bands=200))
    truth = write_scans(tmp_path / "dead", 1, Rig(noise=0, bands=200, dead_elements=60))["S-000"]
    assert truth.dead.sum() > 50
    np.testing.assert_allclose(streamed(tmp_path / "dead"), streamed(tmp_path / "sound"), atol=0.03)


def test_a_white_that_is_dark_is_refused(tmp_path):
    write_scans(tmp_path, 1)
    (tmp_path / "WHITEREF.raw").write_bytes((tmp_path / "DARKREF.raw").read_bytes())
    with pytest.raises(InputError, match=r"WHITEREF.hdr: it is no brighter than DARKREF"):
        survey(tmp_path)


def test_bands_nm_cuts_the_axis(tmp_path):
    write_scans(tmp_path, 1)
    axis = survey(tmp_path, bands_nm=[1000, 1700]).reflectance.axis.values
    assert axis.tolist() == [nm for nm in Rig().wavelengths_nm if 1000 <= nm <= 1700]


@pytest.mark.parametrize("scan", ["line", "rotation"])
def test_a_lambertian_sphere_comes_out_flat(tmp_path, scan):
    truth = write_sphere(tmp_path, replace(SPHERE_RIG, scan=scan, heights=Profiler(noise_mm=0.005)))
    assert unevenness(tmp_path, truth, "stack-tilt") < 0.02
    assert unevenness(tmp_path, truth, "stack") > 0.6


def test_the_formula_is_the_papers_equations_2_and_6(tmp_path):
    truth = write_sphere(tmp_path, replace(SPHERE_RIG, heights=Profiler(noise_mm=0)))
    [view] = views(tmp_path)
    each = correct(view, "height-tilt")
    h, tilt = truth.height_mm[view.window], np.radians(truth.tilt_deg[view.window])
    expected = 1 / (((100 + h) / 100) ** 2 * ((200 + h) / 200) ** 2) / np.cos(tilt)
    np.testing.assert_allclose(each.gain[each.pixels], expected[each.pixels], rtol=1e-3)
    np.testing.assert_array_equal(each.pixels, tilt <= np.radians(75))


def test_region_spectra_are_means_over_the_true_halves(tmp_path):
    for apex in ("right", "left", "up", "down"):
        truth = write_scans(tmp_path / apex, 1, Rig(lines=90, samples=90, apex=apex))["S-000"]
        [view] = views(tmp_path / apex)
        flesh, top = (
            whole_scan(view, view.flesh),
            whole_scan(view, view.flesh & view.regions["top"]),
        )
        assert (top == truth.top)[flesh].mean() > 0.97
        cube = plain_reflectance(tmp_path / apex, "S-000")
        expected = [cube[mask].mean(axis=0) for mask in (flesh, top, flesh & ~top)]
        np.testing.assert_allclose(extract(view).spectra["none"], expected, atol=1e-5)


def test_a_scan_offers_only_the_corrections_that_it_supports(tmp_path):
    write_scans(tmp_path, 1, Rig(heights=None))
    [view] = views(tmp_path)
    assert supported(view) == ["none"]
    with pytest.raises(InputError, match=r"S-000.hdr: .* needs a height map"):
        correct(view, "tilt")


@pytest.mark.parametrize("pitch_is_stated", [True, False])
def test_a_finer_shifted_height_map_with_dropouts_is_registered(tmp_path, pitch_is_stated):
    profiler = Profiler(finer=3.3, margin_mm=6, shift_mm=(3, -2), dropouts=0.02)
    truth = write_scans(tmp_path, 1, Rig(lines=96, samples=96, heights=profiler))["S-000"]
    unstated = {} if pitch_is_stated else {"height_pixel_mm": None, "height_line_mm": None}
    found = survey(tmp_path, **unstated)
    view = found.view(found.places[0])
    gentle = truth.tilt_deg[view.window] < 60
    assert np.abs(view.heights_mm - truth.height_mm[view.window])[gentle].max() < 0.5


@pytest.mark.parametrize("scan", ["line", "rotation"])
def test_empty_rows_under_a_height_grid_change_nothing(tmp_path, scan):
    write_scans(tmp_path, 1, Rig(scan=scan))
    [clean] = views(tmp_path)
    tiff = tmp_path / "S-000_height.tif"
    with tiff.with_suffix(".csv").open("w") as file:
        np.savetxt(file, tifffile.imread(tiff), delimiter=",")
        file.write(("," * 47 + "\n") * 2)
    tiff.unlink()
    [padded] = views(tmp_path)
    np.testing.assert_array_equal(padded.heights_mm, clean.heights_mm)


def test_an_offset_moves_the_heights_over_the_cube(tmp_path):
    truth = write_scans(tmp_path, 1, Rig(heights=Profiler(noise_mm=0)))["S-000"]
    found = survey(tmp_path)
    moved = type(found)(replace(found.scan, height_offset_px=(2, -1)))
    view = moved.view(moved.places[0])
    expected = np.roll(truth.height_mm, (2, -1), axis=(0, 1))[view.window]
    known = np.isfinite(view.heights_mm)
    np.testing.assert_allclose(view.heights_mm[known], expected[known], atol=1e-4)


def test_small_holes_are_filled_and_large_ones_are_not(tmp_path):
    truth = write_sphere(tmp_path)
    heights = tifffile.imread(tmp_path / "sphere_height.tif")
    heights[40:43, 40:43] = heights[50:62, 50:62] = np.nan
    tifffile.imwrite(tmp_path / "sphere_height.tif", heights)
    [view] = views(tmp_path)
    found = whole_scan(view, view.heights_mm, np.nan)
    np.testing.assert_allclose(found[40:43, 40:43], truth.height_mm[40:43, 40:43], atol=0.05)
    assert np.isnan(found[50:62, 50:62]).all()


def test_the_heights_of_something_else_are_refused(tmp_path):
    write_scans(tmp_path, 1)
    heights = np.full((48, 48), -10, np.float32)
    heights[2:8, 2:8] = 10
    tifffile.imwrite(tmp_path / "S-000_height.tif", heights)
    with pytest.raises(InputError, match=r"S-000_height.tif: .* another scan"):
        views(tmp_path)
