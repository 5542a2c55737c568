"""Turns a table on its side, to cluster its columns."""

import numpy as np

from whichk.compute.threads import Run
from whichk.io.memory import ArrayTable, MemoryTable, SparseTable
from whichk.io.table import LocalTable, Table, unique_names
from whichk.prepare.roles import ID, ROW_NUMBER, misleading_columns
from whichk.prepare.schema import Names, read_table
from whichk.words import listing


def transposed(table: Table, columns: Names, ignore: Names, decimal: str | None) -> MemoryTable:
    """Each column of numbers becomes a row, named in the first column. An id column names the new columns."""
    assert isinstance(table, LocalTable)
    if isinstance(table, SparseTable):
        raise ValueError(f"{table.source} is a sparse matrix. Transpose it before saving it.")
    schema, parts = read_table(table, columns, ignore, None, decimal, Run(), guess=False)
    names, values, left_out = schema.features, parts.sources[0].features, schema.left_out
    first = misleading_columns(names[:2], values[:, :2], named=table.named).get(names[0])
    if columns is None and not isinstance(table, ArrayTable) and first in (ID, ROW_NUMBER):
        names, values, left_out = names[1:], values[:, 1:], {names[0]: ID} | left_out
    titles = [name for name in table.kinds if left_out.get(name) in (ID, "text")]
    headers = table.texts(titles[0]) if titles else [None] * len(values)
    new_names = unique_names(["name", *(header or f"row{i}" for i, header in enumerate(headers, 1))])
    cells = [np.array(names, dtype=object), *values]
    flipped = MemoryTable(table.source, dict(zip(new_names, cells, strict=True)), named=bool(titles))
    flipped.path = table.path
    dropped = [f"{name} ({reason})" for name, reason in left_out.items() if name not in titles[:1]]
    flipped.notes = schema.notes + ([f"Left out before transposing: {listing(dropped)}."] if dropped else [])
    return flipped
