"""Seeded properties: every form of a table reads alike, and damage gives only our own error."""

import csv
import io
import random

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
import xlwt
from numpy.testing import assert_allclose, assert_array_equal

from brixel.errors import InputError
from brixel.formats import body
from brixel.formats.cells import read_number_grid
from brixel.formats.csv_writer import write_csv
from brixel.formats.number_kernel import parse_lines
from brixel.formats.readings import read_readings
from brixel.formats.table import read_spectra

IDS = ["007", "1E5", "NA", "Açaí 2", "Müller", "a,b", "c;d", 'the "big" one', "12.50", "-3", "Æ"]
FORMULAS = ["=1+1", "@A1", "+B2", "-C3", "'=kept", "'plain"]


@pytest.fixture(params=["plain", "compiled"])
def either_parser(request, monkeypatch):
    if request.param == "compiled":
        monkeypatch.setattr(body, "COMPILED_FROM_BYTES", 0)
        monkeypatch.setattr(body, "CHUNK_ROWS", 4)
        monkeypatch.setattr("brixel.formats.text.MAPPED_FROM_BYTES", 1)


def random_table(rng, bands):
    """Rows of an id, Brix, the bands and a cultivar, under their header."""
    header = ["sample", "°Brix", *(900.5 + 2.25 * band for band in range(bands)), "cultivar"]

    def value():
        return np.nan if rng.random() < 0.03 else round(rng.gauss(0, 2), rng.choice([2, 4, 9]))

    return [header] + [
        [name, round(rng.uniform(5, 20), 1), *(value() for _ in range(bands)), rng.choice(IDS[3:8])]
        for name in rng.sample(IDS, rng.randint(1, len(IDS)))
    ]


def as_text(rng, table):
    separator, mark = rng.choice([",.", ";,", ";.", "\t.", "\t,", "|.", ",,"])
    missing, pad = rng.choice(["", "NA", "NaN", "#N/A"]), rng.choice(["", "", " "])
    heads_fruit = table[0][1] != "°Brix"
    case, trailing = rng.choice([str, str if heads_fruit else str.upper]), rng.choice([[], [""]])

    def cell(value):
        if isinstance(value, str):
            return pad + value + pad
        return pad + (missing if np.isnan(value) else str(value).replace(".", mark)) + pad

    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    ending = rng.choice(["\n", "\r\n", "\r"])
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows(rng.choice([[], [["Harvest 2024, block 3"], []], [["Operator", "José"]]]))
    writer.writerow([case(cell(name)) for name in table[0]] + trailing)
    for row in table[1:]:
        writer.writerow([cell(value) for value in row] + trailing)
        writer.writerows(rng.choice([[], [], [[]], [[""] * len(row)]]))
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def as_workbook(rng, table):
    file, (top, left) = io.BytesIO(), rng.choice([(0, 0), (3, 2)])
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(table):
            sheet.write_row(top + number, left, [None if v != v else v for v in row])
    return file.getvalue()


def as_xls(rng, table):
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Day")
    for number, row in enumerate(table):
        for column, value in enumerate(row):
            sheet.write(number, column, None if value != value else value)
    book.save(file)
    return file.getvalue()


def as_ods(rng, table):
    file = io.BytesIO()
    pd.DataFrame(table).to_excel(file, engine="odf", header=False, index=False)
    return file.getvalue()


def in_columns(rng, table):
    columns = zip(*([row[0], row[-1], *row[1:-1]] for row in table), strict=True)
    return rng.choice([as_text] * 9 + [as_xls])(rng, [list(column) for column in columns])


@pytest.mark.parametrize(
    ("save", "count"),
    [(as_text, 150), (as_workbook, 10), (as_xls, 10), (as_ods, 3), (in_columns, 100)],
)
def test_every_form_of_a_table_reads_alike(tmp_path, either_parser, save, count):
    for seed in range(count):
        rng = random.Random(seed)
        header, *rows = table = random_table(rng, 30 if save is in_columns else rng.choice([4, 30]))
        (tmp_path / "table").write_bytes(save(rng, table))
        spectra = read_spectra(tmp_path / "table", f"seed {seed}")
        assert spectra.sample.tolist() == [row[0] for row in rows], seed
        assert spectra.traits["brix"].tolist() == [row[1] for row in rows], seed
        assert spectra.descriptions["cultivar"].tolist() == [row[-1] for row in rows], seed
        assert spectra.axis.values.tolist() == header[2:-1], seed
        assert_array_equal(spectra.values, [row[2:-1] for row in rows])


