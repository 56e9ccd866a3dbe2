"""From photos to `Spectra` whose bands are features, which studies and predictions then read.

shot = measure(read_photo(path))                  # or measure(photo, click=(x, y))
Shot.from_json(shot.to_json())                    # what is worth storing
spectra = spectra_of_shots(shots, samples, batches, weights_g)
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from brixel.errors import InputError
from brixel.formats.photo import NOT_A_PHOTO, Photo, read_photo
from brixel.model import Model
from brixel.parallel import ordered_map
from brixel.photo.features import AXIS, FEATURES, WEIGHT, colour_features
from brixel.photo.outline import Outline, flag_of
from brixel.photo.pictures import peel_pixels
from brixel.photo.segmentation import find_fruit
from brixel.pipelines.calibration_set import _listed
from brixel.pipelines.intake import Intake
from brixel.pipelines.photo_names import name_fruit
from brixel.progress import Progress, silent
from brixel.readings import Readings, attach
from brixel.spectra import WHOLE, Array, Spectra
from brixel.traits import bare_name

_GRAMS = {"": 1.0, "g": 1.0, "gram": 1.0, "grams": 1.0, "kg": 1000.0, "oz": 28.3495, "lb": 453.592}
_WEIGHT = re.compile(rf"(?:fruit|fresh)?(?:weight|mass|wt|peso)(?:in)?({'|'.join(_GRAMS)})")
# From a kumquat to a pomelo. Past these, the unit is wrong.
LIGHTEST_G, HEAVIEST_G = 2.0, 10_000.0
_OTHER_FORMATS = (".heic", ".heif", ".avif", ".webp", ".dng", ".cr2", ".cr3", ".nef", ".arw")


@dataclass(frozen=True, eq=False)
class Shot:
    """One photo, measured. Its width and height are those of the upright file."""

    width: int
    height: int
    outlines: list[Outline]  # largest first
    features: list[dict[str, float]]  # of each outline

    @property
    def flag(self) -> str:
        """A key of `outline.FLAGS`, or empty. A flagged shot is never fitted or graded."""
        return flag_of(self.outlines)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        frame, fruit = (stored["width"], stored["height"]), stored["fruit"]
        outlines = [
            Outline(np.array(each["outline"]), frame, tuple(each["seed"]), each["threshold"])
            for each in fruit
        ]
        return cls(*frame, outlines, [each["features"] for each in fruit])

    def to_json(self, outlines: bool = True) -> dict[str, Any]:
        fruit = [
            {
                "box": outline.box,
                "cut": outline.cut,
                "seed": list(outline.seed),
                "threshold": outline.threshold,
                "features": features,
            }
            | ({"outline": outline.points.round(2).tolist()} if outlines else {})
            for outline, features in zip(self.outlines, self.features, strict=True)
        ]
        return {"width": self.width, "height": self.height, "flag": self.flag, "fruit": fruit}


def measure(photo: Photo, click: tuple[float, float] | None = None) -> Shot:
    """A click is (x, y) in the upright file's pixels, and picks the fruit that lies under it."""
    outlines = find_fruit(photo, click)
    rows = [[*colour_features(peel_pixels(photo, o)).tolist(), o.share] for o in outlines]
    features = [dict(zip(list(FEATURES)[:WEIGHT], row, strict=True)) for row in rows]
    return Shot(photo.width, photo.height, outlines, features)


def measure_all(intake: Intake, progress: Progress = silent) -> list[Shot]:
    """In the order of `intake.photos`."""
    refuse_other_formats(intake)
    files, shots = intake.photos, []
    for shot in ordered_map(lambda file: measure(read_photo(file.path, file.name)), files):
        shots.append(shot)
        progress(len(shots) / len(files), f"Outlined {len(shots)} of {len(files)} photos")
    return shots


def spectra_of_shots(
    shots: Sequence[Shot],
    samples: Sequence[str],
    batches: Sequence[str],
    weights_g: Sequence[float | None] | None = None,
    source: str = "",
) -> Spectra:
    """A row per shot. That of a flagged shot is blank, and its `flag` description says why."""
    values = np.full((len(shots), len(AXIS)), np.nan)
    for row, shot in zip(values, shots, strict=True):
        if not shot.flag:
            row[:WEIGHT] = [shot.features[0][name] for name in list(FEATURES)[:WEIGHT]]
    spectra = Spectra(
        values,
        AXIS,
        sample=np.array(samples),
        batch=np.array(batches),
        region=np.full(len(shots), WHOLE),
        pool=np.full(len(shots), ""),
        descriptions={"flag": np.array([shot.flag for shot in shots])},
        signal="photo",
        source=source,
    )
    return spectra if weights_g is None else with_weights(spectra, np.array(weights_g, float))


