"""One strawberry's shape and sweetness, as functions of position on its surface.

A position is `x`, in mm along the axis from base to apex, and `angle`, in radians about it.
Seen from the apex, the angle grows anticlockwise. Angle 0 faces the camera of a line scan.
"""

import numpy as np
from scipy.spatial import KDTree

from brixel.simulate.settings import Crop

GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
SKIN_PER_ACHENE_MM2 = 13.0
ACHENE_RADIUS_MM = 0.48
ACHENE_SQUEEZE = np.array([0.72, 1.0, 1.0])  # achenes and their dimples are longer along the axis
STALK_MM = 6.5


def to_points(x: np.ndarray, angle: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Right-handed mm (..., 3): x towards the apex, z out through angle 0."""
    return np.stack(np.broadcast_arrays(x, -radius * np.sin(angle), radius * np.cos(angle)), -1)


class Patches:
    """A smooth random field in space with unit variance, as a sum of plane waves."""

    def __init__(self, rng: np.random.Generator, waves: int = 8) -> None:
        direction = rng.normal(size=(3, waves))
        wavelength_mm = rng.uniform(14, 30, waves)
        self._wave = 2 * np.pi * direction / np.linalg.norm(direction, axis=0) / wavelength_mm
        self._phase = rng.uniform(0, 2 * np.pi, waves)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return np.cos(points @ self._wave + self._phase).sum(-1) * np.sqrt(2 / self._phase.size)


class Calyx:
    """Pointed sepals that lie over the shoulders, a ring that stands up, and a stalk."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._count = int(rng.integers(7, 10))
        self._phase = rng.uniform(0, 2 * np.pi)
        self._size = rng.uniform(0.75, 1.1, self._count)

    def _sepal(self, angle: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nearest sepal's size, and how far off its midrib the angle is (0 to 1)."""
        place = (angle + self._phase) / (2 * np.pi) * self._count
        return self._size[np.floor(place).astype(int) % self._count], 2 * np.abs(place % 1 - 0.5)

    def radius_mm(self, x: np.ndarray, angle: np.ndarray, body_mm: np.ndarray) -> np.ndarray:
        """Distance from the axis to the leaf, 0 where there is none."""
        size, off_midrib = self._sepal(angle)
        reach = np.clip(x / (7.5 * size), 0, None)
        is_draped = (x > 0) & (off_midrib < 1 - reach**1.5)
        draped = is_draped * (body_mm + 0.5 + 0.9 * reach**2 + 0.4 * (1 - off_midrib))
        size, off_midrib = self._sepal(angle + np.pi / self._count)
        blade = size * (1 - off_midrib) ** 1.3
        standing = (4 + 9 * blade) * (1 - np.abs(x + 3.2 * blade) / (1.2 + 2.6 * blade))
        stalk = 1.2 * ((x > -STALK_MM) & (x < 1))
        return np.maximum(np.maximum(draped, standing), stalk)


class Strawberry:
    def __init__(self, crop: Crop, mean_brix: float, rng: np.random.Generator) -> None:
        self._crop, self._mean_brix = crop, mean_brix
        self.length_mm = rng.uniform(33, 41)
        self._half_width_mm = self.length_mm * rng.uniform(0.39, 0.45)
        self._taper = rng.uniform(0.56, 0.7)
        self._shoulder = rng.uniform(4.5, 6.5)
        # Order 1 bends the fruit, 2 flattens it, and the rest are lobes on the shoulders.
        self._lobe_size = rng.uniform(0.3, 1, 5) * [0.14, 0.05, 0.035, 0.02, 0.022]
        self._lobe_phase = rng.uniform(0, 2 * np.pi, 5)
        self._gradient_brix = crop.gradient_brix * rng.uniform(0.75, 1.25)
        self._patches, self.texture = Patches(rng), Patches(rng)
        calyx = Calyx(rng)  # drawn either way, so that the option changes nothing else
        self._calyx = calyx if crop.calyx else None
        self._widest = self._outline(np.linspace(0, 1, 200)).max()
        self._achenes = KDTree(self._achene_points(rng) * ACHENE_SQUEEZE)

    def _outline(self, along: np.ndarray) -> np.ndarray:
        """A cone, rounded into broad shoulders at one end and a blunt tip at the other."""
        ends = (1 - (1 - along) ** self._shoulder) * (1 - along**8)
        return np.sqrt(ends) * (1 - self._taper * along**1.55)

    def _smooth_mm(self, x: np.ndarray, angle: np.ndarray) -> np.ndarray:
        along = np.clip(x / self.length_mm, 0, 1)
        weights = (along**2, 1.0, 1 - 0.5 * along, 1 - along, (1 - along) ** 2)
        lobes = sum(
            self._lobe_size[n] * weight * np.cos((n + 1) * angle + self._lobe_phase[n] + along)
            for n, weight in enumerate(weights)
        )
        return self._half_width_mm / self._widest * self._outline(along) * (1 + lobes)

    def _achene_points(self, rng: np.random.Generator) -> np.ndarray:
        """A golden-angle spiral, which crowds a little towards the tip as real achenes do."""
        along = (1 - np.cos(np.linspace(0, np.pi, 200))) / 2
        x, radius = along * self.length_mm, self._outline(along) / self._widest
        radius = radius * self._half_width_mm
        rings_mm2 = 2 * np.pi * radius * np.hypot(np.gradient(x), np.gradient(radius))
        count = np.cumsum(rings_mm2 * (0.8 + 0.5 * along**2)) / SKIN_PER_ACHENE_MM2
        number = np.arange(4, count[-1] - 0.5)
        x = np.interp(number, count, x)
        angle = number * GOLDEN_ANGLE + rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.012, x.size)
        return to_points(x, angle, self._smooth_mm(x, angle))

    def _achene_distance_mm(self, points: np.ndarray) -> np.ndarray:
        if not self._crop.achenes:
            return np.full(points.shape[:-1], np.inf)
        return self._achenes.query(points * ACHENE_SQUEEZE)[0]

    def body_mm(self, x: np.ndarray, angle: np.ndarray) -> np.ndarray:
        """Distance from the axis to the skin, dimples included; 0 past either end."""
        smooth = self._smooth_mm(x, angle)
        distance = self._achene_distance_mm(to_points(x, angle, smooth))
        relief = 0.26 * np.exp(-((distance / 0.45) ** 2)) - 0.4 * np.exp(-(distance**2))
        return smooth + relief * np.minimum(smooth / 4, 1)

    def radius_mm(self, x: np.ndarray, angle: np.ndarray) -> np.ndarray:
        """Distance from the axis to whatever is outermost, skin or leaf."""
        body = self.body_mm(x, angle)
        return np.maximum(body, self._calyx.radius_mm(x, angle, body)) if self._calyx else body

    def is_calyx(self, x: np.ndarray, angle: np.ndarray) -> np.ndarray:
        if self._calyx is None:
            return np.zeros(x.shape, bool)
        body = self.body_mm(x, angle)
        return self._calyx.radius_mm(x, angle, body) > body

    def is_achene(self, x: np.ndarray, angle: np.ndarray) -> np.ndarray:
        points = to_points(x, angle, self._smooth_mm(x, angle))
        return self._achene_distance_mm(points) < ACHENE_RADIUS_MM

    def disc_distance_mm(self, points: np.ndarray) -> np.ndarray:
        """Distance over the skin from the disc's centre, taking the skin there as a sphere."""
        x, angle = np.array([0.42 * self.length_mm]), np.zeros(1)
        radius = self._smooth_mm(x, angle)
        chord = np.linalg.norm(points - to_points(x, angle, radius), axis=-1)
        return 2 * radius * np.arcsin(np.minimum(chord / (2 * radius), 1))

    def in_disc(self, points: np.ndarray) -> np.ndarray:
        return self.disc_distance_mm(points) < self._crop.disc_mm / 2

    def brix(self, points: np.ndarray) -> np.ndarray:
        along = np.clip(points[..., 0] / self.length_mm, 0, 1)
        return (
            self._mean_brix
            + self._gradient_brix * (along - 0.45)  # the broad base holds more of the fruit
            + self._crop.patchiness_brix * self._patches(points)
            + self._crop.disc_brix * self.in_disc(points)
        )

    def volume_and_width(self) -> tuple[float, float]:
        """Volume (mm3) and greatest diameter across the axis (mm), without the calyx."""
        steps = 64
        middles = (np.arange(steps) + 0.5) / steps
        radius = self.body_mm(middles[:, None] * self.length_mm, middles * 2 * np.pi)
        diameter = radius + np.roll(radius, steps // 2, axis=1)
        return float(np.pi * np.mean(radius**2) * self.length_mm), float(diameter.max())
