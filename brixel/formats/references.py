"""Which white and dark go with a cube, and whether it needs any."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np

from brixel.cube import Cube
from brixel.errors import InputError
from brixel.formats.problems import Problems
from brixel.instrument import ScanSettings
from brixel.scan import Scan

REFERENCE = re.compile(r"(white ?dark|white|dark)(?:[ _-]?ref(?:erence)?(?:[ _-](.+))?)?", re.I)
BRIGHTEST_REFLECTANCE = 2.0
_PANEL_HEIGHT = re.compile(r"(-?\d+(?:\.\d+)?) ?mm")
_REFERENCE_FOLDER = re.compile(r"refs?|references?|white|dark|calibration", re.IGNORECASE)
BIT_CEILINGS = {2**bits - 1 for bits in range(8, 17)}


@dataclass(frozen=True)
class Reference:
    kind: str  # white, dark, or whitedark for the dark at the white's exposure
    tag: str  # what follows WHITEREF_ or DARKREF_, in lower case
    source: str
    cube: Cube | None  # None if it cannot be opened, which is reported where it is found

    @property
    def height_mm(self) -> float | None:
        match = _PANEL_HEIGHT.fullmatch(self.tag)
        return float(match[1]) if match and self.kind == "white" else None

    @property
    def folder(self) -> PurePosixPath:
        """Where the scans that it serves lie."""
        folder = PurePosixPath(self.source).parent
        return folder.parent if _REFERENCE_FOLDER.fullmatch(folder.name) else folder


def as_reference(name: str, source: str, cube: Cube | None) -> Reference | None:
    if not (match := REFERENCE.fullmatch(name)):
        return None
    kind, tag = match[1].lower().replace(" ", ""), (match[2] or "").lower()
    if (kind, tag) == ("dark", "white"):
        kind, tag = "whitedark", ""
    return Reference(kind, tag, source, cube)


def with_references(
    name: str, cube: Cube, references: list[Reference], names: set[str], settings: ScanSettings
) -> Scan | None:
    """None if one of its references cannot be opened. `names` are all the folder's samples."""
    # References in the cube's own folder come before those in the folders above it.
    in_reach = [each for each in references if each.folder in PurePosixPath(cube.source).parents]
    in_reach.sort(key=lambda each: len(each.folder.parts))
    panels = {each.height_mm: each for each in in_reach if each.height_mm is not None}
    picked = [_pick(kind, name, cube, in_reach, names) for kind in ("white", "dark", "whitedark")]
    picked[0] = picked[0] or (panels[min(panels, key=abs)] if panels else None)
    if any(each and not each.cube for each in (*picked, *panels.values())):
        return None
    white, dark, white_dark = (each.cube if each else None for each in picked)
    if scale := _reflectance_scale(cube, white, settings):
        return Scan(
            name, cube, cube, cube, cube, {}, None, replace(settings, reflectance_scale=scale)
        )
    dark = cube if cube.dark_frames else dark
    stack = {mm: panel.cube for mm, panel in sorted(panels.items()) if panel.cube}
    _check(cube, white, dark, [white_dark, *stack.values()])
    assert white and dark
    white_dark = white_dark or (white if white.dark_frames else dark)
    is_headwall = white.header.stem.lower() == "whitereference"
    if is_headwall and not (white.exposure_ms or settings.white_exposure_ms):
        # Headwall takes both references at one exposure, and may state it only for the dark.
        settings = replace(settings, white_exposure_ms=white_dark.exposure_ms)
    return Scan(
        name, cube, white, dark, white_dark, stack if len(stack) > 1 else {}, None, settings
    )


def is_named_reflectance(cube: Cube) -> bool:
    return cube.header.name.lower().startswith("reflectance_")


def _pick(
    kind: str, name: str, cube: Cube, references: list[Reference], names: set[str]
) -> Reference | None:
    """The sample's own reference, or else the nearest one that belongs to no sample."""
    flat = [each for each in references if each.kind == kind and each.height_mm is None]
    own = [each for each in flat if each.tag == name.lower()]
    if not (candidates := own or [each for each in flat if each.tag not in names]):
        return None
    nearest = candidates[-1]
    for other in candidates[:-1]:
        if other.folder == nearest.folder:
            cause = f"both {other.source} and {nearest.source} could be its {kind} reference"
            raise InputError(f"{cause}; remove one, or name it after its sample", cube.source)
    return nearest


def _reflectance_scale(cube: Cube, white: Cube | None, settings: ScanSettings) -> float | None:
    """The stored value of reflectance 1, or None for raw counts."""
    if settings.reflectance_scale:
        return settings.reflectance_scale
    is_named = is_named_reflectance(cube)
    # Resonon gives raw cubes a scale factor too: the detector's ceiling.
    stated = cube.scale_factor if is_named or cube.scale_factor not in BIT_CEILINGS else None
    scale = stated or (1.0 if cube.dtype.kind == "f" else None)
    if scale and 0 < _bright_value(cube) <= BRIGHTEST_REFLECTANCE * scale:
        if is_named or not white:
            return scale
        if stated:
            return None if white.scale_factor == stated else scale
        return scale if _bright_value(white) > 50 * scale else None
    if is_named:
        cause = "it is named as reflectance, but its scale is unknown; set reflectance_scale"
        raise InputError(cause, cube.source)
    return None


def _bright_value(cube: Cube) -> float:
    """Near the top of a thin sample of the values, but under any glints."""
    counts = cube.counts()
    some = counts[tuple(slice(None, None, 1 + size // 24) for size in counts.shape)]
    some = some[np.isfinite(some) & (some != cube.ignore_value) & (some != 0)]
    return float(np.quantile(some.astype(float), 0.9)) if some.size else 0.0


def _check(cube: Cube, white: Cube | None, dark: Cube | None, others: list[Cube | None]) -> None:
    problems = Problems()
    for kind, reference in ("white", white), ("dark", dark):
        if reference is None:
            cause = f"its {kind} reference is missing; add {kind.upper()}REF.hdr and its binary"
            if kind == "white" and not dark:
                cause += ", or set reflectance_scale if the cube is already reflectance"
            problems.add(InputError(cause, cube.source))
    for reference in filter(None, (white, dark, *others)):
        with problems.noted():
            _check_fit(reference, cube)
    ratios = [each and _exposure_ratio(each) for each in (cube, white)]
    if white and ratios[0] and ratios[1] and not np.isclose(ratios[0], ratios[1], rtol=0.01):
        cause = f"its two detectors' exposures are not in the same ratio as in {cube.source}"
        problems.add(InputError(cause, white.source))
    problems.raise_any()


def _exposure_ratio(cube: Cube) -> float | None:
    return (
        cube.exposure_ms and cube.second_exposure_ms and cube.second_exposure_ms / cube.exposure_ms
    )


def _check_fit(reference: Cube, cube: Cube) -> None:
    if reference.samples != cube.samples:
        widths = f"{reference.samples} samples wide, but {cube.source} is {cube.samples}"
        raise InputError(f"the reference is {widths}", reference.source)
    unstated = "band" in (reference.axis.unit, cube.axis.unit)
    if reference.bands != cube.bands or not (
        unstated
        or np.allclose(reference.axis.in_unit(cube.axis.unit).values, cube.axis.values, 1e-3)
    ):
        cause = f"the reference has {reference.axis}, but {cube.source} has {cube.axis}"
        raise InputError(cause, reference.source)
