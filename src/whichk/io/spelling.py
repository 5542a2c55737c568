"""How numbers are spelled in text: decimal and thousands marks, currencies, units, and "missing".

Python works out a column's spelling from some of its cells; DuckDB applies it to all of them.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

_MISSING_WORDS = ("na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "nil", "missing", r"\n")
MISSING = frozenset([*_MISSING_WORDS, "", "?", "-", "--", "–", "—", ".", "..", "...", "…"])

_SPACES = " \u00a0\u202f\u2009"
_GAPS = _SPACES + "'’"
_TYPESET, _ASCII = "−" + "".join(map(chr, range(0xFF0C, 0xFF1A))), "-,-./0123456789"  # and full-width forms
_TO_ASCII = str.maketrans(_TYPESET, _ASCII)
_MAGNITUDES = {"k": 3, "K": 3, "m": 6, "M": 6, "mn": 6, "Mio": 6, "b": 9, "B": 9, "bn": 9, "Bn": 9, "T": 12}
_MAGNITUDES |= {"Tsd": 3, "thousand": 3, "MM": 6, "Mn": 6, "mln": 6, "million": 6, "Mrd": 9, "billion": 9}
_EXPONENT = "(?:[eE][-+]?[0-9]+)?"
# The digits of a number, by decimal mark. Python and DuckDB both read these patterns.
_DIGITS = {
    ".": rf"(?:(?:[1-9][0-9]{{0,2}}(?:,[0-9]{{2}})*(?:[,{_GAPS}][0-9]{{3}})+|[0-9]+)(?:\.[0-9]*)?|\.[0-9]+)",
    ",": rf"(?:(?:[1-9][0-9]{{0,2}}(?:[.{_GAPS}][0-9]{{3}})+|[0-9]+)(?:,[0-9]+)?|,[0-9]+)",
}
_FITS = {mark: re.compile(pattern).fullmatch for mark, pattern in _DIGITS.items()}
_PLAIN = re.compile(rf"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+){_EXPONENT}").fullmatch
is_plain_integer = re.compile(r"0|-?[1-9][0-9]{0,14}").fullmatch  # as a number, it keeps its spelling
_DRESSED = re.compile(
    r"(?:[<>≤≥~]=? ?)?\(?[-+]?(?P<before>[A-Z]{0,2}[$€£¥₹₩₽₺₪]|Rs\.?|kr\.?|Rp"
    r"|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|NZD|CNY|HKD|SGD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|AED)?\s?[-+]?"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,{_GAPS}]{{0,40}}[0-9])?\.?){_EXPONENT}"
    r"\s?(?P<after>(?:[ck]?m|ft)[23]|(?:[^\W\d_]|[%‰°$€£¥₹₩₽₺₪℃])(?:[^\W\d_]|[/²³$.]){0,9})?[-+)]?"
).fullmatch
_NIL = r"^ *(?:[$€£¥₹] *-|- *[$€£¥₹]) *$"  # how a spreadsheet's accounting format shows zero
_is_nil = re.compile(_NIL).match
WEEKDAY = "(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(
    r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}(\b|T)(?!\.\d{1,3}$)|\d{4}[-/]\d\d$|\d{1,2}:\d\d"
    rf"|({WEEKDAY})?(\d{{1,2}}(st|nd|rd|th)?[-./ ]+)?{_MONTH}[a-z]*[-.,/ ]+\d|\d\d{_MONTH}\d\d",
    re.IGNORECASE,
).match


@dataclass(frozen=True)
class Spelling:
    """How one column writes its numbers. The default is how a program would."""

    decimal: str = "."
    dressed: bool = False  # has thousands marks, a currency, a unit or an unusual minus
    affixes: tuple[str, ...] = ()
    magnitudes: tuple[str, ...] = ()  # such as the K of 60.5K
    whole: bool = False  # a point, a leading zero or "None" is unreadable, as the first rows had no such

    def sql(self, cell: str) -> str:
        """SQL for the cell's number: NaN where it is missing, infinity where it cannot be read."""
        gaps = MISSING - {"none"} if self.whole else MISSING
        plain = f"try_cast({cell} AS DOUBLE), " if self.dressed and self.decimal == "." else ""  # for speed
        number = f"try_cast({self._undressed(cell)} AS DOUBLE)"
        return f"coalesce({plain}{number}, {unless_missing(cell, 'inf', gaps)})"

    def _undressed(self, cell: str) -> str:
        if self.whole:
            return f"CASE WHEN NOT (contains({cell}, '.') OR {cell} LIKE '0_%') THEN {cell} END"
        if not self.dressed:
            return cell if self.decimal == "." else f"translate({cell}, ',.', '.x')"
        cell = f"regexp_replace({cell}, '{_NIL}', '0')"
        cell = f"ltrim({cell}, '<>≤≥~= ')"  # a bound is nearer the truth than a gap
        for suffix in self.magnitudes:
            cell = rf"regexp_replace({cell}, '([0-9]) ?{suffix}\b\.?', '\1e{_MAGNITUDES[suffix]}')"
        for affix in self.affixes:
            cell = f"replace({cell}, {literal(affix)}, '')"
        cell = rf"regexp_replace(trim(translate({cell}, '{_TYPESET}', '{_ASCII}')), '^\((.*)\)$', '-\1')"
        # A ledger's 12-, or a top class of 10+.
        cell = rf"regexp_replace({cell}, '^(.*[0-9]) *([-+])$', '\2\1')"
        number = f"^[-+]?[{_SPACES}]*{_DIGITS[self.decimal]}{_EXPONENT}[{_SPACES}]*$"
        marks = self.decimal + other_mark(self.decimal) + _GAPS
        return f"translate(regexp_extract({cell}, {literal(number)}), {literal(marks)}, '.')"


