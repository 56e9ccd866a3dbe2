import numpy as np
import pytest
import xlsxwriter
from numpy.testing import assert_array_equal

from brixel.errors import InputError
from brixel.formats import body, cells
from brixel.formats.cells import read_number_grid
from brixel.formats.table import read_spectra

NAN = np.nan
HEADER = "sample,brix,900,910,920\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="day.csv", reader=read_spectra):
        (tmp_path / name).write_bytes(text.encode())
        return reader(tmp_path / name)

    return read


def test_columns_get_their_roles(read):
    spectra = read(
        "Sample,Batch,Region,Pool,Cultivar,Plot,TSS,TA (g/L),oil,code,900,910,920,Notes\n"
        "007,May,Apex,P1,1201,4,12.5,8.1,,012,0.1,0.2,0.3,soft\n"
        "1E5,May,base,NA,Gala,5,NA,7,,013,0.4,,0.6\n"
    )
    assert spectra.sample.tolist() == ["007", "1E5"]
    assert spectra.batch.tolist() == ["May", "May"]
    assert spectra.region.tolist() == ["top", "bottom"]
    assert spectra.pool.tolist() == ["P1", ""]
    assert list(spectra.traits) == ["brix", "ta", "oil"]
    assert_array_equal(list(spectra.traits.values()), [[12.5, NAN], [8.1, 7], [NAN, NAN]])
    assert {name: column.tolist() for name, column in spectra.descriptions.items()} == {
        "cultivar": ["1201", "Gala"],
        "plot": ["4", "5"],
        "code": ["012", "013"],
        "notes": ["soft", ""],
        "ta unit": ["g/L", "g/L"],
    }
    assert_array_equal(spectra.values, [[0.1, 0.2, 0.3], [0.4, NAN, 0.6]])


@pytest.mark.parametrize(
    ("text", "samples"),
    [
        ("brix,900,910,920\n9,1,2,3\n\n9,1,2,3", ["1", "2"]),
        (",900,910,920\nA,1,2,3\nB,1,2,3", ["A", "B"]),
        (",sample,900,910,920\n0,A,1,2,3\n1,A,1,2,3", ["A", "A"]),
        ("id,fruit_no,900,910,920\n1,7,1,2,3\n2,7,1,2,3", ["7", "7"]),
        (",900,910,920\nA-1-1.sam,1,2,3\nA-1-2.sam,1,2,3", ["A-1", "A-1"]),
    ],
)
def test_fruit_are_named(read, text, samples):
    assert read(text).sample.tolist() == samples


@pytest.mark.parametrize(
    ("header", "axis", "unit", "values"),
    [
        ("id,wl1,wl2,wl3", [1, 2, 3], "band", [1, 2, 3]),
        ("id,0,1,2", [0, 1, 2], "band", [1, 2, 3]),
        ("id,band200,band201,band202", [200, 201, 202], "band", [1, 2, 3]),
        ("id,X900,X910.5,X920", [900, 910.5, 920], "nm", [1, 2, 3]),
        ("id,920 nm,910 nm,900 nm", [900, 910, 920], "nm", [3, 2, 1]),
        ("id,1000,800,900", [800, 900, 1000], "nm", [2, 3, 1]),
        ("id,９００,９１０,９２０", [900, 910, 920], "nm", [1, 2, 3]),
        ("id,0.9 µm,1.001,1.1", [900, 1001, 1100], "nm", [1, 2, 3]),
        ("id,2000 cm-1,1500,1000", [1000, 1500, 2000], "cm-1", [3, 2, 1]),
        ("Wavenumber,9000,8000,7000", [7000, 8000, 9000], "cm-1", [3, 2, 1]),
        ("Resolution 8 cm-1\nid,900,910,920", [900, 910, 920], "nm", [1, 2, 3]),
    ],
)
def test_the_axis_ascends_and_has_its_unit(read, header, axis, unit, values):
    spectra = read(f"{header}\nA,1,2,3\n")
    assert (spectra.axis.values.tolist(), spectra.axis.unit) == (axis, unit)
    assert spectra.values.tolist() == [values]


