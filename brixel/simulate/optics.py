"""Reflectance of fruit tissue and what surrounds it, from absorption bands and Kubelka-Munk.

Band positions follow the usual NIR assignments. Strengths are plausible, not measured.
"""

from dataclasses import dataclass

import numpy as np

# Each band: centre (nm), standard deviation (nm), peak absorption of the pure substance (1/mm).
Bands = tuple[tuple[float, float, float], ...]
WATER: Bands = (
    (755, 25, 0.003),
    (970, 32, 0.042),
    (1195, 48, 0.11),
    (1330, 130, 0.06),
    (1420, 27, 1.2),
    (1465, 48, 2.1),
    (1600, 90, 0.5),
    (1785, 50, 0.65),
    (1925, 36, 9.0),
    (1995, 65, 3.5),
    (2350, 220, 2.4),
)
SUGAR: Bands = (
    (912, 15, 0.04),
    (995, 30, 0.07),
    (1165, 20, 0.3),
    (1205, 26, 0.32),
    (1365, 20, 0.4),
    (1440, 30, 1.2),
    (1580, 58, 2.4),
    (1695, 22, 1.4),
    (1780, 32, 2.0),
    (2090, 55, 6.5),
    (2275, 28, 6.0),
)
# Starch looks much like sugar to the camera, but a refractometer does not see it.
STARCH: Bands = tuple((centre + 8, width, peak) for centre, width, peak in SUGAR)
ACID: Bands = ((1130, 16, 0.25), (1680, 16, 1.6), (1725, 20, 1.8), (1900, 30, 3), (2245, 25, 6))
CELL_WALL: Bands = (
    (1215, 30, 0.3),
    (1365, 22, 0.4),
    (1490, 45, 2.0),
    (1590, 55, 1.3),
    (1780, 40, 1.1),
    (2105, 50, 5.0),
)
OIL: Bands = ((928, 16, 0.05), (1210, 22, 0.7), (1395, 25, 0.4), (1725, 18, 3), (1762, 18, 2))
ANTHOCYANIN: Bands = ((420, 50, 8.0), (515, 42, 14.0))
CHLOROPHYLL: Bands = ((440, 42, 30.0), (600, 50, 4.0), (672, 20, 22.0))
SKIN_REFLECTANCE = 0.03
WATER_SHIFT_NM_PER_C = -0.35  # warmth breaks hydrogen bonds, which moves the bands down


@dataclass(frozen=True)
class Tissue:
    """What, besides sugar, shapes one fruit's spectrum."""

    ta_percent: float
    temperature_c: float
    scattering_per_mm: float  # at 1000 nm
    scattering_power: float
    cell_wall_share: float
    wax_share: float = 0.0
    starch_share: float = 0.0


def absorption_per_mm(bands: Bands, nm: np.ndarray) -> np.ndarray:
    centre, width, peak = np.array(bands).T
    return np.exp(-0.5 * ((nm[:, None] - centre) / width) ** 2) @ peak


def kubelka_munk(absorption: np.ndarray, scattering: np.ndarray) -> np.ndarray:
    """Reflectance of a layer too thick to see through, under a thin skin."""
    ratio = 2 * absorption / scattering
    body = 1 / (1 + ratio + np.sqrt(ratio * (ratio + 2)))
    return SKIN_REFLECTANCE + 0.88 * body


def flesh(nm: np.ndarray, tissue: Tissue, brix: np.ndarray, texture: np.ndarray) -> np.ndarray:
    """Spectra (n, bands) for n values of Brix and of local relative change in scattering."""
    water = absorption_per_mm(WATER, nm - WATER_SHIFT_NM_PER_C * (tissue.temperature_c - 20))
    solids = (
        (ACID, tissue.ta_percent / 100),
        (CELL_WALL, tissue.cell_wall_share),
        (OIL, tissue.wax_share),
        (STARCH, tissue.starch_share),
    )
    water_share = 1 - sum(share for _, share in solids)
    sugarless = water_share * water + _mixture(nm, *solids, (ANTHOCYANIN, 1.0)) + 0.008
    absorption = sugarless + np.outer(brix / 100, absorption_per_mm(SUGAR, nm) - water)
    scattering = tissue.scattering_per_mm * (nm / 1000) ** -tissue.scattering_power
    return kubelka_munk(absorption, np.outer(1 + texture, scattering))


def achene(nm: np.ndarray) -> np.ndarray:
    """Dry, woody and oily, so the water bands are shallow."""
    absorption = _mixture(nm, (WATER, 0.2), (CELL_WALL, 0.35), (OIL, 0.2), (ANTHOCYANIN, 0.3))
    return kubelka_munk(absorption + 0.25 * (1000 / nm) ** 3, np.full_like(nm, 6.0))


def leaf(nm: np.ndarray) -> np.ndarray:
    """Thin and full of air spaces: a flat plateau, and moderate water bands."""
    absorption = _mixture(nm, (WATER, 0.55), (CELL_WALL, 0.15), (CHLOROPHYLL, 1.0))
    return 0.68 * kubelka_munk(absorption + 0.04, np.full_like(nm, 7.0))


def background(nm: np.ndarray, colour: str) -> np.ndarray:
    """Black cloth, or a white plastic board with faint C-H bands."""
    if colour == "dark":
        return 0.02 + 0.004 * nm / 2000
    return 0.93 - 0.02 * absorption_per_mm(OIL, nm)


def dirt(nm: np.ndarray) -> np.ndarray:
    return 0.08 + 0.1 * nm / 2000


def lamp(nm: np.ndarray, kelvin: float) -> np.ndarray:
    """Photons from a halogen lamp by Planck's law, relative to those at 1200 nm."""
    second_radiation_nm_k = 1.4388e7
    photons = (1200 / nm) ** 4 / np.expm1(second_radiation_nm_k / (nm * kelvin))
    return photons * np.expm1(second_radiation_nm_k / (1200 * kelvin))


def lamp_change(nm: np.ndarray, drift: float) -> np.ndarray:
    """The lamp's output now, over its output when the white was taken."""
    return lamp(nm, 2900 - 80 * drift) / lamp(nm, 2900)


def _mixture(nm: np.ndarray, *parts: tuple[Bands, float]) -> np.ndarray:
    return np.sum([share * absorption_per_mm(bands, nm) for bands, share in parts], axis=0)
