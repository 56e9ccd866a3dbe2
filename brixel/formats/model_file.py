"""The `.brixel` file: a zip of JSON and arrays. docs/model-file.md describes the layout."""

import io
import json
import zipfile
import zlib
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np

from brixel.chemometrics import pretreatment, reduction, regression
from brixel.chemometrics.metrics import Validation
from brixel.chemometrics.pls import PLS
from brixel.chemometrics.space import ScoreSpace
from brixel.chemometrics.transfer.standardisation import BandMix, ComponentShift
from brixel.errors import InputError
from brixel.model import CalibrationFruit, Member, Model, Repeatability
from brixel.photo.equations import Equation
from brixel.spectra import Array, Axis

FORMAT = 1
MANIFEST = "model.json"
MAX_BYTES = 512 * 2**20  # unpacked
MAX_MANIFEST_BYTES = 16 * 2**20
TEST_VECTORS = 5

# Nothing else is ever built from a file. These names and their attributes are the stored format.
KINDS: dict[str, Any] = {
    "model": Model,
    "axis": Axis,
    "member": Member,
    "space": ScoreSpace,
    "validation": Validation,
    "repeatability": Repeatability,
    "calibration-fruit": CalibrationFruit,
    "band-range": pretreatment.BandRange,
    "binning": pretreatment.Binning,
    "absorbance": pretreatment.Absorbance,
    "savitzky-golay": pretreatment.SavitzkyGolay,
    "moving-average": pretreatment.MovingAverage,
    "snv": pretreatment.SNV,
    "msc": pretreatment.MSC,
    "detrend": pretreatment.Detrend,
    "dosc": pretreatment.DOSC,
    "normalise": pretreatment.Normalise,
    "autoscale": pretreatment.Autoscale,
    "chosen-bands": reduction.ChosenBands,
    "projection": reduction.Projection,
    "kernel-projection": reduction.KernelProjection,
    "band-mix": BandMix,
    "component-shift": ComponentShift,
    "pls": PLS,
    "ols": regression.OLS,
    "ridge": regression.Ridge,
    "kernel-ridge": regression.KernelRidge,
    "citrus-equation": Equation,
}
_KIND_OF = {cls: kind for kind, cls in KINDS.items()}
_TYPES: dict[Any, Any] = {str: str, int: int, float: int | float, Array: np.ndarray}
_TYPES |= {cls: cls for cls in _KIND_OF}

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    MemoryError,
    RuntimeError,
    TypeError,
    ValueError,
)


def write_model(model: Model, path: Path | IO[bytes]) -> None:
    """The same model always gives the same bytes."""
    arrays: list[Array] = []
    spectra = model.calibration.spectra[:TEST_VECTORS]
    manifest = {
        "format": FORMAT,
        "model": _encoded(model, arrays),
        "test_spectra": _encoded(spectra, arrays),
        "test_results": _encoded(_results(model, spectra), arrays),
    }
    text = json.dumps(manifest, indent=1, allow_nan=False)
    if len(text) > MAX_MANIFEST_BYTES or sum(array.nbytes for array in arrays) > MAX_BYTES:
        raise InputError(f"the model is over the limit of {MAX_BYTES >> 20} MiB; use fewer bands")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST), text, zipfile.ZIP_DEFLATED)
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"arrays/{number}.npy"), "w") as entry:
                np.save(entry, array, allow_pickle=False)


def read_model(path: Path | IO[bytes], source: str = "") -> Model:
    """`source` is the name that messages give, where it is not the file's own."""
    source = source or Path(str(getattr(path, "name", "model"))).name
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _manifest(archive, source)
            model, spectra, expected = _decoded(archive, manifest)
        _check_shapes(model)
        results = _results(model, spectra)
        if results.shape != expected.shape or not len(spectra):
            raise ValueError("its test vectors are missing")
    except _DAMAGE as error:
        raise InputError(f"not a Brixel model, or a damaged one ({error})", source) from error
    floors = np.array([[model.trait_sd]] * 3 + [[model.space.t2_limit], [model.space.q_limit]])
    if not (np.abs(results - expected) <= 1e-5 * (np.abs(expected) + floors)).all():
        raise InputError("the model is damaged: it does not reproduce its test vectors", source)
    return model


def _results(model: Model, spectra: Array) -> Array:
    found = model.assess(spectra)
    return np.array([found.value, found.low, found.high, found.t2, found.q])


def _manifest(archive: zipfile.ZipFile, source: str) -> dict[str, Any]:
    arrays_bytes = sum(entry.file_size for entry in archive.infolist()) - MAX_MANIFEST_BYTES
    if arrays_bytes > MAX_BYTES or archive.getinfo(MANIFEST).file_size > MAX_MANIFEST_BYTES:
        raise InputError(f"it unpacks to more than a model may ({MAX_BYTES >> 20} MiB)", source)
    manifest = json.loads(archive.read(MANIFEST), parse_constant=_refuse_constant)
    if manifest["format"] > FORMAT:
        raise InputError(
            f"the model is in format {manifest['format']}, from a newer Brixel; "
            f"this one reads up to format {FORMAT}, so upgrade it",
            source,
        )
    return manifest


def _refuse_constant(name: str) -> None:
    raise ValueError(f"it holds {name}")


def _encoded(value: Any, arrays: list[Array]) -> Any:
    if isinstance(value, np.ndarray):
        arrays.append(np.ascontiguousarray(value))
        return {"array": len(arrays) - 1}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, dict):
        return {"json": value}
    if isinstance(value, list):
        return [_encoded(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _encoded(list(value), arrays)}
    if value is None or isinstance(value, str | int | float):
        return value
    state = {name: _encoded(item, arrays) for name, item in sorted(vars(value).items())}
    return {"kind": _KIND_OF[type(value)], "state": state}


def _decoded(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> list[Any]:
    @cache
    def array(number: int) -> Array:
        content = io.BytesIO(archive.read(f"arrays/{number:d}.npy"))
        return np.lib.format.read_array(content, allow_pickle=False)

    def decode(value: Any) -> Any:
        match value:
            case {"array": number}:
                return array(number)
            case {"json": dict(content)}:
                return content
            case {"tuple": items}:
                return tuple(decode(items))
            case {"kind": kind, "state": state}:
                return _built(kind, {name: decode(item) for name, item in state.items()})
            case list():
                return [decode(item) for item in value]
        return value

    return [decode(manifest[part]) for part in ("model", "test_spectra", "test_results")]


def _built(kind: str, state: dict[str, Any]) -> Any:
    if kind not in KINDS:
        raise ValueError(f"it has a part of unknown kind {kind!r}")
    learnt = {name: state.pop(name) for name in list(state) if name.endswith("_")}
    if any(name.startswith("_") for name in learnt):
        raise ValueError(f"its {kind} has a private attribute")
    part = KINDS[kind](**state)
    for field in fields(part):
        if not isinstance(getattr(part, field.name), _TYPES.get(field.type, object)):
            raise ValueError(f"the {field.name} of its {kind} is of the wrong type")
    vars(part).update(learnt)
    return part


def _check_shapes(model: Model) -> None:
    columns = vars(model.calibration).values()
    if len({len(column) for column in columns}) != 1:
        raise ValueError("its calibration fruit are incomplete")
    if model.calibration.spectra.shape[1:] != model.axis.values.shape:
        raise ValueError("its spectra do not fit its axis")
