import json
import shutil

import numpy as np
import pytest
import xlsxwriter
from click.testing import CliRunner
from numpy.testing import assert_allclose

from brixel.cli.main import cli
from brixel.errors import InputError
from brixel.formats.choices import Choices
from brixel.pipelines.intake import take_in
from tests.science.files.cubes import flat, write_cube

BANDS = "900,910,920"


def one_spectrum(level, label="Reflectance", shift=0):
    rows = (f"{nm + shift},{level + (nm + shift) / 1e4}\n" for nm in range(900, 960, 10))
    return f"Wavelength,{label}\n{''.join(rows)}"


@pytest.fixture
def drop(tmp_path):
    def drop(files, known=None, **choices):
        for name, text in files.items():
            (tmp_path / "drop" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "drop" / name).write_text(text)
        chosen = Choices.from_mapping(choices)
        assert Choices.from_mapping(json.loads(json.dumps(chosen.to_mapping()))) == chosen
        intake = take_in(tmp_path / "drop", tmp_path / "scratch", chosen, known=known)
        json.dumps(intake.report(), allow_nan=False)
        return intake

    return drop


def test_a_zip_of_single_spectra_joins_its_readings(drop, tmp_path):
    drop({"A_1.csv": one_spectrum(0.1), "A_2.csv": one_spectrum(0.2), "B_1.csv": one_spectrum(0.3)})
    shutil.make_archive(tmp_path / "day", "zip", tmp_path / "drop")
    shutil.rmtree(tmp_path / "drop")
    drop({"juice.csv": "sample;SSC\nA;12,5\n007;9", "notes.txt": "Picked after rain", "x.jpg": ""})
    shutil.move(tmp_path / "day.zip", tmp_path / "drop")
    for _ in range(2):
        intake = drop({}, repeat_mark="_", ids={"B": "007"})
        assert intake.problems == []
    assert intake.spectra.sample.tolist() == ["A", "A", "007"]
    assert intake.spectra.traits["brix"].tolist() == [12.5, 12.5, 9]
    assert [f.kind for f in intake.files] == [
        "zip",
        "readings",
        "unused",
        "photo",
        *["spectra"] * 3,
    ]
    assert intake.fruit[0].files == ["day.zip/A_1.csv", "day.zip/A_2.csv"]
    assert intake.fruit[0].readings == {"whole": {"brix": 12.5}}


def test_near_equal_grids_and_stated_signals_are_aligned(drop):
    files = {"A.csv": one_spectrum(0.1), "B.csv": one_spectrum(0.1, shift=2)}
    spectra = drop(files | {"C.csv": one_spectrum(0.1, "Absorbance")}).spectra
    assert_allclose(spectra.values[1, 1:], spectra.values[0, 1:])
    assert_allclose(spectra.values[2], 10 ** -spectra.values[0])
    [problem] = drop({"D.csv": one_spectrum(0.1, shift=40)}).problems
    assert (problem.source, "cannot be aligned" in problem.cause) == ("D.csv", True)


def test_every_problem_is_reported_at_once(drop, tmp_path):
    write_cube(tmp_path / "drop/S1.hdr", flat(900))
    table = f"sample,brix,{BANDS}\nA,x,1,2,3\nB,9,1,y,3\n,9,1,2,3\nD,125,1,2,3"
    files = {"day.csv": table, "bad.zip": "no zip", "odd.csv": "a,b\n1,2", "x.spc": "no"}
    found = [str(p) for p in drop(files | {"r.csv": "sample,brix\nA,9\nA,15"}).problems]
    expected = ["bad.zip: ", "S1.hdr: its white", "S1.hdr: its dark", "x.spc: "]
    expected += [f"day.csv: line {line}" for line in range(2, 6)] + ["r.csv: line 3"]
    assert [sum(text.startswith(start) for text in found) for start in expected] == [1] * 9
    assert len(found) == 9
    assert "odd.csv" in [problem.source for problem in drop({}, skip=["S1.hdr", "S1.raw"]).problems]


def test_readings_may_come_before_or_after_the_scans(drop):
    intake = drop({"r.csv": "sample,trait,value\nA,Brix,10\nA,Brix,10.4\nB,Brix,55"}, known=["A"])
    assert intake.problems == []
    assert [(f.sample, f.known, f.readings["whole"]["brix"]) for f in intake.fruit] == [
        ("A", True, 10.2),
        ("B", False, 55),
    ]
    assert ["brix 55" in intake.queries[0].cause, "'B' has no scan" in intake.queries[1].cause] == [
        True
    ] * 2
    files = {"day.csv": f"sample,{BANDS}\nA,1,2,3"}
    assert drop(files, known=[]).problems == []
    assert "no spectrum of fruit 'B'" in drop(files).problems[0].cause