def test_only_padding_at_both_ends_is_unmeasured(read):
    spectra = read("1,2,3,4,5,6,7\n0,0,.1,0,.3,0,0\n0,0,.1,.2,.3,.4,.5\n")
    assert_array_equal(spectra.values[0], [NAN, NAN, 0.1, 0, 0.3, NAN, NAN])
    assert np.isfinite(spectra.values[1]).all()


def test_remarks_and_repeated_headers_are_no_scans(read):
    spectra = read(f"{HEADER}A,9,1,2,3\n# 2\n,,,,\n{HEADER}B,9,4,5,6\nExported by the lab\n")
    assert spectra.values.tolist() == [[1, 2, 3], [4, 5, 6]]


TRANSPOSED = "".join(f"{nm},0.1,0.2,0.3\n" for nm in range(900, 960, 2))
REPEATS = "".join(f"M{n // 2},{8 + n // 2},1,2,3\n" for n in range(24))
TEN = range(10)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        (HEADER, "no rows under it"),
        (f"Title\n\n{HEADER}A,9,1,sat,3", "line 4, column '910': 'sat' is not a number"),
        (HEADER + "A,9,1,inf,3", "'inf' is not a number"),
        (HEADER + "A,9,1,1e999,3", "too large"),
        (HEADER + "A,9,1,1_0,3", "'1_0' is not a number"),
        (HEADER + "A,soft,1,2,3", "line 2, column 'brix': 'soft'"),
        (HEADER + "A,125,1,2,3", "125 is not a possible reading of Brix"),
        (HEADER + "A,-999,1,2,3", "not a possible reading"),
        ("oil,900,910,920\n3,1,2,3\n4,1,2,3\n5o,1,2,3", "line 4, column 'oil': '5o'"),
        (HEADER + 'A,9.5,"1,234",2,3', "'1,234' is ambiguous"),
        ("id;900;910;920\nA;0,5;0,6;1.234", "'1.234' is ambiguous"),
        ('id,990 nm,"1,000 nm","1,010 nm"\nA,1,2,3', "'1,000 nm' is ambiguous"),
        (HEADER + "A,9,5,1,2,3", "line 2: it has 6 cells, but the header has 5"),
        (HEADER + "A,9,1,2,3\nB,9,1", "line 3: .* cut short"),
        (HEADER + "A,9,1,2,3\nB,9,1,2,3\nC; 9; 1; 2; 3", "line 4: .* cut short"),
        (HEADER + '"A,9,1,2,3\n"B,9,1,2,3', "line 2: a quotation mark"),
        (HEADER + '"A\nA",9,1,2,3\nB,9,1,x,3', "line 4, column '910'"),
        (HEADER + ",9,1,2,3", "line 2: the scan has no sample id"),
        (HEADER + "A,9,,,", "line 2: the row has no spectrum"),
        (HEADER + "A,9,1,2,3\nMean,9,1,2,3", "line 3: 'Mean' is a summary"),
        ("id,Brix,brix,900,910,920\nA,9,8,1,2,3", "2 columns are headed 'brix'"),
        ("id,900,910,910\nA,1,2,3", "two columns are headed '910'"),
        ("id,900,91O,920,930\nA,1,2,3,4", "'91O'.* between the bands"),
        ("id,9000,8000,7000\nA,1,2,3", "add the unit.*'9000 cm-1'"),
        ("id,a,b,c\nA,1,2,3\nB,1,2,3", "no row of wavelengths"),
        ("0.31,0.32,0.33\n0.41,0.42,0.43", "neither band numbers nor"),
        ("id,9O0,910,920,930\nA,1,2,3,4", "'9O0' looks like a mistyped band"),
        ("id,900,910,920,93o\nA,1,2,3,4", "'93o' looks like a mistyped band"),
        ("nm,value\n900,0.1\n910,0.2\n920,0.3\n920,0.3", "line 5: the wavelength is repeated"),
        ("nm,A,B,C\n89B,1,2,3\n" + TRANSPOSED, "'89B' looks like a mistyped wavelength"),
        (TRANSPOSED, "3 columns of values name no fruit"),
        ("Wavelength,500,510,520\n" + TRANSPOSED, "choose the layout"),
        ("mango,brix,900,910,920\n" + REPEATS, "same 'mango' share their readings"),
        (
            ",".join(f"wl{n}" for n in TEN) + "\n" + ",".join(f"9{n}0" for n in TEN),
            "line 2: it holds wavelengths under a header of band numbers",
        ),
        ("wl1,wl2,wl3,x1,x2,x3\n1,2,3,4,5,6", "several spectra stand side by side"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(read, text, message):
    with pytest.raises(InputError, match=f"^day.csv: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [
        (cells, "MAX_FILE_BYTES", 100),
        (cells, "MAX_ROWS", 10),
        (cells, "MAX_COLUMNS", 4),
        (cells, "MAX_LINE_BYTES", 10),
        (body, "MAX_VALUES", 100),
    ],
)
def test_tables_past_a_limit_are_refused(read, monkeypatch, module, limit, value):
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(InputError, match="the limit of"):
        read(HEADER + "A,9,1,2,3\n" * 200)


