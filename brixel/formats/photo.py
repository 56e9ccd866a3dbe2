"""JPEG and PNG photos, as upright sRGB pixels."""

import io
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from brixel.errors import InputError
from brixel.spectra import Array

MAX_BYTES = 200 * 2**20
MAX_PIXELS = 80_000_000
MIN_SIDE = 64
MAX_ASPECT = 8
# A mean colour and an area gain nothing from more pixels than this on the longer side.
WORKING_SIDE = 900
NOT_A_PHOTO = "it is not a JPEG or PNG photo; save it as one"
_QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, ImageCms.PyCMSError)


@dataclass(frozen=True, eq=False)
class Photo:
    """`width` and `height` are the upright file's; `pixels` may be a reduced copy."""

    pixels: Array  # (rows, columns, 3), uint8
    width: int
    height: int
    source: str = ""

    @property
    def scale(self) -> Array:
        """The file's pixels per pixel of the copy, across and down."""
        return np.array([self.width, self.height]) / self.pixels.shape[1::-1]


def read_photo(path: Path, source: str = "") -> Photo:
    """Transparent parts become black. Messages call it `source`, by default its file name."""
    source = source or path.name
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is over the limit of {MAX_BYTES >> 20} MiB for a photo", source)
    with path.open("rb") as file:
        try:
            return _decoded(Image.open(file, formats=["JPEG", "PNG"]), source)
        except UnidentifiedImageError:
            raise InputError(NOT_A_PHOTO, source) from None
        except Image.DecompressionBombError, Image.DecompressionBombWarning:
            raise _too_large(source) from None
        except _DAMAGE as error:
            raise InputError(f"the photo is damaged ({error})", source) from error


def reduced(image: Image.Image, side: int = WORKING_SIDE) -> Image.Image:
    """By the largest whole factor that leaves `side` pixels on the longer side."""
    return image.reduce(max(max(image.size) // side, 1))


def _decoded(image: Image.Image, source: str) -> Photo:
    _check(image, source)
    width, height = image.size
    shrink = max(max(image.size) / WORKING_SIDE, 1)
    image.draft(None, (math.ceil(width / shrink), math.ceil(height / shrink)))
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS:
        width, height = height, width
    ImageOps.exif_transpose(image, in_place=True)
    return Photo(np.array(_as_srgb(image)), width, height, source)


def _check(image: Image.Image, source: str) -> None:
    short, long = sorted(image.size)
    if short * long > MAX_PIXELS:
        raise _too_large(source)
    if short < MIN_SIDE or long > MAX_ASPECT * short:
        raise InputError(
            f"it is {image.width} x {image.height} pixels; a photo needs {MIN_SIDE} on each side "
            f"and may be at most {MAX_ASPECT} times as long as it is wide",
            source,
        )
    if Image.getmodebase(image.mode) == "L":
        raise InputError("the photo is greyscale, and grading needs the peel's colour", source)


def _too_large(source: str) -> InputError:
    return InputError(f"it is over the limit of {MAX_PIXELS // 10**6} megapixels", source)


def _as_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    image = reduced(image if image.mode in ("RGB", "CMYK") else image.convert("RGB"))
    if not profile:
        return image.convert("RGB")
    transform = ImageCms.buildTransform(
        ImageCms.ImageCmsProfile(io.BytesIO(profile)),
        ImageCms.createProfile("sRGB"),
        image.mode,
        "RGB",
        ImageCms.Intent.RELATIVE_COLORIMETRIC,
    )
    return transform.apply(image)
