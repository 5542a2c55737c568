"""Turns a table on its side, to cluster its columns."""

import numpy as np

from whichk.compute.threads import Run
from whichk.io.memory import ArrayTable, MemoryTable, SparseTable
from whichk.io.table import LocalTable, Table, unique_names
from whichk.prepare.planning import plan_table
from whichk.prepare.roles.signs import sign_of
from whichk.prepare.selection import Names, Selection
from whichk.prepare.treatment import Treatment
from whichk.words import listing


def transposed(table: Table, columns: Names, ignore: Names, decimal: str | None) -> MemoryTable:
    """Each column of numbers becomes a row, named in the first column. An id column names the new columns."""
    assert isinstance(table, LocalTable)
    if isinstance(table, SparseTable):
        raise ValueError(f"{table.source} is a sparse matrix. Transpose it before saving it.")
    selection = Selection(columns=columns, ignore=ignore, log=False, transpose=True)
    read = plan_table(
        table, selection, None, decimal, Treatment(), Run(), is_array=isinstance(table, ArrayTable)
    )
    names = read.measures
    numbered = columns is None and not read.is_array and len(names) > 1
    ids = names[:1] if numbered and sign_of(read.columns[names[0]]).role == "id" else []
    names = names[len(ids) :]
    draft = read.select(names, (), dict.fromkeys(ids, "id"))
    values = draft.values.sources[0].features
    left_out = {each.column: each.reason for each in draft.plan if each.use != "cluster"}
    titles = [name for name in left_out if left_out[name] in ("id", "text", "category", "names of people")]
    headers = table.texts(titles[0]) if titles else [None] * len(values)
    new_names = unique_names(["name", *(header or f"row{i}" for i, header in enumerate(headers, 1))])
    cells = [np.array(names, dtype=object), *values]
    flipped = MemoryTable(table.source, dict(zip(new_names, cells, strict=True)), named=bool(titles))
    flipped.path = table.path
    flipped.notes = list(draft.notes)
    if dropped := [f"{name} ({reason})" for name, reason in left_out.items() if name not in titles[:1]]:
        flipped.notes.append(f"Left out before transposing: {listing(dropped)}.")
    return flipped