def test_choices_settle_columns_units_and_marks(drop):
    table = "mango;day;id;crate;TA;junk;9000;8000;7000\nM1;May;7;12;1.250;?;10;20;30"
    assert drop({"day.csv": table}).problems
    roles = {"Mango": "id", "day": "batch", "crate": "description", "junk": "ignore", "no": "id"}
    choices = {"axis_unit": "cm-1", "signal": "percent", "decimal": ",", "acid": "malic"}
    intake = drop({}, roles=roles, units={"titratable acidity": "mg/L"}, **choices)
    spectra = intake.spectra
    assert (spectra.sample[0], spectra.batch[0], spectra.traits["ta"][0]) == ("M1", "May", 1250)
    described = {name: column[0] for name, column in spectra.descriptions.items()}
    assert described == {"id": "7", "crate": "12", "ta unit": "mg/L", "ta acid": "malic"}
    assert (spectra.values.tolist(), spectra.signal) == ([[0.3, 0.2, 0.1]], "reflectance")
    assert intake.files[0].roles == {"mango": "id", "day": "batch", "id": "description"} | {
        "crate": "description",
        "TA": "trait",
        "junk": "ignore",
    }
    assert "column 'no'" in intake.queries[-1].cause


@pytest.mark.parametrize(
    "stated", [{"signal": "loud"}, {"roles": {"a": "b"}}, {"ids": 3}, {"x": 1}]
)
def test_bad_choices_are_refused(stated):
    with pytest.raises(InputError):
        Choices.from_mapping(stated)


def test_one_id_in_two_tables_is_never_merged_silently(drop):
    files = {"mon.csv": f"sample,{BANDS}\n1,1,2,3", "tue.csv": f"sample,{BANDS}\n1,4,5,6"}
    assert "also in mon.csv" in drop(files).problems[0].cause
    assert [f.batch for f in drop({}, same_ids="batches").fruit] == ["mon", "tue"]
    assert [f.scans for f in drop({}, same_ids="repeats").fruit] == [2]
    assert [f.files for f in drop({}, skip=["mon.csv"]).fruit] == [["tue.csv"]]


def test_earlier_predictions_are_not_taken_for_readings(drop):
    earlier = "sample,region,value,low,high,status\nA,whole,9,8,10,ok"
    intake = drop({"day.csv": f"sample,{BANDS}\nA,1,2,3", "out.csv": earlier})
    assert ([file.kind for file in intake.files], intake.spectra.traits) == (
        ["spectra", "unused"],
        {},
    )


def test_unlikely_scans_are_queried(drop):
    table = f"sample,brix,{BANDS}\nA,9,1,2,3\nA,12,1,2,4\nB,9,1,2,3\nC,9,5,5,5"
    assert [query.cause for query in drop({"day.csv": table}).queries] == [
        "fruit 'B' has the same spectrum as fruit 'A'",
        "a scan of fruit 'C' is flat",
        "repeats of fruit 'A' have brix 9 and 12",
    ]


def test_readings_on_another_sheet_are_joined(tmp_path):
    sheets = [["sample", *range(900, 912)], ["A", *np.arange(12)]], [["sample", "Brix"], ["A", 9]]
    with xlsxwriter.Workbook(tmp_path / "day.xlsx") as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    assert take_in(tmp_path / "day.xlsx", tmp_path).spectra.traits["brix"].tolist() == [9]


def test_scans_in_a_zip_use_the_references_beside_it(drop, tmp_path):
    write_cube(tmp_path / "shots/S1.hdr", flat(900))
    np.save(tmp_path / "shots/S1_height.npy", np.ones((4, 6)))
    for name in "WHITEREF", "DARKREF":
        write_cube(tmp_path / f"drop/{name}.hdr", flat(1))
    shutil.make_archive(tmp_path / "drop/shots", "zip", tmp_path / "shots")
    intake = drop({"juice.csv": "sample,region,brix\ns1,top,9", "frameIndex.txt": "1\t2\n2\t5"})
    [fruit] = intake.fruit
    assert (intake.problems, intake.queries) == ([], [])
    assert (fruit.white, fruit.heights) == ("WHITEREF.hdr", "shots.zip/S1_height.npy")
    assert fruit.readings == {"top": {"brix": 9}}


def test_inspect_takes_the_choices_and_lists_every_problem(tmp_path):
    path = tmp_path / "day.csv"
    path.write_text("mango,9000,8000,7000\nA,1,2,3\nA,1,2,4\n")
    options = ["inspect", str(path), "--axis-unit", "cm-1", "--role", "mango=id"]
    facts = json.loads(CliRunner().invoke(cli, [*options, "--json"]).stdout)
    assert [facts[key] for key in ("count", "fruit", "axis_unit")] == [2, 1, "cm-1"]
    assert "columns: mango (id)" in CliRunner().invoke(cli, options).stdout
    path.write_text("mango,9000,8000,7000\nA,x,2,3\nA,1,y,4\n")
    refusal = CliRunner().invoke(cli, options)
    assert (refusal.exit_code, refusal.stdout, refusal.stderr.count("day.csv: line")) == (2, "", 2)


def test_inspect_reads_a_header_that_has_no_binary(tmp_path):
    header = write_cube(tmp_path / "x.hdr", flat(1))
    (tmp_path / "x.raw").unlink()
    shown = CliRunner().invoke(cli, ["inspect", str(header)]).stdout
    assert "lines: 4" in shown
    assert "x.hdr: its binary is missing" in shown
