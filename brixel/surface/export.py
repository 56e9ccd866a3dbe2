"""Maps and meshes as files for other programs."""

from pathlib import Path

import numpy as np
import tifffile
import trimesh
from trimesh.visual.color import srgb_to_linear

from brixel.imaging.view import FruitView
from brixel.spectra import Array
from brixel.surface.colours import colourise
from brixel.surface.mesh import Surface

_LINEAR_BYTES = np.rint(255 * srgb_to_linear(np.arange(256) / 255)).astype(np.uint8)


def write_tiff(path: Path, view: FruitView, image: Array) -> None:
    """Float32 over the whole scan, with NaN off this fruit."""
    whole = np.full((view.scan.cube.lines, view.scan.cube.samples), np.nan, dtype=np.float32)
    whole[view.window] = image
    mostly_empty = image.size < 0.1 * whole.size
    tifffile.imwrite(path, whole, photometric="minisblack", compression=mostly_empty and "zlib")


def write_glb(path: Path, surface: Surface, image: Array, scale: tuple[float, float]) -> None:
    """In metres and linear colour, as glTF requires."""
    colours = _LINEAR_BYTES[colourise(surface.sample(image), scale)]
    mesh = trimesh.Trimesh(
        surface.vertices_mm / 1000, surface.faces, vertex_colors=colours, process=False
    )
    mesh.export(path, "glb", include_normals=False)


def write_ply(path: Path, surface: Surface, image: Array, scale: tuple[float, float]) -> None:
    """In mm, with each vertex's `value` beside its colour."""
    values = surface.sample(image)
    mesh = trimesh.Trimesh(
        surface.vertices_mm,
        surface.faces,
        vertex_colors=colourise(values, scale),
        vertex_attributes={"value": values},
        process=False,
    )
    mesh.export(path, "ply", vertex_normal=False)
