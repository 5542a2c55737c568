"""The headers of survey tools, which take several rows or hold the questions' wording beside their codes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from whichk.io.spelling import are_dates, is_missing, is_number

Row = Sequence[str]
_TITLE_ROWS = 30
_FEWEST_QUESTIONS = 3
_MARKERS = ("Response", "Open-Ended Response")  # SurveyMonkey's, under a question that has no parts
_is_import_id = re.compile(r"""\s*\{["']ImportId["']\s*:""").match  # the third row of Qualtrics
_coded = re.compile(r"\w+(?:\[[^\]]*\])*\.(?:\s(.*))?", re.DOTALL).fullmatch  # LimeSurvey's "Q1[a]. Wording"


@dataclass(frozen=True)
class Header:
    start: int  # its first row
    end: int  # the row after its last
    names: Row
    wording: Row = field(default_factory=list)


def export_header(head: Sequence[Row]) -> Header | None:
    """A header that proves itself by its form, whatever the answers below it look like."""
    for i in range(1, min(len(head), _TITLE_ROWS)):
        top, row = head[i - 1], head[i]
        if any(row) and all(map(_is_import_id, filter(None, row))):
            is_worded = i > 1 and 2 * sum(map(bool, head[i - 2])) > len(row)
            return Header(i - 2, i + 1, head[i - 2], top) if is_worded else Header(i - 1, i + 1, top)
        if _are_options(top, row, head[i + 1 :]):
            return Header(i - 1, i + 1, _joined(top, row))
    return None


def is_wording(row: Row, names: Row, below: Sequence[Row]) -> bool:
    """Whether the row answers no question as the rows below do, and has wording over several columns."""
    proofs = []
    for j, (cell, name) in enumerate(zip_longest(map(str.strip, row), names, fillvalue="")):
        others = _column(below, j)
        is_numeric = 2 * sum(not _is_word(other) for other in others) > len(others)
        if cell in others or (is_numeric and (is_missing(cell) or not _is_word(cell))):
            return False
        if is_numeric or _is_sentence(cell, others) or (name and _letters(cell) == _letters(name)):
            proofs.append(cell)
    return len(set(proofs)) >= max(_FEWEST_QUESTIONS, len(proofs) / 2)


def wording_in(names: Row) -> Row:
    """What follows the code in each name, if they all have one."""
    parts = [_coded(name.strip()) for name in names]
    if not all(part for part, name in zip(parts, names, strict=True) if name):
        return []
    return [part[1] or "" if part else "" for part in parts]


def _are_options(top: Row, row: Row, below: Sequence[Row]) -> bool:
    """Whether each question stands over the first of its columns, and `row` names its parts."""
    if not below or not top or not all(map(_is_word, [top[0], *filter(None, top)])):
        return False
    pairs = list(zip_longest(top, row, fillvalue=""))
    marked = [j for j, (question, part) in enumerate(pairs) if question and part in _MARKERS]
    spanned = [j for j, (question, part) in enumerate(pairs) if part and not question]
    if not all(pairs[j - 1][1] for j in spanned) or any(row[j] in _column(below, j) for j in marked):
        return False
    # No respondent lacks the id that all the others have.
    lacks_id = not pairs[0][1] and len(set(_column(below, 0))) == sum(map(any, below)) > 1
    if len(marked) > 1 or (marked and (lacks_id or row[marked[0]] == _MARKERS[1])):
        return True
    parts = [j for j, (_, part) in enumerate(pairs) if part]
    return lacks_id and bool(spanned) and all(_is_part(row[j], _column(below, j)) for j in parts)


def _is_part(cell: str, others: Sequence[str]) -> bool:
    """A tick box repeats its heading, and no other column holds its own."""
    return _is_word(cell) and (cell not in others or len(set(others)) == 1)


def _joined(top: Row, row: Row) -> list[str]:
    names, question = [], ""
    for own, part in zip_longest(map(_tidied, top), map(_tidied, row), fillvalue=""):
        question = own or question
        names.append(f"{question} - {part}" if part and part not in _MARKERS else own)
    return names


def _column(rows: Sequence[Row], j: int) -> list[str]:
    return [row[j].strip() for row in rows if j < len(row) and not is_missing(row[j])]


def _is_word(cell: str) -> bool:
    return bool(cell) and not is_number(cell) and not are_dates([cell])


def _is_sentence(cell: str, answers: Sequence[str]) -> bool:
    """Whether, over a few answers that repeat, it asks something or has more words than the usual one."""
    rows = Counter(answers)
    if 2 * len(rows) >= len(answers):
        return False
    [(usual, _)] = rows.most_common(1)
    return cell.endswith(("?", ":")) or len(cell.split()) > max(2, len(usual.split()))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def _tidied(text: str) -> str:
    return " ".join(text.split())
