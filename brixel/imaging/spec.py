"""What a model remembers about the scans that it was calibrated on."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from brixel.errors import InputError
from brixel.imaging.corrections import CORRECTIONS
from brixel.imaging.pixels import DEFAULT_SIGMAS
from brixel.imaging.view import MAX_TILT_DEG
from brixel.model import Model


@dataclass(frozen=True)
class ImagingSpec:
    scan: str | None = None  # None for a model made from a table
    correction: str = "none"
    segmentation: str = "spectral-shape"
    max_tilt_deg: float = MAX_TILT_DEG
    sigmas: float = DEFAULT_SIGMAS
    reading_error: float = 0.0  # the part of the held-out RMSE that is no error of a map
    # The validation fruit's reliabilities, on unaveraged pixels.
    reliabilities: tuple[float, ...] = ()

    @classmethod
    def of(cls, model: Model) -> Self:
        stored = model.imaging or {}
        try:
            spec = cls(**{**stored, "reliabilities": tuple(stored.get("reliabilities", ()))})
        except TypeError as error:
            raise InputError(
                "the model's imaging settings are not known to this version"
            ) from error
        if spec.correction not in CORRECTIONS:
            raise InputError(f"the model's correction, {spec.correction}, is not known")
        return spec

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "reliabilities": list(self.reliabilities)}

    @property
    def usual_reliability(self) -> float | None:
        return sum(self.reliabilities) / len(self.reliabilities) if self.reliabilities else None

    def check_scan_type(self, scan_type: str, source: str) -> None:
        if self.scan not in (None, scan_type):
            cause = f"it is a {scan_type} scan, but the model was calibrated on {self.scan} scans"
            raise InputError(cause, source)
