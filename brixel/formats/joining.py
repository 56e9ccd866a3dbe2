"""Making one table of the spectra in several files."""

from collections import Counter
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from brixel.errors import InputError
from brixel.formats.choices import Choices
from brixel.formats.problems import Problems
from brixel.formats.spectra_file import SpectraFile, file_id
from brixel.resampling import align
from brixel.spectra import Array, Spectra


def join(files: list[SpectraFile], choices: Choices, problems: Problems) -> list[Spectra]:
    """Each file's spectra, on the axis and in the signal that most have. Misfits are left out."""
    if len(files) == 1:
        return [files[0].spectra]
    parts = _told_apart(files, choices, problems)
    axes = Counter((part.axis.unit, part.axis.values.tobytes()) for part in parts)
    usual = max(parts, key=lambda part: axes[part.axis.unit, part.axis.values.tobytes()])
    signal = Counter(part.signal for part in parts).most_common(1)[0][0]
    like = next(part for part in parts if part.signal == signal)
    joined = []
    for part in parts:
        with problems.noted():
            values = _as_signal(part, like)
            if not np.array_equal(part.axis.values, usual.axis.values):
                values = _aligned(values, part, usual)
            joined.append(replace(part, values=values, axis=usual.axis, signal=signal))
    return joined


def stacked(parts: list[Spectra], source: str) -> Spectra:
    if len(parts) == 1:
        return parts[0]

    def columns(kind: str, blank: float | str) -> dict[str, Array]:
        names = dict.fromkeys(name for part in parts for name in getattr(part, kind))
        return {
            name: np.concatenate(
                [getattr(p, kind).get(name, np.full(len(p), blank)) for p in parts]
            )
            for name in names
        }

    rows: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("values", "sample", "batch", "region", "pool")
    }
    return replace(
        parts[0],
        **rows,
        traits=columns("traits", np.nan),
        descriptions=columns("descriptions", ""),
        source=source,
    )


def _aligned(values: Array, part: Spectra, usual: Spectra) -> Array:
    try:
        return align(values, part.axis, usual.axis)
    except InputError as error:
        cause = f"it has {part.axis}, which cannot be aligned with {usual.source} ({usual.axis})"
        raise InputError(f"{cause}; take in one instrument at a time", part.source) from error


def _as_signal(part: Spectra, like: Spectra) -> Array:
    if part.signal == like.signal:
        return part.values
    if "unstated" in (part.signal, like.signal):
        cause = f"its signal is {part.signal}, but that of {like.source} is {like.signal}"
        raise InputError(f"{cause}; choose the signal type, or leave one out", part.source)
    with np.errstate(all="ignore"):
        converted = 10.0**-part.values if part.signal == "absorbance" else -np.log10(part.values)
    return np.where(np.isfinite(converted), converted, np.nan)


def _told_apart(files: list[SpectraFile], choices: Choices, problems: Problems) -> list[Spectra]:
    """Labs number their fruit from 1 every day, so one id in two places may be two fruit."""
    parts, first_seen = [], dict[tuple[str, str], tuple[str, str]]()
    for file in files:
        part, path = file.spectra, PurePosixPath(file.spectra.source)
        origin = str(path.parent if file.ids_from == "file name" else path.with_suffix(""))
        if file.ids_from == "order" and choices.same_ids != "batches":
            prefix = file_id(part.source)
            part = replace(part, sample=np.array([f"{prefix}-{n}" for n in part.sample.tolist()]))
        if choices.same_ids == "batches":
            part = replace(part, batch=np.where(part.batch == "", origin, part.batch))
        parts.append(part)
        if choices.same_ids:
            continue
        for batch, sample in zip(part.batch.tolist(), part.sample.tolist(), strict=True):
            seen_in, other = first_seen.setdefault((batch, sample), (origin, part.source))
            if seen_in != origin and not batch:
                cause = f"fruit '{sample}' is also in {other}; choose whether the same ids are"
                problems.add(InputError(f"{cause} repeats or separate batches", part.source))
                break
    return parts
