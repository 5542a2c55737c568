"""An `Encoder` in SQL. NULL is a gap."""

from collections.abc import Callable, Iterable
from math import pi
from typing import Any

import numpy as np

from whichk.geometry.sql import Layers, identifier, number, text, total
from whichk.io.spelling import MISSING, OTHER, Levels, level_key
from whichk.prepare.encoding import steps
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.encoding.one_hot import Category

_FLAG = Levels(("false", "true"), (0.0, 1.0))
_NO_NUMBER = "'', 'nan', 'na', 'n/a', 'null'"  # SQLite would read each as 0


def encoded_columns(encoder: Encoder, layers: Layers) -> list[str]:
    """Add the layers that encode a row of the table `t`. Gives the names of the encoded columns."""
    flags = {each.name: _FLAG for each in encoder.categories if set(each.values) <= {0, 1}}
    words = flags | dict(encoder.words)
    values = layers.add("value", [_value(name, words.get(name)) for name in encoder.features])
    columns = [values[place] for place in encoder.measure_places]
    for step in encoder.steps:
        if type(step) not in _STEPS:
            raise ValueError("A sparse matrix is not a table, so it has no SQL. Use predict.")
        columns = layers.add(step.kind, _STEPS[type(step)](step, columns, layers))
    indicators = [
        indicator
        for place, each in zip(encoder.category_places, encoder.categories, strict=True)
        for indicator in _indicators(values[place], each)
    ]
    return columns + (layers.add("level", indicators) if indicators else [])


def _value(name: str, levels: Levels | None) -> str:
    cell = f"t.{identifier(name)}"
    key = f"lower(trim(CAST({cell} AS TEXT)))"
    if levels is None:
        return f"CASE WHEN {key} NOT IN ({_NO_NUMBER}) THEN CAST({cell} AS DOUBLE PRECISION) END"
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
    if levels.nominal:
        return known
    # A database may hold the answers as their numbers, and a flag as a boolean.
    values = {value for value in levels.values if value == value}
    known = {form: value for value in sorted(values) for form in (f"{value:g}", f"{value:.1f}")} | known
    return ({"false": 0.0, "true": 1.0} if values <= {0, 1} else {}) | known


def _indicators(value: str, category: Category) -> list[str]:
    known, missing = _listed(category.values), _listed(category.missing)
    answered = f"{value} NOT IN ({missing})" if missing else f"{value} IS NOT NULL"
    if not category.pooled:
        answered = f"{value} IN ({known})"
    tests = [f"{value} = {number(each)}" for each in category.values]
    tests += [f"{value} NOT IN ({known})" if known else "1 = 1"] * category.pooled
    return [f"CASE WHEN {answered} THEN CASE WHEN {test} THEN 1 ELSE 0 END END" for test in tests]


def _listed(values: Iterable[float]) -> str:
    return ", ".join(number(value) for value in values if value == value)


def _blank(step: steps.Blank, columns: list[str], _: Layers) -> list[str]:
    return [
        f"CASE WHEN {x} NOT IN ({codes}) THEN {x} END" if codes else x
        for x, codes in zip(columns, map(_listed, step.codes.T), strict=True)
    ]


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
    steps.CenterRows: _center_rows,
    steps.UnitLength: _unit_length,
    steps.Globe: _globe,
}
