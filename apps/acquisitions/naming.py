"""Which fruit lies at each place of a scan. A name, once given, never passes to another fruit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import TYPE_CHECKING

from apps.acquisitions.models import Acquisition
from brixel.imaging.numbering import Place, name_places, reading_order, tray_and_side, turned_over

if TYPE_CHECKING:
    from brixel.imaging.survey import Survey


@dataclass(frozen=True)
class Known:
    """What is stored about where fruit lie. Places carry their fruit's present names."""

    # The scan's own segmentations, newest first, each with the flip that it assumed.
    history: list[tuple[str, list[Place]]] = field(default_factory=list)
    earlier_scan: list[Place] = field(default_factory=list)  # of the same tray and side
    first_side: list[Place] = field(default_factory=list)
    taken: frozenset[str] = frozenset()  # every name that the tray's fruit have had


def history_of(acquisition: Acquisition) -> list[tuple[str, list[Place]]]:
    revisions: dict[int, tuple[str, list[Place]]] = {}
    for view in acquisition.views.select_related("sample").order_by("-revision", "pk"):
        _, places = revisions.setdefault(view.revision, (view.settings.get("flip", "auto"), []))
        places.append(Place(**view.place | {"name": view.sample.name}))
    return list(revisions.values())


def name_fruit(survey: Survey, known: Known) -> list[Place]:
    """The survey's places, in its order, under the names of their fruit."""
    found = survey.places
    if not survey.is_tray and not known.taken:
        before = known.history[0][1] if known.history else found
        return [replace(found[0], name=before[0].name)]
    tray = tray_and_side(survey.scan.name)[0]
    names: dict[int, str] = {}
    for places in _expectations(survey, known):
        free = {place.name for place in places} - set(names.values())
        for index, place in enumerate(name_places(found, tray, places)):
            if place.name in free:
                names.setdefault(index, place.name)
    taken = {*known.taken, *names.values(), *(place.name for place in known.first_side)}
    digits = max(2, len(str(len(found))))
    fresh = (name for number in count(1) if (name := f"{tray}-{number:0{digits}}") not in taken)
    for index in reading_order(found):
        if index not in names:
            names[index] = next(fresh)
    return [replace(place, name=names[index]) for index, place in enumerate(found)]


def _expectations(survey: Survey, known: Known) -> list[Sequence[Place]]:
    """Where named fruit should lie, the best evidence first."""
    flip, found = survey.scan.settings.flip, survey.places
    if not known.first_side:
        moved = [turned_over(known.earlier_scan, found, "in-place")] if known.earlier_scan else []
        return [*(places for _, places in known.history), *moved]
    # Under another flip, only the fruit that the first side never showed were named rightly.
    paired = {place.name for place in known.first_side}
    return [
        *(places for assumed, places in known.history if assumed == flip),
        turned_over(known.first_side, found, flip),
        *([place for place in places if place.name not in paired] for _, places in known.history),
    ]
