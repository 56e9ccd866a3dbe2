"""Spectrometers' own formats, read through their libraries: JCAMP-DX, SPC, OPUS and ASD."""

import io
import logging
import re
import struct
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from brixel.errors import InputError
from brixel.formats.bands import MIN_BANDS, make_axis, unit_in
from brixel.formats.cells import MAX_COLUMNS
from brixel.formats.choices import Choices
from brixel.formats.spectra_file import (
    SpectraFile,
    bare_spectra,
    file_id,
    finished,
    pick_signal,
    signal_type,
)
from brixel.formats.text import read_text
from brixel.spectra import Array

MAX_DEVICE_BYTES = 256 << 20
MAX_BANDS = 5 * MAX_COLUMNS  # FT instruments write far more points than a table holds

_OPUS_SIGNATURE = b"\n\n\xfe\xfe"
_SUFFIXES = {r"\.(?:j?dx|jcm|jcamp)": "JCAMP-DX", r"\.spc": "SPC", r"\.asd": "ASD"}
_SPC_UNITS = {"XWAVEN": "cm-1", "XUMETR": "um", "XNMETR": "nm"}
_SPC_COUNTED = ("XARB", "XDIODE", "XCHANL", "XPOINT")
_SPC_SIGNALS = {"YABSRB": "absorbance", "YLOGDR": "absorbance", "YREFLEC": "reflectance"}
_OPUS_UNITS = {"WN": "cm-1", "MI": "um", "NM": "nm"}
_lock = threading.Lock()  # the libraries are contained by patching what they share


@dataclass(frozen=True)
class _Measured:
    centres: Array
    unit: str
    scans: list[Array]
    label: str  # of the signal
    names: list[str] = field(default_factory=list)
    signals: list[str] = field(default_factory=list)


def device_format(path: Path, source: str) -> str:
    """Empty for any other file."""
    with path.open("rb") as file:
        head = file.read(64)
    if head.startswith(_OPUS_SIGNATURE) or re.fullmatch(r"\.\d{1,3}", Path(source).suffix):
        return "OPUS"
    if re.match(rb"\W*##TITLE ?=", head, re.IGNORECASE):
        return "JCAMP-DX"
    suffix = Path(source).suffix.lower()
    return next((name for form, name in _SUFFIXES.items() if re.fullmatch(form, suffix)), "")


def read_device_file(path: Path, source: str, form: str, choices: Choices) -> SpectraFile:
    if path.stat().st_size > MAX_DEVICE_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_DEVICE_BYTES >> 20} MiB", source)
    try:
        with _lock, warnings.catch_warnings(action="ignore"):
            measured = _READERS[form](path, source, choices)
            values = np.array(measured.scans, dtype=float)
            centres = np.asarray(measured.centres, dtype=float)
    except InputError:
        raise
    except Exception as error:  # these libraries raise whatever the damage leads to
        cause = f"it is damaged, or a kind of {form} file that cannot be read ({error!s:.80})"
        raise InputError(cause, source) from error
    _check(centres, values, source)
    values[np.isinf(values)] = np.nan
    try:
        axis = make_axis(centres, "", measured.unit or choices.axis_unit)
    except ValueError as error:
        raise InputError(str(error), source) from error
    name = file_id(source)
    numbered = [f"{name}-{n + 1}" for n in range(len(values))] if len(values) > 1 else [name]
    spectra = bare_spectra(values, axis, measured.names or numbered, source)
    spectra = finished(spectra, signal_type(measured.label), choices)
    signals = measured.signals if len(measured.signals) > 1 else []
    return SpectraFile(spectra, form, "cells" if measured.names else "file name", signals=signals)


def _check(centres: Array, values: Array, source: str) -> None:
    if values.ndim != 2 or values.shape[1] != len(centres) or len(centres) < MIN_BANDS:
        raise InputError("it holds no whole spectrum", source)
    _check_bands(len(centres), source)
    steps = np.diff(np.nan_to_num(centres, posinf=0, neginf=0))
    if not (0 <= centres.min() <= centres.max() < 1e9 and ((steps > 0).all() or (steps < 0).all())):
        raise InputError("its wavelengths are damaged", source)
    if not np.isfinite(values).any(axis=1).all():
        raise InputError("one of its scans holds no values", source)


def _check_bands(bands: float, source: str) -> None:
    if bands > MAX_BANDS:
        raise InputError(f"it has more than the limit of {MAX_BANDS:,} bands", source)


def _shared_axis(axes: list[Array], source: str) -> Array:
    if not all(np.array_equal(axis, axes[0]) for axis in axes):
        raise InputError("its spectra lie on different axes; export one a file", source)
    return axes[0]


