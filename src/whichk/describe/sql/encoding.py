"""An `Encoder` in SQL. NULL is a gap."""

import re
from collections.abc import Callable, Iterable, Mapping
from math import pi
from typing import Any

import numpy as np

from whichk.geometry.sql import Layers, identifier, number, text, total
from whichk.io.levels import OTHER, Levels, Ticks, level_key
from whichk.io.spelling import MISSING
from whichk.prepare.encoding import steps
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.encoding.questions import Category, Question
from whichk.rows.base import LARGEST_VALUE
from whichk.stored import FARTHEST

# SQLite would read each of these as 0.
_NO_NUMBER = "'', 'nan', 'na', 'n/a', 'null', 'inf', '-inf', 'infinity', '-infinity'"
_SPACES = " \t\r\n\u00a0"


def encoded_columns(encoder: Encoder, layers: Layers) -> list[str]:
    """Add the layers that encode a row of the table `t`. Gives the names of the encoded columns."""
    words = {name: encoder.words.get(name) for name in encoder.features}
    keys = zip(words, layers.add("key", [cell_key(*each) for each in words.items()]), strict=True)
    values = _only("value", [_value(name, key, words[name]) for name, key in keys], layers, [])
    columns = [values[place] for place in encoder.measure_places]
    levels = _levels(encoder, values, layers, columns)
    for step in encoder.steps:
        if isinstance(step, steps.KeepColumns) and step.means is not None:
            columns = [columns[place] for place in step.columns]
            continue
        if type(step) not in _STEPS:
            raise ValueError("A sparse matrix is not a table, so it has no SQL. Use predict.")
        columns = _only(step.kind, _STEPS[type(step)](step, columns, layers), layers, levels)
    return columns + levels


def _only(prefix: str, expressions: list[str], layers: Layers, kept: list[str]) -> list[str]:
    """A layer that drops all other columns but those `kept`, as PostgreSQL allows only 1,664."""
    columns = {f"{prefix}_{i}": expression for i, expression in enumerate(expressions, 1)}
    layers.select(columns, kept)
    return list(columns)


def _levels(encoder: Encoder, values: list[str], layers: Layers, kept: list[str]) -> list[str]:
    if not encoder.questions:
        return []
    pairs = zip(encoder.questions, encoder.question_places, strict=True)
    answers = [
        each for question, own in pairs for each in _FORMS[question.form](question, [values[i] for i in own])
    ]
    answered = zip(_only("answer", answers, layers, kept), encoder.categories, strict=True)
    indicators = [each for answer, category in answered for each in _indicators(answer, category)]
    return _only("level", indicators, layers, kept)


def value_of(name: str, levels: Levels | Ticks | None) -> str:
    """A cell as a number, in one expression."""
    return _value(name, cell_key(name, levels), levels)


def _text(name: str) -> str:
    """A cell goes by its text, which is all that every type has in every database."""
    return f"CAST(t.{identifier(name)} AS TEXT)"


def cell_key(name: str, levels: Levels | Ticks | None) -> str:
    """The cell without letter case and outer spaces. A list has a comma on each side of each option."""
    if levels is None:
        return f"lower(trim({_text(name)}))"
    seen = "".join(levels.texts) if isinstance(levels, Levels) else ""
    key = f"lower(trim({_text(name)}, {text(''.join(dict.fromkeys(filter(str.isspace, _SPACES + seen))))}))"
    if isinstance(levels, Levels):
        return key
    return (
        f"',' || replace(replace(replace(replace({key}, ';', ','), '|', ','), ', ', ','), ' ,', ',') || ','"
    )


def _value(name: str, key: str, levels: Levels | Ticks | None) -> str:
    if isinstance(levels, Ticks):
        return _bits(key, levels)
    if levels is None:
        return (
            f"CASE WHEN {key} IN ({_NO_NUMBER}) THEN NULL WHEN {key} = 'true' THEN 1 "
            f"WHEN {key} = 'false' THEN 0 WHEN abs({_double(key)}) <= {number(LARGEST_VALUE)} "
            f"THEN {_double(key)} END"
        )
    found = _case(
        key, {lowered(word): value for word, value in spellings(levels).items()}, _rest(key, levels)
    )
    # Databases differ in which other letters they fold, so such texts are first matched as they are.
    seen = zip(levels.texts, levels.of_texts(levels.texts), strict=True)
    return _double(
        _case(_text(name), {text(word): value for word, value in seen if not word.isascii()}, found)
    )


