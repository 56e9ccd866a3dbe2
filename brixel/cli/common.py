"""What every command shares: errors, progress, JSON and all-or-nothing output."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from brixel.errors import InputError
from brixel.progress import Progress

EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUT_FILE = click.Path(dir_okay=False, path_type=Path)
SIGMAS = click.FloatRange(0.5, 6)

json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
classes_option = click.option(
    "--classes",
    "class_limits",
    type=(float, float),
    metavar="LOW HIGH",
    help="For photos: the Brix limits of the sweetness classes.  [default: the model's, or 11 14]",
)


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise Refusal(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise Refusal(str(InputError(error.strerror or str(error), error.filename))) from error


def echo_json(result: Any) -> None:
    click.echo(json.dumps(result, indent=2, allow_nan=False))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Progress on standard error, when that is a terminal."""
    from tqdm import tqdm

    layout = "{percentage:3.0f}% |{bar:30}| {desc}"
    with tqdm(total=1.0, bar_format=layout, disable=None, leave=False) as bar:

        def show(share: float, step: str) -> None:
            bar.set_description_str(step, refresh=False)
            bar.update(share - bar.n)

        yield show


def spare_inputs(out: Path, *inputs: Path | None, own_start: bytes = b"") -> None:
    """Refuse to write over an input, or over a file in an input's folder that is no earlier result.

    A result is a model file, or begins with `own_start`.
    """
    paths = [path.resolve() for path in inputs if path]
    is_input = out.resolve() in paths
    if out.is_file() and not set(paths).isdisjoint(out.resolve().parents):
        with out.open("rb") as file:
            is_own = own_start in file.readline(4096) if own_start else out.suffix == ".brixel"
        is_input = is_input or not is_own
    if is_input:
        raise InputError("--out would overwrite an input", out.name)


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A path to write a file or folder to. It reaches `out` only if the block succeeds."""
    out = out.resolve()
    nearest = next(folder for folder in (out, *out.parents) if folder.is_dir())
    with tempfile.TemporaryDirectory(prefix=".brixel-", dir=nearest) as scratch:
        draft = Path(scratch) / (out.name or "out")
        yield draft
        out.parent.mkdir(parents=True, exist_ok=True)
        if draft.is_dir():
            shutil.copytree(draft, out, copy_function=shutil.move, dirs_exist_ok=True)
        else:
            draft.replace(out)
