"""Parquet files, and what the Arrow schema that many of them carry declares."""

import base64
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from whichk.io.readers.frame import FrameTable, categorical, index_columns
from whichk.io.sql import Database, SqlTable, identifier, path_literal
from whichk.io.table import Declared, LocalTable, ReadOptions, unreadable

_MOST_DIGITS = 38  # of a decimal in DuckDB
_is_kept = re.compile(r"u?int\d+|float|double|bool|(large_)?string|date32.*|timestamp\[[un]s\]").fullmatch
_MICROSECONDS = {"s": "* 1000000", "ms": "* 1000", "us": "", "ns": "// 1000"}


def read_parquet(database: Database, path: Path, options: ReadOptions) -> LocalTable:
    [(digits,)] = database.rows(f"SELECT max(precision) FROM parquet_schema({path_literal(path)})")
    if (digits or 0) > _MOST_DIGITS:
        import pyarrow as pa

        return FrameTable(pa.Table.from_batches(batches(database.source, [path])), database.source)
    table = view_parquet(database, path)
    table.parquet = path.resolve()
    if needs_arrow(schema := arrow_schema(database, path)):
        table.batches = partial(batches, database.source, [path])
        _declare_order(table, schema, path)
    return table


def view_parquet(
    database: Database, path: Path, rows: range | None = None, headers: Sequence[str] = ()
) -> SqlTable:
    """The file's rows, or some of them."""
    schema = arrow_schema(database, path)
    query = f"{selection(schema)} FROM {_scan(path)}"
    if rows is not None:
        # DuckDB numbers the rows in a column of this name, unless the file has one.
        stored = [name.lower() for name, *_ in database.rows(f"DESCRIBE {query}")]
        query += (
            f" LIMIT {len(rows)} OFFSET {rows.start}"
            if "file_row_number" in stored
            else f" WHERE file_row_number >= {rows.start} AND file_row_number < {rows.stop}"
        )
    table = SqlTable.from_query(database, query, headers=headers)
    if schema is not None:
        _declare(table, schema)
        if rows is not None and not rows.start:
            _declare_order(table, schema, path)
    return table


def arrow_schema(database: Database, path: Path) -> Any:
    """The types that the columns had before they were saved, or None."""
    found = database.rows(
        f"SELECT value FROM parquet_kv_metadata({path_literal(path)}) WHERE key = 'ARROW:schema'::BLOB"
    )
    if not found:
        return None
    import pyarrow as pa

    try:
        return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(found[0][0])))
    except (ValueError, OSError, pa.ArrowException) as error:
        raise unreadable(database.source, "Parquet", error) from None


def selection(schema: Any) -> str:
    """A SELECT clause that makes durations of the whole numbers which Parquet stores for them."""
    durations = [
        f"to_microseconds({name} {_MICROSECONDS[kind.unit]}) AS {name}"
        for name, kind in ((identifier(field.name), field.type) for field in schema or [])
        if str(kind).startswith("duration")
    ]
    return f"SELECT * REPLACE ({', '.join(durations)})" if durations else "SELECT *"


def needs_arrow(schema: Any) -> bool:
    """Whether a copy made by DuckDB would lose an index or change a type."""
    return schema is not None and bool(
        index_columns(schema) or any(not _is_kept(str(kind)) for kind in schema.types)
    )


def batches(source: str, paths: Sequence[Path]) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    for path in paths:
        try:
            with pq.ParquetFile(path) as file:
                yield from file.iter_batches()
        except (pa.ArrowException, OSError) as error:
            raise unreadable(source, "Parquet", error) from None


def _declare(table: SqlTable, schema: Any) -> None:
    index = index_columns(schema)
    for name, field in _fields(table, schema):
        unregistered = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode(errors="replace")
        if getattr(field.type, "extension_name", unregistered) == "pandas.period":
            table.as_date(name)
        if field.name in index:
            table.declared[name] = Declared("index")
        elif hasattr(field.type, "ordered"):
            table.declared[name] = categorical(field.type.ordered, [])


def _declare_order(table: SqlTable, schema: Any, path: Path) -> None:
    """Parquet keeps the order of texts in each dictionary page. Numbers are taken to rise."""
    for name, field in _fields(table, schema):
        if table.declared.get(name) != Declared("rating"):
            continue
        if table.kinds[name] == "text":
            import pyarrow.parquet as pq

            with pq.ParquetFile(path) as file:
                first = file.read_row_groups(range(min(1, file.num_row_groups)), [field.name])
            levels = first.column(0).combine_chunks().dictionary_encode().dictionary.to_pylist()
        else:
            cell, scan = identifier(field.name), _scan(path)
            found = table.database.rows(f"SELECT DISTINCT {cell} FROM {scan} WHERE {cell} NOTNULL ORDER BY 1")
            levels = [level for (level,) in found]
        table.declared[name] = categorical(True, levels)


def _fields(table: SqlTable, schema: Any) -> list[tuple[str, Any]]:
    if len(schema) != len(table.headers):
        return []
    return [(name, schema.field(place)) for name, place in table.places.items()]


def _scan(path: Path) -> str:
    return f"read_parquet({path_literal(path)}, hive_partitioning = false)"