def _jcamp(path: Path, source: str, choices: Choices) -> _Measured:
    import jcamp

    def refuse(message: str) -> None:
        raise InputError(f"it fails its own integrity check: {message}", source)

    text = read_text(path, source)
    for points in re.findall(r"(?i)##\s*NPOINTS\s*=\s*(\S+)", text):
        _check_bands(float(points), source)
    lines = [line.partition("$$")[0].strip(" \t\x1a") for line in text.splitlines()]
    if not any(line.upper().startswith("##END") for line in [*filter(None, lines)][-1:]):
        raise InputError("it does not close with ##END, so it is cut short", source)
    # The library only prints its failed checks.
    with mock.patch.object(jcamp, "print", refuse, create=True):
        whole = jcamp.read(lines)
    blocks = [block for block in whole.get("children", [whole]) if len(block["y"])]
    kinds = {(str(block.get("xunits", "")), str(block.get("yunits", ""))) for block in blocks}
    if len(kinds) != 1:
        raise InputError("it must hold spectra, all in the same units", source)
    x_unit, label = kinds.pop()
    spelled = x_unit.lower().replace("nanometers", "nm").replace("micrometers", "um")
    if x_unit and not unit_in([spelled]):
        raise InputError(f"its axis is in {x_unit}, so it is no optical spectrum", source)
    return _Measured(
        _shared_axis([block["x"] for block in blocks], source),
        unit_in([spelled]),
        [block["y"] for block in blocks],
        label,
        _titles(text, len(blocks)),
    )


def _titles(text: str, spectra: int) -> list[str]:
    """Of a compound file's blocks. The library would turn the title 007 into a number."""
    titles = [title.strip() for title in re.findall(r"(?im)^##TITLE ?=(.*)", text)[1:]]
    return titles if len(titles) == spectra > 1 and all(titles) and len(set(titles)) > 1 else []


def _spc(path: Path, source: str, choices: Choices) -> _Measured:
    import spc_io

    logging.getLogger("spc_io").setLevel(logging.CRITICAL)
    content = path.read_bytes()
    flags, version, _, exponent, points = struct.unpack_from("<BBBbI", content)
    if version != 0x4B:
        raise InputError("it is not SPC in the format of 1996 or later; export it again", source)
    if not flags & 0x40:  # otherwise this field is the place of a directory
        _check_bands(points, source)
    raw = spc_io.low_level.spc_raw.SpcRaw.from_bytes_io(io.BytesIO(content))
    if not flags & 0x04 and exponent != -0x80:
        raw.subs[0].header.subexp = exponent  # with one scan, the main header's exponent holds
    spc = spc_io.SPC.from_spc_raw(raw)
    if spc.xtype not in (*_SPC_UNITS, *_SPC_COUNTED):
        raise InputError(f"its axis is of type {spc.xtype}, so it is no optical spectrum", source)
    return _Measured(
        _shared_axis([scan.xarray for scan in spc], source),
        _SPC_UNITS.get(spc.xtype, ""),
        [scan.yarray for scan in spc],
        _SPC_SIGNALS.get(spc.ytype, ""),
    )


def _opus(path: Path, source: str, choices: Choices) -> _Measured:
    from brukeropus import read_opus

    opus = read_opus(str(path))
    if not opus.is_opus or opus.parse_error_blocks:
        raise InputError("it is not an OPUS file, or it is damaged or cut short", source)
    blocks = [getattr(opus, key) for key in opus.data_keys]
    blocks = [block for block in blocks if block.params.dxu in _OPUS_UNITS]
    # OPUS keeps a block's earlier versions after its newest.
    labels = list(dict.fromkeys(block.label for block in blocks))
    if not labels:
        raise InputError("it holds no single spectrum", source)
    label = labels[pick_signal(labels, choices, source)]
    block = next(block for block in blocks if block.label == label)
    return _Measured(block.x, _OPUS_UNITS[block.params.dxu], [block.y], label, signals=labels)


@cache
def _asd_library() -> Any:
    """Importing it would open a log in the working folder and send the root logger there."""
    with mock.patch("logging.FileHandler"), mock.patch("logging.basicConfig"):
        import pyASDReader
    logging.getLogger("pyASDReader").setLevel(logging.CRITICAL + 1)
    return pyASDReader


def _asd(path: Path, source: str, choices: Choices) -> _Measured:
    """The file holds counts and the white that was current, whatever its display showed."""
    asd = _asd_library().ASDFile()
    asd.read(str(path))
    if asd.spectrumData is None or asd.spectrumData.spectra is None:
        raise InputError("it is not an ASD file, or it is damaged or cut short", source)
    if asd.metadata.dataFormat.name != "df_DOUBLE":
        raise InputError("it is in an old ASD format; export it as text", source)
    counts = asd.spectrumData.spectra
    signals = {"counts": counts}
    if asd.referenceFileHeader.referenceFlag:
        white = asd.referenceData.spectra
        signals |= {"reflectance": np.where(white > 0, counts / white, np.nan), "white": white}
    label = list(signals)[pick_signal(list(signals), choices, source)]
    centres = asd.wavelengths[: len(counts)]
    return _Measured(centres, "nm", [signals[label]], label, signals=list(signals))


_READERS: dict[str, Callable[[Path, str, Choices], _Measured]] = {
    "JCAMP-DX": _jcamp,
    "SPC": _spc,
    "OPUS": _opus,
    "ASD": _asd,
}