def unless_missing(cell: str, otherwise: object, words: frozenset[str] = MISSING) -> str:
    """SQL for NaN where the cell is one of these words for a gap, and otherwise for the given number."""
    return f"CASE WHEN {is_filled(cell, words)} THEN '{otherwise}'::DOUBLE ELSE 'nan'::DOUBLE END"


def is_filled(cell: str, words: frozenset[str] = MISSING) -> str:
    """SQL for whether a text is none of these words for a gap."""
    return f"lower(trim({cell})) NOT IN ({', '.join(map(literal, sorted(words)))})"


def literal(text: str) -> str:
    """The text as an SQL string."""
    return "(" + " || chr(0) || ".join("'" + part.replace("'", "''") + "'" for part in text.split("\0")) + ")"


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def is_number(cell: str) -> bool:
    return bool(_PLAIN(cell)) or _parts(cell.strip()) is not None


def are_dates(cells: Sequence[str]) -> bool:
    return sum(bool(_DATE(cell)) for cell in cells) > 0.8 * len(cells)


def are_padded(cells: Sequence[str]) -> bool:
    """Whether these are codes such as 0042, whose zeros a quantity would not have."""
    return all(map(str.isdigit, cells)) and any(len(cell) > 2 and cell[0] == "0" for cell in cells)


def are_plain(cells: Iterable[str]) -> bool:
    return all(map(_PLAIN, cells))


def non_numbers(cells: Sequence[str]) -> set[str]:
    """The cells that are not numbers in the column's one unit."""
    odd = [cell for cell in cells if not _PLAIN(cell)]
    magnitudes = _magnitudes(cells)
    allowed = {"", *magnitudes, *(f"{suffix}." for suffix in magnitudes), *_affixes(odd, magnitudes)}
    return {cell for cell in odd if not (parts := _parts(cell)) or not allowed.issuperset(parts[1:])}


def proven_mark(cells: Sequence[str]) -> str | None:
    """The decimal mark that some cell must have, as it fits no other."""
    if all(map(_PLAIN, cells)) and any("." in cell and not _FITS[","](cell.lstrip("+-")) for cell in cells):
        return "."
    digits = [parts[0] for parts in map(_parts, set(cells)) if parts]
    proofs = Counter(other_mark(mark) for text in digits for mark in ".," if not _FITS[mark](text))
    return max(".,", key=proofs.__getitem__) if proofs else None


def decimal_mark(cells: Sequence[str]) -> str | None:
    """The decimal mark that these cells prove, singly or together, if they prove one."""
    if not any("." in cell or "," in cell for cell in cells):
        return None
    if mark := proven_mark(cells):
        return mark
    digits = [parts[0] for parts in map(_parts, set(cells)) if parts]
    # 635 and 88 beside 1.012: decimals would come out whole only once in a thousand.
    bare = [text for text in digits if text.isdigit() and len(text) > 1]
    marks = {mark for text in digits for mark in ".," if mark in text}
    if len(marks) == 1 and len(bare) >= 5 and max(map(len, bare)) <= 3:
        return other_mark(marks.pop())
    return None


def two_way_cell(cells: Iterable[str]) -> str | None:
    """A cell such as 1,234, whose value depends on the decimal mark."""
    marked = (cell for cell in cells if "." in cell or "," in cell)
    return next((c for c in marked if (p := _parts(c)) and all(fits(p[0]) for fits in _FITS.values())), None)


def spelling_of(cells: Sequence[str], decimal: str) -> Spelling:
    swap = str.maketrans(",.", ".x") if decimal == "," else {}
    odd = [cell for cell in cells if not _PLAIN(cell.translate(swap)) and _parts(cell)]
    magnitudes = _magnitudes(cells) if odd else ()
    return Spelling(decimal, bool(odd), _affixes(odd, magnitudes), magnitudes)


@lru_cache(4096)
def _parts(cell: str) -> tuple[str, str, str] | None:
    """A number's digits, and what stands before and after them."""
    match = _DRESSED("0" if _is_nil(cell) else cell.translate(_TO_ASCII))
    if not match or not any(fits(match["digits"]) for fits in _FITS.values()):
        return None
    return match["digits"], match["before"] or "", match["after"] or ""


def _affixes(cells: Iterable[str], magnitudes: Sequence[str]) -> tuple[str, ...]:
    """The commonest currency and unit. Others are not stripped: 300 g is not 300 kg."""
    found = ((p[1], "" if p[2].rstrip(".") in magnitudes else p[2]) for p in map(_parts, cells) if p)
    pairs = Counter(sorted(filter(any, found)))
    before, after = pairs.most_common(1)[0][0] if pairs else ("", "")
    one = after.removesuffix("s")
    has_plural = len(one) > 1 and {(before, one), (before, f"{one}s")} <= pairs.keys()
    units = (f"{one}s", one) if has_plural else (after,)
    return tuple(filter(None, (before, *units)))


def _magnitudes(cells: Sequence[str]) -> tuple[str, ...]:
    """Endings that stand for thousands or millions. Beside no currency, 5m is metres and 300 K is kelvin."""
    parts = {cell: found for cell in cells if cell.rstrip(".+")[-1:].isalpha() and (found := _parts(cell))}
    endings = {after.rstrip(".") for _, _, after in parts.values()}
    if not endings or not endings <= _MAGNITUDES.keys():
        return ()
    unit = len(endings) == 1 and not any(before for _, before, _ in parts.values())
    spaced = len(parts) == len(set(cells)) and all(" " in cell for cell in parts)
    return () if unit and (spaced or endings <= {"m", "b", "T", "MM"}) else tuple(_MAGNITUDES)


def other_mark(mark: str) -> str:
    return "," if mark == "." else "."
