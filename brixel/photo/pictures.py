"""A fruit's pixels, and small pictures for pages. The pictures carry none of a photo's metadata."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from brixel.formats.photo import Photo
from brixel.photo.outline import Outline
from brixel.spectra import Array

PICTURE_SIDE = 800
THUMBNAIL_SIDE = 160
# The outermost pixels are part fruit and part background.
CORE = 0.97


def peel_pixels(photo: Photo, outline: Outline) -> Array:
    """As (pixels, 3)."""
    centre = outline.points.mean(axis=0)
    points = (centre + CORE * (outline.points - centre)) / photo.scale
    mask = Image.new("1", photo.pixels.shape[1::-1])
    ImageDraw.Draw(mask).polygon(points.ravel().tolist(), fill=1)
    return photo.pixels[np.asarray(mask)]


def outline_picture(photo: Photo, outlines: list[Outline], side: int = PICTURE_SIDE) -> bytes:
    """A JPEG of the whole upright photo. The line is dark and light, to show on any ground."""
    image = ImageOps.contain(Image.fromarray(photo.pixels), (side, side))
    draw = ImageDraw.Draw(image)
    for outline in outlines:
        ring = np.vstack([outline.points, outline.points[:1]]) * image.size / outline.frame
        for colour, width in ("black", 4), ("cyan", 2):
            draw.line(ring.ravel().tolist(), colour, width, joint="curve")
    return _jpeg(image)


def thumbnail(photo: Photo, outlines: list[Outline]) -> bytes:
    """A square JPEG of the largest fruit or, where there is none, of the whole photo."""
    image = Image.fromarray(photo.pixels)
    if outlines:
        points = outlines[0].points / photo.scale
        middle, half = (points.min(axis=0) + points.max(axis=0)) / 2, 0.56 * np.ptp(points, 0).max()
        left, top = np.rint(middle - half)
        image = image.crop((left, top, left + round(2 * half), top + round(2 * half)))
    return _jpeg(ImageOps.pad(image, (THUMBNAIL_SIDE, THUMBNAIL_SIDE)))


def _jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=85)
    return file.getvalue()
