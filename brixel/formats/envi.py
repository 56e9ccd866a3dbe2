"""ENVI cubes: a text header beside a binary."""

import math
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from spectral.io import envi

from brixel.cube import INTERLEAVES, Cube
from brixel.errors import InputError
from brixel.spectra import Axis, AxisUnit

BINARY_SUFFIXES = (".raw", ".dat", ".img", ".bin", ".bil", ".bip", ".bsq", ".hyspex", "")
MAX_HEADER_BYTES = 4 << 20
MAX_BANDS = 5_000
MAX_SAMPLES = 20_000

_DTYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_UNITS: dict[str, tuple[AxisUnit, float]] = {
    **dict.fromkeys(("nm", "nanometer", "nanometers", "nanometres"), ("nm", 1.0)),
    **dict.fromkeys(("um", "µm", "micrometers", "micrometres", "microns"), ("nm", 1000.0)),
    **dict.fromkeys(("wavenumber", "cm-1", "1/cm"), ("cm-1", 1.0)),
    "index": ("band", 1.0),
}


@dataclass(frozen=True)
class Header:
    fields: dict[str, Any]
    source: str

    def count(self, key: str, least: int = 1, default: int | None = None) -> int:
        stated = self.fields.get(key, default)
        if stated is None:
            raise InputError(f"the header does not state {key!r}", self.source)
        if not str(stated).isdecimal() or int(stated) < least:
            raise InputError(f"the header's {key!r} is {stated!r}", self.source)
        return int(stated)

    @property
    def axis(self) -> Axis:
        bands = self.count("bands")
        if bands > MAX_BANDS:
            raise InputError(f"{bands} bands are past the limit of {MAX_BANDS}", self.source)
        if "wavelength" not in self.fields:
            return Axis(np.arange(1.0, bands + 1), "band")
        stated = np.atleast_1d(self.fields["wavelength"])
        centres = np.array([self._number("wavelength", text) for text in stated if text.strip()])
        if len(centres) != bands:
            cause = f"the header lists {len(centres)} wavelengths for {bands} bands"
            raise InputError(cause, self.source)
        # No fruit camera works under 30 nm or over 30 µm, so the size tells an unstated unit.
        by_size = _UNITS["um" if centres.max() < 30 else "nm"]
        unit, factor = _UNITS.get(str(self.fields.get("wavelength units")).lower(), by_size)
        return Axis(centres * factor, unit)

    @property
    def exposure_ms(self) -> float | None:
        key = next((key for key in ("tint", "shutter") if key in self.fields), None)
        return (key and self._number(key, self.fields[key])) or None

    @property
    def dtype(self) -> np.dtype:
        code = self.count("data type")
        if code not in _DTYPES:
            raise InputError(f"data type {code} does not hold real numbers", self.source)
        return np.dtype((">" if self.count("byte order", 0, 0) else "<") + _DTYPES[code])

    @property
    def interleave(self) -> str:
        stated = str(self.fields.get("interleave", "not stated")).lower()
        if stated not in INTERLEAVES:
            raise InputError(f"the interleave is {stated}; use bil, bip or bsq", self.source)
        return stated

    def _number(self, key: str, text: Any) -> float:
        try:
            number = float(text)
        except (TypeError, ValueError):
            number = math.nan
        if not 0 <= number < math.inf:
            raise InputError(f"the header's {key!r} holds {str(text)!r}", self.source)
        return number


def read_header(path: Path, source: str = "") -> Header:
    source = source or path.name
    if path.stat().st_size > MAX_HEADER_BYTES:
        raise InputError("it is too large to be an ENVI header", source)
    try:
        with warnings.catch_warnings(action="ignore"):  # about keys in upper case
            return Header(envi.read_envi_header(str(path)), source)
    except (envi.EnviException, UnicodeError) as error:
        raise InputError("it cannot be read as an ENVI header", source) from error


def open_cube(path: Path, source: str = "") -> Cube:
    """Check a header against its binary. No counts are read."""
    header = read_header(path, source)
    source = header.source
    if header.count("file compression", 0, 0):
        raise InputError("the cube is compressed; save it without compression", source)
    cube = Cube(
        header=path,
        binary=_find_binary(path, source),
        source=source,
        lines=header.count("lines"),
        samples=header.count("samples"),
        axis=header.axis,
        dtype=header.dtype,
        interleave=header.interleave,
        offset_bytes=header.count("header offset", 0, 0),
        exposure_ms=header.exposure_ms,
    )
    if cube.samples > MAX_SAMPLES:
        raise InputError(f"{cube.samples} samples are past the limit of {MAX_SAMPLES}", source)
    _check_size(cube)
    return cube


def find_header(path: Path) -> Path | None:
    """The header of a cube that is named by either of its files; None for any other path."""
    if path.is_dir() or path.suffix.lower() not in (".hdr", *BINARY_SUFFIXES):
        return None
    if path.suffix.lower() == ".hdr":
        return path
    names = [stem + suffix for stem in (path.name, path.stem) for suffix in (".hdr", ".HDR")]
    return next((path.with_name(name) for name in names if path.with_name(name).is_file()), None)


def _find_binary(header: Path, source: str) -> Path:
    for suffix in BINARY_SUFFIXES:
        for candidate in (header.stem + suffix, header.stem + suffix.upper()):
            if header.with_name(candidate).is_file():
                return header.with_name(candidate)
    raise InputError(f"its binary, such as {header.stem}.raw, is missing", source)


def _check_size(cube: Cube) -> None:
    line_bytes = cube.samples * cube.bands * cube.dtype.itemsize
    expected = cube.offset_bytes + cube.lines * line_bytes
    found = cube.binary.stat().st_size
    # A spare line or more means that the header is wrong, and the counts would be scrambled.
    if not expected <= found < expected + line_bytes:
        fault = "is truncated" if found < expected else "does not match its header"
        raise InputError(
            f"the cube {fault}: it has {found:,} bytes, but {cube.lines} lines x {cube.samples} "
            f"samples x {cube.bands} bands take {expected:,}",
            Path(cube.source).with_name(cube.binary.name).as_posix(),
        )