def intake_spectra(intake: Intake, shots: Sequence[Shot], source: str) -> Spectra:
    """With the readings and weights of the tables that came with the photos."""
    listed = [sample for table in intake.readings for sample in table.sample.tolist()]
    batches, samples = zip(*name_fruit([file.name for file in intake.photos], listed), strict=True)
    spectra = spectra_of_shots(shots, samples, batches, source=source)
    for table in intake.readings:
        spectra = _with_readings(spectra, table)
    return spectra


def load_photos(
    intake: Intake, source: str, model: Model | None = None, progress: Progress = silent
) -> Spectra:
    """With a model, what it cannot read is refused."""
    if model:
        AXIS.require_same_kind(model.axis, source)
    spectra = intake_spectra(intake, measure_all(intake, progress), source)
    if model:
        require_features(model, spectra)
    return spectra


def describe_photos(intake: Intake, source: str, progress: Progress = silent) -> dict[str, Any]:
    shots = measure_all(intake, progress)
    if len(intake.files) == 1:
        return {"kind": "photo", **shots[0].to_json(outlines=False)}
    spectra = intake_spectra(intake, shots, source)
    rows = zip(intake.photos, spectra.sample.tolist(), spectra.batch.tolist(), shots, strict=True)
    return {
        "kind": "photos",
        "count": len(shots),
        "fruit": int(spectra.fruit.max()) + 1,
        "traits": list(spectra.traits),
        "photos": [
            {"name": file.name, "sample": sample, "batch": batch, **shot.to_json(outlines=False)}
            for file, sample, batch, shot in rows
        ],
    }


def require_features(model: Model, spectra: Spectra) -> None:
    """Refuse what would give no value: fruit without a weight that is needed, or no fruit."""
    usable = spectra.descriptions["flag"] == ""
    if not usable.any():
        raise InputError(
            "no photo shows one whole fruit; `brixel inspect` says what each shows", spectra.source
        )
    unweighed = np.flatnonzero(usable & np.isnan(spectra.values[:, WEIGHT]))
    if needs_weight(model) and len(unweighed):
        raise InputError(
            "the model needs each fruit's weight, and there is none for "
            f"{_listed(spectra, unweighed)}; give it in a weight_g column of the readings",
            spectra.source,
        )


def needs_weight(model: Model) -> bool:
    return model.signal == "photo" and AXIS.values[WEIGHT] in model.axis.values


def grams_per_unit(column: str) -> float | None:
    """None for a column that is no weight."""
    match = _WEIGHT.fullmatch(bare_name(column))
    return _GRAMS[match[1]] if match else None


def refuse_other_formats(intake: Intake) -> None:
    """To pass over such a photo would lose its fruit, unless a JPEG of it lies beside it."""
    converted = {file.path.with_suffix("") for file in intake.photos}
    for file in intake.files:
        other = file.kind == "unused" and file.path.suffix.lower() in _OTHER_FORMATS
        if other and file.path.with_suffix("") not in converted:
            raise InputError(NOT_A_PHOTO, file.name)


def _with_readings(spectra: Spectra, readings: Readings) -> Spectra:
    weights = {name: column for name, column in readings.traits.items() if grams_per_unit(name)}
    if len(weights) > 1:
        raise InputError(f"it has both {' and '.join(weights)}; keep one", readings.source)
    others = {name: column for name, column in readings.traits.items() if name not in weights}
    read = attach(spectra, replace(readings, traits=others))
    read = replace(read, descriptions=read.descriptions | {"flag": spectra.descriptions["flag"]})
    for name in weights:
        # Fruit that were juiced together were still weighed one by one.
        singly = replace(readings, traits=weights, pool=np.full(len(readings), ""))
        column = attach(spectra, singly).traits[name]
        read = replace(read, traits=read.traits | {name: column})
        read = with_weights(read, column * (grams_per_unit(name) or 1))
    return read


def is_implausible(weights_g: Array) -> Array:
    return (weights_g < LIGHTEST_G) | (weights_g > HEAVIEST_G)


def with_weights(spectra: Spectra, weights_g: Array) -> Spectra:
    if len(odd := np.flatnonzero(is_implausible(weights_g))):
        raise InputError(
            f"the weight of {_listed(spectra, odd[:1])} is {weights_g[odd[0]]:g} g, which no "
            "citrus fruit weighs; correct it, or state the unit as in 'weight (kg)'",
            spectra.source,
        )
    return replace(spectra, values=np.column_stack([spectra.values[:, :WEIGHT], weights_g]))
