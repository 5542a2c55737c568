"""How the cells of each role become values, given the column's record in the plan."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from math import nan

import numpy as np

from whichk.io.levels import FEWEST_ROWS, OTHER, Levels, Ticks, level_key
from whichk.io.spelling import Spelling
from whichk.prepare.column import Column, Reading
from whichk.prepare.encoding.steps import Range, within
from whichk.prepare.plan import ColumnPlan, Level, as_level, ranges_of
from whichk.prepare.roles.codes import off_scale
from whichk.prepare.roles.scales import number_in

YES_NO = Levels.of({"no": 0.0, "yes": 1.0, "false": 0.0, "true": 1.0, "n": 0.0, "y": 1.0, "0": 0.0, "1": 1.0})
_UNTICKED = ("not selected", "unchecked", "unticked", "off")
_TICKED = Levels((*YES_NO.texts, *_UNTICKED, "none"), (*YES_NO.values, *[0.0] * len(_UNTICKED), 1.0), True)


def are_yes_or_no(answers: Collection[Level]) -> bool:
    return bool(answers) and set(map(level_key, answers)) <= set(YES_NO.texts)


def is_yes_or_no(column: Column) -> bool:
    return column.is_worded and are_yes_or_no(column.answers.values())


def without(column: Column, missing: Sequence[Level]) -> Reading:
    """The column as it was first read, with gaps for these codes and words."""
    if column.is_numbers:
        return Reading(column.reader, _missing_numbers(column, missing))
    return Reading(column.reader, mapping=dict.fromkeys(_missing_answers(column, missing), nan))


def as_numbers(column: Column) -> Reading:
    """For numbers among a few words, which become gaps."""
    numbers = {value: float(said) for value, said in column.answers.items() if not isinstance(said, str)}
    return Reading(Spelling(), mapping=numbers, other=nan)


def measure(column: Column, record: ColumnPlan) -> Reading:
    if column.is_numbers:
        return without(column, record.missing)
    if is_yes_or_no(column.read_by(without(column, record.missing))):
        return _of_words(column, record, YES_NO)
    return rating(column, ColumnPlan(column.name, levels=column.scale, missing=record.missing))


def rating(column: Column, record: ColumnPlan) -> Reading:
    levels = scale_levels(column, record.levels)
    beyond = off_scale(levels.values[0], levels.values[len(record.levels) - 1])
    if not column.is_numbers:
        return replace(_of_words(column, record, levels), later=tuple(beyond))
    missing = _missing_numbers(column, record.missing)
    if not levels.keeps_numbers:
        return Reading(levels, missing, levels.numerals, nan)
    worded = any(isinstance(level, str) for level in record.levels) or column.declared.labels
    return Reading(levels if worded else column.reader, missing, later=tuple(beyond))


def scale_levels(column: Column, scale: Sequence[Level]) -> Levels:
    """The answers keep their own numbers where those rise with them, and are otherwise numbered from 1."""
    codes = {level_key(label): code for code, label in column.declared.labels.items()}
    own = [codes.get(level_key(level), number_in(level)) for level in scale]
    values = _rising(own)
    texts = [level if isinstance(level, str) else str(column.text_of(level)) for level in scale]
    # A later file may hold the answers as numbers.
    numerals = {str(as_level(new)): new for old, new in zip(own, values, strict=True) if old is None}
    numerals |= {str(as_level(old)): new for old, new in zip(own, values, strict=True) if old is not None}
    return Levels.of(dict(zip(texts, values, strict=True)) | numerals)


def category(column: Column, record: ColumnPlan) -> Reading:
    """Levels that few rows have get no text, so that a model names nobody."""
    kept = column.read_by(without(column, record.missing))
    common = {str(said): value for value, said in kept.common_answers.items()}
    if not column.is_numbers and is_yes_or_no(kept):
        own = list(map(str, kept.answers.values()))
        levels = Levels((*own, *YES_NO.texts), (*YES_NO.of_texts(own), *YES_NO.values))
        return _of_words(column, record, levels)
    if not column.is_numbers:
        return _of_words(column, record, Levels.of(common, nominal=True))
    if not kept.is_worded:
        return without(column, record.missing)
    numerals = {str(as_level(value)): value for value in {*column.declared.labels, *kept.answers}}
    return Reading(Levels.of(numerals | common), _missing_numbers(column, record.missing))


def ticks(column: Column, record: ColumnPlan) -> Reading:
    """A box holds any value but 0 where it is ticked. Of two codes, that for yes is the tick, or else 1."""
    reading = without(column, record.missing)
    if not column.is_numbers:
        return reading if isinstance(column.reader, Ticks) else _of_words(column, record, _TICKED)
    kept = column.read_by(reading)
    if kept.n_levels < 2:
        return reading
    said = YES_NO.of_texts(kept.answers.values()) if is_yes_or_no(kept) else kept.answers.keys()
    levels = Levels.of(
        {str(as_level(code)): float(yes == 1) for code, yes in zip(kept.answers, said, strict=True)}
    )
    return Reading(levels, mapping=levels.numerals, other=nan)


def _of_words(column: Column, record: ColumnPlan, levels: Levels) -> Reading:
    """For cells of words. The reader knows each spelling that several rows have."""
    gaps = [str(code) for code in record.missing]
    gaps += [str(column.answers[value]) for value in _missing_answers(column, record.missing)]
    keys = set(map(level_key, gaps))
    known = dict(zip(levels.texts, levels.values, strict=True))
    known = {text: nan if level_key(text) in keys else value for text, value in known.items()}
    reader = Levels.of(known | dict.fromkeys(gaps, nan), levels.nominal)
    reader = reader.spelled(text for text, rows in column.counts.rows.items() if rows >= FEWEST_ROWS)
    mapping = dict(zip(column.answers, reader.of_texts(column.answers.values()), strict=True))
    if all(old == new for old, new in mapping.items()) and (levels.nominal or OTHER not in column.level_rows):
        return Reading(reader)
    return Reading(reader, mapping=mapping, other=OTHER if levels.nominal else nan)


def _missing_numbers(column: Column, missing: Sequence[Level]) -> tuple[Range, ...]:
    """A value label stands for its code."""
    keys = {level_key(code) for code in missing if isinstance(code, str)}
    labelled = [code for code, label in column.declared.labels.items() if level_key(label) in keys]
    return ranges_of([*missing, *labelled])


def _missing_answers(column: Column, missing: Sequence[Level]) -> list[float]:
    keys, ranges = {level_key(code) for code in missing}, ranges_of(missing)
    return [
        value
        for value, said in column.answers.items()
        if level_key(said) in keys or (not isinstance(said, str) and within(np.array(said), ranges))
    ]


def _rising(numbers: Sequence[float | None]) -> list[float]:
    """A value for each level, in step with the numbers that some of them have."""
    known = [number for number in numbers if number is not None]
    if len(known) == len(numbers) and all(low < high for low, high in pairwise(known)):
        return known
    starts = {number - place for place, number in enumerate(numbers) if number is not None}
    start = starts.pop() if len(starts) == 1 else 1.0
    return [start + place for place in range(len(numbers))]
