import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from brixel.formats.readings import read_readings
from brixel.formats.table import read_spectra
from brixel.readings import attach

TELLSPEC = "spectra/Avaliacao_Maturacao_Palmer_Tommy_Tellspec.xlsx"
FIELDSPEC = "spectra/Avaliacao_Maturacao_Palmer_e_Tommy_Fieldspec.xlsx"
TABLE_GRAPES = "spectra/msc_processed_validacao.xlsx"
FELIX = "spectra/mango_dmc_f750_slice.csv"

TABLES = [  # scans, fruit, axis, first id
    ("spectra/peach_spectra_brix.csv", 50, 50, "600 bands, 1 to 600", "1"),
    ("spectra/grape_cabernet.csv", 900, 150, "1001 bands, 400 to 2400 nm", "CS-0805-51"),
    (FELIX, 26, 26, "306 bands, 285 to 1200 nm", "1"),
    (TABLE_GRAPES, 69, 69, "2151 bands, 350 to 2500 nm", "U001"),
    (TELLSPEC, 120, 120, "248 bands, 900.577 to 1700.37 nm", "500"),
    (FIELDSPEC, 120, 120, "2151 bands, 350 to 2500 nm", "500a00000.asd.txt"),
    ("spectra/sugarcane/F750.CSV", 60, 60, "231 bands, 450 to 1140 nm", "100"),
    ("spectra/sugarcane/Scio.CSV", 60, 60, "331 bands, 740 to 1070 nm", "100"),
    ("spectra/sugarcane/Micronir1700rep1.CSV", 60, 60, "125 bands, 908.1 to 1676.2 nm", "100"),
    ("spectra/sugarcane/Micronir1700rep2.CSV", 60, 60, "125 bands, 908.1 to 1676.2 nm", "100"),
    ("exports/micronir/microNIR.csv", 120, 20, "125 bands, 908.1 to 1676.2 nm", "COT26A001"),
    (
        "exports/breedbase/C16Mval_spectra.csv",
        *(30, 30, "1020 bands, 350 to 1369 nm", "test_trial21_plant_1"),
    ),
]


@pytest.mark.parametrize(("name", "scans", "fruit", "axis", "first"), TABLES)
def test_counts_axes_and_values(data, name, scans, fruit, axis, first):
    spectra = read_spectra(data / name)
    assert (len(spectra), len(set(spectra.fruit))) == (scans, fruit)
    assert (str(spectra.axis), spectra.sample[0]) == (axis, first)
    if name.endswith(".xlsx"):
        frame = pd.read_excel(data / name, engine="calamine")
    elif "micronir/" in name:
        frame = pd.read_csv(data / name, sep=";", decimal=",").iloc[:, :-4]
    else:
        frame = pd.read_csv(data / name, sep=";" if "sugarcane" in name else ",")
    expected = frame.iloc[:, -len(spectra.axis) :].to_numpy(float)
    assert_allclose(np.nan_to_num(spectra.values), expected, rtol=1e-11)


def test_transfer_sets(data):
    paths = sorted(data.glob("transfer/*/*.csv"))
    assert len(paths) == 8
    for path in paths:
        spectra, frame = read_spectra(path), pd.read_csv(path)
        assert spectra.sample.tolist() == frame["sample"].tolist()
        assert_array_equal(spectra.traits[frame.columns[1]], frame.iloc[:, 1])
        assert_array_equal(spectra.axis.values, frame.columns[2:].astype(float))
        assert_array_equal(spectra.values, frame.iloc[:, 2:])


def test_traits_under_other_names(data):
    grapes, mangoes = read_spectra(data / TABLE_GRAPES), read_spectra(data / TELLSPEC)
    assert [grapes.traits[key][0] for key in ("brix", "ph", "ta")] == [11.6, 3.27, 1.98]
    assert (mangoes.traits["brix"][0], mangoes.descriptions["ta unit"][0]) == (5.6, "g/mL")


def test_felix_padding_and_growing_regions(data):
    spectra = read_spectra(data / FELIX)
    assert np.isnan(spectra.values[:, [0, -1]]).all()
    assert np.isfinite(spectra.values[:, 60:260]).all()
    assert set(spectra.region) == {"whole"}
    assert set(spectra.descriptions["region"]) == {"NT", "QLD"}


def test_sugarcane_readings_join_their_spectra(data):
    folder = data / "spectra/sugarcane"
    spectra = attach(read_spectra(folder / "F750.CSV"), read_readings(folder / "References.csv"))
    frame = pd.read_csv(folder / "References.csv", sep=";", index_col=0, na_values="NA ")
    for name, column in frame.loc[spectra.sample.astype(int)].items():
        assert_allclose(spectra.traits[name.lower()], column)
