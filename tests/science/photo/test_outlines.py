import io
import json

import numpy as np
import pytest
from PIL import Image

from brixel.errors import InputError
from brixel.formats.photo import Photo
from brixel.photo.correlation import patch_correlation
from brixel.photo.features import HUE, colour_features
from brixel.photo.pictures import outline_picture, thumbnail
from brixel.pipelines.photos import Shot, measure
from brixel.simulate import Booth, Citrus
from tests.science.photo.citrus_shots import photo_of

GROUNDS = ["white", "black", "blue", "wood", "plate"]


def area_error(outline, cover):
    return 100 * (outline.share / (100 * cover.mean()) - 1)


def test_the_correlation_is_that_of_27_values():
    pixels = np.random.default_rng(0).integers(256, size=(9, 12, 3), dtype=np.uint8)
    pixels[:3, :3] = 90
    r2 = patch_correlation(pixels, (7, 4))
    assert r2[1, 1] == 0
    for y, x in np.ndindex(6, 10):
        r = np.corrcoef(pixels[y + 1 : y + 4, x : x + 3].ravel(), pixels[3:6, 6:9].ravel())[0, 1]
        assert r2[y + 2, x + 1] == pytest.approx(max(r, 0) ** 2, abs=1e-5)


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("hue_deg", [18, 35, 55, 90])
def test_the_area_is_within_two_percent(ground, hue_deg):
    rng = np.random.default_rng([hue_deg, GROUNDS.index(ground)])
    fruit = Citrus(hue_deg, *rng.uniform([50, 1, 0], [90, 1.4, 3]), rng.uniform(0.4, 0.6, 2))
    photo, [cover] = photo_of([fruit], Booth(ground))
    shot = measure(photo)
    assert shot.flag == ""
    assert abs(area_error(shot.outlines[0], cover)) < 2
    assert shot.features[0]["hue_deg"] == pytest.approx(hue_deg, abs=1.5)


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("light", [(1, 1, 1), (1.1, 1, 0.7)])
def test_a_plate_or_a_coin_is_no_fruit(ground, light):
    assert measure(photo_of([], Booth(ground, light=light))[0]).flag == "no_fruit"


@pytest.mark.parametrize("centre", [(0.08, 0.5), (0.5, 0.95), (0.92, 0.12)])
def test_a_fruit_cut_by_the_frame_is_flagged(centre):
    assert measure(photo_of([Citrus(centre=centre)], Booth("white"))[0]).flag == "cut"


@pytest.mark.parametrize("second_at", [0.7, 0.53], ids=["apart", "touching"])
def test_several_fruit_come_largest_first_and_a_click_picks_one(second_at):
    fruit = [Citrus(30, 60, 1, centre=(0.3, 0.5)), Citrus(33, 70, 1, centre=(second_at, 0.5))]
    photo, covers = photo_of(fruit, Booth("white"))
    shot = measure(photo)
    assert shot.flag == "several"
    for outline, cover in zip(shot.outlines, covers[::-1], strict=True):
        assert abs(area_error(outline, cover)) < 3
    clicked = measure(photo, click=(130, 190))
    assert clicked.flag == ""
    assert clicked.outlines[0].seed == pytest.approx((130, 190))
    assert abs(area_error(clicked.outlines[0], covers[0])) < 3


def test_a_click_finds_a_fruit_of_no_peel_colour_and_nothing_on_bare_ground():
    photo, [cover] = photo_of([Citrus(280)])
    assert measure(photo).flag == "no_fruit"
    assert abs(area_error(measure(photo, (250, 200)).outlines[0], cover)) < 2
    assert measure(photo, (20, 20)).flag == "no_fruit"
    with pytest.raises(InputError, match="outside the photo"):
        measure(photo, (500, 20))


def test_positions_are_in_the_files_own_pixels_and_survive_json():
    small, [cover] = photo_of([Citrus(centre=(0.4, 0.6))], Booth("black"))
    photo = Photo(small.pixels, 4 * small.width, 4 * small.height)
    shot = Shot.from_json(json.loads(json.dumps(measure(photo).to_json())))
    y, x = np.nonzero(cover > 0.5)
    box = 4 * np.array([x.min(), y.min(), x.max() + 1, y.max() + 1])
    assert shot.outlines[0].box == pytest.approx(box, abs=5)
    assert shot.outlines[0].threshold is not None

    picture = np.asarray(Image.open(io.BytesIO(outline_picture(photo, shot.outlines))))
    y, x = np.nonzero(picture[..., 2] > 150)
    assert [x.min(), y.max()] == pytest.approx(box[[0, 3]] * 800 / photo.width, abs=4)
    tile = np.asarray(Image.open(io.BytesIO(thumbnail(photo, shot.outlines))))
    assert tile.shape == (160, 160, 3)
    assert 0.5 < (tile[..., 0] > 60).mean() < 0.7


def test_colour_features_match_known_values():
    red = colour_features(np.array([[255, 0, 0]]))
    assert red == pytest.approx([255, 0, 0, 0, 100, 85, 53.24, 80.09, 67.20], abs=0.02)
    r, g, b = 230, 130, 30
    textbook = np.degrees(
        np.arccos((2 * r - g - b) / 2 / np.sqrt((r - g) ** 2 + (r - b) * (g - b)))
    )
    assert colour_features(np.array([[r, g, b]]))[HUE] == pytest.approx(textbook)


def test_hue_is_averaged_as_an_angle_over_pixels_and_over_shots():
    reds = np.array([[200, 50, 20], [200, 20, 50]])  # about 9 and 351 degrees
    assert colour_features(reds)[HUE] == pytest.approx(0)
    assert np.mean([colour_features(red[None])[HUE] for red in reds]) == pytest.approx(0)
