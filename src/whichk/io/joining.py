"""Any table as one table in DuckDB, to query it or to write it out."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from whichk.io.memory import MemoryTable
from whichk.io.output import data_format
from whichk.io.readers import parquet
from whichk.io.spelling import is_plain_integer, literal
from whichk.io.sql import Database, SqlTable, identifier, path_literal
from whichk.io.streamed import StreamedTable
from whichk.io.table import Table, distinct_names

_FILE = "whichk's file"  # a column that says where each row is from
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_is_integer = re.compile(r"(U?(TINY|SMALL)INT|U?INTEGER|BIGINT)").fullmatch


def as_sql(table: Table) -> SqlTable:
    """The same rows in the same order, under the same column names. Use `text_sql` and `number_sql` on it."""
    if isinstance(table, StreamedTable):
        whole = table.first if isinstance(table.first, SqlTable) and not table.files else _joined(table)
    elif isinstance(table, MemoryTable):
        whole = _from_arrow(Database(table.source), table.stored(), table.named)
    else:
        assert isinstance(table, SqlTable)
        return table
    whole.path, whole.notes, whole.declared = table.path, table.notes, table.declared
    return whole


def _from_arrow(database: Database, cells: Any, named: bool) -> SqlTable:
    import pyarrow as pa

    readable = pa.table([_for_duckdb(column) for column in cells.columns], cells.column_names)
    query = f"FROM {database.register(readable)}"
    table = SqlTable.from_query(database, query, named=named, headers=cells.column_names)
    table.batches = cells.to_batches
    return table


def _for_duckdb(column: Any) -> Any:
    """DuckDB has no half floats, and no decimals of 256 bits."""
    from pyarrow import types

    if types.is_decimal256(column.type):
        return column.cast("string")
    return column.cast("float32") if types.is_float16(column.type) else column


def _joined(table: StreamedTable) -> SqlTable:
    """A folder of Parquet files as it is; any other parts through scratch copies as such."""
    database, parts = Database(table.source, table.run.n_jobs), table.local_parts
    files, origins, encodings = table.files, table.files, {"utf-8"}
    in_place = bool(files) and data_format(files[0]) == "Parquet"
    if not in_place:
        files, origins = [database.folder / f"{i}.parquet" for i in range(len(parts.sources))], table.origins
        encodings = set(parts.then(_copy_cells, files).outcomes(table.run, "Copying"))
    keys = [_partition_keys(origin.relative_to(str(table.path))) for origin in origins]
    query, alike = _union(database, files, keys, table)
    whole = SqlTable.from_query(database, query, named=table.named)
    if isinstance(first := table.first, SqlTable):  # blank and repeated names as they were
        spelled = dict(zip(distinct_names(first.headers), first.headers, strict=True))
        whole.headers = [spelled.get(header, header) for header in whole.headers]
    whole.delimiter = table.delimiter
    others = encodings - {"utf-8"}  # a part without accents passes for UTF-8
    whole.encoding = others.pop() if len(others) == 1 else "utf-8"
    if in_place and alike and parquet.needs_arrow(parquet.arrow_schema(database, files[0])):
        whole.batches = partial(parquet.batches, table.source, files)
    return whole


def _copy_cells(part: Table, path: Path) -> str:
    """Gives the part's encoding."""
    table = as_sql(part)
    types = table.sheet.types() if table.sheet else table.types
    cells = [
        f"c{i}::{types[i]} AS {identifier(name)}" for i, name in enumerate(distinct_names(table.headers))
    ]
    table.database.copy(f"SELECT {', '.join(cells)} FROM {table.relation}", path, "FORMAT parquet")
    return table.encoding


def _partition_keys(file: Path) -> dict[str, str | None]:
    """Folders named like year=2026 inside the one that was read hold a column of their own."""
    pairs = [folder.partition("=") for folder in file.parts[:-1]]
    return {
        key: None if value == _NO_VALUE else unquote(value) for key, equals, value in pairs if key and equals
    }


def _union(
    database: Database, files: Sequence[Path], keys: Sequence[dict[str, str | None]], table: Table
) -> tuple[str, bool]:
    """A query for the files' rows, with columns matched by name, and whether the files are all alike."""
    runs = [list(run) for _, run in groupby(files, partial(_signature, database))]
    scans = [_scan(database, run) for run in runs]
    columns: dict[str, dict[int, tuple[str, str]]] = {}  # for each scan that has it, its SQL and its type
    for number, scan in enumerate(scans):
        for name, kind, *_ in database.rows(f"DESCRIBE {scan}")[:-1]:
            columns.setdefault(table.match(name) or name, {})[number] = identifier(name), kind
    types = {name: _common_type(database, scans, found) for name, found in columns.items()}
    selects = [
        ", ".join(
            f"{found[number][0] if number in found else 'NULL'}::{types[name]} AS {identifier(name)}"
            for name, found in columns.items()
        )
        + f", {identifier(_FILE)} FROM ({scan})"
        for number, scan in enumerate(scans)
    ]
    stored = {name.lower() for name in columns}
    added = [key for key in dict.fromkeys(key for own in keys for key in own) if key.lower() not in stored]
    cells = "".join(
        f", {_by_file(files, [own.get(key) for own in keys])} AS {identifier(key)}" for key in added
    )
    query = (
        f"SELECT * EXCLUDE ({identifier(_FILE)}){cells} FROM (SELECT {' UNION ALL SELECT '.join(selects)})"
    )
    return query, len(runs) == 1 and not added


def _signature(database: Database, file: Path) -> object:
    """Something that is equal for files of the same columns and types."""
    stored = database.rows(
        f"SELECT name, type, converted_type, logical_type FROM parquet_schema({path_literal(file)})"
    )
    return stored, parquet.selection(parquet.arrow_schema(database, file))


def _scan(database: Database, files: Sequence[Path]) -> str:
    return f"""{parquet.selection(parquet.arrow_schema(database, files[0]))} FROM read_parquet(
        [{", ".join(map(path_literal, files))}], hive_partitioning = false, filename = {literal(_FILE)})"""


def _common_type(database: Database, scans: Sequence[str], found: dict[int, tuple[str, str]]) -> str:
    """The type that holds every part's cells unchanged, which is text if no other does."""
    if len(kinds := {kind for _, kind in found.values()}) == 1:
        return kinds.pop()
    # A part in which the column is empty may have any type for it.
    largest: dict[str, float] = {}
    for number, (cell, kind) in found.items():
        size = f"max(abs({cell}::DOUBLE))" if _is_integer(kind) else "0"
        [(filled, top)] = database.rows(f"SELECT count({cell}), {size} FROM ({scans[number]})")
        if filled:
            largest[kind] = max(top, largest.get(kind, 0))
    others = {kind for kind in largest if not _is_integer(kind)}
    if len(largest) == 1 or not others:
        return next(iter(others), "BIGINT")
    if others <= {"FLOAT", "DOUBLE"} and max(largest.values()) < 2**53:
        return "DOUBLE"
    return "DOUBLE[]" if set(largest) <= {"FLOAT[]", "DOUBLE[]"} else "VARCHAR"


def _by_file(files: Sequence[Path], values: Sequence[str | None]) -> str:
    names = ", ".join(literal(str(file.resolve())) for file in files)
    cells = ", ".join("NULL" if value is None else literal(value) for value in values)
    kind = "BIGINT" if all(value is None or is_plain_integer(value) for value in values) else "VARCHAR"
    return f"[{cells}][list_position([{names}], {identifier(_FILE)})]::{kind}"
