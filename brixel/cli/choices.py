"""The options that settle how ambiguous files are read, for any command that takes DATA."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from brixel.formats.choices import OPTIONS, ROLES, Choices

_PAIRS = {
    "roles": ("--role", "COLUMN=ROLE", f"A column's role: {', '.join(ROLES)}."),
    "ids": ("--rename", "OLD=NEW", "Give a fruit another id."),
    "units": ("--unit", "TRAIT=UNIT", "The unit of readings that state none."),
}
_SINGLES = {
    "acid": "The acid that TA is expressed as.",
    "layout": "Whether each scan is a row or a column.",
    "axis_unit": "The unit of bands that state none.",
    "signal": "The signal type of spectra that state none.",
    "spectrum": "Which signal to take from a file that holds several.",
    "decimal": "The decimal mark.",
    "repeat_mark": "With _, the scans A_1 and A_2 are repeats of fruit A.",
    "same_ids": "What one id in several tables or folders means.",
}


def file_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options, and hand them to the command as `file_choices: Choices`."""

    @wraps(command)
    def with_choices(*args: Any, **options: Any) -> Any:
        stated = {key: options.pop(f"file_{key}") for key in (*_PAIRS, *_SINGLES, "skip")}
        return command(*args, file_choices=Choices.from_mapping(stated), **options)

    options = [
        click.option(flag, f"file_{key}", multiple=True, metavar=form, help=text, callback=_paired)
        for key, (flag, form, text) in _PAIRS.items()
    ]
    for key, text in _SINGLES.items():
        kind = click.Choice(OPTIONS[key]) if key in OPTIONS else str
        options.append(
            click.option(f"--{key.replace('_', '-')}", f"file_{key}", type=kind, help=text)
        )
    options.append(
        click.option("--skip", "file_skip", multiple=True, metavar="FILE", help="Leave a file out.")
    )
    decorated: Callable[..., Any] = with_choices
    for option in reversed(options):
        decorated = option(decorated)
    return decorated


def _paired(context: click.Context, option: click.Parameter, pairs: tuple[str]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter(f"write it as {option.metavar}")
    return {name: value for name, _, value in (pair.rpartition("=") for pair in pairs)}
