"""Reads a table once, and decides its plan."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.levels import Reader, Ticks, level_key
from whichk.io.numbers.reading import Form, Numbers, read_numbers
from whichk.io.spelling import Spelling
from whichk.io.table import Table
from whichk.prepare import names as says
from whichk.prepare.column import Column, Reading, read_anew, read_columns, require_numbers
from whichk.prepare.described import LONG_VECTOR
from whichk.prepare.given import Given, given_fields
from whichk.prepare.plan import NO_TICKS, ColumnPlan, Plan, as_level
from whichk.prepare.planned import Planned
from whichk.prepare.questions import skipped_boxes
from whichk.prepare.records import record_of
from whichk.prepare.roles import signs
from whichk.prepare.roles.answers import Answers
from whichk.prepare.roles.guesses import guess_roles
from whichk.prepare.roles.readings import as_numbers, is_yes_or_no, without
from whichk.prepare.roles.repeats import repeats
from whichk.prepare.roles.signs import Sign
from whichk.prepare.roles.table import CATEGORIES, MEASURES, ROLES
from whichk.prepare.selection import Selection, as_names
from whichk.prepare.totals import blank_totals
from whichk.prepare.treatment import Treatment, skewed_amounts
from whichk.words import Quoting, count, listing, shorten

_FORMS: dict[str, Form] = {"rating": "levels", "category": "levels", "ticks": "ticks"}
_ELEMENT = Sign("vector", "vector", "cluster", lambda column: column.is_numbers)


def plan_table(
    table: Table,
    selection: Selection,
    weights: Any,
    decimal: str | None,
    treatment: Treatment,
    run: Run,
    *,
    is_array: bool = False,
    beside: bool = False,
) -> Planned:
    """`weights` is a column's name or the weights themselves.

    A table that lies `beside` a matrix of its rows only describes them.
    """
    given = given_fields(table, selection)
    if weighing := table.find([weights])[0] if isinstance(weights, str) else None:
        given[weighing] = Given(use="profile", reason="weights")
    numbers = _read(table, selection, given, decimal, run)
    if weighing:
        require_numbers(table, numbers, [weighing], "Name a column of numbers for the weights.")
    vector = [] if beside else None if is_array or selection.transpose else _vector(table, given)
    planned = _decide(table, numbers, given, selection, vector, is_array, run)
    if not (planned.is_array or selection.per or vector):
        roles = {name: planned.plan[name].role for name in numbers.names if name != weighing}
        measures = [name for name in roles if roles[name] in MEASURES]
        totals, notes = blank_totals(numbers, measures, run, keeping=weighing)
        if totals:
            planned = _decide(table, numbers, given, selection, vector, is_array, run)
            planned = replace(planned, notes=(*planned.notes, *notes), totals=totals)
    readings = {name: planned.columns[name].reading for name in numbers.readers}
    if weighing:  # as in SPSS, a row whose weight is declared missing counts for nothing
        readings[weighing] = Reading(Spelling(), planned.columns[weighing].declared.missing, gap=0.0)
    return replace(
        planned,
        matrix=read_anew(numbers, readings),
        weights=weighing or weights,
        guessed_logs=_guessed_logs(planned, given, selection, treatment),
    )


def _read(
    table: Table, selection: Selection, given: Mapping[str, Given], decimal: str | None, run: Run
) -> Numbers:
    everywhere = as_names(selection.missing)
    missing, forms, known = {}, {}, dict[str, Reader]()
    for name, own in given.items():
        missing[name] = {level_key(code) for code in [*everywhere, *own.get("missing", ())]}
        role = own.get("role", "rating" if "levels" in own else None)
        if role in _FORMS:
            forms[name] = _FORMS[role]
        if role == "ticks" and "levels" in own and table.kinds[name] == "text":
            known[name] = Ticks(tuple(map(str, own["levels"])))
    alike = selection.columns is None
    numbers = read_numbers(
        table, list(table.kinds), run, decimal, forms=forms, missing=missing, known=known, alike=alike
    )
    if numbers.readers and not numbers.matrix.parts.n_rows:
        raise ValueError(f"{table.source} has column names but no rows. It needs a row for each item.")
    return numbers


def _vector(table: Table, given: Mapping[str, Given]) -> list[str] | None:
    """The elements of the one long list of numbers, such as an embedding, if nothing else is asked for."""
    allowed = [name for name in table.kinds if given[name].allows]
    if elements := [name for name in allowed if given[name].get("role") == "vector"]:
        return elements
    lists = [table.vector] if table.vector else [name[:-3] for name in allowed if name.endswith("[0]")]
    long = [each for each in map(table.elements, lists) if table.vector or len(each) >= LONG_VECTOR]
    return long[0] if len(long) == 1 and long[0] and set(long[0]) <= set(allowed) else None


def _decide(
    table: Table,
    numbers: Numbers,
    given: Mapping[str, Given],
    selection: Selection,
    vector: list[str] | None,
    is_array: bool,
    run: Run,
) -> Planned:
    """`vector` names the columns that make one, and none where it lies outside the table."""
    raw = read_columns(table, numbers, run)
    is_bare = is_array or selection.transpose  # any numbers are measures
    plain = set(numbers.names if is_bare else vector or ())
    plain |= {name for name in raw if given[name].get("reason") == "weights"}
    missing = {name: own["missing"] for name, own in given.items() if "missing" in own}
    everywhere = list(map(as_level, as_names(selection.missing)))
    answers = Answers(raw, missing, everywhere, selection.find_codes, plain)
    guesses = _guesses(answers.columns, plain, vector, table.named)
    if vector is None:
        guesses |= _last_resort(answers.columns, guesses, given)

    records, columns, notes = {}, dict(answers.columns), dict(numbers.notes)
    for name, column in answers.columns.items():
        records[name] = record_of(column, guesses[name], answers.missing[name], given[name], selection)
        if column.reader:
            columns[name] = raw[name].read_by(_reading(raw[name], column, records[name]))
            notes |= _lost_words(raw[name], columns[name].reading, records[name])
    offered = {name: each.role for name, each in records.items() if each.use == "cluster"}
    wanted_roles = CATEGORIES if selection.categories == "use" else ()
    required = frozenset(name for name in offered if given[name].asks or offered[name] in wanted_roles)
    if not is_bare and vector is None:
        copies = repeats([columns[name] for name in offered if offered[name] in MEASURES])
        for name in copies.keys() - required:
            records[name] = replace(records[name], use="ignore", reason=f"repeats {copies[name]}")
    for name in skipped_boxes(columns, records) - missing.keys():
        records[name] = replace(records[name], missing=(*records[name].missing, NO_TICKS))
    doubtful = [
        name
        for name, column in columns.items()
        if guesses[name].doubtful and column.is_numbers and not given[name].asks
        if not (guesses[name] is signs.NAMED_ID and len(column.values) == column.rows)
    ]
    return Planned(
        table.source,
        Plan(records.values()),
        {name: columns[name] for name in [*table.find(as_names(selection.columns)), *raw]},
        required,
        tuple(sorted(doubtful)),
        numbers.matrix,
        numbers.decimal,
        table.named,
        is_array or table.vector is not None,
        tuple(table.notes),
        notes,
        answers.noted,
    )


def _guesses(
    columns: Mapping[str, Column], plain: set[str], vector: list[str] | None, named: bool
) -> dict[str, Sign]:
    guesses = guess_roles({name: each for name, each in columns.items() if name not in plain}, named)
    if vector is not None:
        for name, sign in guesses.items():
            if sign.use == "cluster":
                guesses[name] = replace(sign, use="profile", reason="beside the vectors", doubtful=False)
    guesses |= dict.fromkeys(plain, signs.MEASURE) | dict.fromkeys(vector or (), _ELEMENT)
    return guesses | {name: signs.EMPTY for name in plain if not columns[name].facts.filled}


def _reading(raw: Column, column: Column, record: ColumnPlan) -> Reading:
    """From the cells as they were first read, of which `column` is what the guesses made."""
    before = as_numbers(raw) if column.is_numbers and not raw.is_numbers else None
    first = replace(raw.read_by(before) if before else raw, scale=column.scale)
    read = ROLES[record.role].read
    return replace(read(first, record) if read else without(first, record.missing), before=before)


def _lost_words(raw: Column, reading: Reading, record: ColumnPlan) -> dict[str, list[str]]:
    """A note on the odd words that are neither on a scale nor among the codes for no answer."""
    if raw.is_numbers or record.role not in MEASURES:
        return {}
    known = {level_key(code) for code in record.missing}
    gaps = np.isnan(reading.apply(np.array(list(raw.answers), float)))
    lost = {
        str(said): raw.level_rows[value]
        for (value, said), gap in zip(raw.answers.items(), gaps, strict=True)
        if gap and level_key(said) not in known
    }
    taken = f"Took {count(sum(lost.values()), 'cell')} of {raw.name} for missing, as no usable answer"
    examples = listing((repr(shorten(word, 24)) for word in sorted(lost)), 2)
    return {raw.name: [Quoting(f"{taken}: {examples}.", f"{taken}.")]} if lost else {}


def _last_resort(
    columns: Mapping[str, Column], guesses: Mapping[str, Sign], given: Mapping[str, Given]
) -> dict[str, Sign]:
    """With no measure and under three categories, a doubtful column of numbers is what the user came with."""
    allowed = [name for name in columns if given[name].allows]
    usable = [name for name in allowed if guesses[name].use == "cluster" or given[name].asks]
    numeric = [name for name in allowed if columns[name].is_numbers or is_yes_or_no(columns[name])]
    if len(usable) > 2 or not all(
        guesses[name] in (signs.FLAG, signs.CODE) and name in numeric and "role" not in given[name]
        for name in usable
    ):
        return {}
    return {
        name: signs.MEASURE
        for name in numeric
        if guesses[name] not in (signs.EMPTY, signs.CONSTANT, signs.INDEX)
        and not (guesses[name].use == "ignore" and says.says_id(says.words_of(name)))
    }


def _guessed_logs(
    planned: Planned, given: Mapping[str, Given], selection: Selection, treatment: Treatment
) -> tuple[str, ...]:
    measures, asked = planned.measures, selection.log is True
    if all("log" in given[name] for name in measures) or (planned.is_array and not asked):
        return ()
    sample = np.array([planned.columns[name].sample for name in measures]).T
    skewed = skewed_amounts(measures, sample, planned.named, treatment, asked)
    return tuple(name for name in skewed if "log" not in given[name])
