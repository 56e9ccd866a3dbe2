"""What users settle about their files. Most of it holds for an instrument's next upload too."""

from collections.abc import Iterable
from typing import Any

from apps.acquisitions.models import RememberedChoices, Upload
from apps.catalog.models import Instrument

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
    has_cubes = any(path.lower().endswith(".hdr") for path in paths)
    kind = Instrument.Kind.HYPERSPECTRAL if has_cubes else Instrument.Kind.SPECTROMETER
    fitting = list(upload.batch.project.instruments.filter(kind=kind)[:2])
    return fitting[0] if len(fitting) == 1 else None


def _over(older: dict[str, Any], newer: dict[str, Any]) -> dict[str, Any]:
    merged = {
        key: _over(older.get(key, {}), value) if isinstance(value, dict) else value
        for key, value in newer.items()
    }
    return {key: value for key, value in (older | merged).items() if value}
