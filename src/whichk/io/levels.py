"""How cells that hold words become numbers: one of a few levels, or several ticked options."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from math import isnan, nan

import numpy as np

from whichk.io.spelling import Spelling, are_plain, is_missing, literal, unless_missing

FEWEST_ROWS = 5  # a rarer level is pooled with the other rare ones, and is never named in a file
MOST_LEVELS = 30
MOST_OPTIONS = 50  # each is a bit of one float
OTHER = -1.0  # the number of any level that is too rare to have its own

_WHOLE = re.compile(r"(?<=\d)\.0+$")
_NO_ANSWER = re.compile(
    r"(i )?(do not|don['’]?t|can['’]?t|cannot) (know|say|tell|remember|recall).*|declined to .*"
    r"|(i )?(prefer|rather|would rather) not.*|no (answer|opinion|response|reply|comment)|dk|dk/na"
    r"|not (applicable|answered|stated|asked)|does(n['’]?t| not) apply"
).fullmatch
_UNSURE = re.compile(
    r"(i['’]?m |i am )?(not sure|unsure)|unknown|refused?|refusal|declined|skipped"
).fullmatch


@dataclass(frozen=True)
class Levels:
    """How a column of a few texts becomes numbers. Letter case and outer spaces do not matter."""

    texts: tuple[str, ...] = ()
    values: tuple[float, ...] = ()  # of each text
    nominal: bool = False  # the values are mere numbers for the levels, and any other text is `OTHER`

    @classmethod
    def of(cls, values: dict[str, float], nominal: bool = False) -> "Levels":
        return cls(tuple(values), tuple(values.values()), nominal)

    @property
    def names(self) -> dict[float, str]:
        """The first text for each value."""
        pairs = zip(self.texts[::-1], self.values[::-1], strict=True)
        return {value: text.strip() for text, value in pairs if not isnan(value)}

    @property
    def numerals(self) -> dict[float, float]:
        """The value of each text that is a number."""
        pairs = zip(self.texts, self.values, strict=True)
        return {float(text): value for text, value in pairs if are_plain([text.strip()])}

    @property
    def keeps_numbers(self) -> bool:
        """Whether a cell that holds a number stands for that number."""
        return not self.nominal and all(isnan(new) or old == new for old, new in self.numerals.items())

    @property
    def other_number(self) -> float | None:
        """What a number that is none of the `numerals` becomes. None if it stays as it is."""
        return None if self.keeps_numbers else self._other

    def of_texts(self, texts: Iterable[object]) -> list[float]:
        """The one place where a text is matched with a level."""
        known = dict(zip(map(level_key, self.texts), self.values, strict=True))
        return [known.get(level_key(text), nan if is_missing(str(text)) else self._other) for text in texts]

    def of_numbers(self, cells: np.ndarray) -> np.ndarray:
        """The values of cells that a typed file or a frame holds as numbers."""
        return recoded(cells, self.numerals, self.other_number)

    def spelled(self, texts: Iterable[str]) -> "Levels":
        """The same levels, with these further ways of writing them."""
        keys, own = set(map(level_key, self.texts)), set(self.texts)
        new = [text for text in texts if level_key(text) in keys and text not in own]
        return replace(self, texts=(*self.texts, *new), values=(*self.values, *self.of_texts(new)))

    def sql(self, cell: str) -> str:
        """DuckDB folds letter case in its own way, so it matches just the texts that are `spelled` out."""
        place = f"list_position([{', '.join(map(literal, self.texts))}]::VARCHAR[], {cell})"
        values = f"({list(map(str, self.values))}::DOUBLE[])"
        return f"coalesce({values}[{place}], {unless_missing(cell, self._other)})"

    @property
    def _other(self) -> float:
        return OTHER if self.nominal else nan


@dataclass(frozen=True)
class Ticks:
    """How a cell that lists several options becomes one number, with a bit for each option."""

    options: tuple[str, ...]

    def sql(self, cell: str) -> str:
        bits = (
            f"CASE WHEN contains(listed, {_listed(literal(option))}) THEN {2**place} ELSE 0 END"
            for place, option in enumerate(self.options)
        )
        ticked = f"list_transform([{_listed(cell)}], lambda listed: ({' + '.join(bits)})::DOUBLE)[1]"
        return f"CASE WHEN trim({cell}) != '' THEN {ticked} ELSE 'nan'::DOUBLE END"


Reader = Spelling | Levels | Ticks


def level_key(level: object) -> str:
    """What two spellings of a level share: " Yes" and "yes" have one key, and so have 2 and "2.0"."""
    key = str(level).strip().lower()
    return _WHOLE.sub("", key) if key.endswith("0") and are_plain([key]) else key


def phrase(text: str) -> str:
    """An answer as it is looked up among known words."""
    return " ".join(text.lower().replace("_", " ").split()).rstrip(".")


def is_none(level: object) -> bool:
    """ "None" may be an answer, or a program's word for a gap."""
    return level_key(level) == "none"


def is_blank(text: str) -> bool:
    return is_missing(text) and not is_none(text)


def says_no_answer(text: str) -> bool:
    """Such as "Don't know", which is no answer to any question."""
    return is_blank(text) or bool(_NO_ANSWER(phrase(text)))


def says_unsure(text: str) -> bool:
    """Such as "Refused", which is no answer on a scale, but may be the fate of a payment."""
    return bool(_UNSURE(phrase(text)))


def recoded(values: np.ndarray, mapping: Mapping[float, float], other: float | None) -> np.ndarray:
    """Each value that the mapping lacks becomes `other`, or stays as it is for None. Gaps stay gaps."""
    old = np.array([*sorted(mapping), np.nan])
    new = np.array([*map(mapping.__getitem__, sorted(mapping)), np.nan])
    places = np.searchsorted(old, values)
    unknown = values if other is None else np.where(np.isnan(values), np.nan, other)
    return np.where(old[places] == values, new[places], unknown)


def _listed(text: str) -> str:
    """SQL for a list of options in one form, with a comma on each side of each."""
    return rf"',' || regexp_replace(lower(trim({text})), '\s*[,;|]\s*', ',', 'g') || ','"
