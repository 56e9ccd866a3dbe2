"""One cube with everything that is needed to correct it."""

from dataclasses import dataclass, replace
from pathlib import Path

from brixel.cube import Cube, Level
from brixel.instrument import ScanSettings


@dataclass(frozen=True, eq=False)
class Scan:
    """A cube that is already reflectance is given as its own white, and one that ends in dark
    frames as its own dark. So a scan can be put together again from the names of its headers.
    """

    name: str
    cube: Cube
    white: Cube
    dark: Cube
    white_dark: Cube  # the dark that goes with the whites
    white_stack: dict[float, Cube]  # by the panel's height in mm, rising; empty or two or more
    heights: Path | None
    settings: ScanSettings
    # Moves the height map over the cube by (lines, samples), on top of the registration.
    height_offset_px: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        own: dict[str, object]
        if not self.is_reflectance:
            own = {role: getattr(self, role).dark_frames for role in ("dark", "white_dark")}
        elif isinstance(self.white, Level):
            own = {}
        else:
            scale = self.settings.reflectance_scale or self.cube.scale_factor or 1.0
            zero = Level.of(self.cube, 0.0)
            own = {"white": Level.of(self.cube, scale), "dark": zero, "white_dark": zero}
            own["settings"] = replace(
                self.settings, exposure_ms=None, white_exposure_ms=None, saturation_counts=None
            )
        for role, value in own.items():
            object.__setattr__(self, role, value or getattr(self, role))

    @property
    def rotates(self) -> bool:
        return self.settings.scan == "rotation"

    @property
    def is_reflectance(self) -> bool:
        return self.white.header == self.cube.header

    @property
    def files(self) -> list[Path]:
        cubes = [self.cube, self.white, self.dark, self.white_dark, *self.white_stack.values()]
        paths = [path for cube in cubes for path in (cube.header, cube.binary)]
        return list(dict.fromkeys([*paths, *([self.heights] if self.heights else [])]))
