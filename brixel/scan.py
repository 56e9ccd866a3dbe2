"""One cube with everything that is needed to correct it."""

from dataclasses import dataclass
from pathlib import Path

from brixel.cube import Cube
from brixel.instrument import ScanSettings


@dataclass(frozen=True, eq=False)
class Scan:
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

    @property
    def rotates(self) -> bool:
        return self.settings.scan == "rotation"

    @property
    def files(self) -> list[Path]:
        cubes = [self.cube, self.white, self.dark, self.white_dark, *self.white_stack.values()]
        paths = [path for cube in cubes for path in (cube.header, cube.binary)]
        return list(dict.fromkeys([*paths, *([self.heights] if self.heights else [])]))
