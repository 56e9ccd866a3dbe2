"""Multiplying in bulk the rows that real work left behind, in whichever tables. SQLite only."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.db import connection, models

Table = type[models.Model]


def _tables() -> list[Table]:
    """Stored files are named by their content, so copies share them."""
    every = apps.get_models(include_auto_created=True)
    return [table for table in every if isinstance(table._meta.pk, models.AutoField)]


def _last_id(table: Table) -> int:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT COALESCE(MAX(id), 0) FROM {table._meta.db_table}")
        return int(cursor.fetchone()[0])


def _later(field: Any, days: float) -> str:
    function = "datetime" if isinstance(field, models.DateTimeField) else "date"
    return f"""{function}("{field.column}", '{days:+f} days')"""


def move_back(days: int) -> None:
    """As if all that has been done so far had been done that long ago."""
    with connection.cursor() as cursor:
        for table in _tables():
            dated = [f for f in table._meta.concrete_fields if isinstance(f, models.DateField)]
            if changes := ", ".join(f'"{f.column}" = {_later(f, -days)}' for f in dated):
                cursor.execute(f"UPDATE {table._meta.db_table} SET {changes}")


class Traces:
    """The rows that were added while `recording`. `name` is the text by which they are known."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._ids: dict[Table, range] = {}

    @contextmanager
    def recording(self) -> Iterator[None]:
        before = {table: _last_id(table) for table in _tables()}
        yield
        added = {table: range(last + 1, _last_id(table) + 1) for table, last in before.items()}
        self._ids = {table: ids for table, ids in added.items() if ids}

    def copy(self, name: str, days_later: float, changed: Mapping[str, str]) -> None:
        """Copies point to each other as their originals do.

        `changed` has SQL for columns that are to differ, by keys such as "catalog.sample.plot".
        """
        offsets = {table: _last_id(table) + 1 - ids.start for table, ids in self._ids.items()}

        def moved(column: str, table: Table) -> str:
            ids = self._ids[table]
            return f"{column} + {offsets[table]} * ({column} BETWEEN {ids[0]} AND {ids[-1]})"

        def value(table: Table, field: Any) -> str:
            column = f'"{field.column}"'
            target = table if field.primary_key else field.related_model
            if given := changed.get(f"{table._meta.label_lower}.{field.name}"):
                return given
            if target in self._ids:
                return moved(column, target)
            if field.name == "subject_id":  # of a job or an audit event
                ways = (f"WHEN '{t._meta.label_lower}' THEN {moved(column, t)}" for t in self._ids)
                return f"CASE subject_type {' '.join(ways)} ELSE {column} END"
            if isinstance(field, models.DateField):
                return _later(field, days_later)
            if isinstance(field, models.CharField | models.TextField):
                return f"REPLACE({column}, '{self.name}', '{name}')"
            return column

        with connection.cursor() as cursor:
            for table, ids in self._ids.items():
                fields, stored = table._meta.concrete_fields, table._meta.db_table
                columns = ", ".join(f'"{field.column}"' for field in fields)
                values = ", ".join(value(table, field) for field in fields)
                cursor.execute(
                    f"INSERT INTO {stored} ({columns}) SELECT {values} FROM {stored} "
                    f"WHERE id BETWEEN {ids[0]} AND {ids[-1]}"
                )
