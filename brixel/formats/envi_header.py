"""ENVI headers, with what camera makers put in their comments and descriptions."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from brixel.cube import INTERLEAVES
from brixel.errors import InputError
from brixel.formats.text import read_text
from brixel.spectra import Array, Axis, AxisUnit
from brixel.traits import bare_name

MAX_HEADER_BYTES = 4 << 20
MAX_BANDS = 5_000
MAX_SAMPLES = 20_000
MAX_LINES = 1_000_000

_DTYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_LAYOUT_KEYS = {"samples", "lines", "bands", "data type", "interleave", "byte order", "wavelength"}
_UNITS: dict[str, tuple[AxisUnit, float]] = {
    "nm|nanomet(?:er|re)s?": ("nm", 1.0),
    "[uμ]m|micromet(?:er|re)s?|microns?": ("nm", 1000.0),
    "wavenumbers?(?:cm1)?|cm1|1cm": ("cm-1", 1.0),
    "index": ("band", 1.0),
}
# The spectral package's parser drops comments and reads only the system's own encoding.
_FIELD = re.compile(
    r"^([^=\n;]*+)=(?:\s*+\{((?s:.*?))(?:\}[ \t]*+(?:;.*)?$|(\Z))|(.*))", re.MULTILINE
)
_COMMENT = re.compile(r"^[ \t]*+;.*", re.MULTILINE)
_NUMBER = r"\d{1,9}(?:\.\d+)?(?:e[+-]?\d+)?"
_NAMED_BAND = re.compile(rf"(?<![\d.])({_NUMBER}) ?(nm|nanomet\w+|[uµμ]m|micro\w+|cm-1)\b", re.I)
# Each with its factor to ms. HySpex states microseconds.
_EXPOSURES = {
    r"(?:tint1?|shutter|(?:exposure|integration)(?: time)? ?\(ms\)) *= *(#)": 1.0,
    r"(?:exposure|integration|exp\.)(?: time)? *+[=:]? *(#) ?ms": 1.0,
    r"(?:exposure|integration)(?: time)? *= *(#)(?= *(?:[uµ]s)? *}? *$)": 0.001,
}


@dataclass(frozen=True)
class Header:
    fields: dict[str, str]
    text: str
    source: str

    def count(self, key: str, least: int = 1, default: int | None = None, most: int = 2**62) -> int:
        stated = self.fields.get(key) or default
        if stated is None:
            raise InputError(f"the header does not state {key!r}", self.source)
        whole = re.fullmatch(r"(\d{1,18})(?:\.0*)?", str(stated))
        if not whole or int(whole[1]) < least:
            raise InputError(f"the header's {key!r} is {str(stated)[:40]!r}", self.source)
        if int(whole[1]) > most:
            raise InputError(f"{key} = {stated} is past the limit of {most:,}", self.source)
        return int(whole[1])

    def number(self, key: str) -> float | None:
        return self._number(key, self.fields[key]) if self.fields.get(key) else None

    def listed(self, key: str) -> list[str]:
        items = (item.strip(" \t\n\"'") for item in re.split("[,\n]", self.fields.get(key, "")))
        return list(filter(None, items))

    @property
    def lines(self) -> int:
        return self.count("lines", most=MAX_LINES)

    @property
    def samples(self) -> int:
        return self.count("samples", most=MAX_SAMPLES)

    @property
    def axis(self) -> Axis:
        bands = self.count("bands", most=MAX_BANDS)
        unit = self.fields.get("wavelength units") or self.fields.get("wavelength unit", "")
        key = next((k for k in ("wavelength", "wavelengths", "wavenumber") if self.listed(k)), "")
        if key:
            texts = [text for item in self.listed(key) for text in item.split()]
            centres = np.array([self._number(key, text) for text in texts])
            if len(centres) != bands:
                cause = f"the header lists {len(centres)} wavelengths for {bands} bands"
                raise InputError(cause, self.source)
        else:
            centres, named_unit = _centres_in_names(self.listed("band names"))
            unit = named_unit or unit
        if len(centres) != bands:
            return Axis(np.arange(1.0, bands + 1), "band")
        return self._axis(centres, unit or key)

    @property
    def bad_bands(self) -> tuple[int, ...]:
        """A list that is too short says nothing against the bands that it leaves out."""
        flags = [self._number("bbl", flag) for flag in self.listed("bbl")]
        return tuple(band for band, flag in enumerate(flags) if not flag)

    @property
    def exposure_ms(self) -> float | None:
        for form, to_ms in _EXPOSURES.items():
            pattern = r"(?<![a-z])" + form.replace("#", r"\d{1,9}(?:[.,]\d+)?(?:e[+-]?\d\d?)?")
            match = re.search(pattern, self.text.replace("\t", " "), re.I | re.M)
            # With no unit, only HySpex's own wording is known to mean microseconds.
            if match and (to_ms == 1 or self._is_hyspex):
                return float(match[1].replace(",", ".")) * to_ms or None
        return None

    @property
    def dtype(self) -> np.dtype:
        code = self.count("data type")
        if code not in _DTYPES:
            raise InputError(f"data type {code} does not hold real numbers", self.source)
        return np.dtype((">" if self.count("byte order", 0, 0, 1) else "<") + _DTYPES[code])

    @property
    def interleave(self) -> str:
        stated = self.fields.get("interleave", "not stated").lower()
        if stated not in INTERLEAVES:
            raise InputError(f"the interleave is {stated[:40]}; use bil, bip or bsq", self.source)
        return stated

    @property
    def _is_hyspex(self) -> bool:
        return "integration time" in self.fields.get("description", "").lower()

    def _axis(self, centres: Array, unit: str) -> Axis:
        if not (np.isfinite(centres) & (centres >= 0)).all():
            raise InputError("the header lists a wavelength that is not possible", self.source)
        for form, (name, factor) in _UNITS.items():
            if re.fullmatch(form, bare_name(unit)):
                return Axis(np.round(centres * factor, 9), name)
        # No fruit camera works under 30 nm or past 3000 nm, so the size tells an unstated unit.
        if _are_counted(centres):
            return Axis(centres, "band")
        if centres.max() < 30:
            return Axis(np.round(centres * 1000, 9), "nm")
        return Axis(centres, "cm-1" if centres.max() > 3000 else "nm")

    def _number(self, key: str, text: str) -> float:
        try:
            number = float(text)
        except ValueError:
            number = math.inf
        if math.isinf(number):
            raise InputError(f"the header's {key!r} holds {text[:40]!r}", self.source)
        return number


def read_header(path: Path, source: str = "") -> Header:
    source = source or path.name
    if path.stat().st_size > MAX_HEADER_BYTES:
        raise InputError("it is too large to be an ENVI header", source)
    text = "\n".join(read_text(path, source).strip("\0\x1a").splitlines())
    fields: dict[str, str] = {}
    for match in _FIELD.finditer(_COMMENT.sub("", text)):
        key = " ".join(match[1].lower().replace("_", " ").split())
        if match[3] is not None:
            raise InputError(f"the brace after {key[:40]!r} is never closed", source)
        value = (match[2] or (match[4] or "").partition(";")[0]).strip()
        if fields.setdefault(key, value) != value and key in _LAYOUT_KEYS:
            raise InputError(f"the header states {key!r} twice, differently", source)
    if not fields.keys() & _LAYOUT_KEYS:
        raise InputError("it cannot be read as an ENVI header", source)
    return Header(fields, text, source)


def _centres_in_names(names: list[str]) -> tuple[Array, str]:
    """From names such as `450nm`, `Band 1 (450.2 Nanometers)` or `422.16 (423.84)`."""
    if names and all(found := [_NAMED_BAND.search(name) for name in names]):
        matches = list(filter(None, found))
        return np.array([float(match[1]) for match in matches]), matches[0][2]
    bare = [re.fullmatch(rf"(?:band \d+ ?\()?({_NUMBER})(?:\)| ?\(.*\))?", n, re.I) for n in names]
    centres = np.array([float(match[1]) for match in bare if match])
    return (centres[:0] if len(centres) and _are_counted(centres) else centres), ""


def _are_counted(centres: Array) -> bool:
    return bool(centres[0] < 150 and (centres % 1 == 0).all() and (np.diff(centres) == 1).all())
