"""Segment a stored scan again. Its older views stay, for the results that were made from them."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from apps.accounts import audit
from apps.accounts.models import User
from apps.acquisitions.models import Acquisition, View
from apps.acquisitions.naming import Known, history_of
from apps.acquisitions.opening import opened_scan
from apps.acquisitions.segmenting import Segmented, Side, segment
from apps.catalog.models import Sample
from apps.catalog.services import NewSample, add_samples
from brixel.errors import InputError
from brixel.progress import Progress

Redone = list[tuple[Acquisition, Segmented]]


def segment_changed(changed: Acquisition, changes: Mapping[str, Any], progress: Progress) -> Redone:
    """`settings` hold for both sides of a tray; `height_offset_px` and `apexes` for this scan."""
    sides = changed.sides if changes.get("settings") else [changed]
    histories = {side.pk: history_of(side) for side in changed.sides}
    with ExitStack() as files:
        group = []
        for side in sides:
            own = changes if side == changed else {}
            settings = side.settings | changes.get("settings", {})
            offset = own.get("height_offset_px", side.height_offset_px)
            known = Known(
                history=histories[side.pk],
                first_side=histories[side.first_side_id][0][1] if side.first_side_id else [],
                taken=side.tray_names(),
            )
            scan = files.enter_context(opened_scan(side, settings, offset))
            group.append(Side(scan, known, _apexes(side, own.get("apexes", {}))))
        [segmented] = segment([group], progress)
    return list(zip(sides, segmented, strict=True))


def save_redone(redone: Redone, by: User | None) -> None:
    needs_confirming = False
    for side, segmented in redone:
        stored = Acquisition.objects.select_for_update().get(pk=side.pk)
        if stored.revision != side.revision or stored.withdrawn_at:
            raise InputError("it was changed meanwhile; look at it again", side.name)
        before = set(stored.views.filter(is_current=True).values_list("sample__name", flat=True))
        flipped = stored.settings["flip"] != segmented.facts["settings"]["flip"]
        needs_confirming |= flipped or before != set(segmented.names)
        stored.views.update(is_current=False)
        stored.revision += 1
        deleted = _deleted_fruit(stored)
        new = [NewSample(name) for name in segmented.names if name not in deleted]
        segmented.save(stored, add_samples(stored.batch, new, by, stored.name) | deleted)
        audit.record(by, "scan.segmented", stored, f"Segmented {stored} in {stored.batch} again")
    if needs_confirming:
        sides = [side.pk for side in redone[0][0].sides]
        Acquisition.objects.filter(pk__in=sides).update(confirmed_at=None, confirmed_by=None)


def _deleted_fruit(scan: Acquisition) -> dict[str, int]:
    """By name. Segmenting finds them again, and must not bring them back as new fruit."""
    seen = View.objects.filter(acquisition__in=scan.sides).values("sample")
    deleted = Sample.with_deleted.filter(pk__in=seen).exclude(deleted_at=None)
    return dict(deleted.values_list("name", "pk"))


def _apexes(side: Acquisition, changed: Mapping[str, str]) -> dict[str, str]:
    """By name. `changed` goes by the fruit's id, and earlier corrections stand."""
    fruit = side.batch.samples.filter(pk__in=changed).values_list("pk", "name")
    return side.corrected_apexes() | {name: changed[str(pk)] for pk, name in fruit}
