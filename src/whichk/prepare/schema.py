"""Decides what each column of a table is, and so which columns are clustered."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.numbers import Numbers, read_numbers
from whichk.io.spelling import Levels
from whichk.io.table import Table
from whichk.prepare.roles import CONSTANT, EMPTY, ID, POSTCODE, ROW_NUMBER, misleading_columns
from whichk.prepare.summary import sample_rows
from whichk.prepare.values import Values
from whichk.rows.parts import Parts
from whichk.words import listing

IGNORED, NOT_CHOSEN, WEIGHTS = "ignored", "not chosen", "weights"
Names = str | Iterable[Any] | None

_HEAD_ROWS = 2000
_SAMPLE_ROWS, _SAMPLE_VALUES = 50_000, 2**22
_PROFILED = 50  # left-out columns


@dataclass
class Schema:
    """What each column is. The features are measures, and each other column has its role as its reason."""

    features: list[str]
    left_out: dict[str, str] = field(default_factory=dict)
    levels: dict[str, dict[float, str]] = field(default_factory=dict)  # of left-out columns that have few
    other_measures: list[str] = field(default_factory=list)  # the other left-out numbers that a profile shows
    row_names: str | None = None  # a column of text that names each row
    is_array: bool = True  # nothing is guessed about an array's columns
    named: bool = False  # the names are the user's own
    by_name: bool = False  # new rows are matched to the features by name
    decimal: str | None = None
    notes: list[str] = field(default_factory=list)


def read_table(
    table: Table,
    columns: Names,
    ignore: Names,
    weights: Any,
    decimal: str | None,
    run: Run,
    *,
    guess: bool = True,
) -> tuple[Schema, Parts]:
    """The schema, and the table as parts of `Values`. Without `guess`, any numbers count as measures.

    `weights` is a column's name or the weights themselves.
    """
    weight_column = table.find([weights])[:1] if isinstance(weights, str) else []
    chosen = None if columns is None else table.find(as_names(columns))
    unwanted = set() if chosen is None else table.kinds.keys() - set(chosen)
    left_out = dict.fromkeys(unwanted, NOT_CHOSEN) | dict.fromkeys(table.find(as_names(ignore)), IGNORED)
    left_out |= dict.fromkeys(weight_column, WEIGHTS)
    numbers = read_numbers(table, list(table.kinds), run, decimal)
    if numbers.readers and not numbers.matrix.parts.n_rows:
        raise ValueError(f"{table.source} has column names but no rows. It needs a row for each item.")
    require_numbers(table, numbers, weight_column, "Name a column of numbers for the weights.")
    required = [name for name in chosen or [] if name not in left_out]
    require_numbers(table, numbers, required, "Leave it out; the profile still breaks it down by cluster.")
    left_out = numbers.others | left_out
    candidates = [name for name in chosen or numbers.names if name not in left_out]
    if candidates and guess and chosen is None:
        sample = _sample(numbers, candidates, run)
        left_out |= misleading_columns(candidates, sample, named=table.named, padded=numbers.padded)
    else:
        left_out |= {name: EMPTY for name in candidates if np.isnan(numbers.facts[name].low)}
    features = [name for name in candidates if name not in left_out]
    left_out = {name: left_out[name] for name in table.kinds if name in left_out}
    if not features:
        reasons = listing(f"{name} ({reason})" for name, reason in left_out.items())
        raise ValueError(
            f"{table.source} has no column of varying numbers to cluster: {reasons}. "
            "Check the file, or name the columns with --columns."
        )
    notes = table.notes + numbers.notes_on(features + weight_column)
    schema = Schema(features, left_out, is_array=False, named=table.named, by_name=table.named, notes=notes)
    schema.decimal = numbers.decimal
    _sort_left_out(schema, numbers)
    others = [*schema.levels, *schema.other_measures]
    return schema, as_values(numbers, features, others, weight_column[0] if weight_column else weights)


def as_values(
    numbers: Numbers, features: Sequence[str], others: Sequence[str] = (), weights: Any = None
) -> Parts:
    parts, by_name = numbers.matrix.parts, isinstance(weights, str)
    step = partial(
        Values.of_numbers,
        features=numbers.places(features),
        weight_column=numbers.places([weights])[0] if by_name else None,
        others=dict(zip(others, numbers.places(others), strict=True)),
        misfits=any(facts.misfits for facts in numbers.facts.values()),
    )
    return parts.then(step, parts.beside(None if by_name else weights), parts.starts)


def as_names(names: Names) -> list[Any]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def require_numbers(table: Table, numbers: Numbers, names: Sequence[str], cure: str) -> None:
    for name in names:
        if name in numbers.others:
            examples = listing(map(repr, dict.fromkeys(table.examples([name])[name][:2])))
            raise ValueError(
                f"Column {name!r} of {table.source} does not hold numbers ({examples}, …). {cure}"
            )


def _sample(numbers: Numbers, names: list[str], run: Run) -> np.ndarray:
    """The leading rows and a sample of the others, with two more rows for any extremes that those lack."""
    n_rows, width = numbers.matrix.shape
    size = min(_SAMPLE_ROWS, max(_HEAD_ROWS, _SAMPLE_VALUES // width))
    if n_rows <= size:
        return numbers.take(names, None, run)
    rows = numbers.take(names, np.union1d(np.arange(_HEAD_ROWS), sample_rows(n_rows, size)), run)
    lows, highs = np.array([(numbers.facts[name].low, numbers.facts[name].high) for name in names]).T
    lows, highs = (
        np.where(np.fmin.reduce(rows) <= lows, np.nan, lows),
        np.where(np.fmax.reduce(rows) >= highs, np.nan, highs),
    )
    return np.vstack([rows, lows, highs])


def _sort_left_out(schema: Schema, numbers: Numbers) -> None:
    """Note how a profile is to show each left-out column: by its levels, by its median, or not at all."""
    shown = [name for name, reason in schema.left_out.items() if reason not in (EMPTY, CONSTANT, "nested")]
    for name in shown[:_PROFILED]:
        reader, facts = numbers.readers.get(name), numbers.facts.get(name)
        if isinstance(reader, Levels):
            schema.levels[name] = reader.names
        elif facts is None or name in numbers.others:
            schema.row_names = schema.row_names or (name if schema.left_out[name] == ID else None)
        elif facts.levels is not None and len(facts.levels) <= min(12, facts.n_rows // 2):
            schema.levels[name] = {value: f"{value:.15g}" for value in facts.levels}
        elif schema.left_out[name] not in (ID, ROW_NUMBER, POSTCODE):
            schema.other_measures.append(name)
