"""Numbers as people type them."""

import math
import re
from collections.abc import Iterable

import numpy as np

from brixel.spectra import Array

MISSING = frozenset(
    [
        "",
        "na",
        "n/a",
        "n.a.",
        "#n/a",
        "<na>",
        "nan",
        "nd",
        "n.d.",
        "null",
        "none",
        "-",
        "–",
        "—",
        ".",
    ]
)

# The typographic minus, and the full-width characters of East Asian keyboards.
TO_ASCII = {0x2212: "-", **{code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}}

_PLAIN = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}([.,' \xa0\u202f])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+", re.ASCII
)


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_number(cell: str) -> bool:
    return bool(_PLAIN.fullmatch(cell.translate(TO_ASCII)) or _GROUPED.fullmatch(cell))


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark used by most of those cells that can be read in only one way."""
    clear = "".join(c for c in cells if _PLAIN.fullmatch(c) and not _MAYBE_THOUSANDS.fullmatch(c))
    return "," if clear.count(",") > clear.count(".") else "."


def parse_number(cell: str, mark: str, is_chosen: bool = False) -> float:
    """A cell's value, or NaN if it is missing. A ValueError says what is wrong with it.

    Where the user chose the decimal mark, the other one separates thousands.
    """
    if is_missing(cell):
        return math.nan
    if not is_number(cell):
        raise ValueError(f"'{cell[:40]}' is not a number; correct it or leave the cell empty")
    digits = cell.translate(TO_ASCII)
    if _MAYBE_THOUSANDS.fullmatch(digits) and mark not in digits:
        if is_chosen:
            return float(re.sub("[.,]", "", digits))
        raise ValueError(
            f"'{cell}' is ambiguous: it could be {digits.replace(',', '.')} or "
            f"{re.sub('[.,]', '', digits)}; choose the decimal mark"
        )
    if grouped := _GROUPED.fullmatch(digits):
        digits = digits.replace(grouped[1], "")
    value = float(digits.replace(",", "."))
    if math.isinf(value):
        raise ValueError(f"'{cell[:40]}' is too large to be a measurement")
    return value


def parse_plain_numbers(cells: list[str], mark: str) -> Array | None:
    """Many cells at once, or None if any of them needs `parse_number`."""
    if not all(cells):
        cells = [cell or "nan" for cell in cells]
    joined = "\n".join(cells)
    if joined.encode().translate(None, f"0123456789+-eEnaN\n{mark}".encode()):
        return None
    try:
        values = np.array(cells if mark == "." else joined.replace(",", ".").split("\n"), float)
    except ValueError:
        return None
    return values if len(values) == len(cells) and not np.isinf(values).any() else None
