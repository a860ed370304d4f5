"""Read and write model rows on hot paths, where building a queryset costs more than the query."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain
from typing import Any, TypeVar

from django.db.models import Model

from wakeiq.storage.db import aware, batches, rows, run, stamp

M = TypeVar("M", bound=Model)


def select(model: type[M], condition: str, parameters: Sequence[Any] = (), *, without: str = "") -> list[M]:
    """`filter` for hot paths. The column named by `without` is deferred."""
    converters = _converters(model)
    columns = ["id", *(column for column in converters if column != without)]
    readers = [_READERS.get(converters.get(column)) for column in columns]
    found = rows(f"SELECT {', '.join(map(_quoted, columns))} FROM {model._meta.db_table} WHERE {condition}", parameters)
    return [
        model.from_db(
            "default", columns, [read(value) if read else value for read, value in zip(readers, row, strict=True)]
        )
        for row in found
    ]


_READERS: dict[Any, Callable[[Any], Any]] = {stamp: aware, json.dumps: json.loads}


def insert_rows(table: str, columns: Sequence[str], values: Iterable[Sequence[Any]]) -> list[int]:
    """Returns the new ids, in the order of the rows."""
    head = f"INSERT INTO {table} ({', '.join(map(_quoted, columns))}) VALUES "
    marks = f"({','.join(['%s'] * len(columns))})"
    ids: list[int] = []
    for batch in batches(values, 3000 // len(columns)):
        inserted = rows(f"{head}{','.join([marks] * len(batch))} RETURNING id", list(chain.from_iterable(batch)))
        ids += sorted(row[0] for row in inserted)  # they rise with the rows, whatever order they come back in
    return ids


def insert(objects: Sequence[Model]) -> None:
    """`bulk_create` for hot paths: several times faster, for one row and for many."""
    if objects:
        meta = objects[0]._meta
        new_ids = insert_rows(meta.db_table, list(_converters(type(objects[0]))), map(_values, objects))
        for one, new_id in zip(objects, new_ids, strict=True):
            one.pk, one._state.adding = new_id, False


def update(one: Model) -> None:
    """`save` for hot paths."""
    columns = ", ".join(f"{_quoted(column)} = %s" for column in _converters(type(one)))
    run(f"UPDATE {one._meta.db_table} SET {columns} WHERE id = %s", [*_values(one), one.pk])


def _values(one: Model) -> list[Any]:
    converters = _converters(type(one)).items()
    return [convert(getattr(one, column)) if convert else getattr(one, column) for column, convert in converters]


@cache
def _converters(model: type[Model]) -> dict[str, Callable[[Any], Any] | None]:
    by_type: dict[str, Callable[[Any], Any]] = {"DateTimeField": stamp, "JSONField": json.dumps}
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    return {field.attname: by_type.get(field.get_internal_type()) for field in fields}


def _quoted(column: str) -> str:
    return f'"{column}"'
