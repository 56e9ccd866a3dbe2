"""What pages say about a model, worked out once when it is registered."""

from typing import Any

from brixel.imaging.corrections import CORRECTIONS
from brixel.imaging.spec import ImagingSpec
from brixel.model import Model
from brixel.pipelines.study_report import card


def card_of(model: Model) -> dict[str, Any]:
    return card(model) | {
        "usable": model.validation.usable,
        "fruit": model.fruit,
        "batches": sorted(set(model.calibration.batch) - {""}),
        "bands": str(model.axis),
        "signal": model.signal,
        "members": [{"recipe": m.recipe, "weight": m.weight} for m in model.members],
        "source": model.provenance.get("source", ""),
        "notes": model.provenance.get("notes", []),
        "imaging": _imaging(ImagingSpec.of(model)) if model.imaging else None,
    }


def _imaging(spec: ImagingSpec) -> dict[str, Any]:
    return {
        "scan": spec.scan,
        "correction": CORRECTIONS[spec.correction].label,
        "sigmas": spec.sigmas,
        "max_tilt_deg": spec.max_tilt_deg,
        "reliability": spec.usual_reliability,
        "lowest_reliability": min(spec.reliabilities, default=None),
        "highest_reliability": max(spec.reliabilities, default=None),
        "fruit": len(spec.reliabilities),
    }
