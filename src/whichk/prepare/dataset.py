"""From whatever the user brings to the rows that the sweep gets, by one path for every kind of input."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.memory import ArrayTable, array_names, as_matrix
from whichk.io.sources import open_table
from whichk.io.table import ReadOptions, Table, empty_source
from whichk.prepare.encoder import Encoder
from whichk.prepare.fitting import Fitted, RowFilter, fit_encoder
from whichk.prepare.schema import Names, Schema, read_table
from whichk.prepare.steps import UnitLength
from whichk.prepare.summary import summary_rows
from whichk.prepare.transpose import transposed
from whichk.prepare.treatment import Treatment
from whichk.prepare.values import Values, joined
from whichk.rows.base import Rows, check_numbers, is_sparse
from whichk.rows.parts import HeldParts, Parts
from whichk.rows.sources import as_rows, chunks_of
from whichk.rows.streamed import Matrix, StreamedRows, pick

Assign = Callable[[Any, int | None], np.ndarray]


@dataclass(frozen=True)
class Selection:
    """Which part of a table to cluster."""

    columns: Names = None
    ignore: Names = None
    transpose: bool = False


@dataclass
class Dataset:
    """The input, what was decided about it, and its rows. Data in memory is one part, and a stream many."""

    table: Table | None  # None for an array
    schema: Schema
    encoder: Encoder
    parts: Parts  # of encoded `Values`: every row of the input
    row_filter: RowFilter
    rows: Rows  # those that pass the filter, for the sweep
    notes: list[str]
    run: Run
    source: str = "the array"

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
        sample = self.rows.pilot(max(500, 200_000 // self.rows.n_features), Run(n_jobs=self.run.n_jobs))
        return sample.X.std(axis=0, dtype=np.float64)

    def labelled(self, assign: Assign, fitted_labels: np.ndarray | None = None) -> Parts:
        """Each part with its labels. `fitted_labels` overrule `assign` in the whole rows that were fitted."""
        pairs = self.parts.then(partial(_labelled, assign, 1 if self.parts.streamed else self.run.n_jobs))
        if fitted_labels is None:
            return pairs
        own = np.split(fitted_labels, chunks_of(self.rows, self.run).starts[1:])
        return pairs.then(partial(_overruled, self.row_filter), own)

    def __getstate__(self) -> dict[str, Any]:
        """An open file cannot be pickled, so it stays behind."""
        return self.__dict__ | ({"table": None} if self.inputs else {})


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
    table, schema, parts = _read(data, table, weights, selection, reading.decimal, run)
    source, width = table.source if table else "the array", len(schema.features)
    if not parts.streamed and is_sparse(parts.sources[0].features):
        sample, fitted = None, _fit_sparse(schema, parts, treatment)
    else:
        sample = _sample(parts, width, run)
        array_file = table and table.path and schema.is_array and not parts.streamed
        if array_file and not treatment.gaps and np.isnan(parts.sources[0].features.min()):
            raise ValueError(f"{source} holds NaN. Add --gaps impute to fill such gaps, or --gaps skip.")
        fitted = fit_encoder(schema, parts, sample, treatment, run)
    if not any(fitted.sizes):
        raise ValueError(
            f"No row of {source} is complete. Use --gaps impute, or --ignore the emptiest columns."
        )
    parts = parts.then(partial(encoded, fitted.encoder))
    sized = replace(parts, sizes=fitted.sizes)
    chunks = sized.then(fitted.row_filter.chunk, sized.starts)
    if sample and parts.streamed:
        even = fitted.row_filter.chunk(encoded(fitted.encoder, sample), 0)
        rows: Rows = StreamedRows(chunks, even.X.shape[1], even.weights is not None, even)
    else:
        rows = as_rows(chunks.sources[0].X, chunks.sources[0].weights)
    notes = schema.notes + fitted.notes
    return Dataset(table, schema, fitted.encoder, parts, fitted.row_filter, rows, notes, run, source)


def untouched(rows: Rows, run: Run) -> Dataset:
    """Numbers that have been swept as they are."""
    schema = Schema(array_names(rows.n_features))
    encoder = Encoder(tuple(schema.features))
    parts = chunks_of(rows, run).then(Values.of_chunk).then(partial(encoded, encoder))
    return Dataset(None, schema, encoder, parts, RowFilter(), rows, [], run)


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


def _read(
    data: Any, table: Table | None, weights: Any, selection: Selection, decimal: str | None, run: Run
) -> tuple[Table | None, Schema, Parts]:
    array, columns, ignore = as_array(data, table), selection.columns, selection.ignore
    if (
        array is not None
        and not (isinstance(weights, str) or selection.transpose)
        and columns is ignore is None
    ):
        if table and 0 in array.shape:
            raise empty_source(table.source)
        if not isinstance(array, Matrix):
            check_numbers(array)
        schema = Schema(
            array_names(array.shape[1] if len(array.shape) > 1 else 1), notes=table.notes if table else []
        )
        return table, schema, array_values(array, weights)
    if is_sparse(array):
        raise ValueError("A sparse matrix has no column names. Slice or transpose it before the call.")
    table = table or ArrayTable(array)
    if selection.transpose:
        table, columns, ignore = transposed(table, columns, ignore, decimal), None, None
    guess = array is None and not selection.transpose
    schema, parts = read_table(table, columns, ignore, weights, decimal, run, guess=guess)
    return table, schema if array is None else replace(schema, is_array=True, by_name=True), parts


def _sample(parts: Parts, width: int, run: Run) -> Values:
    rows = summary_rows(parts.n_rows, width)
    if len(rows) == parts.n_rows and not parts.streamed:
        return parts.sources[0]
    return joined(pick(parts, rows, Values.take, run))


def _fit_sparse(schema: Schema, parts: Parts, treatment: Treatment) -> Fitted:
    if treatment.scale == "standard" or treatment.log:
        raise ValueError("Standardising or logging would make a sparse matrix dense. Try metric='cosine'.")
    steps = (UnitLength(),) if treatment.metric == "cosine" else ()
    return Fitted(Encoder(tuple(schema.features), steps=steps), RowFilter(), list(parts.sizes), [])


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
