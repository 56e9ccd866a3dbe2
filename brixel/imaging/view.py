"""One fruit as one scan saw it."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from brixel.imaging.numbering import Place
from brixel.imaging.reflectance import Reflectance, Window
from brixel.scan import Scan
from brixel.spectra import BOTTOM, TOP, WHOLE, Array

MAX_TILT_DEG = 75.0


class Kind(IntEnum):
    """What a pixel shows. Stored masks hold these numbers."""

    BACKGROUND = 0
    CALYX = 1  # and whatever else hangs on the outline
    FLESH = 2
    SPOT = 3  # an achene, a glint or a saturated speck, small enough to map over
    PATCH = 4  # the same, but too large for that


@dataclass(frozen=True, eq=False)
class FruitView:
    """Images cover `window` of the scan."""

    place: Place
    side: str  # A or B on a tray that was turned over
    reflectance: Reflectance
    window: Window
    kinds: Array
    heights_mm: Array | None
    cos_tilt: Array | None
    apex: str | None
    cut_by_frame: bool

    @property
    def name(self) -> str:
        return self.place.name

    @property
    def scan(self) -> Scan:
        return self.reflectance.scan

    @cached_property
    def body(self) -> Array:
        return self.kinds >= Kind.FLESH

    @cached_property
    def flesh(self) -> Array:
        return self.kinds == Kind.FLESH

    @cached_property
    def facing(self) -> Array:
        """Within the tilt limit. Without heights, nothing is known to be past it."""
        if self.cos_tilt is None:
            return np.ones_like(self.flesh)
        return self.cos_tilt >= np.cos(np.radians(MAX_TILT_DEG))

    @cached_property
    def from_apex(self) -> Array | None:
        """0 at the apex and 1 at the base, as a row or a column that broadcasts over the images."""
        if self.apex is None:
            return None
        across = 0 if self.apex in ("left", "right") else 1
        filled = np.flatnonzero(self.body.any(axis=across))
        centres = np.arange(self.body.shape[1 - across]) + 0.5
        share = (centres - filled[0]) / (filled[-1] + 1 - filled[0])
        return np.expand_dims(share if self.apex in ("left", "up") else 1 - share, across)

    @property
    def regions(self) -> dict[str, Array]:
        """Masks that broadcast over the images."""
        whole = {WHOLE: np.ones((1, 1), dtype=bool)}
        if self.from_apex is None:
            return whole
        return whole | {TOP: self.from_apex < 0.5, BOTTOM: self.from_apex >= 0.5}

    @property
    def pitch_mm(self) -> tuple[float, float] | None:
        """A pixel's size along lines and samples; in a rotation scan, at the usual radius."""
        settings = self.scan.settings
        line_mm = settings.line_mm
        if self.scan.rotates and self.heights_mm is not None:
            line_mm = 2 * np.pi * float(np.nanmedian(self.heights_mm)) / self.scan.cube.lines
        return (line_mm, settings.pixel_mm) if line_mm and settings.pixel_mm else None