def write_workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number + 1, 1, row)
    return path


def test_the_one_sheet_with_spectra_is_read(tmp_path):
    good = [["sample", 900, 910, 920], [7, 1, 2, 3]]
    bad = [["sample", 900, 910, 920], [7, 1, "x", 3]]
    path = tmp_path / "day.xlsx"
    spectra = read_spectra(write_workbook(path, Notes=[["by", "the lab"]], Day=good))
    assert (spectra.sample.tolist(), spectra.values.tolist()) == (["7"], [[1, 2, 3]])
    with pytest.raises(InputError, match="sheet 'Day': line 3, column '910'"):
        read_spectra(write_workbook(path, Notes=[["by", "the lab"]], Day=bad))
    with pytest.raises(InputError, match="sheet 'May' and sheet 'June' each hold a table"):
        read_spectra(write_workbook(path, May=good, June=bad))


def test_a_row_of_units_under_the_ids_of_columns_is_no_id(read):
    spectra = read("Wavenumber,A,B,C\n(cm-1),-,-,-\n" + TRANSPOSED)
    assert (spectra.sample.tolist(), spectra.axis.unit) == (["A", "B", "C"], "cm-1")


def test_a_stray_far_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "day.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["brix", 900, 910, 920])
        sheet.write(40_000, 800, "x")
    with pytest.raises(InputError, match="column ADU and row 40,001"):
        read_spectra(tmp_path / "day.xlsx")


def test_a_failed_formula_is_not_taken_for_an_empty_cell(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "day.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["brix", 900, 910, 920])
        sheet.write_formula(1, 0, "=1/0", None, "#DIV/0!")
        sheet.write_row(1, 1, [1, 2, 3])
    with pytest.raises(InputError, match="'#DIV/0!' is not a number"):
        read_spectra(tmp_path / "day.xlsx")


@pytest.mark.parametrize(
    ("text", "grid"),
    [
        ("1,2.5,\r\n,4,\r\n", [[1, 2.5], [NAN, 4]]),
        ("1;2,5\n;\nNaN;4\n", [[1, 2.5], [NAN, NAN], [NAN, 4]]),
        (",1,,\n,2,,\n", [[NAN, 1, NAN, NAN], [NAN, 2, NAN, NAN]]),
        ("sep=,\nProfiles of day 3\n1,2,\n3,4,\n", [[1, 2], [3, 4]]),
        (" 1  2\n 3  4\n", [[1, 2], [3, 4]]),
    ],
)
def test_number_grids(read, text, grid):
    assert_array_equal(read(text, reader=read_number_grid), grid)


def test_an_empty_row_between_a_title_and_a_grid_is_ambiguous(read):
    with pytest.raises(InputError, match="line 2: this empty row may belong to the title"):
        read("Day 3,\n,\n1,2\n3,4", reader=read_number_grid)


def test_a_ragged_grid_is_refused(read):
    with pytest.raises(InputError, match="line 3: it has 2 cells, but the first row has 3"):
        read("1,2,3\n1,2,3\n1,2", reader=read_number_grid)
