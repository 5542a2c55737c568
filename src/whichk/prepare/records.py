"""One column's record in the plan: the guess, overruled by whatever the user gives."""

import numpy as np

from whichk.io.levels import FEWEST_ROWS, Ticks, says_no_answer, says_unsure
from whichk.prepare.column import Column
from whichk.prepare.given import Given
from whichk.prepare.plan import OUTCOME, ColumnPlan, Level
from whichk.prepare.roles.readings import scale_levels
from whichk.prepare.roles.signs import CONSTANT, Sign
from whichk.prepare.roles.table import CATEGORIES, LOG_ROLES, MEASURES, ROLES
from whichk.prepare.selection import Selection
from whichk.words import listing


def record_of(
    column: Column, sign: Sign, missing: tuple[Level, ...], given: Given, selection: Selection
) -> ColumnPlan:
    guessed = sign.role or ("category" if column.is_worded else "measure" if column.is_numbers else "text")
    role = given.get("role") or _implied_role(column, guessed, given)
    if role in LOG_ROLES:
        raise given.error(f"the role {role} is for a log of events. Name its id with per (--per).")
    if column.facts.filled and not ROLES[role].holds(column):
        raise given.error(f"{_refusal(column, role)} Give it another role, or leave it out.")
    use = _use(sign, role, given) if column.facts.filled else "ignore"
    if use == "cluster" and selection.categories == "profile" and role in CATEGORIES:
        use = "cluster" if given.asks and selection.columns is None else "profile"
    levels = _levels(column, role, given)
    if given.get("log") and use == "cluster":
        _check_log(column, role, given)
    varies = use == "profile" and role in MEASURES | CATEGORIES and len(column.values) > 1
    if given.get("reason") == OUTCOME and not varies:
        raise ValueError(
            f"The outcome must be a measure or a category that varies, and {column.name!r} is not "
            f"({sign.reason}). If it is one, give its role in a plan."
        )
    as_guessed = role == guessed and (use == sign.use or (sign.use == "cluster" and role in CATEGORIES))
    reason = sign.reason if as_guessed else "as planned"
    if column.facts.filled and (sign is not CONSTANT or "use" in given):
        reason = given.get("reason", reason)
    return ColumnPlan(
        column.name,
        role,
        use,
        given.get("log", False),
        given.get("weight", 1.0),
        levels,
        missing if ROLES[role].read else (),
        given.get("label", " ".join(column.declared.label.split())),
        reason,
    )


def _implied_role(column: Column, guessed: str, given: Given) -> str:
    """A column that is to be clustered is a measure or a category, whatever it looked like."""
    if "levels" in given and guessed != "ticks":
        return "rating"
    wanted = given.get("use", "cluster" if "weight" in given else None) == "cluster"
    if not wanted or guessed in MEASURES | CATEGORIES or not column.facts.filled:
        return guessed
    if not column.is_numbers and not column.common_answers:
        raise given.error(
            f"{_refusal(column, 'measure')} Nor has it levels that enough rows share to be a category. "
            "Leave it out."
        )
    return "measure" if column.is_numbers else "category"


def _use(sign: Sign, role: str, given: Given) -> str:
    uses = ROLES[role].uses
    if "use" not in given:
        is_useless = sign is CONSTANT and role in MEASURES | CATEGORIES
        return uses[0] if given.asks and not is_useless else sign.use
    if given["use"] == "profile" and "reason" in given:  # an option leaves out, and never brings in
        is_hidden = uses[0] == "ignore" or ("role" not in given and sign.use == "ignore")
        return "ignore" if is_hidden else "profile"
    if given["use"] not in uses:
        raise given.error(f"the use of a column whose role is {role} must be {' or '.join(uses)}.")
    return given["use"]


def _levels(column: Column, role: str, given: Given) -> tuple[Level, ...]:
    if role == "ticks" and isinstance(column.reader, Ticks):
        return column.reader.options
    if role != "rating":
        return ()
    if "levels" in given:
        _check_levels(column, given["levels"], given)
        return given["levels"]
    if not column.scale and not column.is_numbers:
        answers = listing(sorted(map(str, column.answers.values())), 12)
        raise given.error(f"the order of its answers is not known. Give them as its levels: {answers}.")
    return column.scale or tuple(map(column.text_of, column.values.tolist()))


def _check_levels(column: Column, levels: tuple[Level, ...], given: Given) -> None:
    """An answer that many rows give is never a gap unasked."""
    if len(levels) < 2:
        raise given.error("a rating needs two levels or more, with | between them in a file.")
    reader, answers = scale_levels(column, levels), column.answers
    if column.is_numbers:
        answers = {value: column.text_of(value) for value in column.level_rows}
        values = reader.of_numbers(np.array(list(answers), float)).tolist()
    else:
        values = reader.of_texts(answers.values())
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
    if role not in MEASURES:
        raise given.error(f"Cannot log {column.name!r}, whose role is {role}.")
    if 10 * np.count_nonzero(column.sample < 0) > column.rows:  # a few refunds count as nothing
        raise given.error(
            f"Cannot log {column.name!r}, which has many negative values. Leave it out of --log."
        )


def _refusal(column: Column, role: str) -> str:
    cells = list(column.counts.rows)[:2] or column.values[:2].tolist()
    return f"Column {column.name!r} does not hold {ROLES[role].needs} ({listing(map(repr, cells))}, …)."
