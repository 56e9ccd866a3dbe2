"""What the plots of lots and of genotypes share."""

from collections.abc import Sequence
from typing import Any

from apps.registry.figures import Figure

BLUE, ORANGE, GREEN, INK = "#0072b2", "#d55e00", "#009e73", "#1c2027"


def error_bars(estimates: Sequence[dict[str, Any]], colour: str, thickness: float = 1.5) -> Figure:
    """Of estimates with a `value`, a `low` and a `high`."""
    return {
        "array": [each["high"] - each["value"] for each in estimates],
        "arrayminus": [each["value"] - each["low"] for each in estimates],
        "color": colour,
        "thickness": thickness,
        "width": 0,
    }


def upright(x: float, words: str = "") -> Figure:
    line = {"color": INK, "width": 1.2, "dash": "dash"}
    label = {
        "text": words,
        "textposition": "end",
        "textangle": 0,
        "xanchor": "left",
        "yanchor": "top",
    }
    ends = {"yref": "paper", "y0": 0, "y1": 1, "x0": x, "x1": x}
    return {"type": "line", "line": line, "label": label, **ends}
