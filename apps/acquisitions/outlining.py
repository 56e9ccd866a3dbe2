"""Find the fruit in a photo, and store what studies and pages need of it."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.db.models import F

from apps.accounts import audit
from apps.accounts.models import User
from apps.acquisitions.models import Acquisition
from apps.files.services import checked_out, store
from brixel.errors import InputError
from brixel.formats.photo import read_photo
from brixel.photo import pictures
from brixel.photo.features import AXIS

SMALL_SIDE = 280


@dataclass(frozen=True)
class Outlined:
    facts: dict[str, Any]
    jpegs: dict[str, bytes]

    def stored(self) -> dict[str, Any]:
        """The fields of its Acquisition. Storing needs the database, so threads do not call it."""
        return self.facts | {name: store(io.BytesIO(jpeg)) for name, jpeg in self.jpegs.items()}


def outline(path: Path, name: str, seed: list[float] | None = None) -> Outlined:
    """`seed` is a point on the fruit, in percent of the photo's width and height."""
    from brixel.pipelines.photos import measure

    photo = read_photo(path, name)
    click = (seed[0] / 100 * photo.width, seed[1] / 100 * photo.height) if seed else None
    shot = measure(photo, click)
    facts = {
        "kind": Acquisition.Kind.PHOTO,
        "bands": [],
        "band_unit": AXIS.unit,
        "signal": "photo",
        "lines": shot.height,
        "samples": shot.width,
        "settings": {"seed": seed} if seed else {},
        "flag": shot.flag,
        "features": {} if shot.flag else shot.features[0],
    }
    jpegs = {
        "picture": pictures.outline_picture(photo, shot.outlines),
        "small_picture": pictures.outline_picture(photo, shot.outlines, SMALL_SIDE),
        "thumbnail": pictures.thumbnail(photo, shot.outlines),
    }
    return Outlined(facts, jpegs)


def outline_again(photo: Acquisition, seed: list[float] | None) -> dict[str, Any]:
    with checked_out({"photo": photo.files.get().stored}) as folder:
        outlined = outline(folder / "photo", photo.name, seed)
    if seed and outlined.facts["flag"] == Acquisition.Flag.NO_FRUIT:
        cause = "nothing round lies under that point, so its outline was left as it was"
        raise InputError(cause, photo.name)
    return outlined.stored()


def save_outline(photo: Acquisition, fields: dict[str, Any], by: User | None) -> None:
    unchanged = Acquisition.objects.filter(pk=photo.pk, revision=photo.revision, withdrawn_at=None)
    if not unchanged.update(revision=F("revision") + 1, **fields):
        raise InputError("it was changed meanwhile; look at it again", photo.name)
    summary = f"Outlined {photo} in {photo.batch} again"
    audit.record(by, "photo.outlined", photo, summary, **fields["settings"])
