"""What can be chosen about a simulated rig and the fruit that it scans."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

TABLE_MM = -10.0  # heights count from the face of the white panel, which lies on the table


@dataclass(frozen=True)
class Profiler:
    """The laser profiler that writes height maps. By default it shares the camera's grid."""

    finer: float = 1.0  # profiler points per camera pixel, each way
    margin_mm: float = 0.0  # extra field on every side
    shift_mm: tuple[float, float] = (0.0, 0.0)  # its centre from the camera's: (lines, samples)
    dropouts: float = 0.0  # share of points lost, in holes of 2 x 2
    noise_mm: float = 0.02


@dataclass(frozen=True)
class Rig:
    """The camera, lamp and stage."""

    scan: Literal["line", "rotation"] = "line"
    lines: int = 48
    samples: int = 48
    bands: int = 64
    range_nm: tuple[float, float] = (913.0, 2166.0)
    interleave: Literal["bil", "bip", "bsq"] = "bil"
    pixel_mm: float = 0.0  # 0: the subject fits the frame
    line_mm: float = 0.0  # 0: square pixels
    apex: Literal["right", "left", "up", "down"] = "right"
    turn: Literal["cw", "ccw"] = "cw"  # how the fruit turns, as seen from its apex
    lamp_mm: float = 100.0
    lens_mm: float = 200.0
    lens_falloff: bool = False  # counts also follow the inverse square of the lens distance
    background: Literal["dark", "white"] = "dark"
    heights: Profiler | None = Profiler()
    white_stack: bool = False
    exposure_ms: float = 10.0
    white_exposure_ms: float = 10.0
    noise: float = 1.0  # 1 gives an unaveraged SNV + PLS map about 1 Brix of pixel error
    glare: float = 0.0  # peak of the highlights, in white panels; 3 or more saturates
    dead_elements: int = 0
    drift: float = 0.0  # 1 is a 3 nm wavelength slip and a lamp that cooled after the white
    serial: int = 0  # seeds the detector's fixed patterns, so that batches share them

    def __post_init__(self) -> None:
        if self.scan == "rotation" and self.apex in ("up", "down"):
            raise ValueError("the apex of a rotation scan is left or right")

    @property
    def wavelengths_nm(self) -> np.ndarray:
        """The band centres that the files state."""
        return np.linspace(*self.range_nm, self.bands).round(2)

    @property
    def true_wavelengths_nm(self) -> np.ndarray:
        return self.wavelengths_nm + 3.0 * self.drift

    def framing(self, down_mm: float, across_mm: float) -> Self:
        """This rig with any unstated pitch chosen so that it sees a field of this size."""
        fitting_mm = across_mm / self.samples
        if self.scan == "line" and not self.line_mm:
            fitting_mm = max(fitting_mm, down_mm / self.lines)
        pixel_mm = self.pixel_mm or round(fitting_mm, 5)
        return replace(self, pixel_mm=pixel_mm, line_mm=self.line_mm or pixel_mm)


@dataclass(frozen=True)
class Crop:
    """The population that fruit are drawn from, and how their readings are taken."""

    brix: float = 10.0
    brix_sd: float = 1.5  # between fruit, of one genotype if there are any
    gradient_brix: float = 4.0  # apex minus base
    patchiness_brix: float = 0.3  # standard deviation of smooth patches within a fruit
    disc_mm: float = 0.0  # diameter, on the surface, of a sweeter disc that faces the camera
    disc_brix: float = 3.0
    achenes: bool = True
    calyx: bool = False
    ta_percent: float = 0.8
    season: float = 0.0  # 1 is warmer, firmer fruit with more cell wall, wax and starch
    genotypes: int = 0  # above 0, readings gain `genotype` and `plot` columns
    genotype_sd_brix: float = 1.2
    plots: int = 3  # per genotype
    reading_sd_brix: float = 0.15  # the refractometer's error, before rounding to 0.1


RIG = Rig()
CROP = Crop()
