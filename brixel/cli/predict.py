"""`brixel predict`."""

from dataclasses import fields
from pathlib import Path

import click

from brixel.cli.common import EXISTING, EXISTING_FILE, OUT_FILE, progress_bar, staged


@click.command()
@click.argument("model_path", metavar="MODEL", type=EXISTING_FILE)
@click.argument("data", type=EXISTING)
@click.option("--out", required=True, type=OUT_FILE, help="The CSV file to write.")
def predict(model_path: Path, data: Path, out: Path) -> None:
    """Predict each fruit in DATA, with a 90% interval and a status."""
    from brixel.errors import InputError
    from brixel.formats.csv_writer import write_csv
    from brixel.formats.model_file import read_model
    from brixel.model import STATUSES
    from brixel.pipelines import predict as pipeline
    from brixel.pipelines.load import load_spectra

    if out.resolve() in (model_path.resolve(), data.resolve()):
        raise InputError("--out would overwrite an input", out.name)
    model = read_model(model_path)
    with progress_bar() as progress:
        rows = pipeline.predict(model, load_spectra(data, model=model, progress=progress))
    # The grade is on every row, so that an unusable model's numbers never travel without it.
    header = [*(field.name for field in fields(pipeline.Prediction)), "grade"]
    cells = ([*map(_cell, vars(row).values()), model.validation.grade] for row in rows)
    with staged(out) as draft:
        write_csv(draft, header, cells)

    counts = (f"{sum(row.status == status for row in rows)} {status}" for status in STATUSES)
    click.echo(f"Wrote {len(rows)} predictions of {model.trait} to {out}: {', '.join(counts)}.")
    if blank := sum(row.value is None for row in rows):
        click.echo(f"{blank} have no value, because their scans have blank bands.", err=True)
    if not model.validation.usable:
        click.echo(model.verdict, err=True)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.7g}" if isinstance(value, float) else value
