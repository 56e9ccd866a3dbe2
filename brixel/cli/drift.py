"""`brixel drift`."""

import textwrap
from pathlib import Path
from typing import Any

import click

from brixel.cli.choices import file_options
from brixel.cli.common import EXISTING, EXISTING_FILE, echo_json, json_option, progress_bar
from brixel.formats.choices import Choices

FIGURES = {"bias": "Bias", "sep": "SEP", "slope": "Slope", "reliability": "Reliability"}


@click.command()
@click.argument("model_path", metavar="MODEL", type=EXISTING_FILE)
@click.argument("data", type=EXISTING)
@click.option("--readings", type=EXISTING_FILE, help="A table of check readings, by sample.")
@file_options
@json_option
def drift(
    model_path: Path, data: Path, readings: Path | None, file_choices: Choices, as_json: bool
) -> None:
    """Tell whether MODEL still holds for each batch in DATA."""
    from brixel.formats.model_file import read_model
    from brixel.pipelines.drift_files import drift_of_path

    model = read_model(model_path)
    with progress_bar() as progress:
        reports = drift_of_path(model, data, readings, progress, file_choices)
    if as_json:
        echo_json({"batches": reports})
    else:
        click.echo("\n\n".join(_text(report, data.name) for report in reports))


def _text(report: dict[str, Any], source: str) -> str:
    counts, checks = report["counts"], report["checks"]
    heading = (
        f"{report['batch'] or source}: {report['verdict'].replace('_', ' ')} "
        f"({counts['fruit']} fruit, {counts['readings']} check readings)"
    )
    reasons = [
        textwrap.fill(reason, 88, initial_indent="  - ", subsequent_indent="    ")
        for reason in report["reasons"]
    ]
    figures = [_figure(label, checks[name]) for name, label in FIGURES.items() if name in checks]
    return "\n".join([heading, *reasons, *figures])


def _figure(label: str, check: dict[str, Any]) -> str:
    sides = zip(("below", "above"), check["drift"], strict=True)
    limits = " or ".join(f"{side} {limit:.3g}" for side, limit in sides if limit is not None)
    return f"  {label:<12}{check['value']:>8.3g}  {check['level']:<6} drift is {limits}"