def lowered(word: str) -> str:
    """By the database itself, where it might do otherwise than Python. In Turkish, I has no dot."""
    return text(word.lower()) if word.isascii() and "I" not in word else f"lower({text(word)})"


def spellings(levels: Levels) -> dict[str, float]:
    """Each level in the letter cases that a database may not fold, and a flag as a boolean."""
    words = [word.strip() for word in levels.texts]
    cased = [form(word) for word in words if not word.isascii() for form in (str.lower, str.upper, str.title)]
    keys = set(map(level_key, words))
    forms = [word for word in dict.fromkeys(words + cased) if level_key(word) in keys]
    known = dict(zip(forms, levels.of_texts(forms), strict=True))
    if levels.numerals.keys() & {0, 1} and levels.numerals.keys() <= {0, 1}:
        truths = levels.of_numbers(np.array([0.0, 1.0])).tolist()
        known |= {
            word: value for word, value in zip(("false", "true"), truths, strict=True) if word not in keys
        }
    return known


def _rest(key: str, levels: Levels) -> str:
    """For a cell that spells no level. It may be a number in another form, such as the decimal 1.00."""
    other = number(OTHER) if levels.nominal else "NULL"
    rest = (
        f"CASE WHEN {key} NOT IN ({', '.join(map(text, sorted(MISSING)))}) THEN {other} END"
        if levels.nominal
        else other
    )
    if not (levels.keeps_numbers or levels.numerals):
        return rest
    digits = f"rtrim(ltrim({key}, '-'), '0123456789.') = ''"
    is_number = f"{digits} AND trim({key}, '-.') <> '' AND {key} NOT LIKE '%.%.%'"
    changed = {old: new for old, new in levels.numerals.items() if old != new or not levels.keeps_numbers}
    value = _double(key)
    recoded = _case(
        value, {number(old): new for old, new in changed.items()}, value if levels.keeps_numbers else other
    )
    return f"CASE WHEN {is_number} THEN {recoded} ELSE {rest} END"


def _case(subject: str, values: Mapping[str, float], otherwise: str) -> str:
    cases = [
        f"WHEN {each} THEN {'NULL' if np.isnan(value) else number(value)}" for each, value in values.items()
    ]
    return f"CASE {subject} {' '.join(cases)} ELSE {otherwise} END" if cases else otherwise


def _double(value: str) -> str:
    return f"CAST({value} AS DOUBLE PRECISION)"


def listed_option(option: str) -> str:
    """As it stands in the key of a cell that lists it."""
    return "," + re.sub(r"\s*[,;|]\s*", ",", option.strip()) + ","


def _bits(key: str, ticks: Ticks) -> str:
    """A number with a bit for each option that a cell lists."""
    options = map(listed_option, ticks.options)
    return total(
        f"CASE WHEN replace({key}, {lowered(each)}, '') <> {key} THEN {2**place} ELSE 0 END"
        for place, each in enumerate(options)
    )


def _column(question: Question, cells: list[str]) -> list[str]:
    return [unless(cells[0], question.categories[0].missing)]


def _one_hot(question: Question, cells: list[str]) -> list[str]:
    valid = " AND ".join([*(f"{x} IN (0, 1)" for x in cells), f"{total(cells)} < 2"])
    return [f"CASE WHEN {valid} THEN {total(f'{place} * {x}' for place, x in enumerate(cells, 1))} END"]


def _boxes(question: Question, cells: list[str]) -> list[str]:
    ticks = [f"CASE WHEN {x} <> 0 THEN 1 ELSE 0 END" for x in cells]
    answered = " OR ".join(f"{x} <> 0" for x in cells)
    return [f"CASE WHEN {answered} THEN {each} END" for each in ticks] if question.skips else ticks


