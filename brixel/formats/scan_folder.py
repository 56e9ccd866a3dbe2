"""Work out which references, heights and settings belong to each cube of a folder."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from brixel.cube import Cube
from brixel.errors import InputError
from brixel.formats.archive import CLUTTER, MAX_FILES
from brixel.formats.batch_folders import in_batch
from brixel.formats.envi import cube_name, find_binary, open_cube
from brixel.formats.heights import HEIGHT_SUFFIXES, stated_pitch
from brixel.formats.problems import Problems
from brixel.formats.readings import read_readings
from brixel.formats.references import (
    REFERENCE,
    Reference,
    as_reference,
    is_named_reflectance,
    with_references,
)
from brixel.formats.text import read_text
from brixel.instrument import ScanSettings
from brixel.readings import Readings
from brixel.scan import Scan

READINGS_NAMES = ("readings.csv", "readings.tsv", "readings.xlsx", "readings.xls")
MAX_SETTINGS_BYTES = 1 << 16
_CUBE_SUFFIXES = (".raw", ".bil", ".bip", ".bsq", ".hyspex")
_UNNAMED = re.compile(r"raw(?:_0)?|data|measurement", re.IGNORECASE)  # the folder names the shot
_HEIGHTS = re.compile(r"(.+)[_ -]heights?", re.IGNORECASE)

Files = Mapping[str, Path]  # by the name that messages give: the path within what was handed in


@dataclass(frozen=True)
class ScanFolder:
    scans: list[Scan]
    readings: list[Readings]
    stated: dict[str, Any]  # what its outermost instrument.toml says
    unused: list[str]  # files that were not taken for anything


@dataclass(frozen=True)
class FoundScans:
    scans: list[Scan]
    stated: dict[str, Any]
    kinds: dict[str, str]  # by file: scan, white, dark, heights, settings or duplicate


def list_files(folder: Path) -> list[Path]:
    """Visible files at any depth, with S2 before S10."""
    visible = (
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(p[0] == "." or CLUTTER.fullmatch(p) for p in path.relative_to(folder).parts)
    )
    found = list(islice(visible, MAX_FILES + 1))
    if len(found) > MAX_FILES:
        raise InputError(f"it holds more than the limit of {MAX_FILES:,} files", folder.name)
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


def named_files(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in list_files(folder)}


def holds_scans(folder: Path) -> bool:
    return any(path.suffix.lower() in (".hdr", *_CUBE_SUFFIXES) for path in list_files(folder))


def read_scan_folder(
    folder: Path,
    defaults: Mapping[str, Any] | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> ScanFolder:
    """Settings come from `overrides`, then the folder's instrument.toml, then `defaults`."""
    files, problems = named_files(folder), Problems()
    found = gather_scans(files, problems, defaults, overrides)
    readings = _only([n for n, p in files.items() if p.name.lower() in READINGS_NAMES], problems)
    problems.raise_any()
    if not found.scans:
        raise InputError("there is no scan of fruit (an ENVI .hdr with its binary)", folder.name)
    unused = [n for n in files if found.kinds.get(n, "duplicate") == "duplicate" and n != readings]
    tables = [read_readings(files[readings])] if readings else []
    return ScanFolder(found.scans, tables, found.stated, unused)


def gather_scans(
    files: Files,
    problems: Problems,
    defaults: Mapping[str, Any] | None = None,
    overrides: Mapping[str, Any] | None = None,
    batches: Mapping[str, str] | None = None,
) -> FoundScans:
    """The scans that are whole. What is wrong with the others goes to `problems`.

    `batches` says, by file, which batch's name goes before its scan's.
    """
    batch_of = defaultdict(str, batches or {})
    kinds: dict[str, str] = {}
    stated = _read_all_settings(files, kinds, problems)
    scenes, references = _open_cubes(files, batch_of, kinds, problems)
    best = [_best(cubes, references, kinds, problems) for cubes in scenes.values()]
    heights = _height_maps(files, batch_of, set(scenes), kinds, problems)

    def assemble(name: str, cube: Cube) -> Scan | None:
        own = [keys for at, keys in stated.items() if at in PurePosixPath(cube.source).parents]
        layers = [defaults or {}, *own, overrides or {}]
        settings = ScanSettings.from_mapping({k: v for each in layers for k, v in each.items()})
        scan = with_references(name, cube, references, names, settings)
        scan = scan and replace(scan, name=in_batch(batch_of[cube.source], name))
        if scan and (source := heights.get(scan.name.lower())):
            settings = replace(scan.settings, **stated_pitch(files[source], source))
            return replace(scan, heights=files[source], settings=settings)
        return scan

    names = set(scenes) | {name.lower() for cubes in scenes.values() for name, _ in cubes}
    scans: list[Scan] = []
    for name, cube in filter(None, best):
        with problems.noted():
            scans += filter(None, [assemble(name, cube)])
    return FoundScans(scans, next(iter(stated.values()), {}), kinds)


