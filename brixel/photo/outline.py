"""A fruit's outline in a photo, and what can be wrong with a photo."""

from dataclasses import dataclass

import numpy as np

from brixel.spectra import Array

NO_FRUIT, CUT, SEVERAL = "no_fruit", "cut", "several"
FLAGS = {
    NO_FRUIT: "no fruit was found in the photo",
    CUT: "the fruit is cut by the frame",
    SEVERAL: "the photo shows several fruit",
}
# An edge this near the frame, as a share of the fruit's size, cannot be told from the frame.
FRAME_MARGIN = 0.01


@dataclass(frozen=True, eq=False)
class Outline:
    """Positions are (x, y) in pixels from the top left corner of the upright photo."""

    points: Array  # a closed polygon, as (points, 2)
    frame: tuple[int, int]  # width and height
    seed: tuple[float, float]
    threshold: float | None  # of the correlation's R2; None where the colour sweep did better

    @property
    def box(self) -> list[int]:
        """Left, top, right and bottom."""
        return np.rint([*self.points.min(axis=0), *self.points.max(axis=0)]).astype(int).tolist()

    @property
    def share(self) -> float:
        """Of the frame, in percent."""
        x, y = self.points.T
        area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
        return float(100 * area / (self.frame[0] * self.frame[1]))

    @property
    def cut(self) -> bool:
        gap = min(self.points.min(), (self.frame - self.points).min())
        return bool(gap <= FRAME_MARGIN * np.ptp(self.points, axis=0).max())


def flag_of(outlines: list[Outline]) -> str:
    """A key of FLAGS, or empty for a photo of one whole fruit."""
    if len(outlines) != 1:
        return SEVERAL if outlines else NO_FRUIT
    return CUT if outlines[0].cut else ""
