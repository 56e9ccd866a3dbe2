"""Photos on their way into batches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from apps.acquisitions.contents import Contents
from apps.acquisitions.destinations import Delivery
from apps.acquisitions.models import Acquisition, AcquisitionFile, PointScan
from apps.acquisitions.outlining import Outlined, outline
from apps.catalog.services import NewSample
from brixel.errors import InputError
from brixel.formats.problems import Problems
from brixel.parallel import ordered_map
from brixel.pipelines.intake import TakenFile
from brixel.pipelines.photo_names import name_fruit
from brixel.progress import Progress


class NamedPhoto(NamedTuple):
    file: TakenFile
    label: str  # of its batch
    sample: str


@dataclass(frozen=True, eq=False)
class NewPhoto:
    file: TakenFile
    delivery: Delivery
    sample: str


def name_photos(contents: Contents) -> list[NamedPhoto]:
    """A photo's batch is its folder, if there are several, or else what its readings say."""
    files, choices = contents.intake.photos, contents.choices
    if not files:
        return []
    labels = defaultdict(set)
    for table in contents.intake.readings:
        for sample, label in zip(table.sample.tolist(), table.batch.tolist(), strict=True):
            labels[sample.casefold()].add(label)
    listed = [*labels, *choices.ids, *contents.upload.batch.samples.values_list("name", flat=True)]
    named = []
    for file, (folder, name) in zip(
        files, name_fruit([f.name for f in files], listed), strict=True
    ):
        sample = choices.fruit_id(name)
        stated = labels.get(sample.casefold(), set())
        label = folder or (next(iter(stated)) if len(stated) == 1 else "")
        named.append(NamedPhoto(file, label, sample))
    return named


def plan_photos(
    named: Sequence[NamedPhoto], contents: Contents, deliveries: dict[str, Delivery]
) -> list[NewPhoto]:
    """Those that the batches lack. The same file twice is one shot of its fruit."""
    shots: dict[Delivery, set[tuple[str, str]]] = {}
    new = []
    for file, label, name in named:
        delivery = deliveries[label]
        if delivery not in shots:
            shots[delivery] = _stored_shots(delivery, contents)
        sample = delivery.find(name) or name
        delivery.add(NewSample(sample))
        if (shot := (sample, contents.stored(file.path).pk)) not in shots[delivery]:
            shots[delivery].add(shot)
            new.append(NewPhoto(file, delivery, sample))
    return new


def outline_all(
    photos: Sequence[NewPhoto], problems: Problems, progress: Progress
) -> Iterator[tuple[NewPhoto, Outlined]]:
    """A photo that cannot be read goes to `problems`."""

    def attempt(photo: NewPhoto) -> Outlined | InputError:
        try:
            return outline(photo.file.path, photo.file.name)
        except InputError as error:
            return error

    for done, (photo, result) in enumerate(zip(photos, ordered_map(attempt, photos), strict=True)):
        progress(done / len(photos), f"Outlining {photo.file.name}")
        if isinstance(result, InputError):
            problems.add(result)
        else:
            yield photo, result


def save_photos(
    photos: dict[NewPhoto, dict[str, Any]],
    contents: Contents,
    samples: dict[Delivery, dict[str, int]],
) -> None:
    """Each with the fields that outlining gave it."""
    upload = contents.upload
    shared = {"upload": upload, "instrument": contents.instrument, "taken_at": upload.created_at}
    rows = Acquisition.objects.bulk_create(
        Acquisition(
            batch=photo.delivery.batch, name=PurePosixPath(photo.file.name).name, **shared, **fields
        )
        for photo, fields in photos.items()
    )
    pairs = list(zip(photos, rows, strict=True))
    AcquisitionFile.objects.bulk_create(
        AcquisitionFile(acquisition=row, path=p.file.name, stored=contents.stored(p.file.path))
        for p, row in pairs
    )
    PointScan.objects.bulk_create(
        PointScan(acquisition=row, sample_id=samples[p.delivery][p.sample], row=0)
        for p, row in pairs
    )


def _stored_shots(delivery: Delivery, contents: Contents) -> set[tuple[str, str]]:
    """Each fruit's name with the digest of each of its photos."""
    if delivery.is_new or not (contents.instrument and contents.instrument.pk):
        return set()
    scans = PointScan.objects.standing([delivery.batch], contents.instrument)
    return set(scans.values_list("sample__name", "acquisition__files__stored"))
