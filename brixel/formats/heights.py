"""Height maps in mm, as TIFF, NPY or CSV."""

from pathlib import Path

import numpy as np
import tifffile

from brixel.errors import InputError
from brixel.spectra import Array

HEIGHT_SUFFIXES = (".tif", ".tiff", ".npy", ".csv")
MAX_HEIGHT_MM = 500.0
MAX_POINTS = 200_000_000
_NO_RETURN_MM = -999.0  # profilers write -999.997 and the like where the laser saw nothing


def read_heights(path: Path, source: str = "") -> Array:
    """A float32 (lines, samples) map, NaN where unknown."""
    source = source or path.name
    try:
        stored = _read_grid(path, source)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # tifffile passes on whatever its codecs raise
        raise InputError("the height map is damaged or in another format", source) from error
    if stored.ndim != 2 or min(stored.shape) < 3 or stored.dtype.kind not in "fiu":
        raise InputError(f"a height map is one grid of numbers, not {stored.shape}", source)
    heights_mm = stored.astype(np.float32, copy=False)
    heights_mm[~np.isfinite(heights_mm) | (heights_mm <= _NO_RETURN_MM)] = np.nan
    if np.isnan(heights_mm).all():
        raise InputError("the height map holds no heights", source)
    farthest = max(np.nanmax(heights_mm), -np.nanmin(heights_mm))
    if farthest > MAX_HEIGHT_MM:
        raise InputError(f"heights reach {farthest:,.0f}, so they are not in mm", source)
    return heights_mm


def _read_grid(path: Path, source: str) -> Array:
    if path.suffix.lower() == ".csv":
        from brixel.formats.cells import read_number_grid

        return read_number_grid(path, source)
    if path.suffix.lower() == ".npy":
        mapped = np.load(path, mmap_mode="r")
        _check_points(mapped.size, source)
        return np.array(mapped)
    with tifffile.TiffFile(path) as tiff:
        _check_points(tiff.series[0].size, source)
        return tiff.asarray()


def _check_points(points: int, source: str) -> None:
    if points > MAX_POINTS:
        raise InputError(f"{points:,} heights are past the limit of {MAX_POINTS:,}", source)