def _listed(question: Question, cells: list[str]) -> list[str]:
    ticks = [f"(CAST({cells[0]} AS BIGINT) >> {place}) & 1" for place in range(len(question.categories))]
    return [f"CASE WHEN {cells[0]} > 0 THEN {each} END" for each in ticks] if question.skips else ticks


_FORMS = {"column": _column, "one_hot": _one_hot, "boxes": _boxes, "listed": _listed}


def _indicators(value: str, category: Category) -> list[str]:
    known, weight = ", ".join(map(number, category.values)), number(category.weight)
    answered = f"{value} IS NOT NULL" if category.pooled else f"{value} IN ({known})"
    tests = [f"{value} = {number(each)}" for each in category.values]
    if category.pooled:
        tests.append(f"{value} NOT IN ({known})" if known else "1 = 1")
    return [f"CASE WHEN {answered} THEN CASE WHEN {test} THEN {weight} ELSE 0 END END" for test in tests]


def unless(x: str, ranges: Iterable[steps.Range]) -> str:
    """The value, or NULL within any of the ranges."""
    ends = (np.clip(each, -FARTHEST, FARTHEST) for each in ranges)
    within = " OR ".join(f"{x} BETWEEN {number(low)} AND {number(high)}" for low, high in ends)
    return f"CASE WHEN NOT ({within}) THEN {x} END" if within else x


def _blank(step: steps.Blank, columns: list[str], _: Layers) -> list[str]:
    return [unless(x, step.ranges(place)) for place, x in enumerate(columns)]


def _weigh(step: steps.Weigh, columns: list[str], _: Layers) -> list[str]:
    return [f"{x} * {number(factor)}" for x, factor in zip(columns, step.factors, strict=True)]


def _log(step: steps.Log, columns: list[str], _: Layers) -> list[str]:
    return [
        x if np.isnan(offset) else f"ln(CASE WHEN {x} < 0 THEN 0 ELSE {x} END + {number(offset)})"
        for x, offset in zip(columns, step.offsets, strict=True)
    ]


def _standardise(step: steps.Standardise, columns: list[str], _: Layers) -> list[str]:
    return [
        f"({x} - {number(mean)}) / {number(scale)}"
        for x, mean, scale in zip(columns, step.means, step.scales, strict=True)
    ]


def _center_rows(_: steps.CenterRows, columns: list[str], layers: Layers) -> list[str]:
    present = total(f"CASE WHEN {x} IS NULL THEN 0 ELSE 1 END" for x in columns)
    [mean] = layers.add(
        "row_mean", [f"({total(f'coalesce({x}, 0)' for x in columns)}) / nullif({present}, 0)"]
    )
    return [f"{x} - {mean}" for x in columns]


def _unit_length(_: steps.UnitLength, columns: list[str], layers: Layers) -> list[str]:
    squares = total(f"coalesce({x} * {x}, 0)" for x in columns)
    [length] = layers.add("row_length", [f"coalesce(nullif(sqrt({squares}), 0), 1)"])
    return [f"{x} / {length}" for x in columns]


def _globe(step: steps.Globe, columns: list[str], _: Layers) -> list[str]:
    pair = columns[step.latitude], columns[step.longitude]
    north, east = (f"{x} * {number(pi / 180)}" for x in pair)
    point = [f"cos({north}) * cos({east})", f"cos({north}) * sin({east})", f"(sin({north}) + 0 * {east})"]
    return [x for x in columns if x not in pair] + [f"{number(steps.EARTH_RADIUS)} * {x}" for x in point]


_STEPS: dict[type, Callable[[Any, list[str], Layers], list[str]]] = {
    steps.Blank: _blank,
    steps.Log: _log,
    steps.Standardise: _standardise,
    steps.Weigh: _weigh,
    steps.CenterRows: _center_rows,
    steps.UnitLength: _unit_length,
    steps.Globe: _globe,
}
