"""Arrays and sparse matrices that come without a plan. Nothing is guessed about their columns."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.memory import ArrayTable, array_names, as_matrix
from whichk.io.table import Table, empty_source, unique_names
from whichk.prepare.described import PROFILED, Described
from whichk.prepare.draft import Draft
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.encoding.steps import KeepColumns, UnitLength
from whichk.prepare.fitting import Fitted, RowFilter
from whichk.prepare.plan import ColumnPlan, Plan
from whichk.prepare.selection import Selection, as_names
from whichk.prepare.summary import Moments, rows_by_content
from whichk.prepare.treatment import Treatment, log_notes, skewed_amounts
from whichk.prepare.values import Values, sample_of
from whichk.rows.base import Chunk, check_finite, check_numbers, is_sparse
from whichk.rows.parts import HeldParts, Parts
from whichk.rows.streamed import Matrix
from whichk.words import suggestion

_MANY_COLUMNS = 2**16  # a sparse matrix this wide is clustered in just the columns that it uses
_WOULD_BE_DENSE = (
    "Standardising, logarithms and that metric would make a sparse matrix dense. Try metric='cosine'."
)


def as_array(data: Any, table: Table | None) -> Any:
    """The data as a dense or sparse matrix, or as a streamed `Matrix`. None for a table of columns."""
    if isinstance(table, ArrayTable):
        return as_matrix(table.array)
    return table.matrix if table else data if is_sparse(data) else as_matrix(data)


def array_values(array: Any, weights: Any) -> Parts:
    """An array's rows as parts of `Values`."""
    parts = array.parts if isinstance(array, Matrix) else HeldParts([array], [array.shape[0]])
    return parts.then(Values.of_array, parts.beside(weights), parts.starts)


def array_draft(
    array: Any, table: Table | None, weights: Any, selection: Selection, treatment: Treatment, run: Run
) -> Draft:
    if table and 0 in array.shape:
        raise empty_source(table.source)
    if not isinstance(array, Matrix):
        check_numbers(array)
    width, names = array.shape[1] if len(array.shape) > 1 else 1, selection.feature_names
    features = array_names(width) if names is None else unique_names(as_names(names))
    if len(features) != width:
        raise ValueError(f"There are {len(features):,} feature names for {width:,} columns.")
    is_held = isinstance(array, np.ndarray)
    if table and table.path and is_held and not treatment.gaps and np.isnan(array.min()):
        raise ValueError(f"{table.source} holds NaN. Add --gaps impute to fill such gaps, or --gaps skip.")
    if is_sparse(array) and selection.log:
        raise ValueError(_WOULD_BE_DENSE)
    values = array_values(array, weights)
    logs = _logs(features, values, selection, treatment, run) if selection.log else []
    plan = array_plan(features, is_sparse(array), logs)
    notes = (*(table.notes if table else ()), *log_notes(plan, ()))
    return Draft(plan, Encoder(tuple(features)), values, notes=notes, named=names is not None)


def array_plan(features: list[str], sparse: bool, logs: Collection[str] = ()) -> Plan:
    if sparse:
        return Plan([ColumnPlan("*", "vector", reason="sparse matrix")])
    return Plan(ColumnPlan(name, log=name in logs) for name in features)


def narrowed(
    whole: Draft, names: Collection[str], reasons: Mapping[str, str], sample: Values, treatment: Treatment
) -> Draft:
    """Cluster only these columns. New rows must still have them all, and the others describe the clusters."""
    features = whole.encoder.features
    kept = [place for place, name in enumerate(features) if name in names]
    if len(kept) == len(features):
        return whole
    others = {name: place for place, name in enumerate(features) if name not in names}
    left_out = {name: ColumnPlan(name, use="profile", reason=reasons.get(name, "")) for name in others}
    plan = Plan(left_out.get(each.column, each) for each in whole.plan)
    shown = dict(islice(others.items(), PROFILED))
    step = KeepColumns(np.array(kept), len(features), Moments.of(sample.features, sample.weights).means)
    values = whole.values.then(partial(_with_others, shown, not treatment.gaps))
    describe = partial(Described, measures=tuple(shown))
    return replace(whole, plan=plan, encoder=whole.encoder.then(step), values=values, describe=describe)


def _with_others(places: Mapping[str, int], refuse_gaps: bool, part: Values) -> Values:
    if refuse_gaps and len(part):  # while a bad value still has its place in the input
        check_finite(Chunk(part.features, None, part.start))
    return replace(part, others={name: part.features[:, place] for name, place in places.items()})


def sampled(whole: Draft, sample: Values, size: int) -> Draft:
    """The same array with at most so many of the sample's rows."""
    few = sample.take(rows_by_content(sample.features, size))
    return replace(whole, values=HeldParts([Values(few.features, few.weights, 0)], [len(few)]))


def fit_sparse(draft: Draft, treatment: Treatment) -> Fitted:
    if treatment.scale == "standard" or treatment.metric in ("correlation", "haversine"):
        raise ValueError(_WOULD_BE_DENSE)
    matrix = draft.values.sources[0].features
    encoder = draft.encoder.then(UnitLength()) if treatment.metric == "cosine" else draft.encoder
    width = matrix.shape[1]
    if width >= _MANY_COLUMNS and 0 < len(used := np.unique(matrix.indices)) <= width // 2:
        encoder = encoder.then(KeepColumns(used.astype(np.int64), width))
    return Fitted(encoder, RowFilter(), [matrix.shape[0]], [])


def _logs(
    features: list[str], values: Parts, selection: Selection, treatment: Treatment, run: Run
) -> list[str]:
    if selection.log is True:
        sample = sample_of(values, len(features), run).features
        return skewed_amounts(features, sample, selection.feature_names is not None, treatment, asked=True)
    names = list(map(str, as_names(selection.log)))
    lowest = values.then(_lowest).fold(np.fmin, run, "Reading")
    for name in names:
        if name not in features:
            raise ValueError(f"Cannot log {name!r}, which is not clustered. {suggestion(name, features)}")
        if lowest[features.index(name)] < 0:
            raise ValueError(f"Cannot log {name!r}, which has negative values. Leave it out of --log.")
    return names


def _lowest(part: Values) -> np.ndarray:
    return np.fmin.reduce(part.features, axis=0, initial=np.inf)
