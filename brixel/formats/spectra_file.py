"""What every reader of point spectra hands back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Literal

import numpy as np

from brixel.errors import InputError
from brixel.formats.choices import Choices
from brixel.spectra import WHOLE, Array, Axis, Spectra
from brixel.traits import bare_name

Signal = Literal["reflectance", "absorbance", "unstated"]

_SIGNAL_TYPES = {
    "absorbance": r"absorbance.*|abs|log1r|au",
    "reflectance": r"(?:percent)?reflect(?:ance|ion).*|refl?",
}
_FINISHED = ("reflectance", "absorbance", "spectrum", "transmittance")
_INNOSPECTRA_SIGNAL = re.compile(r"(?<=_\d{8}_\d{6})_[ari]$")


@dataclass(frozen=True)
class SpectraFile:
    spectra: Spectra
    form: str  # rows, columns, single, or the name of a device's format
    ids_from: Literal["cells", "file name", "order"]
    roles: dict[str, str] = field(default_factory=dict)  # by column
    signals: list[str] = field(default_factory=list)  # to choose from, if it has several


def signal_type(label: str) -> str:
    """reflectance, percent or absorbance, if a column's or an axis's label says so."""
    name = bare_name(label)
    kind = next((k for k, form in _SIGNAL_TYPES.items() if re.fullmatch(form, name)), "")
    is_percent = "%" in label or "percent" in name
    return "percent" if is_percent and (kind == "reflectance" or name == "r") else kind


def pick_signal(labels: Sequence[str], choices: Choices, source: str) -> int:
    """The chosen one of a file's signals or, failing that, its finished spectrum."""
    if len(labels) == 1:
        return 0
    names = [bare_name(label) for label in labels]
    for wanted in [bare_name(choices.spectrum)] if choices.spectrum else _FINISHED:
        found = [n for n, name in enumerate(names) if name == wanted]
        found = found or [n for n, name in enumerate(names) if name.startswith(wanted)]
        if len(found) == 1:
            return found[0]
    listed = ", ".join(f"'{label}'" for label in labels[:6])
    cause = f"several spectra stand side by side ({listed}); choose one of them as the spectrum"
    raise InputError(cause, source)


def finished(spectra: Spectra, stated_signal: str, choices: Choices) -> Spectra:
    """With a rising axis, reflectance as a fraction, and the ids that the user chose."""
    order = np.argsort(spectra.axis.values)
    values = spectra.values if (np.diff(order) == 1).all() else spectra.values.take(order, axis=1)
    kind = stated_signal or choices.signal
    signals: dict[str, Signal] = {"absorbance": "absorbance", "": "unstated"}
    return replace(
        spectra,
        values=values / 100 if kind == "percent" else values,
        axis=spectra.axis.take(order),
        sample=np.array([choices.fruit_id(name) for name in spectra.sample.tolist()]),
        signal=signals.get(kind, "reflectance"),
    )


def bare_spectra(values: Array, axis: Axis, samples: Sequence[str], source: str) -> Spectra:
    blank = np.full(len(values), "")
    whole = np.full(len(values), WHOLE)
    return Spectra(values, axis, np.array(samples), blank, whole, blank, source=source)


def file_id(source: str) -> str:
    """The fruit that a file of one spectrum is named after."""
    name = PurePosixPath(source.partition(", sheet '")[0]).stem
    return _INNOSPECTRA_SIGNAL.sub("", name)
