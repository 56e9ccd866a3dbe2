"""What users settle about their files. Most of it holds for an instrument's next upload too."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from apps.acquisitions.models import RememberedChoices, Upload
from apps.catalog.models import Instrument
from brixel.formats.scan_folder import READINGS_NAMES
from brixel.pipelines.intake import PHOTO_SUFFIXES

AWAIT_SCANS = "await_scans"  # beside the keys of `Choices`: readings may bring new fruit
_FOR_ONE_UPLOAD = ("ids", "skip", "same_ids", AWAIT_SCANS)


def choices_of(upload: Upload) -> dict[str, Any]:
    """An empty value takes a remembered choice back."""
    stored = RememberedChoices.objects.filter(instrument=upload.instrument_id).first()
    return _over(stored.choices if stored else {}, upload.choices)


def remember_choices(upload: Upload, instrument: Instrument) -> None:
    if lasting := {k: v for k, v in upload.choices.items() if k not in _FOR_ONE_UPLOAD}:
        stored, _ = RememberedChoices.objects.get_or_create(instrument=instrument)
        stored.choices = _over(stored.choices, lasting)
        stored.save()


def only_fitting_instrument(upload: Upload, paths: Iterable[str]) -> Instrument | None:
    fitting = list(upload.batch.project.instruments.filter(kind__in=_possible_kinds(paths))[:2])
    return fitting[0] if len(fitting) == 1 else None


def _possible_kinds(paths: Iterable[str]) -> list[str]:
    """Going by names alone. A table beside photos may hold readings or spectra."""
    names = [PurePosixPath(path).name.lower() for path in paths]
    if any(name.endswith(".hdr") for name in names):
        return [Instrument.Kind.HYPERSPECTRAL]
    others = [name for name in names if not name.endswith(PHOTO_SUFFIXES)]
    if len(others) == len(names):
        return [Instrument.Kind.SPECTROMETER]
    if set(others) <= set(READINGS_NAMES):
        return [Instrument.Kind.PHOTO]
    return [Instrument.Kind.PHOTO, Instrument.Kind.SPECTROMETER]


def _over(older: dict[str, Any], newer: dict[str, Any]) -> dict[str, Any]:
    merged = {
        key: _over(older.get(key, {}), value) if isinstance(value, dict) else value
        for key, value in newer.items()
    }
    return {key: value for key, value in (older | merged).items() if value}
