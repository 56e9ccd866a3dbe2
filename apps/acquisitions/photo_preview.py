"""What an upload's preview says about its photos."""

import base64
from dataclasses import replace
from typing import Any

import numpy as np

from apps.acquisitions.ingest import Arrival
from apps.acquisitions.photo_import import NamedPhoto, outline_all
from brixel.errors import InputError
from brixel.photo.outline import FLAGS
from brixel.pipelines.intake import Intake
from brixel.pipelines.pairing import Fruit
from brixel.progress import Progress

PHOTOS_SHOWN = 24


def look_at_photos(arrival: Arrival, progress: Progress) -> dict[str, Any]:
    """Pictures of the first few, those that are flagged before the others."""
    contents = arrival.contents
    flagged: list[dict[str, str]] = []
    clear: list[dict[str, str]] = []
    for photo, outlined in outline_all(arrival.photos, contents.problems, progress):
        if flag := outlined.facts["flag"]:
            cause = f"{FLAGS[flag]}, so it will be added but not used until it is corrected"
            contents.intake.queries.append(InputError(cause, photo.file.name))
        if len(shown := flagged if flag else clear) < PHOTOS_SHOWN:
            jpeg = base64.b64encode(outlined.jpegs["small_picture"]).decode()
            shown.append({"sample": photo.sample, "flag": flag, "jpeg": jpeg})
    contents.intake.queries.extend(_odd_weights(contents.intake))
    return {"photos": [*flagged, *clear][:PHOTOS_SHOWN], "photo_count": len(arrival.photos)}


def with_photos(listed: list[Fruit], photos: list[NamedPhoto]) -> list[Fruit]:
    """An intake lists only the fruit of its tables."""
    read = {(each.batch, each.sample.casefold()): each for each in listed}
    fruit: dict[tuple[str, str], Fruit] = {}
    for file, label, sample in photos:
        key = label, sample.casefold()
        if key not in fruit:
            known = read.pop(key, None) or read.pop(("", key[1]), None) or Fruit(sample)
            fruit[key] = replace(known, batch=label, files=[], scans=0)
        fruit[key].files.append(file.path.name)
        fruit[key].scans += 1
    return [*fruit.values(), *read.values()]


def _odd_weights(intake: Intake) -> list[InputError]:
    from brixel.pipelines.photos import grams_per_unit, is_implausible

    return [
        table.error(row, f"no citrus fruit weighs {grams[row]:g} g; check the unit of {name}")
        for table in intake.readings
        for name, column in table.traits.items()
        for grams in [column * (grams_per_unit(name) or np.nan)]
        for row in np.flatnonzero(is_implausible(grams))[:3]
    ]
