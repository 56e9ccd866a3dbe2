"""What the browser draws of a fruit, as JSON whose arrays are base64, as plotly.js takes them."""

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
_FLAT_PIXELS = 40_000


def shape_data(view: FruitView, surface: Surface | None) -> dict[str, Any]:
    """A fruit that has no map: its mesh, its brightness and its mask, in `Kind` numbers."""
    lit = np.where(view.body, brightness(view), np.nan).astype(np.float32)
    return _data(view, surface, {"brightness": lit, "kind": view.kinds})


def map_data(fruit_map: FruitMap, surface: Surface | None) -> dict[str, Any]:
    """`distance` is unaveraged and squared, and `cover` holds `Cover` numbers."""
    layers = {
        "value": fruit_map.values,
        "uncertainty": fruit_map.uncertainty,
        "unaveraged": fruit_map.unaveraged.values,
        "distance": fruit_map.unaveraged.distances,
        "kind": fruit_map.view.kinds,
        "cover": fruit_map.cover,
    }
    return _data(fruit_map.view, surface, layers) | {"inlier_limit": fruit_map.inlier_limit}


def _data(view: FruitView, surface: Surface | None, layers: Mapping[str, Array]) -> dict[str, Any]:
    step = int(np.ceil(np.sqrt(view.kinds.size / _FLAT_PIXELS)))
    flat = {
        "step": step,  # the window's pixels per cell, each way
        "shape": list(view.kinds[::step, ::step].shape),
        "pitch_mm": list(nominal_pitch_mm(view)),
        "pitch_is_stated": view.pitch_mm is not None,
        "layers": {name: _typed(image[::step, ::step]) for name, image in layers.items()},
    }
    mesh = surface and {
        "closed": surface.closed,
        **dict(zip("xyz", map(_typed, surface.vertices_mm.T.astype(np.float32)), strict=True)),
        **dict(zip("ijk", map(_typed, surface.faces.T.astype(np.uint16)), strict=True)),
        "line": _typed(surface.pixels[0].astype(np.uint32)),
        "sample": _typed(surface.pixels[1].astype(np.uint16)),
        "layers": {name: _typed(surface.sample(image)) for name, image in layers.items()},
    }
    facts = {"format": FORMAT, "scan": view.scan.settings.scan, "apex": view.apex}
    return facts | {"flat": flat, "mesh": mesh}


def _typed(array: Array) -> dict[str, str]:
    little_endian = array.astype(array.dtype.newbyteorder("<"))
    encoded = base64.b64encode(little_endian.tobytes()).decode()
    return {"dtype": little_endian.dtype.str[1:], "bdata": encoded}
