"""Predicting a few spectra within the request, for a sorting line. Nothing is stored."""

from typing import TYPE_CHECKING, Any, Literal, Self

from ninja import Schema
from pydantic import Field, NonNegativeFloat, model_validator

from apps.accounts.access import MemberRequest
from apps.accounts.permissions import Can
from apps.api.access import Bearer, find, one_of
from apps.api.router import Routes
from apps.api.routes.predictions import Value
from apps.api.schemas import Body, Id, ModelRef, Name
from apps.catalog.models import Instrument
from apps.registry.models import ModelVersion, State
from apps.registry.services import load_model
from brixel.errors import InputError
from brixel.traits import tidy_name

if TYPE_CHECKING:
    from brixel.spectra import Spectra

router = Routes(tags=["Predictions"])

MOST_SPECTRA = 100
MOST_BANDS = 10_000
SOURCE = "the request"


class SpectraIn(Body):
    """Name `instrument`, `crop` and `trait` for the model in production, or else one `model`."""

    instrument: Id | None = None
    crop: Name | None = None
    trait: Name | None = Field(None, description="Its key.", examples=["brix"])
    model: Id | None = None
    axis: list[NonNegativeFloat] = Field(min_length=3, max_length=MOST_BANDS)
    axis_unit: Literal["nm", "um", "cm-1", "band"] | None = Field(
        None, description="Needed unless the numbers are plainly nm or band numbers."
    )
    signal: Literal["reflectance", "percent", "absorbance"] | None = Field(
        None, description="If stated, the spectra are converted to the model's signal type."
    )
    spectra: list[list[float | None]] = Field(
        min_length=1, max_length=MOST_SPECTRA, description="Null for a band that was not measured."
    )
    samples: list[Name] | None = Field(
        None, description="Each spectrum's fruit. Those that share a name are averaged."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        purpose = [self.instrument, self.crop, self.trait]
        if any(purpose) if self.model else not all(purpose):
            raise ValueError("give either instrument, crop and trait, or model")
        if len(set(self.axis)) < len(self.axis):
            raise ValueError("the axis names a band twice")
        for row, spectrum in enumerate(self.spectra):
            if len(spectrum) != len(self.axis):
                counts = f"{len(spectrum)} values, but the axis has {len(self.axis)} bands"
                raise ValueError(f"spectra[{row}] has {counts}")
        if self.samples is not None and len(self.samples) != len(self.spectra):
            raise ValueError("samples must hold one name for each spectrum")
        return self


class DirectValue(Value):
    sample: str = Field(description="With no `samples`, the spectrum's place, counted from 1.")


class DirectOut(Schema):
    model: ModelRef
    predictions: list[DirectValue]


@router.post("/predict", response=DirectOut, auth=Bearer(Can.PREDICT))
def predict_spectra(request: MemberRequest, body: SpectraIn) -> Any:
    """The values, intervals and statuses that `brixel predict` gives for the same spectra."""
    import numpy as np

    from brixel.pipelines.predict import predict

    version = _version(request, body)
    model, spectra = load_model(version), _spectra(body)
    spectra.axis.require_same_kind(model.axis, SOURCE)
    with np.errstate(all="ignore"):  # absurd numbers come out as `outside`, and need no log line
        return {"model": version, "predictions": predict(model, spectra)}


def _version(request: MemberRequest, body: SpectraIn) -> ModelVersion:
    """Looked up on every call, so a promotion holds at once in every web process."""
    versions = ModelVersion.objects.select_related("trait")
    if body.model:
        return one_of(versions.filter(project=request.project), body.model)
    assert body.instrument and body.crop
    try:
        return versions.get(
            project=request.project,
            instrument=body.instrument,
            crop=tidy_name(body.crop),
            trait__key=body.trait,
            state=State.PRODUCTION,
        )
    except ModelVersion.DoesNotExist:
        scanned = f"{body.crop} scanned by {find(request, Instrument, body.instrument)}"
        raise InputError(f"No model of {body.trait} is in production for {scanned}.") from None


def _spectra(body: SpectraIn) -> Spectra:
    """Through the same steps as a table's rows."""
    import numpy as np

    from brixel.formats.bands import make_axis
    from brixel.formats.choices import NO_CHOICES
    from brixel.formats.spectra_file import bare_spectra, finished

    try:
        axis = make_axis(np.array(body.axis), "", body.axis_unit or "")
    except ValueError as error:
        cause = str(error).partition(";")[0]  # the rest is advice about a table's header
        raise InputError(f"{cause}; give axis_unit", SOURCE) from None
    samples = body.samples or [str(row + 1) for row in range(len(body.spectra))]
    spectra = bare_spectra(np.array(body.spectra, dtype=float), axis, samples, SOURCE)
    return finished(spectra, body.signal or "", NO_CHOICES)
