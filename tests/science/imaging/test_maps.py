"""Map accuracy, on simulated fruit."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chi2

from brixel.errors import InputError
from brixel.imaging.fruit_map import Cover, map_fruit
from brixel.imaging.noise import pixel_noise
from brixel.imaging.patches import to_pixels
from brixel.pipelines.plan import Plan
from brixel.simulate import Crop, Rig, write_scans
from tests.science.imaging.scan_files import rms, study, views, whole_scan


def maps_of(model, folder, rig, crop=None, fruit=12):
    truths = write_scans(folder, fruit, rig, crop or Crop(), seed=5)
    return [(map_fruit(model, view), truths[view.name]) for view in views(folder)]


def errors(pairs, image):
    found = [image(each) - truth.brix[each.view.window] for each, truth in pairs]
    return np.concatenate(
        [e[each.cover == Cover.MEASURED] for e, (each, _) in zip(found, pairs, strict=True)]
    )


@pytest.fixture(scope="module", params=["line", "rotation"])
def case(request, tmp_path_factory, rig, model):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "rotation":
        rig = replace(rig, scan="rotation", lines=128, white_stack=True)
        write_scans(folder / "calibration", 40, rig, seed=11)
        model = study(folder / "calibration").model
    plain = maps_of(model, folder / "plain", rig)
    return plain, maps_of(model, folder / "disc", rig, Crop(disc_mm=6, disc_brix=3))


def test_the_default_map_is_quiet_over_most_of_the_flesh(case):
    pairs, _ = case
    paper = rms(errors(pairs, lambda each: each.unaveraged.values))
    ours = rms(errors(pairs, lambda each: each.values))
    assert paper > 0.8
    assert ours <= min(0.30, paper / 3)
    for each, truth in pairs:
        assert np.isfinite(whole_scan(each.view, each.values, np.nan))[truth.flesh].mean() >= 0.85


def test_a_6_mm_disc_keeps_its_contrast(case):
    kept = [
        whole_scan(sweet.view, sweet.values)[truth.disc_centre]
        - whole_scan(plain.view, plain.values)[truth.disc_centre]
        for (plain, _), (sweet, truth) in zip(*case, strict=True)
    ]
    assert np.mean(kept) / 3 >= 0.7


def test_pixel_intervals_cover_nine_in_ten(case, rig, tmp_path):
    """Pooled over calibrations, since 40 fruit fix one model's error only roughly."""
    pairs = list(case[0])
    rig = replace(rig, scan=pairs[0][0].view.scan.settings.scan)
    for seed in (12, 13, 14):
        write_scans(tmp_path / "calibration", 40, rig, seed=seed)
        pairs += maps_of(
            study(tmp_path / "calibration", Plan(folds=3)).model, tmp_path / "new", rig
        )
    half_widths = np.concatenate([e.uncertainty[e.cover == Cover.MEASURED] for e, _ in pairs])
    covered = np.abs(errors(pairs, lambda each: each.values)) <= half_widths
    assert 0.85 <= covered.mean() <= 0.95


def test_reliability_is_the_papers_on_unaveraged_pixels(model, rig, tmp_path):
    [(found, _)] = maps_of(model, tmp_path, rig, fruit=1)
    distances = found.unaveraged.distances[found.view.flesh & found.view.facing]
    inside = distances <= chi2.ppf(0.9973002, model.space.components)
    assert found.quality.reliability == pytest.approx(inside.mean(), abs=1e-3)
    assert found.quality.averaged_reliability > found.quality.reliability
    assert map_fruit(model, found.view, sigmas=2).quality.reliability < found.quality.reliability


def test_a_quieter_scan_gets_a_sharper_map(model, rig, tmp_path):
    [(noisy, _)] = maps_of(model, tmp_path / "noisy", rig, fruit=1)
    [(quiet, _)] = maps_of(model, tmp_path / "quiet", replace(rig, noise=0.2), fruit=1)
    assert quiet.quality.pixel_noise == pytest.approx(noisy.quality.pixel_noise / 4, rel=0.25)
    assert quiet.quality.resolution_mm < noisy.quality.resolution_mm / 2
    assert noisy.quality.resolution_mm <= 4 + 1e-9


def test_noise_is_measured_through_a_trend_and_an_edge():
    lines, samples = np.indices((80, 80))
    image = (
        0.2 * samples + 5 * (samples > 40) + np.random.default_rng(0).normal(0, 0.7, lines.shape)
    )
    assert pixel_noise(image, np.ones(image.shape, bool)) == pytest.approx(0.7, rel=0.06)


def test_achenes_are_filled_and_the_rim_is_blank(model, rig, tmp_path):
    [(found, truth)] = maps_of(model, tmp_path, rig, fruit=1)
    values = whole_scan(found.view, found.values, np.nan)
    achenes = truth.fruit & ~truth.flesh & (truth.tilt_deg < 60)
    error = values - truth.brix
    assert rms(error[achenes]) < 1.3 * rms(error[truth.flesh & (truth.tilt_deg < 60)])
    assert np.isnan(values[~truth.fruit]).all()
    assert np.isnan(values[truth.tilt_deg > 82]).mean() > 0.9


def test_tissue_that_the_model_does_not_know_is_blank(model, rig, tmp_path):
    """A change too slight for the segmentation, in a narrow band that no component explains."""
    truth = write_scans(tmp_path, 1, rig, seed=5)["S-000"]
    line, sample = (int(at) for at in truth.centre)
    cube = np.memmap(tmp_path / "S-000.raw", "<u2", "r+", shape=(rig.lines, rig.bands, rig.samples))
    cube[line - 6 : line + 6, 7, sample - 6 : sample + 6] += 2500
    cube[line - 6 : line + 6, 8, sample - 6 : sample + 6] -= 2500
    cube.flush()
    [view] = views(tmp_path)
    found = map_fruit(model, view)
    cover = whole_scan(view, found.cover)
    assert (cover[line - 4 : line + 4, sample - 4 : sample + 4] == Cover.OUTSIDE).all()
    assert np.isnan(found.values[found.cover == Cover.OUTSIDE]).all()
    assert 0.5 < found.quality.mapped_share < 0.85


def test_a_fine_scan_is_averaged_in_patches_to_the_same_effect(model, rig, tmp_path):
    fine = replace(rig, lines=500, samples=220, pixel_mm=0.25, line_mm=0.1, noise=2)
    pairs = maps_of(model, tmp_path, fine, fruit=2)
    assert rms(errors(pairs, lambda each: each.values)) <= 0.30
    assert all(each.quality.mapped_share > 0.85 for each, _ in pairs)


def test_a_scan_of_another_type_is_refused_by_name(model, tmp_path):
    write_scans(tmp_path, 1, Rig(scan="rotation"))
    with pytest.raises(InputError, match=r"S-000.hdr: it is a rotation scan"):
        map_fruit(model, views(tmp_path)[0])


@pytest.mark.parametrize("lines", [120, 121, 122])
def test_a_rotation_has_no_seam_where_its_last_line_meets_its_first(lines):
    def wave(line):
        return np.sin(2 * np.pi * line / lines)[:, None]

    grid = wave(np.arange(0, lines, 3) + 1)
    found = to_pixels(grid, (3, 1), (lines, 1), rotates=True)
    np.testing.assert_allclose(found, wave(np.arange(lines)), atol=0.02)
