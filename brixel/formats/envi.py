"""ENVI cubes: a text header beside a binary."""

from pathlib import Path

from brixel.cube import Cube
from brixel.errors import InputError
from brixel.formats.envi_header import read_header
from brixel.formats.gzipped import unpacked_size

BINARY_SUFFIXES = (".raw", ".dat", ".img", ".bin", ".bil", ".bip", ".bsq", ".hyspex", "")


def open_cube(path: Path, source: str = "") -> Cube:
    """Check a header against its binary. No counts are read, and dark frames are left out."""
    header = read_header(path, source)
    source, lines = header.source, header.lines
    binary = find_binary(path)
    if binary is None:
        raise InputError(f"its binary, such as {cube_name(path)}.raw, is missing", source)
    dark_from = header.count("autodarkstartline", 0, 0, lines) or lines
    scale_factor = header.number("reflectance scale factor")
    cube = Cube(
        header=path,
        binary=binary,
        source=source,
        lines=dark_from,
        samples=header.samples,
        axis=header.axis,
        dtype=header.dtype,
        interleave=header.interleave,
        offset_bytes=header.count("header offset", 0, 0),
        exposure_ms=header.exposure_ms,
        second_exposure_ms=header.number("tint2"),
        compressed=bool(header.count("file compression", 0, 0)) or binary.suffix.lower() == ".gz",
        bad_bands=header.bad_bands,
        ignore_value=header.number("data ignore value"),
        scale_factor=scale_factor if scale_factor and scale_factor > 0 else None,
        lines_after=lines - dark_from,
    )
    _check_size(cube)
    return cube


def cube_name(header: Path) -> str:
    """`x` for both x.hdr and x.bil.hdr."""
    stem = Path(header.stem)
    return stem.stem if stem.suffix.lower() in BINARY_SUFFIXES else stem.name


def find_header(path: Path) -> Path | None:
    """The header of a cube that is named by either of its files; None for any other path."""
    if path.is_dir():
        return None
    if path.suffix.lower() == ".hdr":
        return path
    plain = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    stems = [plain.name, plain.stem] if plain.suffix.lower() in BINARY_SUFFIXES else [plain.name]
    return _first_file(path, [stem + suffix for stem in stems for suffix in (".hdr", ".HDR")])


def find_binary(header: Path) -> Path | None:
    named_in_full = [""] if cube_name(header) != header.stem else []
    suffixes = [s + packed for packed in ("", ".gz") for s in (*named_in_full, *BINARY_SUFFIXES)]
    return _first_file(header, [header.stem + s for end in suffixes for s in (end, end.upper())])


def _first_file(beside: Path, names: list[str]) -> Path | None:
    return next((beside.parent / n for n in names if (beside.parent / n).is_file()), None)


def _check_size(cube: Cube) -> None:
    source = Path(cube.source).with_name(cube.binary.name).as_posix()
    expected, found = cube.stored_bytes, cube.binary.stat().st_size
    # A spare line or more means that the header is wrong, and the counts would be scrambled.
    too_many = expected + cube.line_bytes
    if cube.compressed:
        found = unpacked_size(cube.binary, expected, too_many, source)
    if not expected <= found < too_many:
        fault = "is truncated" if found < expected else "does not match its header"
        raise InputError(
            f"the cube {fault}: it has {found:,} bytes, but {cube.stored_lines} lines x "
            f"{cube.samples} samples x {cube.bands} bands take {expected:,}",
            source,
        )
