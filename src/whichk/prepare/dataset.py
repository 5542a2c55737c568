"""From whatever the user brings to the rows that the sweep gets, by one path for every kind of input."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.memory import ArrayTable, array_names
from whichk.io.readers.cells import CellTable
from whichk.io.sources import open_table
from whichk.io.table import ReadOptions, Table
from whichk.prepare.arrays import array_draft, array_plan, as_array, fit_sparse, narrowed, sampled
from whichk.prepare.cells import takes_expression
from whichk.prepare.described import Described
from whichk.prepare.draft import Draft
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.fitting import Fitted, RowFilter, fit_encoder
from whichk.prepare.given import with_checked_plan
from whichk.prepare.logs.hint import log_hint
from whichk.prepare.names import noun_of
from whichk.prepare.outcome import Outcome
from whichk.prepare.plan import OUTCOME, Plan
from whichk.prepare.planned import Choices, Planned
from whichk.prepare.planning import plan_table
from whichk.prepare.selection import Selection
from whichk.prepare.summary import Summary, summary_size
from whichk.prepare.transpose import transposed
from whichk.prepare.treatment import Treatment
from whichk.prepare.values import Values, drawn, sample_of
from whichk.rows.base import Chunk, Rows, is_sparse
from whichk.rows.parts import Parts
from whichk.rows.sources import as_rows, chunks_of
from whichk.rows.streamed import StreamedRows

Assign = Callable[[Any, int | None], np.ndarray]
_OUTCOME_ROWS, _OUTCOME_CELLS = 60_000, 3_000_000


@dataclass
class Dataset:
    """The input, its plan, and its rows. Nothing is fitted to them until it is needed."""

    draft: Draft
    treatment: Treatment
    run: Run
    table: Table | None = None  # None for an array
    planned: Planned | None = None  # None where there are no other columns to choose
    source: str = "the array"
    frame: Any = None  # the data frame that the rows came from
    whole: Draft | None = None  # an array with all its columns, among which the rule may choose
    _texts: dict[str, list[str]] = field(default_factory=dict)
    days: dict[tuple[str, bytes], np.ndarray] = field(default_factory=dict)  # by column and rows, once read

    @property
    def plan(self) -> Plan:
        return self.draft.plan

    @property
    def features(self) -> list[str]:
        """The columns that are clustered."""
        return list(self.draft.encoder.measures if self.whole else self.draft.encoder.features)

    @cached_property
    def left_out(self) -> dict[str, str]:
        """The other columns, each with its reason."""
        unused = {each.column: each.reason for each in self.draft.sources if each.use == "ignore"}
        return unused | {each.column: each.reason for each in self.plan if each.use != "cluster"}

    @property
    def noun(self) -> str:
        """What one row is. In a log, the name of its id may say."""
        events = self.draft.encoder.events
        return noun_of(events.per) if events else "row"

    @cached_property
    def described(self) -> Described:
        return self.draft.describe()

    @property
    def choices(self) -> Choices | None:
        if self.whole is not None:
            return Choices(self.whole.encoder.features, (), frozenset(), (), ())
        return self.planned.choices if self.planned and not self.described.vector else None

    @cached_property
    def sample(self) -> Values | None:
        """Some of the rows, drawn evenly and not yet encoded. None for sparse ones."""
        width = len(self.draft.encoder.measures) or 1
        return None if self.sparse else sample_of(self.draft.values, width, self.run)

    @cached_property
    def fitted(self) -> Fitted:
        if self.sample is None:
            return fit_sparse(self.draft, self.treatment)
        fitted = fit_encoder(self.draft, self.sample, self.treatment, self.run)
        if not any(fitted.sizes):
            raise ValueError(
                f"No row of {self.source} is complete. Use --gaps impute, or --ignore the emptiest columns."
            )
        return fitted

    @cached_property
    def parts(self) -> Parts:
        """Every row of the input, as encoded `Values`. Data in memory is one part, and a stream many."""
        return self.draft.values.then(partial(encoded, self.encoder))

    @property
    def encoder(self) -> Encoder:
        return self.fitted.encoder

    @property
    def row_filter(self) -> RowFilter:
        return self.fitted.row_filter

    @property
    def notes(self) -> list[str]:
        return [*self.draft.notes, *self.fitted.notes]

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
            size = min(self.rows.n_rows, summary_size(self.rows.n_features))
            return self.rows.pilot(size, Run(n_jobs=self.run.n_jobs))
        if not self.draft.values.streamed and self.sample is self.draft.values.sources[0]:
            return self.rows.take(slice(None), self.run)  # their gaps are filled already
        return self.row_filter.chunk(encoded(self.encoder, self.sample), 0)

    @property
    def sparse(self) -> bool:
        values = self.draft.values
        return not values.streamed and is_sparse(values.sources[0].features)

    def refit(
        self,
        features: Collection[str] | None = None,
        *,
        rows: int | None = None,
        log: bool | Collection[str] = True,
        reasons: Mapping[str, str] | None = None,
    ) -> "Dataset":
        """The same table with others of its `choices`, and perhaps with at most so many rows.

        `log` says which of the guessed logarithms stay, and `reasons` why the other columns are left out.
        """
        features, reasons = self.features if features is None else features, reasons or {}
        fewer = rows if rows is not None and (rows < self.n_rows or self.draft.values.streamed) else None
        if self.planned:
            planned = self.planned.sampled(fewer, self.run) if fewer else self.planned
            logs = planned.guessed_logs if log is True else log or ()
            return replace(self, draft=planned.select(features, logs, reasons), planned=planned)
        assert self.whole is not None and self.sample is not None
        whole = sampled(self.whole, self.sample, fewer) if fewer else self.whole
        draft = narrowed(whole, set(features), reasons, self.sample, self.treatment)
        return self if draft is self.draft else replace(self, draft=draft, whole=whole)

    def with_parts(self, parts: Parts) -> "Dataset":
        """The same fit, with other encoded rows in place of the input's."""
        other = replace(self, draft=replace(self.draft, values=parts))
        other.fitted, other.parts, other.sample = self.fitted, parts, self.sample
        return other

    @property
    def n_rows(self) -> int:
        return self.draft.values.n_rows

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        return [self.table.path] if self.table and self.table.path else []

    @cached_property
    def spread(self) -> np.ndarray:
        """The standard deviation of each column of the dense rows that are fitted, from a sample."""
        X = self.even.X
        return X[:: len(X) * X.shape[1] // 200_000 + 1].std(axis=0, dtype=np.float64)

    def drawn(self, size: int) -> Values:
        """At most so many of the input's rows, drawn evenly and encoded."""
        part = drawn(self.draft.values if self.parts.streamed else self.parts, size, self.run)
        return part if part.encoded is not None else encoded(self.encoder, part)

    @cached_property
    def outcome(self) -> Outcome | None:
        if (record := next((each for each in self.plan if each.reason == OUTCOME), None)) is None:
            return None
        part = self.drawn(min(_OUTCOME_ROWS, max(4000, _OUTCOME_CELLS // self.encoder.width)))
        return Outcome.of(record, part, self.described, self.run)

    @cached_property
    def medians(self) -> np.ndarray:
        """Of each measure of dense rows in its own units, from the sample."""
        sample = self.sample or sample_of(self.draft.values, len(self.features), self.run)
        values, weights = self.encoder.blanked(sample.features), sample.weights
        if weights is None:
            return Summary(values).quantile(0.5)
        each = np.broadcast_to(weights[:, None], values.shape)
        return np.nanquantile(values, 0.5, axis=0, weights=each, method="inverted_cdf")

    def texts(self, name: str) -> list[str]:
        """Every cell of a column of text. Those that describe the clusters outlast the file."""
        if name not in self._texts:
            assert self.table is not None
            self._texts[name] = self.table.all_texts(name, self.run)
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
        if self.described.text:
            self.texts(self.described.text)
        return self.__dict__ | ({"table": None} if self.inputs or self.draft.encoder.events else {})


def prepare(
    data: Any,
    weights: Any,
    reading: ReadOptions,
    selection: Selection,
    treatment: Treatment,
    run: Run,
    scheduler: Any = None,
) -> Dataset:
    """Open the data, and decide its plan."""
    selection = with_checked_plan(selection)
    table = open_table(data, reading, run, whole=selection.transpose, scheduler=scheduler)
    array, source = as_array(data, table), table.source if table else "the array"
    frame = None if table is None or table.path or isinstance(table, CellTable) else data
    has_genes = isinstance(table, CellTable) and takes_expression(table, selection)
    if table and (has_genes or selection.text is not None):
        from whichk.prepare.vectors import beside_vectors

        draft = beside_vectors(table, selection, weights, reading.decimal, run)
        return Dataset(draft, treatment, run, table, None, source, frame)
    if array is not None and not isinstance(weights, str) and selection.takes_all:
        draft = array_draft(array, table, weights, selection, treatment, run)
        return Dataset(draft, treatment, run, table, None, source, whole=None if is_sparse(array) else draft)
    if selection.feature_names is not None:
        raise ValueError(
            "feature_names is for an array that is clustered whole. A table has names of its own."
        )
    if is_sparse(array):
        raise ValueError("A sparse matrix has no column names. Slice or transpose it before the call.")
    table, decimal = table or ArrayTable(array), reading.decimal
    if selection.per is not None:
        from whichk.prepare.logs.summing import sum_up

        table, planned, treatment = sum_up(table, selection, weights, decimal, treatment, run)
        return Dataset(planned.usual(), treatment, run, table, planned, source)
    if selection.transpose:
        table = transposed(table, selection.columns, selection.ignore, decimal)
        selection = replace(selection, columns=None, ignore=None)
    planned = plan_table(table, selection, weights, decimal, treatment, run, is_array=array is not None)
    if array is not None or selection.transpose:
        return Dataset(planned.usual(), treatment, run, table, planned, source)
    planned.notes = (*log_hint(planned), *planned.notes)
    return Dataset(planned.usual(), treatment, run, table, planned, source, frame)


def untouched(rows: Rows, run: Run) -> Dataset:
    """Numbers that have been swept as they are."""
    features, values = array_names(rows.n_features), chunks_of(rows, run).then(Values.of_chunk)
    draft = Draft(array_plan(features, rows.sparse), Encoder(tuple(features)), values)
    dataset = Dataset(draft, Treatment(), run)
    dataset.fitted = Fitted(dataset.draft.encoder, RowFilter(), [rows.n_rows], [])
    dataset.sample, dataset.rows = None, rows
    return dataset


def encoded(encoder: Encoder, part: Values) -> Values:
    return replace(part, encoded=encoder.encode(part.features))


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
