"""`brixel predict`."""

from dataclasses import fields
from pathlib import Path

import click

from brixel.cli.choices import file_options
from brixel.cli.common import (
    EXISTING,
    EXISTING_FILE,
    OUT_FILE,
    classes_option,
    progress_bar,
    spare_inputs,
    staged,
)
from brixel.formats.choices import Choices


@click.command()
@click.argument("model_path", metavar="MODEL", type=EXISTING_FILE)
@click.argument("data", type=EXISTING)
@click.option("--out", required=True, type=OUT_FILE, help="The CSV file to write.")
@click.option("--readings", type=EXISTING_FILE, help="For photos: a table of weights, by sample.")
@classes_option
@file_options
def predict(
    model_path: Path,
    data: Path,
    out: Path,
    readings: Path | None,
    class_limits: tuple[float, float] | None,
    file_choices: Choices,
) -> None:
    """Predict each fruit in DATA, with a 90% interval and a status."""
    from brixel.formats.csv_writer import write_csv
    from brixel.formats.model_file import read_model
    from brixel.model import STATUSES
    from brixel.pipelines import predict as pipeline
    from brixel.pipelines.load import load_spectra
    from brixel.pipelines.photo_grades import check_class_limits, photo_columns
    from brixel.pipelines.queries import query_repeats

    header = [field.name for field in fields(pipeline.Prediction)]
    spare_inputs(out, model_path, data, readings, own_start=",".join(header).encode())
    model = read_model(model_path)
    if class_limits:
        check_class_limits(model, class_limits)
    with progress_bar() as progress:
        spectra = load_spectra(data, readings, model, progress, file_choices)
        rows = pipeline.predict(model, spectra)
    extra = photo_columns(model, spectra, rows, class_limits) if model.signal == "photo" else {}
    # The grade is on every row, so that an unusable model's numbers never travel without it.
    header += ["grade", *extra]
    cells = (
        [*map(_cell, vars(row).values()), model.validation.grade, *more]
        for row, *more in zip(rows, *extra.values(), strict=True)
    )
    with staged(out) as draft:
        write_csv(draft, header, cells)

    counts = (f"{sum(row.status == status for row in rows)} {status}" for status in STATUSES)
    click.echo(f"Wrote {len(rows)} predictions of {model.trait} to {out}: {', '.join(counts)}.")
    if blank := sum(row.value is None for row in rows):
        why = "photos are flagged" if extra else "scans have blank bands"
        click.echo(f"{blank} have no value, because their {why}.", err=True)
    for query in query_repeats(spectra):
        click.echo(f"Check {query}.", err=True)
    if not model.validation.usable:
        click.echo(model.verdict, err=True)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.7g}" if isinstance(value, float) else value
