"""A table as gzipped JSON lines, which read the same from SQLite and from PostgreSQL."""

import base64
import gzip
import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db import connection, transaction
from django.db.models import AutoField, Field, Model, QuerySet
from django.utils.duration import duration_iso_string

ROWS_AT_ONCE = 200  # a row may hold a whole report


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query inside sees the same moment, and no writer waits for it."""
    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        # Not `atomic`, which on SQLite takes the write lock.
        cursor.execute("BEGIN" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def columns_of(model: type[Model]) -> list[str]:
    return [field.attname for field in _stored_fields(model)]


def columns_in(path: Path) -> list[str]:
    with gzip.open(path, "rt", encoding="ascii") as lines:
        columns: list[str] = json.loads(next(lines))
    return columns


def write_rows(rows: QuerySet[Any], path: Path) -> int:
    """The first line names the columns. Returns the number of rows."""
    columns = columns_of(rows.model)
    values = rows.order_by("pk").values_list(*columns).iterator(ROWS_AT_ONCE)
    count = 0
    with gzip.open(path, "wt", compresslevel=3, encoding="ascii") as lines:
        print(json.dumps(columns), file=lines)
        for row in values:
            lines.write(json.dumps(row, default=_as_text) + "\n")
            count += 1
    return count


def read_rows(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="ascii") as lines:
        columns = json.loads(next(lines))
        for line in lines:
            yield dict(zip(columns, json.loads(line), strict=True))


def insert_rows(model: type[Model], path: Path) -> None:
    """In plain SQL, so that no default, clock or signal changes a value."""
    fields, database = _stored_fields(model), transaction.get_connection()
    table, quote = model._meta.db_table, database.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    statement = f"INSERT INTO {quote(table)} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    values = (
        [field.get_db_prep_save(field.to_python(row[field.attname]), database) for field in fields]
        for row in read_rows(path)
    )
    with database.cursor() as cursor:
        cursor.executemany(statement, values)


def last_id(model: type[Model]) -> int | None:
    """The last one given out. Jobs and the audit trail name deleted rows, so none is used twice."""
    if not isinstance(model._meta.pk, AutoField):
        return None
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", _table(model))
        else:
            cursor.execute(f"SELECT pg_sequence_last_value({_SEQUENCE})", _sequence(model))
        number: int | None = cursor.fetchone()[0]
    return number


def set_last_id(model: type[Model], number: int) -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", _table(model))
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [*_table(model), number])
        else:
            cursor.execute(f"SELECT setval({_SEQUENCE}, %s)", [*_sequence(model), number])


_SEQUENCE = "pg_get_serial_sequence(%s, %s)::regclass"


def _stored_fields(model: type[Model]) -> list[Field]:
    """A generated column cannot be written, and the database works it out again."""
    fields = model._meta.local_concrete_fields
    return [field for field in fields if not getattr(field, "generated", False)]


def _table(model: type[Model]) -> list[str]:
    return [model._meta.db_table]


def _sequence(model: type[Model]) -> list[str]:
    return [connection.ops.quote_name(model._meta.db_table), str(model._meta.pk.column)]


def _as_text(value: Any) -> str:
    """What each field's `to_python` reads back. Django's own encoder drops microseconds."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return duration_iso_string(value) if isinstance(value, timedelta) else str(value)
