"""A folder of scans: references, instrument.toml, cubes and height maps."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage

from brixel.simulate.camera import Camera
from brixel.simulate.scene import Scene
from brixel.simulate.settings import Profiler, Rig
from brixel.simulate.views import Grid, centres


class ScanFolder:
    def __init__(self, path: Path | str, rig: Rig, seed: int, **stated: str) -> None:
        """Start the folder. `stated` are further keys for instrument.toml."""
        self.path, self._rig = Path(path), rig
        # Streams of their own: the same seed gives the same fruit on any rig.
        camera_rng, self._profiler_rng = np.random.default_rng([seed, 2]).spawn(2)
        self.camera = Camera(rig, camera_rng)
        self.path.mkdir(parents=True, exist_ok=True)
        self.camera.write_references(self.path)
        settings = _instrument(rig) | stated
        text = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
        (self.path / "instrument.toml").write_text(text, encoding="utf-8")

    def add(
        self,
        name: str,
        scene: Scene,
        height_mm: np.ndarray,
        heights_on: Callable[[Grid], np.ndarray],
    ) -> None:
        """`height_mm` is on the camera's grid; `heights_on` gives the same on any other."""
        self.camera.write_scan(self.path / name, scene)
        if (profiler := self._rig.heights) is None:
            return
        if (profiler.finer, profiler.margin_mm, *profiler.shift_mm) != (1, 0, 0, 0):
            height_mm = heights_on(_profiler_grid(self._rig, profiler))
        measured = _measure(height_mm, profiler, self._profiler_rng)
        tifffile.imwrite(self.path / f"{name}_height.tif", measured)


def _instrument(rig: Rig) -> dict[str, object]:
    settings: dict[str, object] = {"scan": rig.scan, "pixel_mm": rig.pixel_mm}
    settings |= {"line_mm": rig.line_mm} if rig.scan == "line" else {"turn": rig.turn}
    settings |= {"lamp_mm": rig.lamp_mm, "lens_mm": rig.lens_mm}
    if rig.heights and (rig.heights.finer, rig.heights.margin_mm) != (1, 0):
        settings["height_pixel_mm"] = rig.pixel_mm / rig.heights.finer
        if rig.scan == "line":
            settings["height_line_mm"] = rig.line_mm / rig.heights.finer
    return settings


def _profiler_grid(rig: Rig, profiler: Profiler) -> Grid:
    def axis(count: int, pitch_mm: float, shift_mm: float) -> np.ndarray:
        points = round((count + 2 * profiler.margin_mm / pitch_mm) * profiler.finer)
        return centres(points, pitch_mm / profiler.finer) + shift_mm

    across_mm = axis(rig.samples, rig.pixel_mm, profiler.shift_mm[1])
    if rig.scan == "line":
        return Grid(axis(rig.lines, rig.line_mm, profiler.shift_mm[0]), across_mm)
    profiles = round(rig.lines * profiler.finer)  # still exactly one turn
    return Grid(centres(profiles, 2 * np.pi / profiles), across_mm)


def _measure(height_mm: np.ndarray, profiler: Profiler, rng: np.random.Generator) -> np.ndarray:
    measured = rng.normal(height_mm, profiler.noise_mm).astype(np.float32)
    hole_corners = rng.random(measured.shape) < profiler.dropouts / 4
    measured[ndimage.maximum_filter(hole_corners, size=2)] = np.nan
    return measured
