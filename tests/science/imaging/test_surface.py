from dataclasses import replace

import numpy as np
import pytest

from brixel.simulate import SPHERE_RIG, Crop, Rig, write_scans, write_sphere
from brixel.surface.measures import measure_distribution, measure_size
from brixel.surface.mesh import relief, revolved, surface_of
from tests.science.imaging.scan_files import views

TURNING = Rig(scan="rotation", lines=120, samples=96)


def test_a_turned_sphere_is_closed_with_a_spheres_size(tmp_path):
    write_sphere(tmp_path, replace(SPHERE_RIG, scan="rotation"), radius_mm=18)
    [view] = views(tmp_path)
    surface = surface_of(view)
    size = measure_size(view, surface)
    assert surface.mesh.is_volume
    assert surface.mesh.euler_number == 2
    assert size.volume_mm3 == pytest.approx(4 / 3 * np.pi * 18**3, rel=0.005)
    assert size.area_mm2 == pytest.approx(4 * np.pi * 18**2, rel=0.01)
    assert (size.length_mm, size.width_mm) == pytest.approx((36, 36), abs=0.6)


@pytest.mark.parametrize("turn", ["cw", "ccw"])
@pytest.mark.parametrize("apex", ["left", "right"])
def test_a_turned_fruit_is_rebuilt_unmirrored(tmp_path, turn, apex):
    truth = write_scans(tmp_path, 1, replace(TURNING, turn=turn, apex=apex))["S-000"]
    [view] = views(tmp_path)
    surface = surface_of(view)
    assert surface.mesh.is_volume
    assert surface.mesh.volume == pytest.approx(truth.volume_mm3, rel=0.02)
    true_points = truth.points_mm[view.window][surface.pixels][:-2]
    found = surface.vertices_mm[:-2]
    linear = np.linalg.lstsq(found - found.mean(axis=0), true_points - true_points.mean(axis=0))[0]
    assert np.linalg.det(linear) == pytest.approx(1, abs=0.03)


def test_sepals_on_the_shoulders_take_no_volume_away(tmp_path):
    truths = write_scans(tmp_path, 4, TURNING, Crop(calyx=True))
    for view in views(tmp_path):
        size = measure_size(view, surface_of(view))
        assert size.volume_mm3 == pytest.approx(truths[view.name].volume_mm3, rel=0.03)


def test_a_relief_is_open_faces_the_camera_and_has_no_volume(tmp_path):
    truth = write_scans(tmp_path, 1, Rig(lines=110, samples=96, apex="up"))["S-000"]
    [view] = views(tmp_path)
    surface = surface_of(view)
    size = measure_size(view, surface)
    assert (surface.mesh.face_normals[:, 2] > 0).all()
    assert size.volume_mm3 is None
    assert size.length_mm == pytest.approx(truth.length_mm, abs=1.2)
    assert size.width_mm == pytest.approx(truth.width_mm, rel=0.08)


def test_the_mean_is_weighted_by_area_and_the_profile_runs_from_the_apex(tmp_path):
    write_sphere(tmp_path, replace(SPHERE_RIG, scan="rotation"), radius_mm=18)
    [view] = views(tmp_path)
    surface = surface_of(view)
    # On a sphere the mean squared distance from the axis is 2/3 r^2, and the mean distance pi/4 r.
    spread = measure_distribution(view, view.heights_mm, surface)
    assert spread.area_mean == pytest.approx(np.pi / 4 * 18, rel=0.015)
    rising = np.broadcast_to(np.arange(view.kinds.shape[1], dtype=float), view.kinds.shape)
    assert (np.diff(measure_distribution(view, rising, surface).profile) < 0).all()


def test_a_relief_weights_its_steep_rim_more_than_pixels_would(tmp_path):
    write_sphere(tmp_path, radius_mm=18)
    [view] = views(tmp_path)
    above_equator = np.where(view.facing, view.heights_mm - 8, np.nan)
    rim = np.cos(np.radians(75))
    by_area = measure_distribution(view, above_equator, surface_of(view)).area_mean
    assert by_area == pytest.approx(18 * (1 + rim) / 2, rel=0.02)
    by_pixel = measure_distribution(view, above_equator, None).area_mean
    assert by_pixel == pytest.approx(12 * (1 - rim**3) / (1 - rim**2), rel=0.02)


@pytest.mark.parametrize("seed", range(10))
def test_ragged_ends_and_gaps_still_close(seed):
    rng = np.random.default_rng(seed)
    radius = rng.uniform(9, 11, (rng.integers(20, 200), rng.integers(20, 200)))
    radius[rng.random(radius.shape) < 0.2] = np.nan
    surface = revolved(radius, 0.5, mirrored=bool(seed % 2), most_vertices=3000)
    assert surface.mesh.is_volume
    assert len(surface.vertices_mm) <= 3300


def test_a_large_relief_is_thinned_for_the_viewer():
    assert 20_000 < len(relief(np.ones((1200, 320)), 0.04, 0.15).vertices_mm) < 65_536
