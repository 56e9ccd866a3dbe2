"""`brixel transfer`."""

from pathlib import Path
from typing import Any

import click

from brixel.cli.choices import file_options
from brixel.cli.common import (
    EXISTING,
    EXISTING_FILE,
    OUT_FILE,
    echo_json,
    json_option,
    progress_bar,
    staged,
)
from brixel.errors import InputError
from brixel.formats.choices import Choices
from brixel.progress import within

METHOD_HELP = (
    "auto, none, bias, slope-bias, ss-pfce, residual, new or pooled; "
    "with --paired also ns-pfce, fs-pfce, pds or sst.  [default: auto]"
)
ROUGH_TITLES = {
    "rough_rmse": "RMSE on held-out fruit, too few to do more than compare the methods",
    "disagreement": "RMS difference from the old instrument's predictions, on held-out fruit",
}


@click.command()
@click.argument("model_path", metavar="MODEL", type=EXISTING_FILE)
@click.argument("data", type=EXISTING)
@click.option("--out", required=True, type=OUT_FILE, help="The model, or the CSV sheet, to write.")
@click.option("--method", help=METHOD_HELP)
@click.option("--readings", type=EXISTING_FILE, help="A table of readings, by sample.")
@click.option(
    "--paired", metavar="OLD_DATA", type=EXISTING, help="The same fruit on the old instrument."
)
@click.option(
    "--suggest",
    metavar="N",
    type=click.IntRange(1),
    help="Write a sheet of the N fruit to measure, in place of a model.",
)
@file_options
@json_option
def transfer(
    model_path: Path,
    data: Path,
    out: Path,
    method: str | None,
    readings: Path | None,
    paired: Path | None,
    suggest: int | None,
    file_choices: Choices,
    as_json: bool,
) -> None:
    """Adapt MODEL to the new season, lamp or instrument of DATA."""
    from brixel.formats.csv_writer import write_csv
    from brixel.formats.model_file import read_model, write_model
    from brixel.pipelines import transfer as pipeline
    from brixel.pipelines.load import load_spectra

    if out.resolve() in [path.resolve() for path in (model_path, data, readings, paired) if path]:
        raise InputError("--out would overwrite an input", out.name)
    if suggest:
        _check_sheet(out, method or paired)
    model = read_model(model_path)
    with progress_bar() as progress:
        spectra = load_spectra(data, readings, model, within(progress, 0, 0.3), file_choices)
        if suggest:
            sheet = pipeline.suggest_fruit(model, spectra, suggest)
            with staged(out) as draft:
                write_csv(draft, sheet.header, sheet.rows)
            result: dict[str, Any] = vars(sheet) | {"sheet": str(out)}
        else:
            old = load_spectra(paired, None, model, within(progress, 0.3, 0.4)) if paired else None
            method, stage = (method or "auto").lower(), within(progress, 0.4, 1)
            new, report = pipeline.transfer(model, spectra, method, old, stage, model_path.name)
            with staged(out) as draft:
                write_model(new, draft)
            result = report | {"model": str(out)}
    if as_json:
        echo_json(result)
    elif suggest:
        click.echo(f"Wrote {out}: {len(sheet.fruit)} fruit to measure. Give it back as --readings.")
    else:
        click.echo("\n".join(_summary(result)))


def _check_sheet(out: Path, needless: object) -> None:
    if needless:
        raise InputError("--suggest only lists fruit; drop --method and --paired")
    if out.suffix.lower() != ".csv":
        raise InputError("--suggest writes a sheet, so --out must end in .csv", out.name)
    if out.exists():
        raise InputError("it exists and may hold readings; give --out another name", out.name)


def _summary(report: dict[str, Any]) -> list[str]:
    counts = "{fruit} fruit, {readings} with readings and {paired} paired".format(
        **report["counts"]
    )
    lines = [
        f"Wrote {report['model']}: {report['trait']} from {counts}.",
        f"{report['recipe']}.",
        report["verdict"],
    ]
    if rows := [row | row["held_out"] for row in _with(report, "held_out")]:
        lines += ["", "On held-out fruit", f"{'RMSE':>9} {'R²':>8} {'Bias':>9}"]
        lines += ["{rmse:9.3g} {r2:8.2f} {bias:9.2g}  {label}".format(**row) for row in rows]
    for key, title in ROUGH_TITLES.items():
        if rows := _with(report, key):
            lines += ["", title, *(f"{row[key]:9.3g}  {row['label']}" for row in rows)]
    return lines + ([""] if report["notes"] else []) + report["notes"]


def _with(report: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [row for row in report["methods"] if row[key] is not None]
