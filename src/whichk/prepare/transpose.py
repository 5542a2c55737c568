"""Turns a table on its side, to cluster its columns."""

import numpy as np

from whichk.compute.threads import Run
from whichk.io.memory import ArrayTable, MemoryTable, SparseTable
from whichk.io.table import Declared, LocalTable, Table, unique_names
from whichk.prepare.columns import Columns
from whichk.prepare.roles.names import words_of
from whichk.prepare.roles.numbers import Column, number_roles
from whichk.prepare.roles.table import ID, PERSON, ROW_NUMBER, TEXT
from whichk.prepare.schema import Names, Selection
from whichk.words import listing


def transposed(table: Table, columns: Names, ignore: Names, decimal: str | None) -> MemoryTable:
    """Each column of numbers becomes a row, named in the first column. An id column names the new columns."""
    assert isinstance(table, LocalTable)
    if isinstance(table, SparseTable):
        raise ValueError(f"{table.source} is a sparse matrix. Transpose it before saving it.")
    read = Columns(table, Selection(columns, ignore), None, decimal, Run(), guess=False)
    names = read.measures
    if (
        columns is None
        and not isinstance(table, ArrayTable)
        and len(names) > 1
        and _numbers_rows(read, names[0])
    ):
        read.excluded[names[0]], names = ID.name, names[1:]
    schema, parts = read.select(names)
    values, left_out = parts.sources[0].features, schema.left_out
    titles = [name for name in table.kinds if left_out.get(name) in (ID.name, TEXT.name, PERSON.name)]
    headers = table.texts(titles[0]) if titles else [None] * len(values)
    new_names = unique_names(["name", *(header or f"row{i}" for i, header in enumerate(headers, 1))])
    cells = [np.array(names, dtype=object), *values]
    flipped = MemoryTable(table.source, dict(zip(new_names, cells, strict=True)), named=bool(titles))
    flipped.path = table.path
    dropped = [f"{name} ({reason})" for name, reason in left_out.items() if name not in titles[:1]]
    flipped.notes = schema.notes + ([f"Left out before transposing: {listing(dropped)}."] if dropped else [])
    return flipped


def _numbers_rows(read: Columns, name: str) -> bool:
    numbers = read.numbers
    cells = numbers.take([name], None, Run())[:, 0]
    column = Column(
        name, words_of(name) * read.named, cells, numbers.facts[name], Declared(), name in numbers.padded
    )
    return number_roles([column], read.named)[name] in (ID, ROW_NUMBER)
