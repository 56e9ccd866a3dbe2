import random
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from brixel.errors import InputError
from brixel.formats.envi import find_header, open_cube
from tests.science.files.cubes import CODES, NM, flat, mutate, write_cube

AXES = [
    ("wavelength = {{,\n{}, }}", NM, "nm"),
    ("Wavelength Units = Micrometers\nWAVELENGTH =\n{{{}}}", NM / 1000, "nm"),
    ("wavelength = {{{}}}", NM / 1000, "nm"),
    ("wavelength units = Wavenumber\nwavelength = {{{}}}", 1e7 / NM, "cm-1"),
    ("band names = {{{}}}", [f"{nm}nm" for nm in NM], "nm"),
    ("band names = {{{}}}", [f"Band {n} ({nm} Nanometers)" for n, nm in enumerate(NM)], "nm"),
    ("band names = {{{}}}", [f"{nm} (12.5)" for nm in NM], "nm"),
]
NOISE = "; lines = 99\ndescription = {Açaí {1} 20 °C\n samples = 7\n}\nbbl = {1,0,1,}\n"


def random_cube(rng, folder):
    shape = rng.randint(1, 6), len(NM), rng.randint(1, 6)
    counts = np.random.default_rng(rng.randrange(99)).uniform(0, 250, shape)
    counts = counts.astype(rng.choice(list(CODES)))
    form, centres, unit = rng.choice(AXES)
    suffix = rng.choice([".raw", ".DAT", ".img", ".bin", ".bil", ".bip", ".hyspex", ""])
    name, suffix = rng.choice([("x.hdr", suffix), (f"x{suffix}.hdr", "")])
    header = write_cube(
        folder / name,
        counts,
        NOISE + "reflectance scale factor = 0\n" + form.format(",".join(map(str, centres))),
        suffix,
        rng.choice(["bil", "BIP", "bsq"]),
        None,
        offset=rng.choice([0, 3, 5000]),
        big_endian=rng.random() < 0.5,
        packed=rng.random() < 0.3,
    )
    text = header.read_text("utf-8").replace("\n", rng.choice(["\n", "\r\n", "\r"]))
    header.write_bytes(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    return header, counts, unit


def test_every_form_of_a_cube_reads_alike(tmp_path):
    for seed in range(200):
        header, counts, unit = random_cube(random.Random(seed), tmp_path / str(seed))
        cube = open_cube(header)
        assert_array_equal(cube.counts(), counts)
        assert_allclose(cube.axis.in_unit("nm").values, NM)
        assert (cube.axis.unit, cube.bad_bands, cube.scale_factor) == (unit, (1,), None)
        assert find_header(cube.binary) == header


def test_damaged_cubes_give_only_our_error(tmp_path):
    refused = 0
    for seed in range(500):
        rng = random.Random(seed)
        header = random_cube(rng, tmp_path / str(seed))[0]
        victim = rng.choice([header, header, open_cube(header).binary])
        victim.write_bytes(mutate(rng, victim.read_bytes()))
        try:
            cube = open_cube(header)
            assert cube.counts().shape == (cube.lines, cube.bands, cube.samples)
        except InputError:
            refused += 1
    assert refused > 200


@pytest.mark.parametrize(
    ("extra", "exposure_ms"),
    [
        ("tint = 19", 19),
        ("Shutter = 12.5", 12.5),
        (";Frame Period(ms) = 101\n;Exposure (ms) = 100.5", 100.5),
        ("description = {\n Frameperiod = 456249\n Integration time = 8500\n}", 8.5),
        ("description = {Comment: exp. 50 ms (main) }", 50),
        ("exposure = 3", None),
    ],
)
def test_exposures(tmp_path, extra, exposure_ms):
    assert open_cube(write_cube(tmp_path / "x.hdr", flat(1), extra)).exposure_ms == exposure_ms


@pytest.mark.parametrize("packed", [False, True])
def test_a_truncated_cube_names_its_binary(tmp_path, packed):
    header = write_cube(tmp_path / "x.hdr", flat(1), packed=packed)
    (tmp_path / "x.raw").write_bytes((tmp_path / "x.raw").read_bytes()[:-9])
    with pytest.raises(InputError, match=r"^x\.raw: .*truncated"):
        open_cube(header)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("bands = 5", "bands = 5001", "limit of 5,000"),
        ("samples = 6", "samples = 20001", "limit of 20,000"),
        ("lines = 4", "lines = 2", "does not match its header"),
        ("lines = 4", "lines = 4\nlines = 3", "twice"),
        (", 1100.0}", "}", "4 wavelengths for 5 bands"),
        ("1100.0}", "1100.0", "never closed"),
    ],
)
def test_bad_headers(tmp_path, old, new, message):
    header = write_cube(tmp_path / "x.hdr", flat(1))
    header.write_text(header.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        open_cube(header)


def test_a_compressed_cube_is_not_loaded_whole(tmp_path):
    header = write_cube(tmp_path / "x.hdr", flat(7, 3000, 1000), packed=True)  # 30 MB
    tracemalloc.start()
    frame = open_cube(header).mean_frame
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (frame == 7).all()
    assert peak < 8e6
