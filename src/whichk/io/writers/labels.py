"""Writes a table's rows, with their cells as they were, and a label beside each."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from whichk.io.joining import as_sql
from whichk.io.output import PathLike, atomically
from whichk.io.sql import Database, SqlTable
from whichk.io.table import Table
from whichk.io.writers.array import write_npy
from whichk.io.writers.labelled import Labelled
from whichk.io.writers.parquet import write_parquet
from whichk.io.writers.records import write_json
from whichk.io.writers.text import write_text
from whichk.io.writers.workbook import write_workbook

_STREAM_MEGABYTES, _COLUMN_MEGABYTES = 256, 8  # what DuckDB may hold while it writes a streamed table

WRITERS: dict[str, Callable[[Labelled, Path], None]] = {
    ".csv": write_text,
    ".tsv": write_text,
    ".txt": write_text,
    ".parquet": write_parquet,
    ".xlsx": write_workbook,
    ".jsonl": write_json,
    ".npy": write_npy,
}


def label_format(path: PathLike) -> str:
    """The format that a labels file's name asks for."""
    suffix = Path(Path(path).name.lower().removesuffix(".gz")).suffix
    if suffix not in WRITERS or (str(path).lower().endswith(".gz") and WRITERS[suffix] is not write_text):
        raise ValueError(f"Cannot tell how to write {path}. End its name in one of {', '.join(WRITERS)}.")
    return suffix


def write_labels(
    table: Table,
    labels: Iterable[np.ndarray],
    path: PathLike,
    *,
    names: Sequence[str] | None = None,
    extras: Mapping[str, Iterable[np.ndarray]] | None = None,
) -> str:
    """`labels` comes in chunks, in the order of the rows; -1 is none. Returns the new column's name.

    The clusters' `names` give a column `cluster_name`. `extras` are further columns, each in chunks of
    floats or booleans. All of them are empty in a row without a label, and .npy holds none of them.
    """
    writer = WRITERS[label_format(path)]
    if writer is write_npy and not isinstance(table, SqlTable):  # no cells are needed
        stored = SqlTable.from_query(Database(table.source), "SELECT 0 AS cell")
    else:
        stored = as_sql(table)
    if table.parts.streamed:
        limit = _STREAM_MEGABYTES + _COLUMN_MEGABYTES * len(table.kinds)
        stored.database.rows(f"SET memory_limit = '{limit}MB'")
    labelled = Labelled(stored, labels, names, extras or {})
    with atomically(path, filter(None, [table.path])) as draft, stored.database.explaining():
        writer(labelled, draft)
    return labelled.added[0]
