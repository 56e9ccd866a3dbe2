"""Height maps in mm, as TIFF, NPY or CSV, including what Keyence and Gocator profilers write."""

from pathlib import Path
from typing import Any

import numpy as np

from brixel.errors import InputError
from brixel.formats.cells import read_number_grid
from brixel.formats.gocator import read_gocator
from brixel.instrument import ScanSettings
from brixel.spectra import Array

HEIGHT_SUFFIXES = (".tif", ".tiff", ".npy", ".csv")
MIN_HEIGHT_MM, MAX_HEIGHT_MM = 0.5, 500.0
MAX_POINTS = 200_000_000
_NO_RETURN_MM = -999.0  # profilers write -999.997 and the like where the laser saw nothing
_KEYENCE_ZERO = 32768
_UNSTATED = ScanSettings()


def read_heights(path: Path, source: str = "", settings: ScanSettings = _UNSTATED) -> Array:
    """A float32 (lines, samples) map, NaN where unknown."""
    source = source or path.name
    try:
        stored = _read_grid(path, source)
    except InputError, MemoryError:
        raise
    except Exception as error:  # tifffile passes on whatever its codecs raise
        raise InputError("the height map is damaged or in another format", source) from error
    if stored.ndim != 2 or min(stored.shape) < 3 or stored.dtype.kind not in "fiu":
        raise InputError(f"a height map is one grid of numbers, not {stored.shape}", source)
    heights_mm = _in_mm(stored, settings, source)
    heights_mm[~np.isfinite(heights_mm) | (heights_mm <= _NO_RETURN_MM)] = np.nan
    heights_mm -= settings.height_zero_mm or 0
    if np.isnan(heights_mm).all():
        raise InputError("the height map holds no heights", source)
    farthest = max(np.nanmax(heights_mm), -np.nanmin(heights_mm))
    if farthest > MAX_HEIGHT_MM:
        raise InputError(f"heights reach {farthest:,.0f}, so they are not in mm", source)
    if farthest < MIN_HEIGHT_MM:
        raise InputError(f"heights reach only {farthest:.2g}, so they are not in mm", source)
    return heights_mm


def is_height_map(path: Path) -> bool:
    """Whether a file on its own is one. A CSV must say so by its name or by Gocator's corner."""
    if not path.is_file() or path.suffix.lower() not in HEIGHT_SUFFIXES:
        return False
    if path.suffix.lower() != ".csv" or path.stem.lower().endswith("_height"):
        return True
    with path.open("rb") as file:
        return b"y\\x" in file.read(1 << 16).replace(b"\0", b"").lower()


def stated_pitch(path: Path, source: str) -> dict[str, Any]:
    """The settings that a height map states itself, as only Gocator's do."""
    surface = read_gocator(path, source) if path.suffix.lower() == ".csv" else None
    return {"height_line_mm": surface[1], "height_pixel_mm": surface[2]} if surface else {}


def _in_mm(stored: Array, settings: ScanSettings, source: str) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        values = stored.astype(np.float32, copy=False)
    if stored.dtype.name != "uint16":
        return values
    if settings.height_step_mm:
        return np.where(stored == 0, np.nan, (values - _KEYENCE_ZERO) * settings.height_step_mm)
    if stored.max() > MAX_HEIGHT_MM:
        raise InputError("it holds a profiler's 16-bit counts; set height_step_mm", source)
    return values


def _read_grid(path: Path, source: str) -> Array:
    if path.suffix.lower() == ".csv":
        surface = read_gocator(path, source)
        return surface[0] if surface else read_number_grid(path, source)
    if path.suffix.lower() == ".npy":
        mapped = np.load(path, mmap_mode="r")
        _check_points(mapped.size, source)
        return np.array(mapped)
    import tifffile  # tables should not wait for it to load

    with tifffile.TiffFile(path) as tiff:
        _check_points(tiff.series[0].size, source)
        return tiff.asarray()


def _check_points(points: int, source: str) -> None:
    if points > MAX_POINTS:
        raise InputError(f"{points:,} heights are past the limit of {MAX_POINTS:,}", source)
