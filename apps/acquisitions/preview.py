"""What an upload would do, found by a job and kept as JSON for its page."""

from collections import Counter
from typing import Any

import numpy as np
from django.db import transaction

from apps.accounts.models import User
from apps.acquisitions.contents import Contents
from apps.acquisitions.ingest import Arrival
from apps.acquisitions.overview import overview_of, spread
from apps.acquisitions.photo_import import name_photos
from apps.acquisitions.photo_preview import look_at_photos, with_photos
from apps.acquisitions.segmenting import find_fruit
from brixel.errors import InputError
from brixel.imaging.extract import Extract, extract
from brixel.parallel import ordered_map
from brixel.pipelines.pairing import Fruit
from brixel.progress import Progress
from brixel.readings import Readings
from brixel.spectra import WHOLE, Spectra
from brixel.traits import trait_label

ROWS_SHOWN = 200
_SCANS_PLOTTED = 12
# Brixel says more exactly which fruit are missing, and remembered roles may well go unused.
_ASKED_ELSEWHERE = ("has no scan yet", "that was given a role")


def preview_of(contents: Contents, by: User | None, progress: Progress) -> dict[str, Any]:
    intake, problems = contents.intake, contents.problems
    preview: dict[str, Any] = _describe(contents) | {"outcome": {}, "batches": [], "trays": {}}
    with problems.noted():
        arrival = Arrival(contents)
        preview |= _look_at_scans(arrival, progress)
        preview |= look_at_photos(arrival, progress) if intake.photos else {}
        arrival.add_readings()
        preview["batches"] = [
            {"name": d.batch.name, "is_new": d.is_new, "fruit": len({s.name for s in d.samples})}
            for d in arrival.deliveries
        ]
        with transaction.atomic():  # a rehearsal, which meets whatever the real write would
            preview["outcome"] = arrival.write_tables(by)[1]
            transaction.set_rollback(True)
    queries = [
        _with_projects_unit(query, contents)
        for query in intake.queries
        if not query.cause.endswith(_ASKED_ELSEWHERE)
    ]
    queries += [
        InputError(f"{reading}, outside the trait's plausible range")
        for reading in preview["outcome"].get("implausible", [])
        if not any("outside the expected" in query.cause for query in intake.queries)
    ]
    return preview | {"problems": _listed(problems.found), "queries": _listed(queries)}


def _with_projects_unit(query: InputError, contents: Contents) -> InputError:
    acid = contents.upload.batch.project.traits.filter(key="ta").exclude(unit="")
    if query.cause.startswith("the TA readings state no unit") and (trait := acid.first()):
        cause = (
            f"the TA readings state no unit, and are taken to be in {trait.unit} like the project's"
        )
        return InputError(cause, query.source)
    return query


def _describe(contents: Contents) -> dict[str, Any]:
    intake, spectra = contents.intake, contents.intake.spectra
    tables: list[Spectra | Readings] = [*([spectra] if spectra else []), *intake.readings]
    # What went wrong or unused matters most, should the list be cut short.
    files = sorted(
        intake.files, key=lambda file: file.kind not in ("unreadable", "skipped", "unused")
    )
    listed = with_photos(intake.fruit, name_photos(contents)) if intake.photos else intake.fruit
    if len(listed) > ROWS_SHOWN:
        listed = sorted(listed, key=lambda fruit: bool(fruit.scans or fruit.known))
    return {
        "has_tables": any(file.kind in ("spectra", "readings", "unreadable") for file in files),
        "kinds": dict(Counter(file.kind for file in files)),
        "files": [{"name": f.name, "kind": f.kind, "form": f.form} for f in files[:ROWS_SHOWN]],
        # Pairs, since PostgreSQL would not keep the order of a mapping's keys.
        "roles": list(
            {name: role for f in files for name, role in f.roles.items() if name}.items()
        ),
        "signals": list(dict.fromkeys(signal for file in files for signal in file.signals)),
        "traits": list(dict.fromkeys(key for table in tables for key in table.traits)),
        "fruit": [_fruit_row(fruit) for fruit in listed[:ROWS_SHOWN]],
        "fruit_count": len(listed),
        "axis": str(spectra.axis) if spectra else "",
        "signal": spectra.signal if spectra else "reflectance",
        "overview": spectra and overview_of(spectra.values, spectra.axis, spectra.sample.tolist()),
    }


def _fruit_row(fruit: Fruit) -> dict[str, Any]:
    readings = [
        f"{trait_label(key)}{'' if region == WHOLE else f', {region}'} {value:g}"
        for region, values in fruit.readings.items()
        for key, value in values.items()
    ]
    return vars(fruit) | {"files": fruit.files[:3], "readings": readings[:12]}


def _look_at_scans(arrival: Arrival, progress: Progress) -> dict[str, Any]:
    groups = arrival.groups
    plotted = set(spread(len(groups), _SCANS_PLOTTED).tolist())

    def look(index: int) -> tuple[dict[str, list[str]], list[Extract]] | InputError:
        try:
            sides = find_fruit(groups[index].sides)
            for side in sides:
                _ = side.survey.height_map  # refuses heights that do not fit
            fruit = spread(
                len(sides[0].places), _SCANS_PLOTTED // len(plotted) * (index in plotted)
            )
            extracts = [extract(sides[0].fruit(at), ["none"]) for at in fruit]
        except InputError as error:
            return error
        return {side.scan.name: [place.name for place in side.places] for side in sides}, extracts

    trays: dict[str, int] = {}
    extracts: list[Extract] = []
    for index, seen in enumerate(ordered_map(look, range(len(groups)))):
        progress(index / len(groups), f"Looking at {groups[index].sides[0].scan.name}")
        if isinstance(seen, InputError):
            arrival.contents.problems.add(seen)
            continue
        arrival.add_fruit(groups[index], [name for names in seen[0].values() for name in names])
        trays |= {scan: len(names) for scan, names in seen[0].items() if len(names) > 1}
        extracts += seen[1]
    if not extracts:
        return {}
    axis = extracts[0].axis
    alike = [each for each in extracts if len(each.axis) == len(axis)]
    values = np.array([each.spectra["none"][0] for each in alike])
    overview = overview_of(values, axis, [each.name for each in alike])
    return {"trays": trays, "axis": str(axis), "overview": overview}


def _listed(errors: list[InputError]) -> list[dict[str, str]]:
    if (more := len(errors) - ROWS_SHOWN) > 0:
        errors = [*errors[:ROWS_SHOWN], InputError(f"There are {more} more.")]
    return [{"file": error.source, "cause": error.cause} for error in errors]