@pytest.mark.parametrize(("save", "count"), [(as_text, 250), (as_workbook, 15)])
def test_every_form_of_readings_reads_alike(tmp_path, save, count):
    for seed in range(count):
        rng = random.Random(seed)
        _, *rows = table = random_table(rng, bands=0)
        (tmp_path / "table").write_bytes(save(rng, table))
        readings = read_readings(tmp_path / "table", f"seed {seed}")
        assert readings.sample.tolist() == [row[0] for row in rows], seed
        assert readings.traits["brix"].tolist() == [row[1] for row in rows], seed
        assert readings.descriptions["cultivar"].tolist() == [row[-1] for row in rows], seed


def mutate(rng, content):
    content = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(content) + 1)
        junk = bytes(rng.choices(b'",;\t\n\r.-e09x \x00\xff', k=rng.randint(0, 2)))
        content[at : at + rng.choice([0, 1, 1, 20, 10_000])] = junk
    return content


def outcome(reader, path):
    try:
        return reader(path)
    except InputError as error:
        return str(error)


@pytest.mark.parametrize(("save", "count"), [(as_text, 400), (as_workbook, 40), (in_columns, 150)])
def test_damaged_files_give_our_error_and_both_parsers_agree(tmp_path, monkeypatch, save, count):
    path, refused = tmp_path / "table", 0
    for seed in range(count):
        rng = random.Random(seed)
        path.write_bytes(mutate(rng, save(rng, random_table(rng, rng.choice([0, 5, 12])))))
        outcome(read_readings, path)
        outcome(read_number_grid, path)
        plain = outcome(read_spectra, path)
        with monkeypatch.context() as patch:
            patch.setattr(body, "COMPILED_FROM_BYTES", 0)
            compiled = outcome(read_spectra, path)
        if isinstance(plain, str):
            refused += 1
            assert compiled == plain, seed
        else:
            assert_allclose(compiled.values, plain.values, rtol=5e-16)
            assert compiled.sample.tolist() == plain.sample.tolist(), seed
    assert refused > count / 3


@pytest.mark.parametrize(
    ("form", "tolerance"), [(".6f", 0), (".9E", 0), ("", 5e-16), (".18e", 5e-16)]
)
def test_the_compiled_parser_agrees_with_python(form, tolerance):
    rng = np.random.default_rng(0)
    numbers = rng.choice([-1, 1], (50, 40)) * 10 ** rng.uniform(-4, 6, (50, 40))
    rows = [[format(number, form) for number in row] for row in numbers.tolist()]
    lines = [",".join(row) + "\n" for row in rows]
    text, starts = (
        np.frombuffer("".join(lines).encode(), np.uint8),
        np.cumsum([0, *map(len, lines)]),
    )
    values = np.empty(numbers.shape)
    assert_array_equal(parse_lines(text, starts, ord(","), ord("."), values), starts[1:] - 1)
    assert_allclose(values, [[float(cell) for cell in row] for row in rows], rtol=tolerance)


def test_written_csv_runs_nothing_and_reads_back(tmp_path):
    path, ids = tmp_path / "out.csv", IDS + FORMULAS
    write_csv(path, ["sample", "=oil", "brix"], [[name, -1.5, np.float32("nan")] for name in ids])
    header, *rows = csv.reader(path.read_text("utf-8").splitlines())
    assert header == ["sample", "'=oil", "brix"]
    assert [row[0] for row in rows] == [*IDS, "'=1+1", "'@A1", "'+B2", "'-C3", "''=kept", "'plain"]
    assert {tuple(row[1:]) for row in rows} == {("-1.5", "")}
    readings = read_readings(path)
    assert (readings.sample.tolist(), list(readings.traits)) == (ids, ["=oil", "brix"])


def test_csv_is_written_to_a_stream():
    stream = io.StringIO()
    write_csv(stream, ["a", "b"], [[None, "\t=1"], [np.float64(0.1), " =1"]])
    assert stream.getvalue() == "a,b\r\n,'\t=1\r\n0.1,' =1\r\n"
