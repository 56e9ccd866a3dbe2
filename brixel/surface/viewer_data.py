"""What the browser draws of a fruit, as JSON whose arrays are base64.

Layers are images on one grid, which the viewer wraps round the mesh. So a fruit's shape is stored
once, however many models map it.
"""

import base64
from collections.abc import Mapping
from typing import Any

import numpy as np

from brixel.imaging.averaging import nominal_pitch_mm
from brixel.imaging.fruit_map import FruitMap
from brixel.imaging.view import FruitView
from brixel.spectra import Array
from brixel.surface.mesh import Surface
from brixel.surface.pictures import brightness

FORMAT = 1
_MOST_CELLS = 100_000


def shape_data(view: FruitView, surface: Surface | None) -> dict[str, Any]:
    """The mesh, the brightness and the mask, in `Kind` numbers."""
    lit = np.where(view.body, brightness(view), np.nan).astype(np.float32)
    step = _step(view)
    return {
        "format": FORMAT,
        "scan": view.scan.settings.scan,
        "apex": view.apex,
        "lines": len(view.kinds),
        "step": step,
        "cells": list(view.kinds[::step, ::step].shape),
        "pitch_mm": list(nominal_pitch_mm(view)),
        "layers": _layers(view, {"brightness": lit, "kind": view.kinds}),
        "mesh": surface and _mesh(surface),
    }


def map_data(fruit_map: FruitMap) -> dict[str, Any]:
    """`distance` is unaveraged, in multiples of its limit, and `cover` holds `Cover` numbers."""
    images = {
        "value": fruit_map.values,
        "uncertainty": fruit_map.uncertainty,
        "unaveraged": fruit_map.unaveraged.values,
        "distance": np.sqrt(fruit_map.unaveraged.distances / fruit_map.inlier_limit),
    }
    floats = {name: image.astype(np.float32) for name, image in images.items()}
    return {
        "format": FORMAT,
        "layers": _layers(fruit_map.view, floats | {"cover": fruit_map.cover}),
    }


def _step(view: FruitView) -> int:
    """The window's pixels per cell, each way."""
    return int(np.ceil(np.sqrt(view.kinds.size / _MOST_CELLS)))


def _layers(view: FruitView, images: Mapping[str, Array]) -> dict[str, Any]:
    step = _step(view)
    return {name: _typed(image[::step, ::step]) for name, image in images.items()}


def _mesh(surface: Surface) -> dict[str, Any]:
    return {
        "closed": surface.closed,
        "vertices_mm": _typed(surface.vertices_mm.astype(np.float32)),
        "faces": _counts(surface.faces),
        "pixels": _counts(np.column_stack(surface.pixels)),
    }


def _counts(array: Array) -> dict[str, str]:
    return _typed(array.astype(np.min_scalar_type(array.max())))


def _typed(array: Array) -> dict[str, str]:
    little_endian = array.astype(array.dtype.newbyteorder("<"))
    encoded = base64.b64encode(little_endian.tobytes()).decode()
    return {"dtype": little_endian.dtype.str[1:], "bdata": encoded}
