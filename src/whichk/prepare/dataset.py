"""From whatever the user brings to the rows that the sweep gets, by one path for every kind of input."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.memory import ArrayTable, SparseTable, array_names, as_matrix
from whichk.io.sources import open_table
from whichk.io.table import ReadOptions, Table, empty_source, unique_names
from whichk.prepare.columns import Columns
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.encoding.steps import KeepColumns, UnitLength
from whichk.prepare.fitting import Fitted, RowFilter, fit_encoder
from whichk.prepare.logs import summarise_log
from whichk.prepare.schema import Names, Schema, Selection, as_names
from whichk.prepare.summary import summary_rows
from whichk.prepare.transpose import transposed
from whichk.prepare.treatment import Treatment
from whichk.prepare.values import Values, joined
from whichk.prepare.vectors import all_texts, beside_vectors
from whichk.rows.base import Chunk, Rows, check_numbers, is_sparse
from whichk.rows.parts import HeldParts, Parts
from whichk.rows.sources import as_rows, chunks_of
from whichk.rows.streamed import Matrix, StreamedRows, pick

Assign = Callable[[Any, int | None], np.ndarray]

_MANY_COLUMNS = 2**16  # a sparse matrix this wide is clustered in just the columns that it uses


@dataclass
class Dataset:
    """The input, what was decided about it, and its rows. Data in memory is one part, and a stream many."""

    table: Table | None  # None for an array
    columns: Columns | None  # None where an array is taken whole
    schema: Schema
    treatment: Treatment
    fitted: Fitted
    parts: Parts  # of encoded `Values`: every row of the input
    sample: Values | None  # some of those rows, drawn evenly; None for sparse ones
    run: Run
    source: str = "the array"
    frame: Any = None  # the data frame that the rows came from
    _texts: dict[str, list[str]] = field(default_factory=dict)
    days: dict[tuple[str, bytes], np.ndarray] = field(default_factory=dict)  # by column and rows, once read

    @property
    def encoder(self) -> Encoder:
        return self.fitted.encoder

    @property
    def row_filter(self) -> RowFilter:
        return self.fitted.row_filter

    @property
    def notes(self) -> list[str]:
        return self.schema.notes + self.fitted.notes

    @cached_property
    def rows(self) -> Rows:
        """The rows that pass the filter, for the sweep."""
        sized = replace(self.parts, sizes=self.fitted.sizes)
        chunks = sized.then(self.row_filter.chunk, sized.starts)
        if chunks.streamed:
            return StreamedRows(chunks, self.encoder.width, self.even.weights is not None, self.even)
        return as_rows(chunks.sources[0].X, chunks.sources[0].weights)

    @cached_property
    def even(self) -> Chunk:
        """Some of the rows that pass the filter, drawn evenly."""
        if self.sample is None:
            return self.rows.pilot(len(summary_rows(*self.rows.shape)), Run(n_jobs=self.run.n_jobs))
        return self.row_filter.chunk(encoded(self.encoder, self.sample), 0)

    @property
    def sparse(self) -> bool:
        return not self.parts.streamed and is_sparse(self.parts.sources[0].features)

    def refit(
        self, features: Sequence[str] | None = None, *, rows: int | None = None, **treatment: Any
    ) -> "Dataset":
        """The same table with other features or another treatment, and perhaps with at most so many rows."""
        assert self.columns is not None
        columns = (
            self.columns if rows is None or rows >= self.n_rows else self.columns.sampled(rows, self.run)
        )
        schema, parts = columns.select(self.schema.features if features is None else features)
        other = _fitted(self.table, columns, schema, parts, replace(self.treatment, **treatment), self.run)
        return replace(other, frame=self.frame)

    @property
    def n_rows(self) -> int:
        return self.parts.n_rows

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        return [self.table.path] if self.table and self.table.path else []

    @cached_property
    def spread(self) -> np.ndarray:
        """The standard deviation of each column of the dense rows that are fitted, from a sample."""
        X = self.even.X
        return X[:: len(X) * X.shape[1] // 200_000 + 1].std(axis=0, dtype=np.float64)

    def texts(self, name: str) -> list[str]:
        """Every cell of a column of text. Those that describe the clusters outlast the file."""
        if name not in self._texts:
            assert self.table is not None
            self._texts[name] = all_texts(self.table, name, self.run)
        return self._texts[name]

    def labelled(self, assign: Assign, fitted_labels: np.ndarray | None = None) -> Parts:
        """Each part with its labels. `fitted_labels` overrule `assign` in the whole rows that were fitted."""
        pairs = labelled_parts(self.parts, assign, self.run)
        if fitted_labels is None:
            return pairs
        own = np.split(fitted_labels, chunks_of(self.rows, self.run).starts[1:])
        return pairs.then(partial(_overruled, self.row_filter), own)

    def __getstate__(self) -> dict[str, Any]:
        """An open file cannot be pickled, so it stays behind."""
        if self.schema.text:
            self.texts(self.schema.text)
        return self.__dict__ | ({"table": None} if self.inputs or self.schema.events else {})


def prepare(
    data: Any,
    weights: Any,
    reading: ReadOptions,
    selection: Selection,
    treatment: Treatment,
    run: Run,
    scheduler: Any = None,
) -> Dataset:
    """Open the data, choose its columns, fit the encoder, and encode the rows."""
    table = open_table(data, reading, run, whole=selection.transpose, scheduler=scheduler)
    array = as_array(data, table)
    if table is not None and (
        selection.text is not None or (is_sparse(array) and not isinstance(table, SparseTable))
    ):
        schema, parts = beside_vectors(table, selection, weights, reading.decimal, run)
        return replace(_fitted(table, None, schema, parts, treatment, run), frame=_frame(data, table))
    if array is not None and not isinstance(weights, str) and selection.takes_all:
        schema = _array_schema(array, table, selection.feature_names)
        return _fitted(table, None, schema, array_values(array, weights), treatment, run)
    if selection.feature_names is not None:
        raise ValueError(
            "feature_names is for an array that is clustered whole. A table has names of its own."
        )
    if is_sparse(array):
        raise ValueError("A sparse matrix has no column names. Slice or transpose it before the call.")
    table, decimal, events = table or ArrayTable(array), reading.decimal, None
    frame = None if array is not None or selection.transpose or selection.per else _frame(data, table)
    if selection.per is not None:
        table, events, selection = summarise_log(table, selection, decimal, run)
    if selection.transpose:
        table = transposed(table, selection.columns, selection.ignore, decimal)
        selection = replace(selection, columns=None, ignore=None)
    columns = Columns(
        table, selection, weights, decimal, run, guess=array is None and not selection.transpose
    )
    columns.is_array, columns.events = columns.is_array or array is not None, events
    schema, parts = columns.select(columns.measures or columns.categories)
    return replace(_fitted(table, columns, schema, parts, treatment, run), frame=frame)


def _fitted(
    table: Table | None, columns: Columns | None, schema: Schema, parts: Parts, treatment: Treatment, run: Run
) -> Dataset:
    source = table.source if table else "the array"
    held = None if parts.streamed else parts.sources[0].features
    if is_sparse(held):
        sample, fitted = None, _fit_sparse(schema, held, treatment)
    else:
        if (
            table
            and table.path
            and not schema.embedder
            and schema.is_array
            and held is not None
            and not treatment.gaps
            and np.isnan(held.min())
        ):
            raise ValueError(f"{source} holds NaN. Add --gaps impute to fill such gaps, or --gaps skip.")
        sample = sample_of(parts, len(schema.features) - len(schema.categories) or 1, run)
        fitted = fit_encoder(schema, parts, sample, treatment, run)
    if not any(fitted.sizes):
        raise ValueError(
            f"No row of {source} is complete. Use --gaps impute, or --ignore the emptiest columns."
        )
    parts = parts.then(partial(encoded, fitted.encoder))
    return Dataset(table, columns, schema, treatment, fitted, parts, sample, run, source)


def untouched(rows: Rows, run: Run) -> Dataset:
    """Numbers that have been swept as they are."""
    schema = Schema(array_names(rows.n_features))
    fitted = Fitted(Encoder(tuple(schema.features)), RowFilter(), [rows.n_rows], [])
    parts = chunks_of(rows, run).then(Values.of_chunk).then(partial(encoded, fitted.encoder))
    dataset = Dataset(None, None, schema, Treatment(), fitted, parts, None, run)
    dataset.rows = rows
    return dataset


def encoded(encoder: Encoder, part: Values) -> Values:
    return replace(part, encoded=encoder.encode(part.features))


def as_array(data: Any, table: Table | None) -> Any:
    """The data as a dense or sparse matrix, or as a streamed `Matrix`. None for a table of columns."""
    if isinstance(table, ArrayTable):
        return as_matrix(table.array)
    return table.matrix if table else data if is_sparse(data) else as_matrix(data)


def array_values(array: Any, weights: Any) -> Parts:
    """An array's rows as parts of `Values`."""
    parts = array.parts if isinstance(array, Matrix) else HeldParts([array], [array.shape[0]])
    return parts.then(Values.of_array, parts.beside(weights), parts.starts)


