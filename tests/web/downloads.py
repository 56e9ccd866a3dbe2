import csv
import io

import openpyxl


def table_at(client, url, **query):
    """The CSV's rows as dicts, once the XLSX is seen to have the same header and length."""
    text, book = (client.get(url, query | {"format": kind}).getvalue() for kind in ("csv", "xlsx"))
    rows = csv.DictReader(io.StringIO(text.decode("utf-8-sig")))
    found = list(rows)
    header, *cells = openpyxl.load_workbook(io.BytesIO(book)).active.values
    assert (list(header), len(cells)) == (rows.fieldnames, len(found))
    return found
