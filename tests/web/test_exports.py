import csv
import io
from datetime import UTC, date, datetime

import numpy as np
import openpyxl
import pytest

from apps.pages import exports

TEXTS = ["007", "=1+1", "@SUM(A1)", "1e5", "<r>&</r>", "https://a.example", "草莓", "{=A1}"]


def body(response):
    return b"".join(response.streaming_content)


def as_csv(rf, rows, header=("a",)):
    text = body(exports.download(rf.get("/?format=csv"), "t", header, rows)).decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline="")))


def as_book(rf, rows, header=("a",)):
    response = exports.download(rf.get("/?format=xlsx"), "t", header, rows)
    return openpyxl.load_workbook(io.BytesIO(body(response)))


def test_text_stays_text_in_xlsx(rf):
    sheet = as_book(rf, [TEXTS], header=TEXTS).active
    for row in sheet.iter_rows():
        assert [(cell.value, cell.data_type) for cell in row] == [(text, "s") for text in TEXTS]


def test_formulas_cannot_run_from_csv(rf):
    rows = as_csv(rf, [["@SUM(A1)", "007", -1.5, None, np.nan]], header=["=1+1"])
    assert rows == [["'=1+1"], ["'@SUM(A1)", "007", "-1.5", "", ""]]


def test_numbers_and_times_keep_their_type(rf, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    noon = datetime(2026, 5, 1, 3, tzinfo=UTC)
    row = [np.float32(0.1), np.int64(3), np.nan, np.True_, date(2026, 5, 1), noon]
    cells = list(as_book(rf, [row]).active.values)[1]
    assert cells == (0.1, 3, None, "yes", datetime(2026, 5, 1), datetime(2026, 5, 1, 12))
    assert as_csv(rf, [row])[1] == [
        "0.1",
        "3",
        "",
        "yes",
        "2026-05-01",
        "2026-05-01T12:00:00+09:00",
    ]


def test_a_full_sheet_goes_on_to_another(rf, monkeypatch):
    monkeypatch.setattr(exports, "SHEET_ROWS", 3)
    sheets = [[row[0] for row in sheet.values] for sheet in as_book(rf, [[1], [2], [3]])]
    assert sheets == [["a", 1, 2], ["a", 3]]


def test_csv_is_sent_before_all_rows_are_read(rf):
    rows = ([number] for number in range(5000))
    pieces = iter(exports.download(rf.get("/"), "t", ["a"], rows).streaming_content)
    assert b"a\r\n0\r\n" in next(pieces) + next(pieces)
    assert next(rows)[0] < 1000


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ('../a"\r\nb', 'attachment; filename="_a___b.csv"'),
        ("é", "attachment; filename*=utf-8''%C3%A9.csv"),
        ("", 'attachment; filename="table.csv"'),
    ],
)
def test_download_names_are_safe(rf, name, header):
    assert exports.download(rf.get("/"), name, ["a"], [])["Content-Disposition"] == header
