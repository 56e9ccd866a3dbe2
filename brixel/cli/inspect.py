"""`brixel inspect`: what a file or folder is taken for."""

from pathlib import Path

import click

from brixel.cli.common import EXISTING, echo_json, json_option, progress_bar


@click.command()
@click.argument("path", type=EXISTING)
@json_option
def inspect(path: Path, as_json: bool) -> None:
    """Say what a table, a cube, a folder or a zip holds."""
    from brixel.pipelines.describe import describe

    with progress_bar() as progress:
        facts = describe(path, progress)
    if as_json:
        echo_json(facts)
        return
    axis, unit = facts.pop("axis"), facts.pop("axis_unit")
    facts["axis"] = f"{axis[0]:g} to {axis[-1]:g} {unit}" if axis else "not stated"
    for scan in facts.pop("scans", []):
        facts[f"scan {scan['name']}"] = f"{len(scan['fruit'])} fruit, with {scan['white']}"
    for key, value in facts.items():
        shown = ", ".join(value) or "none" if isinstance(value, list) else value
        click.echo(f"{key.replace('_', ' ')}: {shown}")
