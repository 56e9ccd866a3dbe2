"""`brixel calibrate`."""

import re
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from brixel.cli.choices import file_options
from brixel.cli.common import (
    EXISTING,
    EXISTING_FILE,
    OUT_FILE,
    SIGMAS,
    classes_option,
    echo_json,
    json_option,
    progress_bar,
    spare_inputs,
    staged,
)
from brixel.errors import InputError
from brixel.formats.choices import Choices

if TYPE_CHECKING:
    from brixel.pipelines.plan import Exclusion

LEADERBOARD_ROWS = 10
SUSPECTS_SHOWN = 10
METHOD_HELP = (
    "auto, pls, ols, ridge, stacking, kiwifruit, blueberry, pear, citrus, grid, or a recipe such "
    "as snv+d1+cars+pls."
)
SPLIT_HELP = "kfold (default), stratified, monte-carlo, kennard-stone or spxy."


@click.command()
@click.argument("data", type=EXISTING)
@click.option("--trait", "traits", required=True, multiple=True, help="A column, or taste_index.")
@click.option("--out", required=True, type=OUT_FILE, help="The model file to write.")
@click.option("--readings", type=EXISTING_FILE, help="A table of readings, by sample.")
@click.option("--method", help=f"{METHOD_HELP}  [default: auto]")
@click.option("--pretreatment", "pretreatments", multiple=True, help="One for the grid; repeat it.")
@click.option("--selector", "selectors", multiple=True, help="One for the grid; repeat it.")
@click.option("--model", "models", multiple=True, help="One for the grid; repeat it.")
@click.option("--split", help=SPLIT_HELP)
@click.option("--leave-out", metavar="COLUMN", help="Hold out each batch, season... in turn.")
@click.option("--folds", type=int, help="Inner and outer folds.  [default: 5]")
@click.option("--test-share", type=float, help="The share of fruit that a split holds out.")
@click.option("--repeats", type=int, help="Monte Carlo splits.  [default: 100]")
@click.option("--seed", type=int, help="Of every random draw.  [default: 0]")
@click.option("--max-components", type=int, help="The most PLS components to try.")
@click.option("--one-standard-error", is_flag=True, default=None, help="Prefer fewer components.")
@click.option(
    "--mappable", is_flag=True, default=None, help="auto: average only models that map fast."
)
@click.option("--bands", type=(float, float), metavar="LOW HIGH", help="The range to use.")
@click.option("--acid-unit", help="% or g/L, where the TA readings state no unit.")
@click.option(
    "--exclude",
    type=(str, str),
    multiple=True,
    metavar="FRUIT REASON",
    help="Leave out SAMPLE, or BATCH::SAMPLE; add ::N to the latter for its Nth scan only.",
)
@click.option(
    "--choose",
    "choice",
    type=click.Choice(["quietest", "reliability"]),
    help="For scans: which map wins.  [default: quietest]",
)
@click.option("--sigmas", type=SIGMAS, help="For scans: reliability's k.  [default: 3]")
@classes_option
@file_options
@json_option
def calibrate(
    data: Path,
    traits: tuple[str, ...],
    out: Path,
    readings: Path | None,
    exclude: tuple[tuple[str, str], ...],
    file_choices: Choices,
    as_json: bool,
    **choices: Any,
) -> None:
    """Fit a model to DATA, and validate it on fruit that took no part in any choice.

    Repeat --trait for several models: OUT.brixel then becomes OUT-brix.brixel and so on.
    """
    from brixel.formats.model_file import write_model
    from brixel.pipelines.calibrate_data import calibrate_data
    from brixel.pipelines.plan import Plan

    map_options = _stated({key: choices.pop(key) for key in ("choice", "sigmas")})
    plan = Plan(**_stated(choices), exclusions=tuple(_exclusion(*pair) for pair in exclude))
    spare_inputs(out, data, readings)
    if plan.method != "auto" and not as_json:
        size = plan.size()
        click.echo(f"Candidates: {size.candidates}; up to {size.fits} fits per trait.", err=True)
    with progress_bar() as progress:
        studies = calibrate_data(
            data, traits, plan, readings, progress, file_choices, **map_options
        )

    paths = _model_paths(out, list(studies))
    with ExitStack() as drafts:
        for study, path in zip(studies.values(), paths, strict=True):
            write_model(study.model, drafts.enter_context(staged(path)))
    reports = [s.report | {"model": str(p)} for s, p in zip(studies.values(), paths, strict=True)]
    if as_json:
        echo_json(reports[0] if len(reports) == 1 else reports[0] | {"studies": reports})
    else:
        click.echo("\n\n".join("\n".join(_summary(report)) for report in reports))


