"""`brixel map`: a trait over the surface of each scanned fruit."""

from pathlib import Path

import click

from brixel.cli.choices import file_options
from brixel.cli.common import (
    EXISTING,
    EXISTING_FILE,
    SIGMAS,
    echo_json,
    json_option,
    progress_bar,
    staged,
)
from brixel.errors import InputError
from brixel.formats.choices import Choices


@click.command("map")
@click.argument("model_file", metavar="MODEL", type=EXISTING_FILE)
@click.argument("data", type=EXISTING)
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--also",
    multiple=True,
    type=click.Choice(["ply", "uncertainty", "unaveraged"]),
    help="Write PLY meshes, or TIFFs of the 90% half-width or of unaveraged pixels, too.",
)
@click.option(
    "--sigmas",
    type=SIGMAS,
    help="The k of reliability's k-sigma limit. The default is the model's.",
)
@file_options
@json_option
def map_command(
    model_file: Path,
    data: Path,
    out: Path,
    also: tuple[str],
    sigmas: float | None,
    file_choices: Choices,
    as_json: bool,
) -> None:
    """Write a map and a mesh of each fruit in a folder or zip of scans, and summary.csv."""
    from brixel.formats.model_file import read_model
    from brixel.pipelines.load import find_scans, opened
    from brixel.pipelines.mapping import map_scans

    model = read_model(model_file)
    with progress_bar() as progress, opened(data) as path, staged(out) as draft:
        if not (folder := find_scans(path, file_choices)):
            raise InputError("it holds no scans to map; use predict for point spectra", data.name)
        rows = map_scans(model, folder.scans, draft, progress, also, sigmas)
    if not model.validation.usable:
        click.echo(model.verdict, err=True)
    if as_json:
        echo_json({"fruit": len(rows), "summary": str(out / "summary.csv")})
        return
    click.echo(f"Mapped {len(rows)} fruit into {out}.")
    if outside := sum(row["status"] == "outside" for row in rows):
        click.echo(f"{outside} lie outside the model; do not rely on their values.")
