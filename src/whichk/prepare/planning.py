"""Decides the plan of a table, once: the guesses, overruled by whatever the user gives."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whichk.io.levels import FEWEST_ROWS, Ticks, level_key, says_no_answer, says_unsure
from whichk.io.table import Table
from whichk.prepare import names as says
from whichk.prepare.column import Column, Reading
from whichk.prepare.given import Given
from whichk.prepare.plan import NO_TICKS, OUTCOME, ColumnPlan, Level, Plan, as_level
from whichk.prepare.questions import tick_boxes, were_skipped
from whichk.prepare.roles import signs
from whichk.prepare.roles.answers import Answers
from whichk.prepare.roles.guesses import guess_roles
from whichk.prepare.roles.platforms import is_export
from whichk.prepare.roles.readings import as_numbers, is_yes_or_no, scale_levels, without
from whichk.prepare.roles.repeats import repeats
from whichk.prepare.roles.signs import Sign
from whichk.prepare.roles.table import LOG_ROLES, ROLES
from whichk.prepare.selection import Selection, as_names
from whichk.words import Quoting, count, listing, shorten

BESIDE = "beside the vectors"
_ELEMENT = Sign("vector", "vector", "cluster", lambda column: column.is_numbers)


@dataclass(frozen=True)
class Decided:
    plan: Plan  # in which every column that may be clustered has the use "cluster"
    columns: Mapping[str, Column]  # as the plan reads them
    readings: Mapping[str, Reading]
    required: frozenset[str]  # the user said to cluster these
    doubtful: tuple[str, ...]  # left out on a guess, though they might be measures
    found_codes: Mapping[str, tuple[Level, ...]]  # off a scale
    skipped: Mapping[str, Level]  # a level that only says that the question was skipped
    order: tuple[str, ...]  # of the columns, among the features
    notes: dict[str, list[str]]  # by column


def decide(
    table: Table,
    raw: Mapping[str, Column],
    given: Mapping[str, Given],
    selection: Selection,
    vector: list[str] | None,
    guess: bool,
) -> Decided:
    """`vector` names the columns that make one, and none where it lies outside the table.

    Without `guess`, any numbers are measures.
    """
    if is_export(raw.values()):
        raw = {name: replace(column, on_platform=True) for name, column in raw.items()}
    fields = {name: given[name].fields if name in given else {} for name in raw}
    plain = {
        name
        for name in raw
        if (raw[name].is_numbers and not guess) or fields[name].get("reason") == "weights"
    }
    plain |= set(vector or ())
    missing = {name: own["missing"] for name, own in fields.items() if "missing" in own}
    everywhere = list(map(as_level, as_names(selection.missing)))
    answers = Answers(raw, missing, everywhere, selection.find_codes, plain)
    guesses = _guesses(answers.columns, plain, vector, table.named)
    if vector is None:
        guesses |= _last_resort(answers.columns, guesses, fields)

    records, readings, columns = {}, {}, dict(answers.columns)
    notes: dict[str, list[str]] = {}
    for name, column in answers.columns.items():
        records[name] = _record(
            column, guesses[name], answers.missing[name], given.get(name, Given()), selection
        )
        if column.reader:
            readings[name] = _reading(raw[name], column, records[name])
            columns[name] = raw[name].read_by(readings[name])
            notes |= _lost_words(raw[name], readings[name], records[name])
    required = {name for name in records if records[name].use == "cluster" and _is_asked(fields[name])}
    if selection.categories == "use":
        required |= {
            name for name, each in records.items() if each.use == "cluster" and _is_category(each.role)
        }
    if guess and vector is None:
        records |= _without_repeats(records, columns, required)
    records |= _with_skips(records, columns, missing)
    doubtful = [
        name
        for name, column in columns.items()
        if guesses[name].doubtful and column.is_numbers and not _is_asked(fields[name])
        if not (guesses[name] is signs.NAMED_ID and len(column.values) == column.rows)
    ]
    chosen = table.find(as_names(selection.columns))
    return Decided(
        Plan(records.values()),
        columns,
        readings,
        frozenset(required),
        tuple(sorted(doubtful)),
        answers.codes,
        answers.skipped,
        tuple(dict.fromkeys([*chosen, *raw])),
        notes,
    )


def _guesses(
    columns: Mapping[str, Column], plain: set[str], vector: list[str] | None, named: bool
) -> dict[str, Sign]:
    guesses = guess_roles({name: each for name, each in columns.items() if name not in plain}, named)
    if vector is not None:
        beside = [name for name, sign in guesses.items() if sign.use == "cluster"]
        guesses |= {
            name: replace(guesses[name], use="profile", reason=BESIDE, doubtful=False) for name in beside
        }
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
    if raw.is_numbers or ROLES[record.role].encoding != "measure":
        return {}
    known = {level_key(str(code)) for code in record.missing}
    gaps = np.isnan(reading.apply(np.array(list(raw.answers), float)))
    lost = {
        str(said): raw.level_rows[value]
        for (value, said), gap in zip(raw.answers.items(), gaps, strict=True)
        if gap and level_key(str(said)) not in known
    }
    taken = f"Took {count(sum(lost.values()), 'cell')} of {raw.name} for missing, as no usable answer"
    examples = listing((repr(shorten(word, 24)) for word in sorted(lost)), 2)
    return {raw.name: [Quoting(f"{taken}: {examples}.", f"{taken}.")]} if lost else {}


def _is_asked(fields: Mapping[str, Any]) -> bool:
    """A role, a weight or an order that the user gives implies that the column is to be clustered."""
    return not fields.keys().isdisjoint({"role", "use", "weight", "levels"})


def _is_category(role: str) -> bool:
    return ROLES[role].encoding == "category"


def _record(
    column: Column, sign: Sign, missing: tuple[Level, ...], given: Given, selection: Selection
) -> ColumnPlan:
    fields = given.fields
    guessed = sign.role or ("category" if column.is_worded else "measure" if column.is_numbers else "text")
    role = fields.get("role") or _implied_role(column, guessed, given)
    if role in LOG_ROLES:
        raise given.error(f"the role {role} is for a log of events. Name its id with per (--per).")
    if column.facts.filled and not ROLES[role].holds(column):
        raise given.error(f"{_refusal(column, role)} Give it another role, or leave it out.")
    use = _use(column, sign, role, given)
    if use == "cluster" and selection.categories == "profile" and _is_category(role):
        use = "cluster" if _is_asked(fields) and selection.columns is None else "profile"
    levels = _levels(column, role, given)
    if fields.get("log") and use == "cluster":
        _check_log(column, role, given)
    if fields.get("reason") == OUTCOME and not (
        use == "profile" and ROLES[role].encoding and len(column.values) > 1
    ):
        raise ValueError(
            f"The outcome must be a measure or a category that varies, and {column.name!r} is not "
            f"({sign.reason}). If it is one, give its role in a plan."
        )
    as_guessed = role == guessed and (use == sign.use or (sign.use == "cluster" and _is_category(role)))
    reason = sign.reason if as_guessed else "as planned"
    if "reason" in fields and column.facts.filled and not (sign is signs.CONSTANT and "use" not in fields):
        reason = fields["reason"]
    return ColumnPlan(
        column.name,
        role,
        use,
        bool(fields.get("log")),
        fields.get("weight", 1.0),
        levels,
        missing if ROLES[role].read else (),
        fields.get("label", " ".join(column.declared.label.split())),
        reason,
    )


def _implied_role(column: Column, guessed: str, given: Given) -> str:
    """A column that is to be clustered is a measure or a category, whatever it looked like."""
    if "levels" in given.fields and guessed != "ticks":
        return "rating"
    wanted = given.fields.get("use", "cluster" if "weight" in given.fields else None) == "cluster"
    if not wanted or ROLES[guessed].encoding or not column.facts.filled:
        return guessed
    common = any(column.level_rows[value] >= FEWEST_ROWS for value in column.answers)
    if not column.is_numbers and not common:
        raise given.error(
            f"{_refusal(column, 'measure')} Nor has it levels that enough rows share to be a category. "
            "Leave it out."
        )
    return "measure" if column.is_numbers else "category"


def _use(column: Column, sign: Sign, role: str, given: Given) -> str:
    fields, uses = given.fields, ROLES[role].uses
    if not column.facts.filled:
        return "ignore"
    if fields.get("use") == "profile" and "reason" in fields:  # an option leaves out, and never brings in
        return (
            "ignore" if uses[0] == "ignore" or ("role" not in fields and sign.use == "ignore") else "profile"
        )
    if "use" in fields and fields["use"] not in uses:
        raise given.error(f"the use of a column whose role is {role} must be {' or '.join(uses)}.")
    if "use" in fields:
        return fields["use"]
    return (
        uses[0]
        if _is_asked(fields) and (sign is not signs.CONSTANT or not ROLES[role].encoding)
        else sign.use
    )


def _levels(column: Column, role: str, given: Given) -> tuple[Level, ...]:
    if role == "ticks" and isinstance(column.reader, Ticks):
        return column.reader.options
    if role != "rating":
        return ()
    levels = given.fields.get("levels") or column.scale
    if not levels and not column.is_numbers:
        answers = listing(sorted(map(str, column.answers.values())), 12)
        raise given.error(f"the order of its answers is not known. Give them as its levels: {answers}.")
    levels = levels or tuple(map(column.text_of, column.values.tolist()))
    if "levels" in given.fields:
        _check_levels(column, levels, given)
    return levels


def _check_levels(column: Column, levels: tuple[Level, ...], given: Given) -> None:
    """An answer that many rows give is never a gap unasked."""
    if len(levels) < 2:
        raise given.error("a rating needs two levels or more, with | between them in a file.")
    reader, answers = scale_levels(column, levels), column.answers
    if column.is_numbers:
        answers = {value: column.text_of(value) for value in column.level_rows}
        values = reader.of_numbers(np.array(list(answers), float)).tolist()
    else:
        values = reader.of_texts(map(str, answers.values()))
    lacking = [
        str(said)
        for (cell, said), value in zip(answers.items(), values, strict=True)
        if column.level_rows[cell] >= FEWEST_ROWS and value not in reader.names
        if not (says_no_answer(str(said)) or says_unsure(str(said)))
    ]
    if lacking:
        raise given.error(
            f"its levels lack {listing(sorted(lacking))}. Give each answer there, or else under missing."
        )


def _check_log(column: Column, role: str, given: Given) -> None:
    if ROLES[role].encoding != "measure":
        raise given.error(f"Cannot log {column.name!r}, whose role is {role}.")
    if 10 * np.count_nonzero(column.sample < 0) > column.rows:  # a few refunds count as nothing
        raise given.error(
            f"Cannot log {column.name!r}, which has many negative values. Leave it out of --log."
        )


def _refusal(column: Column, role: str) -> str:
    cells = list(column.counts.rows)[:2] if column.counts else column.values[:2].tolist()
    return f"Column {column.name!r} does not hold {ROLES[role].needs} ({listing(map(repr, cells))}, …)."


def _last_resort(
    columns: Mapping[str, Column], guesses: Mapping[str, Sign], fields: Mapping[str, Mapping[str, Any]]
) -> dict[str, Sign]:
    """With no measure and under three categories, a doubtful column of numbers is what the user came with."""
    allowed = [name for name in columns if fields[name].get("use", "cluster") == "cluster"]
    usable = [name for name in allowed if guesses[name].use == "cluster" or _is_asked(fields[name])]
    numeric = [name for name in allowed if columns[name].is_numbers or is_yes_or_no(columns[name])]
    if len(usable) > 2 or not all(
        guesses[name] in (signs.FLAG, signs.CODE) and name in numeric and "role" not in fields[name]
        for name in usable
    ):
        return {}
    return {
        name: signs.MEASURE
        for name in numeric
        if guesses[name] not in (signs.EMPTY, signs.CONSTANT, signs.INDEX)
        and not (guesses[name].use == "ignore" and says.says_id(says.words_of(name)))
    }


def _without_repeats(
    records: Mapping[str, ColumnPlan], columns: Mapping[str, Column], required: set[str]
) -> dict[str, ColumnPlan]:
    measures = [
        columns[name]
        for name, each in records.items()
        if each.use == "cluster" and not _is_category(each.role)
    ]
    return {
        name: replace(records[name], use="ignore", reason=f"repeats {original}")
        for name, original in repeats([each for each in measures if each.reader]).items()
        if name not in required
    }


def _with_skips(
    records: Mapping[str, ColumnPlan], columns: Mapping[str, Column], given: Collection[str]
) -> dict[str, ColumnPlan]:
    """Those who never saw a question left its boxes blank, which is not the same as declining each."""
    if not (ticks := [columns[name] for name, each in records.items() if each.role == "ticks"]):
        return {}
    questions = [*tick_boxes(ticks).values(), *([each] for each in ticks if isinstance(each.reader, Ticks))]
    others = [
        column
        for name, column in columns.items()
        if records[name].role in ("measure", "rating", "category") and np.isnan(column.sample).any()
    ]
    return {
        box.name: replace(records[box.name], missing=(*records[box.name].missing, NO_TICKS))
        for boxes in questions
        if (len(boxes) > 1 or isinstance(boxes[0].reader, Ticks)) and were_skipped(boxes, others)
        for box in boxes
        if box.name not in given
    }
