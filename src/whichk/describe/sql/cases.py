"""A tree's questions as one nested CASE."""

import re
from dataclasses import replace
from itertools import compress

import numpy as np

from whichk.describe.branches import Node
from whichk.describe.checks import Check
from whichk.describe.sql.encoding import cell_key, listed_option, lowered, spellings
from whichk.geometry.sql import identifier, text
from whichk.io.levels import OTHER, Levels, Ticks
from whichk.io.spelling import MISSING
from whichk.prepare.encoding.encoder import Encoder
from whichk.stored import FARTHEST

_MOST_STEPS = 100  # of a scale whose ends alone are words


def case(node: Node, encoder: Encoder, indent: str = "") -> str:
    lines = []
    while node.check:
        passed, failed = node.sides
        lines.append(f"WHEN {_condition(node.check, encoder)} THEN {case(passed, encoder, indent + '  ')}")
        node = failed
    if not lines:
        return str(node.cluster)
    return "".join(
        ["CASE", *(f"\n{indent}  {line}" for line in [*lines, f"ELSE {node.cluster}"]), f"\n{indent}END"]
    )


def _condition(check: Check, encoder: Encoder) -> str:
    words, cell = encoder.words.get(check.column), f"t.{identifier(check.column)}"
    key = cell_key(check.column, None)
    if isinstance(words, Ticks):
        option = re.sub(r"[!%_]", r"!\g<0>", listed_option(words.options[int(check.value)]))
        return f"{cell_key(check.column, words)} LIKE {lowered(f'%{option}%')} ESCAPE '!'"
    if isinstance(words, Levels):
        # Any other word ticks a box, so there the list is of those that do not.
        listing_failures = words.nominal and check.holds(np.array([OTHER]))[0]
        known = _forms(words)
        listed = compress(known, check.holds(np.array(list(known.values()))) != listing_failures)
        texts = ", ".join(dict.fromkeys(map(lowered, listed))) or "NULL"
        return f"{key} {'NOT IN' if listing_failures else 'IN'} ({texts})"
    if words is None and check.relation in ("=", "<>") and check.value in (0, 1):
        # A flag may be a boolean, which only its text can be compared with in every database.
        forms = [f"{check.value:g}", f"{check.value:.1f}", "true" if check.value else "false"]
        texts = ", ".join(map(text, forms))
        return f"{key} IN ({texts})" if check.relation == "=" else f"{key} NOT IN ({texts}, '')"
    # SQLite may hold numbers as texts, which it would compare letter by letter.
    value = f"CAST(nullif({cell} || '', '') AS FLOAT8)"
    tests = ["IS NOT NULL" if check.relation == "known" else f"{check.relation} {_plain(check.value)}"]
    for low, high in check.missing:
        if replace(check, missing=()).holds(np.array([low, high])).any():
            tests.append(_outside(low, high))
    return " AND ".join(f"{value} {test}" for test in tests)


def _forms(words: Levels) -> dict[str, float]:
    """The value of each way to write a level. A database may hold a number as 3 or as 3.0."""
    numbers = np.array(list(words.names if words.keeps_numbers else words.numerals))
    if words.keeps_numbers and words.numerals and len(numbers):
        numbers = np.union1d(numbers, np.arange(numbers.min(), numbers.max())[:_MOST_STEPS])
    numerals = {
        form: value
        for number, value in zip(numbers, words.of_numbers(numbers), strict=True)
        for form in (f"{number:g}", repr(float(number)))
    }
    padded = {text.strip(" "): value for text, value in zip(words.texts, words.values, strict=True)}
    return dict.fromkeys(sorted(MISSING), np.nan) | spellings(words) | padded | numerals


def _outside(low: float, high: float) -> str:
    """Of a range of codes for no answer."""
    if low <= -FARTHEST or high >= FARTHEST:
        return f"> {_plain(high)}" if low <= -FARTHEST else f"< {_plain(low)}"
    return f"<> {_plain(low)}" if low == high else f"NOT BETWEEN {_plain(low)} AND {_plain(high)}"


def _plain(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
