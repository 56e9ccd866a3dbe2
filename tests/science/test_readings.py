import numpy as np
import pytest
from numpy.testing import assert_allclose

from brixel.errors import InputError
from brixel.formats.readings import read_readings
from brixel.formats.table import read_spectra
from brixel.readings import attach

NAN = np.nan


@pytest.fixture
def join(tmp_path):
    """Attach readings to scans. Both are written with `/` between their rows."""

    def join(scans, readings):
        header, *rows = scans.split(" / ")
        lines = [f"{header},900,910,920", *(f"{row},1,2,3" for row in rows)]
        (tmp_path / "scans.csv").write_text("\n".join(lines))
        (tmp_path / "lab.csv").write_text(readings.replace(" / ", "\n"), "utf-8")
        return attach(read_spectra(tmp_path / "scans.csv"), read_readings(tmp_path / "lab.csv"))

    return join


@pytest.mark.parametrize(
    ("scans", "readings", "brix"),
    [
        ("sample / A / B / A / C", "Sample,SSC / B,9 / a,12 / unscanned,", [12, 9, 12, NAN]),
        ("sample / A / a", "sample,brix / a,9", [NAN, 9]),
        ("sample / A", "sample,brix / A,12.0 / A,12.4 / A,NA", [12.2]),
        ("sample,batch / 1,May / 1,June", "sample,batch,brix / 1,June,9 / 1,May,8", [8, 9]),
        ("sample,batch / 1,May / 2,June", "sample,brix / 2,9", [NAN, 9]),
        ("id,region / A,top / A,bottom", "id,region,brix / A,Base,8 / A,apex,11", [11, 8]),
        ("sample / A", "sample,region,brix / A,equator,8", [8]),
        ("sample / A / B / C", "sample,pool,brix / A,P,10 / B,P, / C,,7", [10, 10, 7]),
        ("sample,pool / A,P / B,P / C,Q", "pool,brix / P,10", [10, 10, NAN]),
        ("sample,pool / A,P / B,P", "sample,brix / B,10", [10, 10]),
        ("id,batch,pool / A,1,P / A,2,P", "batch,pool,brix / 1,P,10 / 2,P,7", [10, 7]),
        ("sample,brix / A,9 / B,8 / C,", "sample,brix / A,9.0 / C,7", [9, 8, 7]),
        ("sample / A / B", "Name,Day 3 / sample,brix,ph / A,9,3", [9, NAN]),
    ],
)
def test_readings_reach_their_scans(join, scans, readings, brix):
    assert_allclose(join(scans, readings).traits["brix"], brix)


def test_a_long_table_gives_traits_units_and_descriptions(join):
    spectra = join(
        "sample / A / B",
        "sample,batch,trait,value,unit,number / A,May,Brix,12,°Bx,1 / A,May,brix,12.2,°Bx,2"
        " / B,May,TA,0.8,%,1 / B,May,colour,red,,1",
    )
    assert list(spectra.traits) == ["brix", "ta"]
    assert_allclose(list(spectra.traits.values()), [[12.1, NAN], [NAN, 0.8]])
    assert spectra.descriptions["ta unit"][1] == "%"
    assert spectra.descriptions["colour"].tolist() == ["", "red"]
    assert spectra.batch.tolist() == ["May", "May"]


def test_pools_and_descriptions_are_passed_on(join):
    spectra = join(
        "sample,region / A,top / A,bottom", "sample,region,pool,genotype,brix / A,top,P,G1,9"
    )
    assert spectra.pool.tolist() == ["P", ""]
    assert spectra.descriptions["genotype"].tolist() == ["G1", "G1"]


@pytest.mark.parametrize(
    ("scans", "readings", "message"),
    [
        ("id / S-01", "id,brix / S-01,9 / S-O1,9", "line 3: .*fruit 'S-O1'; did you mean 'S-01'"),
        ("id / 007 / 070", "id,brix / 7,9", "fruit '7'; did you mean '007'"),
        ("id,batch / A,May", "id,batch,brix / A,June,9", "there is one in batch 'May'"),
        ("id,batch / A,May / A,June", "id,brix / A,9", "line 2: .*give its batch"),
        ("id / A", "id,batch,brix / A,May,9 / A,June,9", "line 3: .*batch 'June' here"),
        ("id / A", "id,region,brix / A,top,9", "line 2: fruit 'A' has no spectrum of region 'top'"),
        ("id / A", "id,brix / A,9 / A,19", "line 3: .*fruit 'A' disagree: 19 here and 9 on line 2"),
        ("id / A / B", "id,pool,brix / A,P,9 / B,P,14", "pool 'P' disagree"),
        ("id,pool / A,P", "id,pool,brix / A,Q,9", "pool 'Q' here, but 'P'"),
        ("id / A", "pool,brix / P,9", "no spectrum of pool 'P'"),
        ("id,brix / A,9", "id,TSS / A,9.5", "brix 9.5 here, but 9 in scans.csv"),
        ("id,TA (%) / A,1 / B,", "id,TA (g/L) / B,8", "ta unit 'g/L' here, but '%'"),
        ("id / A", "id,brix / A,12,5", "line 2: it has 3 cells"),
        ("id / A", "id,brix, / A,12,5", "line 2: '5' stands in a column that has no name"),
        ("id / A", "id,brix / ,12", "line 2: the row has no sample id"),
        ("id / A", "brix,ph / 12,3", "no header row names a 'sample' column"),
        ("id / A", "id,trait,value / A,brix,high", "line 2, column 'brix': 'high'"),
        ("id / A", "id,trait,value / A,,9", "the value '9' has no trait"),
        ("id / A", "id,1,2,3,4,5,6,7,8,9,10 / A", "a table of spectra, not of readings"),
    ],
)
def test_readings_that_do_not_fit_are_refused(join, scans, readings, message):
    with pytest.raises(InputError, match=f"^lab.csv: .*{message}"):
        join(scans, readings)
