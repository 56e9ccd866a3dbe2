import random
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose

from brixel.errors import InputError
from brixel.formats.choices import Choices
from brixel.formats.table import read_spectra
from tests.science.files.cubes import mutate

NM = np.arange(900, 924, 2)
VALUES = np.arange(30, 42) / 100


def pairs(form, scale=1):
    return "".join(form.format(nm, value * scale) for nm, value in zip(NM, VALUES, strict=True))


JCAMP = (
    "##TITLE=007\n##JCAMP-DX=4.24\n##XUNITS=NANOMETERS\n##YUNITS=REFLECTANCE\n##XFACTOR=1\n"
    "##YFACTOR=0.01\n##FIRSTX=900\n##LASTX=922\n##NPOINTS=12\n##XYDATA=(X++(Y..Y))\n"
    "900 30 31 32 33 34 35 $$ a remark\n912 36 37 38 39 40 41\n##END=\n"
)
SPC = (
    struct.pack("<BBBbIddIBB", 0, 0x4B, 0, 1, 12, 900, 922, 1, 3, 129).ljust(512 + 32, b"\0")
    + (VALUES * 2**31).astype("<i4").tobytes()
)
OCEAN = "SpectraSuite Data File\nDate: Tue, 18 Mar\n>>>>>Begin Processed Spectral Data<<<<<\n"
INNOSPECTRA = "Versions:,1,3,1\n***Scan Data***,,,\nWavelength (nm),Sample Signal,Reflectance (%)\n"
FILES = {
    "A.jdx": JCAMP.encode(),
    "A.spc": SPC,
    "A.txt": (
        OCEAN + pairs("{}.0\t{}\n").replace(".", ",") + ">>>>>End Spectral Data<<<<<"
    ).encode(),
    "A.csv": (INNOSPECTRA + pairs("{},5000,{}\n", 100)).encode(),
    "A.dpt": pairs("{} {}\n").encode(),
    "A.tsv": ("Wavelength (µm)\ty\n" + pairs("0.{}\t{}\n")).encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_of_one_spectrum_is_named_after_it(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    spectra = read_spectra(tmp_path / name)
    assert (spectra.sample.tolist(), spectra.axis.unit) == (["A"], "nm")
    assert_allclose(spectra.axis.values, NM)
    assert_allclose(spectra.values, [VALUES])
    assert spectra.signal == ("reflectance" if name[2:] in ("jdx", "spc", "csv") else "unstated")


@pytest.mark.parametrize("name", FILES)
def test_damaged_files_give_only_our_error(tmp_path, name, capsys):
    refused = 0
    for seed in range(150):
        (tmp_path / name).write_bytes(mutate(random.Random(seed), FILES[name]))
        try:
            spectra = read_spectra(tmp_path / name)
            assert spectra.values.shape == (len(spectra), len(spectra.axis))
        except InputError:
            refused += 1
    assert refused > 40
    assert not capsys.readouterr().out


@pytest.mark.parametrize(("old", "new"), [(" 33", ""), ("912 ", "916 "), (" 41", "")])
def test_jcamp_integrity_checks_are_errors(tmp_path, old, new):
    (tmp_path / "A.dx").write_text(JCAMP.replace(old, new))
    with pytest.raises(InputError, match=r"A\.dx: it fails its own integrity check"):
        read_spectra(tmp_path / "A.dx")


def test_one_of_several_signals_is_taken(tmp_path):
    names = [f"{signal}_{nm}.0" for signal in ("spectrum", "wr_raw", "sample_raw") for nm in NM]
    rows = [["id", "sample_id", *names], ["int", "unicode", *["float"] * 36]]
    rows.append(["1", "F", *map(str, [*VALUES, *[200] * 12, *VALUES * 200])])
    path = tmp_path / "scio.csv"
    path.write_text("name, pears\n" + "\n".join(map(", ".join, rows)))
    spectra = read_spectra(path)
    assert (spectra.sample.tolist(), spectra.signal, spectra.traits) == (["F"], "reflectance", {})
    assert_allclose(spectra.values, [VALUES])
    assert (read_spectra(path, choices=Choices(spectrum="wr_raw")).values == 200).all()


@pytest.mark.parametrize("corner", ["", "Wavelength"])
def test_numbered_fruit_may_head_the_columns_or_the_rows(tmp_path, corner):
    grid = np.block([[0, np.arange(501, 513)], [NM[:, None], np.outer(VALUES, np.arange(12))]])
    for table in grid, grid.T:
        text = "\n".join(",".join(f"{value:g}" for value in row) for row in table)
        (tmp_path / "day.csv").write_text(corner + text[1:])
        spectra = read_spectra(tmp_path / "day.csv")
        assert (spectra.sample[0], spectra.axis.values[0]) == ("501", 900)
        assert_allclose(spectra.values, grid[1:, 1:].T)
