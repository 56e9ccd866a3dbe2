"""What a scan's own files do not say about the rig that made it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

from brixel.errors import InputError

_LARGEST = 1e12
CHOICES = {
    "scan": ("line", "rotation"),
    "apex": ("right", "left", "up", "down"),
    "turn": ("cw", "ccw"),
    "layout": ("auto", "single", "tray"),
    "flip": ("auto", "in-place", "left-right", "up-down"),
}


@dataclass(frozen=True)
class ScanSettings:
    """The keys of `instrument.toml`. None means not stated."""

    scan: str = "line"
    pixel_mm: float | None = None
    line_mm: float | None = None
    lamp_mm: float | None = None  # H1, from the lamp to the white panel
    lens_mm: float | None = None  # H2, from the lens to the white panel
    apex: str | None = None  # `right` is the last sample column, `down` the last line
    turn: str = "cw"  # as seen from the apex
    bands_nm: tuple[float, float] | None = None
    exposure_ms: float | None = None
    white_exposure_ms: float | None = None
    height_pixel_mm: float | None = None  # the profiler's pitch, where it is not the camera's
    height_line_mm: float | None = None
    height_step_mm: float | None = None  # of one count in a Keyence 16-bit TIFF
    height_zero_mm: float | None = None  # what the profiler reads on the white panel
    saturation_counts: float | None = None
    reflectance_scale: float | None = None  # cubes are reflectance already, with this value for 1
    layout: str = "auto"  # one fruit per scan, a tray of them, or whichever is found
    flip: str = "auto"  # how a tray's fruit were turned over for the second side

    @classmethod
    def from_mapping(cls, stated: Mapping[str, Any], source: str = "") -> Self:
        known = [field.name for field in fields(cls)]
        checked = {}
        for key, value in stated.items():
            if key.lower() not in known:
                raise InputError(f"unknown setting {key!r}; use {', '.join(known)}", source)
            if value is not None:
                checked[key.lower()] = _checked(key.lower(), value, source)
        settings = cls(**checked)
        if settings.scan == "rotation" and settings.apex in ("up", "down"):
            raise InputError("the apex of a rotation scan is left or right", source)
        return settings

    def to_mapping(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}


def _checked(key: str, value: Any, source: str) -> Any:
    if key in CHOICES:
        if str(value).lower() not in CHOICES[key]:
            raise InputError(f"{key} is {value!r}; use {', '.join(CHOICES[key])}", source)
        return str(value).lower()
    if key == "bands_nm":
        is_pair = isinstance(value, list | tuple) and len(value) == 2
        if not (is_pair and all(map(_is_positive, value)) and value[0] < value[1]):
            raise InputError(f"bands_nm is {value!r}; give a range such as [913, 2166]", source)
        return float(value[0]), float(value[1])
    if key == "height_zero_mm":
        if not (type(value) in (int, float) and abs(value) < _LARGEST):
            raise InputError(f"{key} is {value!r}; give a number", source)
    elif not _is_positive(value):
        raise InputError(f"{key} is {value!r}; give a number above zero", source)
    return float(value)


def _is_positive(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value < _LARGEST
