"""Outlines on real photos: oranges by Liang and Li (ECUSTFD), lemons by Maciej Adamiak."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from brixel.formats.photo import Photo, read_photo
from brixel.photo.outline import flag_of
from brixel.photo.segmentation import find_fruit


def tinted(*gains):
    return lambda pixels, box: ((pixels * np.array(gains)).clip(0, 255).astype(np.uint8), box)


def rescaled(factor):
    def change(pixels, box):
        size = round(pixels.shape[1] * factor), round(pixels.shape[0] * factor)
        return np.array(Image.fromarray(pixels).resize(size)), box * factor

    return change


def turned(pixels, box):
    width = pixels.shape[1]
    return np.rot90(pixels).copy(), np.array([box[1], width - box[2], box[3], width - box[0]])


CHANGES = {
    "as taken": tinted(1, 1, 1),
    "dark": tinted(0.4, 0.4, 0.4),
    "warm": tinted(1.1, 1, 0.7),
    "cool": tinted(0.8, 1, 1.25),
    "turned": turned,
    "small": rescaled(0.4),
    "large": rescaled(2),
}


@pytest.fixture(scope="module")
def oranges(data):
    found = []
    for path in sorted((data / "photos").glob("orange*.JPG")):
        box = ElementTree.parse(path.with_suffix(".xml")).find("object[name='orange']/bndbox")
        corners = [int(box.findtext(side)) for side in ("xmin", "ymin", "xmax", "ymax")]
        found.append((read_photo(path).pixels, np.array(corners)))
    assert len(found) == 16
    return found


def outlines_in(pixels):
    return find_fruit(Photo(pixels, pixels.shape[1], pixels.shape[0]))


def overlap(pixels, box):
    outlines = outlines_in(pixels)
    if flag_of(outlines):
        return 0
    ours = np.array(outlines[0].box)
    shared = (np.minimum(ours[2:], box[2:]) - np.maximum(ours[:2], box[:2])).clip(0).prod()
    return shared / ((ours[2:] - ours[:2]).prod() + (box[2:] - box[:2]).prod() - shared)


@pytest.mark.parametrize("change", CHANGES)
def test_the_box_overlaps_the_authors(oranges, change):
    overlaps = np.array([overlap(*CHANGES[change](*orange)) for orange in oranges])
    assert (overlaps >= 0.8).mean() >= 0.9, overlaps.round(2)


def test_an_orange_cut_by_the_frame_is_flagged(oranges):
    cut = [pixels[:, round(0.7 * box[0] + 0.3 * box[2]) :] for pixels, box in oranges]
    assert {flag_of(outlines_in(pixels)) for pixels in cut} == {"cut"}


def test_the_scene_beside_an_orange_holds_no_fruit(oranges):
    sides = [(pixels[:, : box[0] - 8], pixels[:, box[2] + 8 :]) for pixels, box in oranges]
    assert not any(outlines_in(max(pair, key=np.size)) for pair in sides)


@pytest.mark.parametrize(("name", "flag"), [("healthy", ""), ("greening", ""), ("cropped", "cut")])
def test_a_lemon_is_all_that_is_not_black(data, name, flag):
    photo = read_photo(data / "photos" / f"{name}.png")
    outlines = find_fruit(photo)
    assert flag_of(outlines) == flag
    assert outlines[0].share == pytest.approx(
        100 * (photo.pixels.max(axis=2) > 20).mean(), rel=0.02
    )
