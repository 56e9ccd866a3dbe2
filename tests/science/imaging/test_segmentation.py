from dataclasses import replace

import numpy as np
import pytest

from brixel.errors import InputError
from brixel.formats.scan_folder import read_scan_folder
from brixel.imaging.numbering import Place, name_places, reading_order
from brixel.imaging.segmentation import is_saturated
from brixel.imaging.survey import Survey
from brixel.imaging.view import Kind
from brixel.pipelines.scans import survey_sides
from brixel.simulate import Crop, Rig, write_scans, write_tray
from tests.science.imaging.scan_files import counts, f1, survey, views, whole_scan

SHARP = Rig(lines=96, samples=96)


@pytest.mark.parametrize("background", ["dark", "white"])
@pytest.mark.parametrize("noise", [0, 1, 2.5])
def test_flesh_is_found_without_a_threshold(tmp_path, background, noise):
    truths = write_scans(tmp_path, 3, replace(SHARP, background=background, noise=noise))
    for view in views(tmp_path):
        assert f1(whole_scan(view, view.flesh), truths[view.name].flesh) > 0.985


def test_a_large_scan_is_outlined_at_full_resolution(tmp_path):
    rig = Rig(lines=600, samples=200, bands=24, pixel_mm=0.28, line_mm=0.09, noise=0.5)
    truth = write_scans(tmp_path, 1, rig)["S-000"]
    found = survey(tmp_path)
    view = found.view(found.places[0])
    assert found.stride > 1
    assert f1(whole_scan(view, view.flesh), truth.flesh) > 0.99


@pytest.mark.parametrize("noise", [0, 1])
def test_a_fruit_without_achenes_keeps_its_flesh_and_its_sweet_spot(tmp_path, noise):
    crop = Crop(achenes=False, disc_mm=6, disc_brix=5)
    truth = write_scans(tmp_path, 1, replace(SHARP, noise=noise), crop)["S-000"]
    [view] = views(tmp_path)
    assert whole_scan(view, view.flesh)[truth.tilt_deg < 80].mean() > 0.998


def test_calyx_glare_and_saturation_are_left_out(tmp_path):
    truths = write_scans(tmp_path, 10, replace(SHARP, glare=3), Crop(calyx=True), seed=100)
    found = views(tmp_path)
    assert [view.name for view in found] == list(truths)
    for view in found:
        truth, flesh = truths[view.name], whole_scan(view, view.flesh)
        saturated = counts(tmp_path, view.name).max(axis=2) == 65535
        assert flesh[truth.calyx].mean() < 0.03
        assert flesh[truth.glare].mean() < 0.25
        assert not flesh[saturated].any()
        assert (whole_scan(view, view.kinds) == Kind.CALYX).any()


@pytest.mark.parametrize("ceiling", [4095, 3900])
def test_a_ceiling_is_recognised_but_the_brightest_pixel_is_not_one(ceiling):
    peaks = np.random.default_rng(0).normal(3000, 600, (60, 60)).round()
    assert not is_saturated(peaks, None).any()
    np.testing.assert_array_equal(is_saturated(peaks.clip(max=ceiling), None), peaks >= ceiling)
    np.testing.assert_array_equal(is_saturated(peaks, 3500), peaks >= 3500)


@pytest.mark.parametrize("reference", ["WHITEREF", "DARKREF"])
def test_a_scan_of_nothing_is_refused(tmp_path, reference):
    write_scans(tmp_path, 1, Rig(heights=None))
    for suffix in (".hdr", ".raw"):
        (tmp_path / f"S-000{suffix}").write_bytes((tmp_path / f"{reference}{suffix}").read_bytes())
    with pytest.raises(InputError, match=r"S-000.hdr: no fruit"):
        survey(tmp_path)


@pytest.mark.parametrize("flip", ["in-place", "left-right", "up-down"])
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_tray_gives_its_fruit_in_order_on_both_sides(tmp_path, flip, seed):
    truths = write_tray(tmp_path, seed=seed, flip=flip, touching=True, dirt=True)
    unstated = read_scan_folder(tmp_path, overrides={"flip": "auto"})
    for side in survey_sides(unstated.scans):
        truth = truths[side.scan.name]
        assert [place.name for place in side.places] == truth.names
        assert len(truth.names) == 30
        found = [(place.line, place.sample) for place in side.places]
        np.testing.assert_allclose(found, truth.centres, atol=1)


def test_segmenting_again_keeps_each_name_on_its_fruit(tmp_path):
    write_tray(tmp_path)
    first = survey(tmp_path)
    # As if the first look had missed the third berry, and so numbered the later ones one lower.
    missed = name_places([p for p in first.places if p.name != "T1-03"], "T1")
    again = {(p.line, p.sample): p.name for p in Survey(first.scan, known=missed).places}
    assert all(again[place.line, place.sample] == place.name for place in missed)
    assert again[first.places[2].line, first.places[2].sample] == "T1-30"


def test_fruit_that_merge_or_split_take_no_old_name():
    pair = [Place("T-01", 10, 10, 5, 5), Place("T-02", 10, 18, 5, 5), Place("T-03", 10, 40, 5, 5)]
    merged = [Place("", 10, 14, 5, 10), Place("", 10, 40, 5, 5)]
    assert [place.name for place in name_places(merged, "T", pair)] == ["T-04", "T-03"]
    known = [replace(merged[0], name="T-01"), replace(merged[1], name="T-02")]
    assert [place.name for place in name_places(pair, "T", known)] == ["T-03", "T-04", "T-02"]


@pytest.mark.parametrize("seed", range(20))
def test_reading_order_survives_skew_jitter_and_empty_wells(seed):
    rng = np.random.default_rng(seed)
    wells = np.argwhere(rng.random((5, 8)) < 0.85) * 30.0
    angle = np.radians(rng.uniform(-10, 10))
    turned = wells @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    order = rng.permutation(len(wells))
    places = [
        Place("", *point, 10, 10) for point in (turned + rng.uniform(-2, 2, wells.shape))[order]
    ]
    assert order[reading_order(places)].tolist() == list(range(len(wells)))