def _stated(choices: dict[str, Any]) -> dict[str, Any]:
    stated = {key: value for key, value in choices.items() if value not in (None, ())}
    if stated.keys() & {"pretreatments", "selectors", "models"}:
        stated.setdefault("method", "grid")
    if stated.get("split") in ("batch", "season", "genotype"):
        stated["leave_out"] = stated.pop("split")
    if "leave_out" in stated and stated.setdefault("split", "leave-out") != "leave-out":
        raise InputError("--leave-out is a split of its own; drop --split")
    return stated


def _exclusion(fruit: str, reason: str) -> Exclusion:
    from brixel.pipelines.plan import Exclusion

    match fruit.split("::"):
        case [batch, sample]:
            return Exclusion(sample, reason, batch)
        case [batch, sample, scan] if scan.isdecimal():
            return Exclusion(sample, reason, batch, scan=int(scan))
    return Exclusion(fruit, reason)


def _model_paths(out: Path, traits: list[str]) -> list[Path]:
    if len(traits) == 1:
        return [out]
    names = [re.sub(r"\W+", "_", trait).strip("_") for trait in traits]
    if len(set(names)) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
    return [out.with_stem(f"{out.stem}-{name}") for name in names]


def _summary(report: dict[str, Any]) -> list[str]:
    figures = report["validation"]
    lines = [
        f"Wrote {report['model']}: {report['trait']} from {report['fruit']} fruit.",
        f"{report['recipe']}.",
        report["verdict"],
        "RMSE {rmse:.3g}, R² {r2:.2f}, RPD {rpd:.2f}, bias {bias:.2g}: {method}.".format(**figures),
    ]
    if imaging := report.get("imaging"):
        usual = sum(imaging["reliabilities"]) / len(imaging["reliabilities"])
        lines.append(
            f"Maps use {imaging['correction_label']}; reliability, unaveraged: {usual:.2f}."
        )
    rows = [row | row["held_out"] for row in report["leaderboard"] if row["held_out"]]
    if len(rows) > 1:
        lines += _table("Leaderboard, on held-out fruit", rows)
    if classes := report.get("classes"):
        lines += _confusion(classes)
    if compared := report["comparison"]:
        lines += _table(f"{compared['label']}. {compared['note']}", compared["rows"])
    if suspects := report["suspects"]:
        lines += ["", f"Worth checking ({len(suspects)}); all are still in the model:"]
        for suspect in suspects[:SUSPECTS_SHOWN]:
            name = "::".join(filter(None, [suspect["batch"], suspect["sample"]]))
            lines.append(f"  {name}: {suspect['why']}")
    return lines + ([""] if report["notes"] else []) + report["notes"]


def _confusion(classes: dict[str, Any]) -> list[str]:
    title = (
        "Classes at {limits[0]:g} and {limits[1]:g} Brix, on held-out fruit: {accuracy:.0%} right, "
        "against {commonest_share:.0%} for always naming the commonest."
    )
    names = classes["names"]
    rows = [["read / graded", *names]]
    rows += [[name, *counts] for name, counts in zip(names, classes["matrix"], strict=True)]
    return ["", title.format(**classes), *("".join(f"{c:>14}" for c in row) for row in rows)]


def _table(title: str, rows: list[dict[str, Any]]) -> list[str]:
    lines = ["{rmse:9.3g} {r2:6.2f} {rpd:6.2f}  {label} {variant}".format(**row) for row in rows]
    header = f"{'RMSE':>9} {'R²':>6} {'RPD':>6}"
    return ["", title, header, *(line.rstrip() for line in lines[:LEADERBOARD_ROWS])]
