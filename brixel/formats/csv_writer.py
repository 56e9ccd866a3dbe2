"""CSV that is safe to open in a spreadsheet."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Protocol

import numpy as np

from brixel.formats.numbers import is_number

# Text that already starts with apostrophes gets one more, so that reading can always remove one.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")


class TextStream(Protocol):
    def write(self, text: str, /) -> object: ...


def write_csv(
    target: Path | str | TextStream, header: Sequence[str], rows: Iterable[Iterable[object]]
) -> None:
    """Write UTF-8. NaN and None are blank, and text that could run gets a leading apostrophe."""
    if isinstance(target, Path | str):
        with Path(target).open("w", encoding="utf-8", newline="") as file:
            write_csv(file, header, rows)
    else:
        append_rows(target, chain([header], rows))


def append_rows(target: TextStream, rows: Iterable[Iterable[object]]) -> None:
    """For a table that is written in pieces."""
    csv.writer(target).writerows(map(_cell, row) for row in rows)


def restore_text(cell: str) -> str:
    """Undo the apostrophe that `write_csv` puts before a would-be formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: object) -> str:
    if value is None or (isinstance(value, float | np.floating) and math.isnan(value)):
        return ""
    text = str(value)
    return f"'{text}" if _FORMULA.match(text) and not is_number(text) else text
