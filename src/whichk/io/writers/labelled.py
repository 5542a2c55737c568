"""A table with its labels and other new columns beside it, as every writer gets it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from whichk.io.spelling import literal
from whichk.io.sql import SqlTable, identifier
from whichk.io.table import distinct_names

CHANGED = "It has changed since its rows were labelled."
_BLOCK_ROWS = 2**22


class Labelled:
    """The new columns are a0, a1, ... in SQL, and the first of them is the label."""

    def __init__(
        self,
        table: SqlTable,
        labels: Iterable[np.ndarray],
        names: Sequence[str] | None,
        extras: Mapping[str, Iterable[np.ndarray]],
    ) -> None:
        self.table, self.database = table, table.database
        self.n_rows = self._put("label", labels, "INTEGER")
        columns, self._stores = {"cluster": "nullif(label, -1)"}, ["label"]
        if names:
            columns["cluster_name"] = f"[{', '.join(map(literal, names))}][nullif(label, -1) + 1]"
        for i, (name, chunks) in enumerate(extras.items()):
            if self._put(store := f"extra{i}", chunks) != self.n_rows:
                raise ValueError(f"The column {name!r} needs one value for each of the {self.n_rows:,} rows.")
            columns[name] = f"if(label >= 0, {store}, NULL)"
            self._stores.append(store)
        self.added = distinct_names([*table.headers, *columns])[len(table.headers) :]
        self.has_names = bool(names)
        self._columns = list(columns.values())

    def select(self, cells: Sequence[str], *, named: bool = False, relation: str | None = None) -> str:
        """A query for these expressions of the table's columns, followed by the new columns."""
        first = f"if(present AND label IS NOT NULL, {self._columns[0]}, error('{CHANGED}'))"
        columns = [*cells, first, *self._columns[1:]]
        names = [f"n{i}" for i in range(len(columns))]
        if named:
            names = distinct_names([*self.table.headers, *self.added])
        listed = ", ".join(f"{cell} AS {identifier(name)}" for cell, name in zip(columns, names, strict=True))
        source = f"(SELECT *, true AS present FROM {relation or self.table.relation})"
        return f"SELECT {listed} FROM {' POSITIONAL JOIN '.join([source, *self._stores])}"

    def select_added(self, start: int, stop: int) -> str:
        """A query for the new columns of some rows."""
        stores = (f"(FROM {store} WHERE rowid >= {start} AND rowid < {stop})" for store in self._stores)
        return f"SELECT {', '.join(self._columns)} FROM {' POSITIONAL JOIN '.join(stores)}"

    def labels(self) -> Iterator[np.ndarray]:
        """The labels in blocks, with -1 for none."""
        for start in range(0, self.n_rows, _BLOCK_ROWS):
            query = f"FROM label WHERE rowid >= {start} AND rowid < {start + _BLOCK_ROWS}"
            yield self.database.arrays(query)[0]

    def _put(self, store: str, chunks: Iterable[np.ndarray], kind: str | None = None) -> int:
        """Makes a table of one column, and gives its length."""
        self.database.rows(f"CREATE OR REPLACE TABLE {store} ({store} {kind or 'DOUBLE'})")
        n_rows = 0
        for chunk in chunks:
            if chunk.dtype == bool and not n_rows:
                self.database.rows(f"CREATE OR REPLACE TABLE {store} ({store} BOOLEAN)")
            self.database.connection.register("chunk", {store: np.ascontiguousarray(chunk)})
            self.database.rows(f"INSERT INTO {store} FROM chunk")
            self.database.connection.unregister("chunk")
            n_rows += len(chunk)
        return n_rows