def _only(sources: list[str], problems: Problems) -> str:
    for other in sources[1:]:
        cause = f"{sources[0]} is there for the same purpose; keep one of them"
        problems.add(InputError(cause, other))
    return sources[0] if sources else ""


def _read_all_settings(
    files: Files, kinds: dict[str, str], problems: Problems
) -> dict[PurePosixPath, dict[str, Any]]:
    """By the folder that they hold for, outermost first."""
    stated = {}
    sources = [source for source, path in files.items() if path.name.lower() == "instrument.toml"]
    for source in sorted(sources, key=lambda source: source.count("/")):
        kinds[source] = "settings"
        folder = PurePosixPath(source).parent if len(sources) > 1 else PurePosixPath()
        with problems.noted():
            stated[folder] = read_settings(files[source], source)
    return stated


def read_settings(path: Path, source: str) -> dict[str, Any]:
    if path.stat().st_size > MAX_SETTINGS_BYTES:
        raise InputError("it is too large to hold an instrument's settings", source)
    try:
        stated = tomllib.loads("\n".join(read_text(path, source).splitlines()))
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid TOML: {error}", source) from error
    checked = ScanSettings.from_mapping(stated, source)
    return {key.lower(): getattr(checked, key.lower()) for key in stated}


def _open_cubes(
    files: Files, batch_of: Mapping[str, str], kinds: dict[str, str], problems: Problems
) -> tuple[dict[str, list[tuple[str, Cube]]], list[Reference]]:
    """Scenes come by their sample's name in lower case, even those that cannot be opened."""
    scenes: dict[str, list[tuple[str, Cube]]] = {}
    references = []
    for source, header in files.items():
        if header.suffix.lower() != ".hdr":
            continue
        cube = None
        with problems.noted():
            cube = open_cube(header, source)
        if reference := as_reference(cube_name(header), source, cube):
            references.append(reference)
        else:
            name = _sample_name(header, source)
            key = in_batch(batch_of[source], name).lower()
            scenes.setdefault(key, []).extend([(name, cube)] if cube else [])
        kind = "scan" if not reference else "white" if reference.kind == "white" else "dark"
        kinds |= dict.fromkeys(_sources_of(header, source), kind)
    for source, path in files.items():
        if source not in kinds and path.suffix.lower() in _CUBE_SUFFIXES:
            kinds[source] = "scan"
            problems.add(InputError(f"its header, {path.stem}.hdr, is missing", source))
    return scenes, references


def _sources_of(header: Path, source: str) -> list[str]:
    paths = filter(None, (header, find_binary(header)))
    return [PurePosixPath(source).with_name(path.name).as_posix() for path in paths]


def _sample_name(header: Path, source: str) -> str:
    name = re.sub("(?i)^reflectance_(?=.)", "", cube_name(header))
    folder = PurePosixPath(source).parent.name.removesuffix(".zip")
    return (
        folder if folder and _UNNAMED.fullmatch(name) and not REFERENCE.fullmatch(folder) else name
    )


def _best(
    cubes: list[tuple[str, Cube]],
    references: list[Reference],
    kinds: dict[str, str],
    problems: Problems,
) -> tuple[str, Cube] | None:
    """Of a Specim shot's raw and corrected cubes, the raw one shows what was saturated."""
    if len(cubes) == 2 and sum(is_named_reflectance(cube) for _, cube in cubes) == 1:
        raw, corrected = sorted(cubes, key=lambda pair: is_named_reflectance(pair[1]))
        folders = PurePosixPath(raw[1].source).parents
        has_white = any(each.kind == "white" and each.folder in folders for each in references)
        kept, (_, spare) = (raw, corrected) if has_white else (corrected, raw)
        kinds |= dict.fromkeys(_sources_of(spare.header, spare.source), "duplicate")
        return kept
    for _, other in cubes[1:]:
        cause = f"{cubes[0][1].source} names the same sample; rename one of them"
        cause += ", or choose that the same ids are separate batches"
        problems.add(InputError(cause, other.source))
    return cubes[0] if cubes else None


def _height_maps(
    files: Files,
    batch_of: Mapping[str, str],
    names: set[str],
    kinds: dict[str, str],
    problems: Problems,
) -> dict[str, str]:
    found = defaultdict(list)
    for source, path in files.items():
        match = _HEIGHTS.fullmatch(path.stem)
        is_table = path.suffix.lower() == ".csv" and not names  # such as plant_height.csv
        if match and path.suffix.lower() in HEIGHT_SUFFIXES and not is_table:
            kinds[source] = "heights"
            name = in_batch(batch_of[source], match[1]).lower()
            found[name].append(source)
            if name not in names:
                problems.add(InputError("no scan has the name of this height map", source))
    return {name: _only(sources, problems) for name, sources in found.items()}
