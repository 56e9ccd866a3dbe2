"""`brixel inspect`: what a file or folder is taken for."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from brixel.cli.choices import file_options
from brixel.cli.common import EXISTING, echo_json, json_option, progress_bar
from brixel.formats.choices import Choices


@click.command()
@click.argument("path", type=EXISTING)
@file_options
@json_option
def inspect(path: Path, file_choices: Choices, as_json: bool) -> None:
    """Say what a file, a folder or a zip holds, or list all that is wrong with it."""
    from brixel.pipelines.describe import describe

    with progress_bar() as progress:
        facts = describe(path, progress, file_choices)
    if as_json:
        echo_json(facts)
    else:
        click.echo("\n".join(_lines(facts)))


def _lines(facts: dict[str, Any]) -> Iterator[str]:
    from brixel.photo.outline import FLAGS

    files, queries = facts.pop("files", []), facts.pop("queries", [])
    if "axis" in facts:
        axis, unit = facts.pop("axis"), facts.pop("axis_unit")
        facts["axis"] = f"{axis[0]:g} to {axis[-1]:g} {unit}" if axis else None
    for scan in facts.pop("scans", []):
        white = f"with {scan['white']}" if scan["white"] else "already reflectance"
        facts[f"scan {scan['name']}"] = f"{len(scan['fruit'])} fruit, {white}"
    if facts["kind"] == "photo":
        facts["fruit"] = [str(fruit["box"]) for fruit in facts["fruit"]]
        facts["flag"] = FLAGS.get(facts["flag"])
    for photo in facts.pop("photos", []):
        found = FLAGS[photo["flag"]] if photo["flag"] else f"at {photo['fruit'][0]['box']}"
        facts[f"photo {photo['name']}"] = f"{photo['sample']}, {found}"
    if len(files) > 1:
        facts["files"] = [f"{n} {kind}" for kind, n in Counter(f["kind"] for f in files).items()]
    elif files and facts["kind"] != "photo":
        facts["columns"] = [f"{name} ({role})" for name, role in files[0]["roles"].items()]
        facts |= {"signals": files[0]["signals"]} if files[0]["signals"] else {}
    for key, value in facts.items():
        shown = ", ".join(value) or "none" if isinstance(value, list) else value
        label = key if " " in key else key.replace("_", " ")  # a file's name stays as it is
        yield f"{label}: {'none' if shown is None else shown}"
    for query in queries:
        yield ": ".join(filter(None, ("check", query["file"], query["cause"])))
