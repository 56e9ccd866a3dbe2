"""The simulator against known answers, with its files read back by other libraries."""

import csv
import tomllib
from dataclasses import replace

import numpy as np
import pytest
import spectral
import tifffile
import trimesh
from scipy import ndimage
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from brixel.instrument import ScanSettings
from brixel.simulate import (
    SPHERE_RIG,
    Crop,
    Profiler,
    Rig,
    genotype_means,
    write_point_spectra,
    write_scans,
    write_sphere,
    write_tray,
)

EXACT = Rig(noise=0, bands=8, heights=Profiler(noise_mm=0))
FINE = replace(EXACT, lines=160, samples=160)


def counts(folder, name):
    return np.array(spectral.open_image(str(folder / f"{name}.hdr")).open_memmap(), float)


def reflectance(folder, name, white="WHITEREF"):
    dark = counts(folder, "DARKREF").mean(0)
    return (counts(folder, name) - dark) / (counts(folder, white).mean(0) - dark)


def heights(folder):
    return tifffile.imread(folder / "S-000_height.tif")


def one(folder, rig, **crop):
    return write_scans(folder, 1, rig, Crop(**crop))["S-000"]


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def snv(spectra):
    return (spectra - spectra.mean(-1, keepdims=True)) / spectra.std(-1, keepdims=True)


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def region_spectra(folder, truths):
    spectra, brix = [], []
    for row in table(folder / "readings.csv"):
        truth = truths[row["sample"]]
        region = truth.flesh & (truth.top == (row["region"] == "top"))
        spectra.append(reflectance(folder, row["sample"])[region].mean(0))
        brix.append(float(row["brix"]))
    return snv(np.array(spectra)), np.array(brix)


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("batch")
    truths = write_scans(folder)
    spectra, brix = region_spectra(folder, truths)
    return folder, truths, spectra, brix, PLSRegression(4, scale=False).fit(spectra, brix)


