"""Columns that share a set of answers in words share a scale, and what stands for no answer."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from whichk.io.levels import FEWEST_ROWS, is_none, level_key, says_no_answer, says_unsure
from whichk.prepare.column import Column
from whichk.prepare.plan import Level, as_level
from whichk.prepare.roles.codes import SIBLINGS, is_code
from whichk.prepare.roles.readings import are_yes_or_no
from whichk.prepare.roles.scales import in_order

Scale = tuple[Level, ...]
_COMMON = 0.1  # of the rows; a word that so many hold among numbers is an answer
_STRAYS = 0.02


def no_answers(column: Column) -> list[Level]:
    """Words such as "Don't know" in cells or labels, and codes such as -99 among words."""
    labels = column.declared.labels
    found = [as_level(code) for code in sorted(labels) if says_no_answer(labels[code])]
    if column.is_numbers:
        common = sorted(text for text, rows in column.counts.rows.items() if rows >= FEWEST_ROWS)
        seen = {level_key(text): text.strip() for text in common}
        found += [text for text in seen.values() if _is_worded_gap(text) or says_unsure(text)]
    else:
        found += sorted(said for said in column.answers.values() if says_no_answer(str(said)))
    numbers = [said for said in column.answers.values() if not isinstance(said, str)]
    words = len(column.answers) - len(numbers)
    if words > len(numbers) - 2 and words and all(is_code(number) or number <= 10 for number in numbers):
        found += sorted(number for number in numbers if is_code(number))
    return found


def skipped_together(columns: Sequence[Column]) -> dict[str, Level]:
    """A level such as "No internet service", which the same rows have in columns that otherwise differ."""
    holders = defaultdict(list)
    for column in (each for each in columns if each.is_worded and len(each.answers) > 2):
        for value, said in column.common_answers.items():
            if isinstance(said, str):
                holders[level_key(said), column.level_rows[value]].append((column, value))
    alike = defaultdict(list)
    for (key, _), pairs in holders.items():
        for column, value in pairs if len(pairs) > 1 else ():
            alike[key, np.packbits(column.sample == value).tobytes()].append((column, value))
    groups = [pairs for pairs in alike.values() if len(pairs) > 1 and pairs[0][1] in pairs[0][0].values]
    shared = Counter(column.name for pairs in groups for column, _ in pairs)
    # Columns that agree on several levels are copies, or show blocs that never differ.
    return {
        column.name: as_level(value) if column.is_numbers else column.answers[value]
        for pairs in groups
        if all(shared[column.name] == 1 for column, _ in pairs)
        for column, value in pairs
    }


def worded_scales(columns: Sequence[Column]) -> dict[str, Scale]:
    """The columns whose words are on a scale that is known or declared, each with its answers in order."""
    worded = [each for each in columns if each.is_worded and each.kind != "date"]
    rows: Counter[str] = Counter()
    holders: Counter[str] = Counter()
    for column in worded:
        rows.update({level_key(said): n for said, n in column.answer_rows.items()})
        holders.update(map(level_key, column.answers.values()))
    ordered = cache(in_order)
    answers, scales = {}, {}
    for column in worded:
        for own in _answer_sets(column, rows, holders):
            answers[column.name] = own
            in_battery = all(
                holders[level_key(said)] >= SIBLINGS for said in own if rows[level_key(said)] >= FEWEST_ROWS
            )
            if scale := ordered(frozenset(own), in_battery):
                scales[column.name] = scale
                break
    shared = Counter(tuple(map(level_key, scale)) for scale in scales.values())
    spelled = {tuple(map(level_key, scale)): scale for scale in sorted(scales.values(), key=str)}
    for column in worded:
        if keys := _adopted(answers[column.name], tuple(map(level_key, scales.get(column.name, ()))), shared):
            written = {level_key(said): said for said in column.answers.values()}
            scales[column.name] = _as_coded(
                column, tuple(written.get(level_key(said), said) for said in spelled[keys])
            )
    return scales | {each.name: scale for each in columns if (scale := _declared_scale(each))}


def unsure_answers(column: Column) -> list[Level]:
    """Words such as "Refused" and "None", where the other answers are on a scale, yes or no, or numbers."""
    said = {value: each for value, each in column.answers.items() if each not in column.scale}
    unsure = {value: each for value, each in said.items() if _is_unsure(each)}
    rest = [each for value, each in said.items() if value not in unsure]
    if column.is_numbers:
        labels = column.declared.labels
        unsure = {code: labels[code] for code in labels if says_unsure(labels[code])}
    if not (column.scale or not column.is_worded or is_mostly_numbers(column) or are_yes_or_no(rest)):
        return []
    return sorted(map(as_level, unsure)) if column.is_numbers else sorted(unsure.values(), key=str)


def is_mostly_numbers(column: Column) -> bool:
    """Whether the words among a few numbers are too rare to be answers."""
    rows = column.answer_rows
    words = sum(n for said, n in rows.items() if isinstance(said, str) and not _is_unsure(said))
    numbers = any(not isinstance(said, str) for said in rows)
    return not column.is_numbers and numbers and words <= _COMMON * sum(rows.values())


def _answer_sets(column: Column, rows: Counter[str], holders: Counter[str]) -> Iterable[list[Level]]:
    """Its answers as they stand, then without "None", and then without the odd typo."""
    own = column.answer_rows
    answers = [said for said in own if not (isinstance(said, str) and says_unsure(said))]
    numbers = [said for said in answers if not isinstance(said, str)]
    if not numbers or (min(numbers) == 1 and rows["none"] >= _COMMON * holders["none"] * column.facts.filled):
        yield answers
    answers = [said for said in answers if not is_none(said)]
    yield answers
    strays = [said for said in answers if rows[level_key(said)] < FEWEST_ROWS]
    if strays and sum(own[said] for said in strays) <= _STRAYS * column.facts.filled:
        yield [said for said in answers if said not in strays]


def _adopted(answers: list[Level], own: tuple[str, ...], shared: Counter[tuple[str, ...]]) -> tuple[str, ...]:
    """The commonest scale that holds all the answers. A battery only gains the ends that nobody chose."""
    keys = set(map(level_key, answers))
    fitting = [scale for scale in shared if keys <= set(scale) and (scale == own or shared[scale] > 1)]
    if shared[own] >= SIBLINGS:
        fitting = [scale for scale in fitting if scale[scale.index(own[0]) :][: len(own)] == own]
    if len(keys) < 2:
        return ()
    return max(fitting, key=lambda scale: (shared[scale], len(scale), scale), default=())


def _as_coded(column: Column, scale: Scale) -> Scale:
    """Value labels run the way that their codes do, so that a mean can be read by the codebook."""
    codes = {level_key(label): code for code, label in column.declared.labels.items()}
    known = [codes[level_key(level)] for level in scale if level_key(level) in codes]
    return scale[::-1] if len(known) > 1 and all(a > b for a, b in pairwise(known)) else scale


def _declared_scale(column: Column) -> Scale:
    order = [
        as_level(text) for text in column.declared.order if not (says_no_answer(text) or says_unsure(text))
    ]
    if column.declared.role == "rating" and not order and column.is_numbers:
        order = [column.answers[value] for value in sorted(column.answers)]
    return tuple(order) if len(order) > 2 else ()


def _is_unsure(answer: Level) -> bool:
    return isinstance(answer, str) and (says_unsure(answer) or is_none(answer))


def _is_worded_gap(text: str) -> bool:
    """Unlike "NA" or a dash, which need no mention."""
    return says_no_answer(text) and len(text.strip()) > 7
