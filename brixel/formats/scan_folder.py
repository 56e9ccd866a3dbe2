"""Work out which references, heights and settings belong to each cube of a folder."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from brixel.cube import Cube
from brixel.errors import InputError
from brixel.formats.envi import BINARY_SUFFIXES, open_cube
from brixel.formats.heights import HEIGHT_SUFFIXES
from brixel.formats.text import read_text
from brixel.instrument import ScanSettings
from brixel.scan import Scan

_REFERENCE = re.compile(r"(white|dark)(?:[ _-]?ref(?:erence)?(?:[ _-](.+))?)?", re.IGNORECASE)
_PANEL_HEIGHT = re.compile(r"(-?\d+(?:\.\d+)?) ?mm")
READINGS_NAMES = ("readings.csv", "readings.tsv", "readings.xlsx", "readings.xls")
_FOR_WHITE = "white"  # DARKREF_WHITE is the dark at the white's exposure


@dataclass(frozen=True)
class ScanFolder:
    scans: list[Scan]
    readings: Path | None
    stated: dict[str, Any]  # what its instrument.toml says
    unused: list[str]  # files that were not taken for anything


@dataclass(frozen=True)
class _Reference:
    kind: str
    tag: str  # what follows WHITEREF_ or DARKREF_, in lower case
    cube: Cube

    @property
    def height_mm(self) -> float | None:
        match = _PANEL_HEIGHT.fullmatch(self.tag)
        return float(match[1]) if match and self.kind == "white" else None


def list_files(folder: Path) -> list[Path]:
    """Visible files at any depth, with S2 before S10."""
    found = [
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
    ]
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


def holds_scans(folder: Path) -> bool:
    return any(path.suffix.lower() in (".hdr", ".raw") for path in list_files(folder))


def read_scan_folder(
    folder: Path,
    defaults: Mapping[str, Any] | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> ScanFolder:
    """Settings come from `overrides`, then the folder's instrument.toml, then `defaults`."""
    files = list_files(folder)
    settings_file = _only(files, ["instrument.toml"], folder)
    stated = _read_settings(settings_file) if settings_file else {}
    settings = ScanSettings.from_mapping({**(defaults or {}), **stated, **(overrides or {})})

    scenes, references = _open_cubes(files, folder)
    names = {name.lower() for name in scenes}
    scans = []
    for name, cube in scenes.items():
        heights = _only(files, [f"{name}_height{end}" for end in HEIGHT_SUFFIXES], folder)
        scans.append(_assemble(name, cube, references, names, heights, settings))

    readings = _only(files, READINGS_NAMES, folder)
    used = {settings_file, readings, *(path for scan in scans for path in scan.files)}
    used |= {path for each in references for path in (each.cube.header, each.cube.binary)}
    unused = [path.relative_to(folder) for path in files if path not in used]
    _refuse_strays(unused)
    return ScanFolder(scans, readings, stated, [path.as_posix() for path in unused])


def _only(files: list[Path], names: Iterable[str], folder: Path) -> Path | None:
    wanted = {name.lower() for name in names}
    found = [path for path in files if path.name.lower() in wanted]
    if len(found) > 1:
        first, second = (path.relative_to(folder).as_posix() for path in found[:2])
        raise InputError(f"{first} is there for the same purpose; keep one of them", second)
    return found[0] if found else None


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        stated = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"it is not valid TOML: {error}", path.name) from error
    checked = ScanSettings.from_mapping(stated, path.name)
    return {key.lower(): getattr(checked, key.lower()) for key in stated}


def _open_cubes(files: list[Path], folder: Path) -> tuple[dict[str, Cube], list[_Reference]]:
    scenes: dict[str, Cube] = {}
    references = []
    taken: dict[str, str] = {}
    for header in (path for path in files if path.suffix.lower() == ".hdr"):
        cube = open_cube(header, header.relative_to(folder).as_posix())
        stem = Path(header.stem)  # x.bil.hdr names the sample x
        name = stem.stem if stem.suffix.lower() in BINARY_SUFFIXES else stem.name
        if match := _REFERENCE.fullmatch(name):
            references.append(_Reference(match[1].lower(), (match[2] or "").lower(), cube))
        elif (first := taken.setdefault(name.lower(), cube.source)) != cube.source:
            raise InputError(f"{first} names the same sample; rename one of them", cube.source)
        else:
            scenes[name] = cube
    if not scenes:
        raise InputError("there is no scan of fruit (an ENVI .hdr with its binary)", folder.name)
    return scenes, references


def _refuse_strays(unused: list[Path]) -> None:
    for path in unused:
        if path.suffix.lower() in (".raw", ".bil", ".bip", ".bsq", ".hyspex"):
            raise InputError(f"its header, {path.stem}.hdr, is missing", path.as_posix())
        if path.stem.lower().endswith("_height") and path.suffix.lower() in HEIGHT_SUFFIXES:
            raise InputError("no scan has the name of this height map", path.as_posix())


def _assemble(
    name: str,
    cube: Cube,
    references: list[_Reference],
    names: set[str],
    heights: Path | None,
    settings: ScanSettings,
) -> Scan:
    # References in the cube's own folder come before those in the folders above it.
    in_reach = [each for each in references if each.cube.header.parent in cube.header.parents]
    in_reach.sort(key=lambda each: len(each.cube.header.parts))
    panels = {each.height_mm: each.cube for each in in_reach if each.height_mm is not None}
    white = _pick("white", name, cube, in_reach, names)
    if white is None and panels:
        white = panels[min(panels, key=abs)]
    dark = _pick("dark", name, cube, in_reach, names)
    if white is None or dark is None:
        kind = "white" if white is None else "dark"
        cause = f"its {kind} reference is missing; add {kind.upper()}REF.hdr and its binary"
        raise InputError(cause, cube.source)
    darks = {each.tag: each.cube for each in in_reach if each.kind == "dark"}
    stack = dict(sorted(panels.items())) if len(panels) > 1 else {}
    scan = Scan(name, cube, white, dark, darks.get(_FOR_WHITE, dark), stack, heights, settings)
    for reference in (white, dark, scan.white_dark, *stack.values()):
        _check_fit(reference, cube)
    return scan


def _pick(
    kind: str, name: str, cube: Cube, references: list[_Reference], names: set[str]
) -> Cube | None:
    """The sample's own reference, or else the nearest one that belongs to no sample."""
    flat = [each for each in references if each.kind == kind and each.height_mm is None]
    own = [each for each in flat if each.tag == name.lower()]
    shared = [each for each in flat if each.tag not in {*names, _FOR_WHITE}]
    if not (candidates := own or shared):
        return None
    nearest = candidates[-1].cube
    for other in (each.cube for each in candidates[:-1]):
        if other.header.parent == nearest.header.parent:
            cause = f"both {other.source} and {nearest.source} could be its {kind} reference"
            raise InputError(f"{cause}; remove one, or name it after its sample", cube.source)
    return nearest


def _check_fit(reference: Cube, cube: Cube) -> None:
    if reference.samples != cube.samples:
        widths = f"{reference.samples} samples wide, but {cube.source} is {cube.samples}"
        raise InputError(f"the reference is {widths}", reference.source)
    unstated = "band" in (reference.axis.unit, cube.axis.unit)
    if reference.bands != cube.bands or not (
        unstated or np.allclose(reference.axis.values, cube.axis.values, rtol=1e-3)
    ):
        cause = f"the reference has {reference.axis}, but {cube.source} has {cube.axis}"
        raise InputError(cause, reference.source)