def test_pls_needs_several_components_and_then_predicts_regions(batch):
    _, _, spectra, brix, _ = batch
    folds = list(GroupKFold(5).split(spectra, groups=np.arange(brix.size) // 2))
    errors = [
        rms(cross_val_predict(PLSRegression(n, scale=False), spectra, brix, cv=folds) - brix)
        for n in (1, 4)
    ]
    assert errors[0] > 0.8
    assert 0.15 < errors[1] < 0.4


def test_default_noise_gives_about_one_brix_of_pixel_error(batch):
    folder, truths, *_, model = batch
    errors = []
    for name, truth in list(truths.items())[:8]:
        usable = truth.flesh & (truth.tilt_deg < 70)
        errors.extend(model.predict(snv(reflectance(folder, name)[usable])) - truth.brix[usable])
    assert 0.85 < rms(errors) < 1.2


@pytest.mark.parametrize(
    ("rig", "crop", "drifts"),
    [(Rig(), Crop(brix=12), False), (Rig(drift=1), Crop(), True), (Rig(), Crop(season=1), True)],
)
def test_a_shift_biases_an_old_model_but_sweeter_fruit_do_not(batch, tmp_path, rig, crop, drifts):
    spectra, brix = region_spectra(tmp_path, write_scans(tmp_path, 12, rig, crop, seed=1))
    bias = abs(np.mean(batch[-1].predict(spectra) - brix))
    assert bias > 0.7 if drifts else bias < 0.25


def test_readings_are_rounded_region_means_with_a_sweeter_apex(batch):
    _, truths, _, brix, _ = batch
    means = np.array([[t.means["top"], t.means["bottom"]] for t in truths.values()])
    assert rms(brix - means.ravel()) == pytest.approx(0.15, abs=0.04)
    assert np.array_equal(brix, brix.round(1))
    assert (means[:, 0] > means[:, 1] + 0.5).all()


def test_noise_is_uncorrelated_and_grows_with_the_light(tmp_path):
    one(tmp_path, Rig(samples=200))
    white, dark = (counts(tmp_path, name) for name in ("WHITEREF", "DARKREF"))
    noise = white - white.mean(0)
    for axis in (1, 2):
        assert abs(np.corrcoef(noise.ravel(), np.roll(noise, 1, axis).ravel())[0, 1]) < 0.01
    assert np.diff(white, axis=0).var() == pytest.approx(2 * white.var(0, ddof=1).mean(), rel=0.02)
    assert white.std(0).mean() > 3 * dark.std(0).mean()


def test_a_seed_fixes_the_counts_in_every_interleave(tmp_path):
    cubes = []
    for interleave, seed in (("bil", 0), ("bip", 0), ("bsq", 0), ("bil", 1)):
        write_scans(tmp_path, 1, Rig(lines=70, interleave=interleave), seed=seed)
        cubes.append(counts(tmp_path, "S-000"))
    assert [np.array_equal(cubes[0], cube) for cube in cubes[1:]] == [True, True, False]


@pytest.mark.parametrize("lens_falloff", [False, True])
def test_the_sphere_follows_lambert_and_the_inverse_square(tmp_path, lens_falloff):
    truth = write_sphere(tmp_path, replace(SPHERE_RIG, lens_falloff=lens_falloff))
    usable = truth.tilt_deg < 70
    height = truth.height_mm[usable]
    nearer = 100 / (100 - height) * (200 / (200 - height)) ** lens_falloff
    light = nearer**2 * (height - 8) / 18  # the centre is 8 mm above the panel
    flat = reflectance(tmp_path, "sphere", "WHITEREF_0mm")[usable] / light[:, None]
    assert np.abs(flat / truth.reflectance - 1).max() < 0.01
    assert np.ptp(truth.reflectance) > 0.4
    expected = (100 / 70 * (200 / 170) ** lens_falloff) ** 2
    stack = reflectance(tmp_path, "WHITEREF_30mm", "WHITEREF_0mm")
    assert stack == pytest.approx(expected, rel=1e-3)


def test_the_stated_tilt_is_the_slope_of_the_height_map(tmp_path):
    truth = one(tmp_path, FINE, achenes=False)
    slope = np.hypot(*np.gradient(heights(tmp_path), 56 / 160))
    inner = truth.tilt_deg < 60
    assert np.abs(np.degrees(np.arctan(slope)) - truth.tilt_deg)[inner].max() < 1
    assert (heights(tmp_path)[~truth.fruit] == -10).all()


@pytest.mark.parametrize(("apex", "quarter_turns"), [("up", 1), ("left", 2), ("down", 3)])
def test_another_apex_turns_the_fruit_without_mirroring_it(tmp_path, apex, quarter_turns):
    right, turned = one(tmp_path, EXACT), one(tmp_path, replace(EXACT, apex=apex))
    assert np.argwhere(right.top)[:, 1].mean() > right.centre[1]
    np.testing.assert_allclose(np.rot90(right.brix, quarter_turns), turned.brix, atol=1e-4)


def test_a_clockwise_turn_unrolls_the_skin_as_a_line_scan_sees_it(tmp_path):
    above = one(tmp_path, EXACT)
    cw, ccw = (one(tmp_path, replace(EXACT, scan="rotation", turn=t)) for t in ("cw", "ccw"))
    for truth in (above, cw):
        assert truth.points_mm[20, 24, 1] > truth.points_mm[27, 24, 1]
    np.testing.assert_allclose(cw.brix, ccw.brix[::-1], atol=1e-4)


def test_volume_and_size_agree_with_a_rotation_scan(tmp_path):
    truth = one(tmp_path, replace(FINE, scan="rotation"))
    radius = heights(tmp_path)
    assert np.array_equal(np.isnan(radius), ~truth.fruit)
    volume = np.pi * np.nansum(radius**2) / 160 * 56 / 160
    assert volume == pytest.approx(truth.volume_mm3, rel=0.005)
    hull = trimesh.PointCloud(truth.points_mm[truth.fruit]).convex_hull
    assert 1 < hull.volume / truth.volume_mm3 < 1.06
    assert hull.extents[0] == pytest.approx(truth.length_mm, abs=0.7)
    assert hull.extents[1:].max() == pytest.approx(truth.width_mm, rel=0.08)


def test_the_disc_has_its_diameter_and_contrast(tmp_path):
    plain, spotted = one(tmp_path, FINE), one(tmp_path, FINE, disc_mm=6, disc_brix=2)
    extra = np.nan_to_num(spotted.brix - plain.brix)
    np.testing.assert_allclose(extra, 2 * spotted.disc, atol=1e-4)
    assert spotted.disc.sum() * (56 / 160) ** 2 == pytest.approx(np.pi * 9, rel=0.08)
    assert ndimage.center_of_mass(spotted.disc) == pytest.approx(spotted.disc_centre, abs=1.5)


def test_achenes_and_calyx_have_spectra_of_their_own(tmp_path):
    truth = one(tmp_path, replace(FINE, bands=32), calyx=True)
    cube, achenes = reflectance(tmp_path, "S-000"), truth.fruit & ~truth.flesh
    spectra = snv(np.array([cube[where].mean(0) for where in (truth.flesh, achenes, truth.calyx)]))
    assert min(rms(other - spectra[0]) for other in spectra[1:]) > 0.15
    assert 0.04 < achenes.sum() / truth.fruit.sum() < 0.12
    assert np.argwhere(truth.calyx)[:, 1].mean() < truth.centre[1] - 30


def test_exposures_glare_and_dead_elements_reach_the_files(tmp_path):
    one(tmp_path, EXACT)
    plain = reflectance(tmp_path, "S-000")
    one(tmp_path, replace(EXACT, white_exposure_ms=5))
    np.testing.assert_allclose(reflectance(tmp_path, "S-000"), 2 * plain, atol=0.002)
    assert spectral.open_image(str(tmp_path / "WHITEREF.hdr")).metadata["tint"] == "5"

    truth = one(tmp_path, replace(FINE, glare=3, dead_elements=5))
    saturated = (counts(tmp_path, "S-000") == 65535).any(-1)
    assert saturated.any()
    assert truth.glare[saturated].all()
    blind = counts(tmp_path, "WHITEREF")[0] == counts(tmp_path, "DARKREF")[0]
    assert blind.sum() == 5
    assert np.array_equal(blind, truth.dead)


def test_a_profiler_has_its_own_grid_and_dropouts(tmp_path):
    profiler = Profiler(finer=3, margin_mm=4, shift_mm=(2, -3), dropouts=0.02)
    truth = one(tmp_path, replace(EXACT, lines=56, samples=56, heights=profiler))
    settings = ScanSettings.from_mapping(tomllib.loads((tmp_path / "instrument.toml").read_text()))
    assert (settings.pixel_mm, settings.height_pixel_mm) == pytest.approx((1, 1 / 3))
    measured = heights(tmp_path)
    assert measured.shape == (192, 192)
    assert np.isnan(measured).mean() == pytest.approx(0.02, abs=0.005)
    on_camera_grid = measured[1::3, 1::3][2:58, 7:63]
    assert np.nanmedian(np.abs(on_camera_grid - truth.height_mm)[truth.fruit]) < 0.03


def test_heights_can_be_left_out(tmp_path):
    one(tmp_path, Rig(heights=None))
    assert not list(tmp_path.glob("*.tif"))


@pytest.mark.parametrize(("flip", "first_column"), [("in-place", 0), ("left-right", 5)])
def test_a_tray_holds_its_berries_in_reading_order(tmp_path, flip, first_column):
    truths = write_tray(tmp_path, flip=flip, touching=True, dirt=True)
    a, b = truths["T1_A"], truths["T1_B"]
    assert [row["sample"] for row in table(tmp_path / "readings.csv")] == a.names
    assert (a.names[0], a.names[-1]) == ("T1-01", "T1-30")
    places = np.reshape(ndimage.center_of_mass(a.labels > 0, a.labels, range(1, 31)), (5, 6, 2))
    np.testing.assert_allclose(places.reshape(-1, 2), a.centres, atol=0.4)
    assert (np.diff(places[..., 0], axis=0) > 0).all()
    assert (np.diff(places[..., 1], axis=1) > 0).all()
    assert b.centres[:6, 1].argsort()[first_column] == 0
    for name, truth in truths.items():
        found = reflectance(tmp_path, name)[..., 27] < 0.3  # the water band at 1450 nm
        assert np.array_equal(found, (truth.labels > 0) | truth.dirt)
        assert ndimage.label(found)[1] == 30  # 28 apart, one pair, one speck


def test_point_spectra_have_repeats_batches_and_genotypes(tmp_path):
    crop = Crop(genotypes=4, brix_sd=0.3)
    batches = {"old": crop, "new": replace(crop, season=1)}
    true_brix = write_point_spectra(tmp_path / "t.csv", 48, crop=batches, repeats=2)
    rows = table(tmp_path / "t.csv")
    assert (len(true_brix), len(rows)) == (96, 192)
    assert list(rows[0])[:7] == ["sample", "batch", "brix", "ta", "genotype", "plot", "913"]
    assert rows[0]["brix"] == rows[1]["brix"]
    assert rows[0]["913"] != rows[1]["913"]
    assert len({row["plot"] for row in rows}) == 12
    for genotype, mean in genotype_means(crop).items():
        readings = [float(row["brix"]) for row in rows if row["genotype"] == genotype]
        assert np.mean(readings) == pytest.approx(mean, abs=0.25)
