"""Parquet."""

import json
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from whichk.io.spelling import literal
from whichk.io.sql import SqlTable
from whichk.io.writers.labelled import CHANGED, Labelled
from whichk.io.writers.types import cast, column_types


def write_parquet(labelled: Labelled, path: Path) -> None:
    table = labelled.table
    if table.batches is not None:
        _write_batches(labelled, table.batches(), path)
        return
    types = column_types(table)
    cells = [_storable(table, cell, kind) for cell, kind in zip(cast(table, types), types, strict=True)]
    table.database.copy(labelled.select(cells, named=True), path, "FORMAT parquet")


def _storable(table: SqlTable, cell: str, kind: str) -> str:
    """DuckDB would write a 128-bit integer as a float, and a duration in milliseconds."""
    if kind.startswith("HUGEINT"):
        return f"{cell}::{kind.replace('HUGEINT', 'DECIMAL(38, 0)')}"
    if kind != "JSON":
        return f"{cell}::VARCHAR" if kind == "INTERVAL" else cell
    [(structure,)] = table.database.rows(f"SELECT json_group_structure({cell}) FROM {table.relation}")
    uniform = not any(sign in (structure or "{}") for sign in ("{}", '"JSON"', '"HUGEINT"', '"NULL"'))
    if uniform and isinstance(json.loads(structure), dict | list):
        return f"json_transform({cell}, {literal(structure)})"
    return f"({cell} ->> '$')"


def _write_batches(labelled: Labelled, batches: Iterable[Any], path: Path) -> None:
    """Arrow keeps every type as it was, and pandas' index."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with ExitStack() as stack:
        writer, start = None, 0
        for batch in batches:
            cells, stop = pa.table(batch), start + len(batch)
            added = pa.table(labelled.database.connection.sql(labelled.select_added(start, stop)))
            if len(added) != len(cells):
                break
            for name, column in zip(labelled.added, added.columns, strict=True):
                cells = cells.append_column(name, column)
            writer = writer or stack.enter_context(pq.ParquetWriter(path, cells.schema))
            writer.write_table(cells.cast(writer.schema))
            start = stop
        else:
            if start == labelled.n_rows:
                return
    raise ValueError(f"Cannot write the rows of {labelled.table.source}. {CHANGED}")
