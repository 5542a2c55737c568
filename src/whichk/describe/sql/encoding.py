"""An `Encoder` in SQL. NULL is a gap."""

import re
from collections.abc import Callable, Iterable
from math import pi
from typing import Any

import numpy as np

from whichk.geometry.sql import Layers, identifier, number, text, total
from whichk.io.levels import OTHER, Levels, Ticks, level_key
from whichk.io.spelling import MISSING
from whichk.prepare.encoding import steps
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.encoding.questions import Category, Question

_FLAG = Levels(("false", "true"), (0.0, 1.0))
_NO_NUMBER = "'', 'nan', 'na', 'n/a', 'null'"  # SQLite would read each as 0


def encoded_columns(encoder: Encoder, layers: Layers) -> list[str]:
    """Add the layers that encode a row of the table `t`. Gives the names of the encoded columns."""
    flags = {name: _FLAG for each in encoder.questions if _holds_flags(each) for name in each.columns}
    words = flags | dict(encoder.words)
    values = layers.add("value", [value_of(name, words.get(name)) for name in encoder.features])
    columns = [values[place] for place in encoder.measure_places]
    for step in encoder.steps:
        if type(step) not in _STEPS:
            raise ValueError("A sparse matrix is not a table, so it has no SQL. Use predict.")
        columns = layers.add(step.kind, _STEPS[type(step)](step, columns, layers))
    if not encoder.questions:
        return columns
    pairs = zip(encoder.questions, encoder.question_places, strict=True)
    answers = [
        each for question, own in pairs for each in _FORMS[question.form](question, [values[i] for i in own])
    ]
    answered = zip(layers.add("answer", answers), encoder.categories, strict=True)
    return columns + layers.add(
        "level", [each for answer, category in answered for each in _indicators(answer, category)]
    )


def _holds_flags(question: Question) -> bool:
    return question.form == "one_hot" or (
        question.form == "column" and set(question.categories[0].values) <= {0, 1}
    )


def value_of(name: str, levels: Levels | Ticks | None) -> str:
    cell = f"t.{identifier(name)}"
    key = f"lower(trim(CAST({cell} AS TEXT)))"
    if levels is None:
        return f"CASE WHEN {key} NOT IN ({_NO_NUMBER}) THEN CAST({cell} AS DOUBLE PRECISION) END"
    if isinstance(levels, Ticks):
        return _bits(key, levels)
    known = _spellings(levels)
    cases = [
        f"WHEN {text(word)} THEN {'NULL' if np.isnan(value) else number(value)}"
        for word, value in known.items()
    ]
    gaps = ", ".join(map(text, sorted(MISSING)))
    other = f" ELSE CASE WHEN {key} NOT IN ({gaps}) THEN {number(OTHER)} END" if levels.nominal else ""
    return f"CAST(CASE {key} {' '.join(cases) or 'WHEN NULL THEN NULL'}{other} END AS DOUBLE PRECISION)"


def _spellings(levels: Levels) -> dict[str, float]:
    """Each level as `lower` may leave it: SQLite's changes only the letters from A to Z."""
    known = {
        spelled: value
        for word, value in zip(map(level_key, levels.texts), levels.values, strict=True)
        for each in (word, word.capitalize(), word.title(), word.upper())
        for spelled in ["".join(letter.lower() if letter.isascii() else letter for letter in each)]
    }
    if levels.nominal or not levels.keeps_numbers:
        return {f"{old:.1f}": new for old, new in levels.numerals.items()} | known
    # A database may hold the answers as their numbers, and a flag as a boolean.
    values = {value for value in levels.values if not np.isnan(value)}
    known = {form: value for value in sorted(values) for form in (f"{value:g}", f"{value:.1f}")} | known
    return ({"false": 0.0, "true": 1.0} if values <= {0, 1} else {}) | known


def _bits(key: str, ticks: Ticks) -> str:
    """A number with a bit for each option that a cell lists."""
    listed = f"replace(replace(replace(replace({key}, ';', ','), '|', ','), ', ', ','), ' ,', ',')"
    options = (re.sub(r"\s*[,;|]\s*", ",", level_key(each)) for each in ticks.options)
    return total(
        f"CASE WHEN replace(',' || {listed} || ',', {text(f',{each},')}, '') <> ',' || {listed} || ',' "
        f"THEN {2**place} ELSE 0 END"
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
    ends = (np.clip(each, -steps.FARTHEST, steps.FARTHEST) for each in ranges)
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
