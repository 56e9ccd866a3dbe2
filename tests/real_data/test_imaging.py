import json

import numpy as np
import pytest
import trimesh

from brixel.imaging.extract import extract
from brixel.pipelines.load import load_spectra
from brixel.surface.mesh import revolved, surface_of
from tests.science.imaging.scan_files import f1, views, whole_scan


@pytest.mark.parametrize("kind", ["line", "rotation"])
def test_phantom_flesh_and_halves(data, kind):
    found = views(data / "phantom" / kind / "batch")
    assert len(found) == 2
    for view in found:
        truth = np.load(data / "phantom" / kind / "truth" / f"{view.name}.npz")
        flesh = whole_scan(view, view.flesh)
        assert f1(flesh, truth["flesh"]) >= 0.99
        top = whole_scan(view, view.flesh & view.regions["top"])
        np.testing.assert_array_equal(top[flesh], truth["top"][flesh])


def test_phantom_line_scans_import_with_their_readings(data):
    spectra = load_spectra(data / "phantom/line/batch")
    assert spectra.values.shape == (6, 200)
    np.testing.assert_array_equal(spectra.traits["brix"], [np.nan, 12.1, 10, np.nan, 9.4, 7.5])


def test_phantom_rotation_meshes_are_watertight_with_the_true_volume(data):
    volumes = json.loads((data / "phantom/rotation/truth/volume_mm3.json").read_text())
    for view in views(data / "phantom/rotation/batch"):
        mesh = surface_of(view).mesh
        assert mesh.is_watertight
        assert mesh.volume == pytest.approx(volumes.pop(view.name), rel=0.02)
    assert not volumes


def test_the_maize_kernel_corrects_and_segments(data):
    folder = data / "cubes/maize"
    [view] = views(folder)
    found = view.reflectance.image(lambda block: block.reflectance[:, 300].copy(), view.window)
    scene, white, dark = (
        np.fromfile(folder / f"{name}.raw", "<u2").reshape(31, 580, 43)[:, 300].astype(float)
        for name in (view.name, "white_reference_crop", "dark_reference_crop")
    )
    expected = (scene - dark.mean(axis=0)) / (white - dark).mean(axis=0)
    np.testing.assert_allclose(whole_scan(view, found), expected, atol=1e-5)
    # The published 0.8536 divides pixel by pixel; a line scanner's references are averaged.
    assert np.median(expected[12:18, 18:24]) == pytest.approx(0.8536, rel=0.02)
    flesh = whole_scan(view, view.flesh)
    assert flesh[expected > 0.5].mean() > 0.95
    assert not flesh[[0, 0, -1], [0, -1, -1]].any()
    assert 0.4 < extract(view).spectra["none"][0, 300] < 0.9


def cast_radii(mesh, lines, pitch_mm):
    """What a profiler sees of a mesh that turns about x: the outermost crossing of each ray."""
    along = np.arange(mesh.bounds[0, 0] + pitch_mm / 2, mesh.bounds[1, 0], pitch_mm)
    angles = np.arange(lines)[:, None] * 2 * np.pi / lines
    radii = np.full((lines, len(along)), np.nan)
    for column, x in enumerate(along):
        a, b = trimesh.intersections.mesh_plane(mesh, (1, 0, 0), (x, 0, 0)).transpose(1, 2, 0)
        (out_a, side_a), (out_b, side_b) = (
            (z * np.cos(angles) - y * np.sin(angles), z * np.sin(angles) + y * np.cos(angles))
            for _, y, z in (a, b)
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            crossing = out_a + (out_b - out_a) * side_a / (side_a - side_b)
        farthest = np.where(side_a * side_b < 0, crossing, 0).max(axis=1)
        radii[:, column] = np.where(farthest > 0, farthest, np.nan)
    return radii


@pytest.mark.parametrize(("name", "volume_cm3"), [("strawberry", 48.3), ("apple", 246.6)])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_radius_profiles_of_real_shapes_rebuild_their_volume(data, name, volume_cm3, axis):
    mesh = trimesh.load_mesh(data / "meshes" / f"{name}.obj")
    centred = (mesh.vertices - mesh.bounds.mean(axis=0)) * 1000
    turned = trimesh.Trimesh(np.roll(centred, -axis, axis=1), mesh.faces)
    rebuilt = revolved(cast_radii(turned, 120, 1.0), 1.0).mesh
    assert rebuilt.is_watertight
    assert rebuilt.volume / 1000 == pytest.approx(volume_cm3, rel=0.03)
