"""Reads a table once, and has its plan decided."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.levels import Reader, Ticks, level_key
from whichk.io.numbers.reading import Form, Numbers, read_numbers
from whichk.io.spelling import Spelling
from whichk.io.table import Table
from whichk.prepare.column import Reading, read_columns
from whichk.prepare.given import Given, given_fields
from whichk.prepare.planned import LONG_VECTOR, Planned
from whichk.prepare.planning import Decided, decide
from whichk.prepare.roles.table import ROLES
from whichk.prepare.selection import Selection, as_names
from whichk.prepare.totals import total_rows
from whichk.prepare.treatment import Treatment, skewed_amounts
from whichk.rows.base import LARGEST_VALUE
from whichk.rows.streamed import Matrix
from whichk.words import count, listing

_FORMS: dict[str, Form] = {"rating": "levels", "category": "levels", "ticks": "ticks"}


def read_table(
    table: Table,
    selection: Selection,
    weights: Any,
    decimal: str | None,
    treatment: Treatment,
    run: Run,
    *,
    guess: bool = True,
    is_array: bool = False,
    beside: bool = False,
) -> Planned:
    """`weights` is a column's name or the weights themselves. Without `guess`, any numbers are measures.

    A table that lies `beside` a matrix of its rows only describes them.
    """
    given = given_fields(table, selection)
    if isinstance(weights, str):
        weights = table.find([weights])[0]
        given[weights] = Given({"use": "profile", "reason": "weights"})
    numbers, notes = _read(table, selection, given, decimal, run), list(table.notes)
    if isinstance(weights, str):
        require_numbers(table, numbers, [weights], "Name a column of numbers for the weights.")
    vector = [] if beside else _vector(table, given) if guess else None
    decided = decide(table, read_columns(table, numbers, run), given, selection, vector, guess)
    weighing = weights if isinstance(weights, str) else None
    measures = [
        name
        for name in numbers.names
        if decided.plan[name].role in ("measure", "rating") and name != weighing
    ]
    if not (is_array or selection.transpose or selection.per or vector) and (
        note := blank_totals(numbers, measures, run, keeping=weighing)
    ):
        notes.append(note)
        decided = decide(table, read_columns(table, numbers, run), given, selection, vector, guess)
    is_array = is_array or table.vector is not None
    return Planned(
        table.source,
        decided,
        _cleaned(table, numbers, decided.readings, weights),
        weights,
        _guessed_logs(decided, given, table.named, is_array, selection, treatment),
        tuple(notes),
        numbers.notes | decided.notes,
        numbers.decimal,
        table.named,
        is_array,
        numbers.blanked,
    )


def blank_totals(
    numbers: Numbers, measures: Sequence[str], run: Run, keeping: str | None = None
) -> str | None:
    """Rows that sum up others keep their places, without values. Gives a note if there are any."""
    if not len(rows := total_rows(numbers, measures, run)):
        return None
    numbers.blank(rows, [name for name in numbers.readers if name != keeping], run)
    return f"Took no values from {count(len(rows), 'row')} of totals (row {listing(rows + 1)})."


def require_numbers(table: Table, numbers: Numbers, names: Sequence[str], cure: str) -> None:
    for name in names:
        if not isinstance(numbers.readers.get(name), Spelling):
            examples = listing(map(repr, dict.fromkeys(table.examples([name])[name][:2])))
            raise ValueError(
                f"Column {name!r} of {table.source} does not hold numbers ({examples}, …). {cure}"
            )


def cleaned(part: np.ndarray, readings: Mapping[int, Reading], misfits: bool) -> np.ndarray:
    """A part of the matrix with the columns at these places read anew, and with gaps for any misfits."""
    part = np.where(np.abs(part) > LARGEST_VALUE, np.nan, part) if misfits else part.copy(order="K")
    for place, reading in readings.items():
        part[:, place] = reading.apply(part[:, place])
    return part


def _read(
    table: Table, selection: Selection, given: Mapping[str, Given], decimal: str | None, run: Run
) -> Numbers:
    fields = {name: each.fields for name, each in given.items()}
    everywhere = as_names(selection.missing)
    missing = {
        name: {level_key(str(code)) for code in [*everywhere, *fields.get(name, {}).get("missing", ())]}
        for name in (table.kinds if everywhere else fields)
    }
    roles = {name: own.get("role", "rating" if "levels" in own else None) for name, own in fields.items()}
    known: dict[str, Reader] = {
        name: Ticks(tuple(map(str, fields[name]["levels"])))
        for name in roles
        if roles[name] == "ticks" and "levels" in fields[name] and table.kinds[name] == "text"
    }
    forms = {name: _FORMS[role] for name, role in roles.items() if role in _FORMS}
    alike = selection.columns is None
    numbers = read_numbers(
        table, list(table.kinds), run, decimal, forms=forms, missing=missing, known=known, alike=alike
    )
    if numbers.readers and not numbers.matrix.parts.n_rows:
        raise ValueError(f"{table.source} has column names but no rows. It needs a row for each item.")
    return numbers


def _vector(table: Table, given: Mapping[str, Given]) -> list[str] | None:
    """The elements of the one long list of numbers, such as an embedding, if nothing else is asked for."""
    fields = {name: each.fields for name, each in given.items()}
    allowed = [name for name in table.kinds if fields.get(name, {}).get("use", "cluster") == "cluster"]
    elements = [name for name in allowed if fields.get(name, {}).get("role") == "vector"]
    if not elements:
        lists = Counter(name.removesuffix("[0]") for name in allowed if name.endswith("[0]"))
        found = {name: table.elements(name) for name in lists}
        long = [
            name
            for name in found
            if name == table.vector or (not table.vector and len(found[name]) >= LONG_VECTOR)
        ]
        elements = found[long[0]] if len(long) == 1 and set(found[long[0]]) <= set(allowed) else []
    return elements or None


def _cleaned(table: Table, numbers: Numbers, readings: Mapping[str, Reading], weights: Any) -> Matrix:
    if not numbers.readers:
        return Matrix(table.parts.then(lambda part: np.empty((0, 0))), 0)
    if isinstance(weights, str):  # as in SPSS, a row whose weight is declared missing counts for nothing
        declared = table.declared[weights].missing if weights in table.declared else ()
        readings = {**readings, weights: Reading(Spelling(), declared, gap=0.0)}
    changes = {place: readings[name] for place, name in enumerate(numbers.readers) if readings[name].changes}
    misfits = any(facts.misfits for facts in numbers.facts.values())
    if not changes and not misfits:
        return numbers.matrix
    return replace(
        numbers.matrix, parts=numbers.matrix.parts.then(partial(cleaned, readings=changes, misfits=misfits))
    )


def _guessed_logs(
    decided: Decided,
    given: Mapping[str, Given],
    named: bool,
    is_array: bool,
    selection: Selection,
    treatment: Treatment,
) -> tuple[str, ...]:
    records = [decided.plan[name] for name in decided.order]
    measures = [r.column for r in records if r.use == "cluster" and ROLES[r.role].encoding == "measure"]
    open_ones = {name for name in measures if "log" not in given.get(name, Given()).fields}
    if not open_ones or (is_array and selection.log is not True):
        return ()
    sample = np.column_stack([decided.columns[name].sample for name in measures])
    skewed = skewed_amounts(measures, sample, named, treatment, asked=selection.log is True)
    return tuple(name for name in skewed if name in open_ones)