def _frame(data: Any, table: Table) -> Any:
    return None if table.path or hasattr(data, "obs") else data


def _array_schema(array: Any, table: Table | None, names: Names) -> Schema:
    if table and 0 in array.shape:
        raise empty_source(table.source)
    if not isinstance(array, Matrix):
        check_numbers(array)
    width = array.shape[1] if len(array.shape) > 1 else 1
    features = array_names(width) if names is None else unique_names(as_names(names))
    if len(features) != width:
        raise ValueError(f"There are {len(features):,} feature names for {width:,} columns.")
    return Schema(features, named=names is not None, notes=table.notes if table else [])


def sample_of(parts: Parts, width: int, run: Run) -> Values:
    """Some rows of parts of `Values`, drawn evenly: fewer, the wider they are."""
    rows = summary_rows(parts.n_rows, width)
    if len(rows) == parts.n_rows and not parts.streamed:
        return parts.sources[0]
    return joined(pick(parts, rows, Values.take, run))


def _fit_sparse(schema: Schema, matrix: Any, treatment: Treatment) -> Fitted:
    if treatment.scale == "standard" or treatment.log or treatment.metric in ("correlation", "haversine"):
        raise ValueError(
            "Standardising, logarithms and that metric would make a sparse matrix dense. Try metric='cosine'."
        )
    encoder = Encoder(tuple(schema.features))
    encoder = encoder.then(UnitLength()) if treatment.metric == "cosine" else encoder
    if (
        matrix.shape[1] >= _MANY_COLUMNS
        and 0 < len(used := np.unique(matrix.indices)) <= matrix.shape[1] // 2
    ):
        encoder = encoder.then(KeepColumns(used.astype(np.int64), matrix.shape[1]))
    return Fitted(encoder, RowFilter(), [matrix.shape[0]], [])


def labelled_parts(parts: Parts, assign: Assign, run: Run) -> Parts:
    """Each part of encoded `Values` with its labels. Threads share out the parts of a stream."""
    return parts.then(partial(_labelled, assign, 1 if parts.streamed else run.n_jobs))


def _labelled(assign: Assign, n_jobs: int, part: Values) -> tuple[Values, np.ndarray]:
    return part, assign(part.encoded, n_jobs)


def _overruled(
    row_filter: RowFilter, pair: tuple[Values, np.ndarray], given: np.ndarray
) -> tuple[Values, np.ndarray]:
    part, labels = pair
    kept, gappy = row_filter.select(part)
    overruled = labels.copy()
    overruled[kept], overruled[gappy] = given, labels[gappy]
    return part, overruled
