"""A study's own copy of its data, as an NPZ file. Later corrections cannot reach it."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from apps.files.models import StoredFile
from apps.files.services import adopt, scratch_folder
from brixel.spectra import Axis, Spectra

FORMAT = 1
_IDS = ("sample", "batch", "region", "pool")


class Frozen(NamedTuple):
    spectra: Spectra
    fruit: Sequence[int]  # the id of each scan's fruit, whose name and batch may change
    views: Sequence[int] = ()  # for scans, ids in the order of the spectra; a view never changes


def freeze(data: Frozen) -> StoredFile:
    spectra = data.spectra
    header = {
        "format": FORMAT,
        "axis_unit": spectra.axis.unit,
        "signal": spectra.signal,
        "source": spectra.source,
        "ids": {name: getattr(spectra, name).tolist() for name in _IDS},
        "descriptions": {name: column.tolist() for name, column in spectra.descriptions.items()},
        "traits": list(spectra.traits),
        "fruit": list(data.fruit),
        "views": list(data.views),
    }
    with scratch_folder() as folder:
        np.savez(
            folder / "frozen.npz",
            header=np.frombuffer(json.dumps(header).encode(), np.uint8),
            values=spectra.values,
            axis=spectra.axis.values,
            readings=np.array(list(spectra.traits.values()), dtype=float),
        )
        return adopt(folder / "frozen.npz")


def thaw(stored: StoredFile) -> Frozen:
    with stored.open() as content, np.load(content) as arrays:
        header = json.loads(arrays["header"].tobytes())
        spectra = Spectra(
            values=arrays["values"],
            axis=Axis(arrays["axis"], header["axis_unit"]),
            traits=dict(zip(header["traits"], arrays["readings"], strict=True)),
            descriptions={name: np.array(texts) for name, texts in header["descriptions"].items()},
            signal=header["signal"],
            source=header["source"],
            **{name: np.array(texts) for name, texts in header["ids"].items()},
        )
    return Frozen(spectra, header["fruit"], header["views"])
