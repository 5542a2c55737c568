"""Puts answers in words into their order, where they lie on a scale that is known."""

import re
from collections.abc import Collection, Sequence

from whichk.io.levels import phrase
from whichk.prepare.plan import Level

Ranks = dict[str, float]


def _ladder(*steps: str) -> Ranks:
    return {word: float(rank) for rank, words in enumerate(steps) for word in words.split("|")}


_LADDERS = [
    _ladder(
        "not at all|none|none at all|nothing",
        "very little|not much|not really|not very much|not too much",
        "a little|a little bit|slightly|little|a few",
        "somewhat|to some extent|some",
        "moderately|a moderate amount|a fair amount",
        "quite a bit|quite a lot",
        "a lot|very|very much|much|many",
        "extremely|a great deal|completely",
    ),
    _ladder(
        "definitely not|definitely no",
        "probably not|probably no",
        "might or might not|maybe|possibly",
        "probably|probably yes",
        "definitely|definitely yes",
    ),
    _ladder(
        "never|none of the time",
        "almost never|hardly ever|very rarely",
        "rarely|seldom|a little of the time",
        "occasionally|once in a while",
        "sometimes|some of the time",
        "about half the time|half the time",
        "often|frequently|regularly|fairly often",
        "usually|very often|very frequently|most of the time",
        "almost always|nearly always",
        "always|all the time|all of the time",
    ),
    _ladder(
        "terrible|awful",
        "very poor|very bad",
        "poor|bad",
        "below average",
        "fair",
        "average|neutral|ok|okay|acceptable|satisfactory|neither good nor bad|neither good nor poor",
        "above average",
        "good",
        "very good|great",
        "excellent",
        "outstanding|exceptional",
    ),
    _ladder("none|absent", "very mild|minimal", "mild|slight", "moderate", "severe", "very severe|extreme"),
]
_HEIGHTS = _ladder("none", "very low", "low", "medium|moderate|average", "high", "very high")

_DENIALS = {
    "not at all": -7.0,
    "not": -4.0,
    "not very": -2.0,
    "not so": -2.0,
    "not too": -2.0,
    "not really": -2.0,
}
_DEGREES = _ladder(
    "neither",
    "slightly|a little|a bit|mildly",
    "somewhat|partly|partially|tend to|probably",
    "moderately|fairly|rather|quite|mostly",
    "",
    "very|strongly|highly|much|a lot",
    "extremely|completely|totally|entirely|fully|definitely|absolutely|very strongly",
)
_ADVERB = "|".join(sorted(filter(None, _DEGREES | _DENIALS), key=len, reverse=True))
_GRADED = re.compile(rf"(?:(?:yes|no), |i )?(?:({_ADVERB}) )?([^\W\d]+)(?: ({_ADVERB}|at all))?").fullmatch
_is_middle = re.compile(r"neutral|neither\b.*|undecided|moderate|(about )?the same|no change|mixed").fullmatch
_NEGATIVE = frozenset(
    ["difficult", "hard", "oppose", "opposed", "worse", "false", "sad", "less", "weak", "slow"]
)
_PREFIXES = ("un", "dis", "in", "im", "ir", "non")

_DAYS = {"day": 1, "week": 7, "fortnight": 14, "month": 30, "quarter": 91, "year": 365}
_EVERY = {"daily": "every day", "annually": "every year"} | {f"{each}ly": f"every {each}" for each in _DAYS}
_RATE = re.compile(
    rf"(?:(?P<times>.*(?:once|twice|times?|days?)) (?:an?|per|each)|(?:.* )?every(?P<periods> .+)?)"
    rf" (?P<period>{'|'.join(_DAYS)})s?(?: or (?:less|more)(?: often)?)?"
).fullmatch
_TIMES = {"once": 1, "twice": 2, "couple": 2, "two": 2, "few": 3, "three": 3, "several": 4, "many": 5}
_RARE = {"never": 0.0, "rarely": 1e-4, "less often": 1e-4}

_NUMBERED = re.compile(
    r"\(?(\d\d?)(?:\+|\s*[-–=:.)]?\s*\(?[^\W\d].{2,})|[^\W\d].{2,}?\s*[-–=:(]\s*(\d\d?)\)?"
).fullmatch


def in_order(answers: Collection[Level], in_battery: bool) -> tuple[Level, ...]:
    """The answers from the lowest to the highest, or nothing if they are on no known scale.

    One column of "low" and "high", or of "1 - Retail" and "2 - Trade", is a category. Several are a scale.
    """
    words = [answer for answer in answers if isinstance(answer, str)]
    if len(answers) < 3 or not words:
        return ()
    if numbered := _numbered(answers, in_battery):
        return numbered
    if len(words) < len(answers):
        return _anchored([answer for answer in answers if not isinstance(answer, str)], words)
    ranks = _ranks(words, in_battery)
    return tuple(sorted(words, key=lambda word: (ranks[phrase(word)], word))) if ranks else ()


def number_in(level: Level) -> float | None:
    """The number of an answer such as 3, "1 - Not at all" or "10 or younger"."""
    if not isinstance(level, str):
        return float(level)
    match = _NUMBERED(level)
    return float(match[1] or match[2]) if match else None


def _ranks(words: Sequence[str], in_battery: bool) -> Ranks | None:
    """By the first scale that holds all of them."""
    phrases = set(map(phrase, words))
    if not in_battery and phrases <= _HEIGHTS.keys():
        return None
    for ladder in [*_LADDERS, _HEIGHTS]:
        if phrases <= ladder.keys():
            return ladder
    return _rates(phrases) or _graded(phrases)


def _graded(phrases: set[str]) -> Ranks | None:
    """Any word and its opposite with adverbs, as from "very unlikely" to "very likely"."""
    ranks: Ranks = dict.fromkeys(filter(_is_middle, phrases), 0.0)
    heads: dict[str, dict[str, str]] = {}
    for each in phrases - ranks.keys():
        if not (match := _GRADED(each.replace("of little importance", "not very important"))):
            return None
        adverb = "not at all" if match[3] == "at all" else match[1] or match[3] or ""
        heads.setdefault(match[2], {})[each] = adverb
    if not ranks and not any(
        adverb in _DEGREES for own in heads.values() for adverb in filter(None, own.values())
    ):
        return None
    if len(heads) == 2:
        negative, positive = sorted(heads, key=lambda head: (not _is_negative(head, heads), head))
        if not _is_negative(negative, heads) and min(map(len, heads.values())) < 2:
            return None
        if not set(heads[negative].values()) <= _DEGREES.keys():
            return None
        ranks |= {each: -_DEGREES[adverb] for each, adverb in heads[negative].items()}
    elif len(heads) == 1:
        [positive] = heads
    else:
        return None
    sign = -1 if positive.startswith(("dis", "un")) and len(heads) == 1 else 1
    return ranks | {each: sign * (_DEGREES | _DENIALS)[adverb] for each, adverb in heads[positive].items()}


def _is_negative(head: str, heads: Collection[str]) -> bool:
    return head in _NEGATIVE or any(head == prefix + other for prefix in _PREFIXES for other in heads)


def _rates(phrases: set[str]) -> Ranks | None:
    """How often, as in "never", "once a year or less", "2-3 times a week" and "daily"."""
    ranks = {each: _RARE[each] for each in phrases & _RARE.keys()}
    for each in phrases - ranks.keys():
        if not (match := _RATE(" ".join(_EVERY.get(word, word) for word in each.split()))):
            return None
        times, periods = (_amount(match[part] or "") for part in ("times", "periods"))
        bound = 0.9 if re.search("less|almost|nearly", each) else 1.1 if "more" in each else 1
        ranks[each] = times * bound / periods / _DAYS[match["period"]]
    return ranks if len(set(ranks.values())) == len(ranks) else None


def _amount(words: str) -> float:
    """The first number that they name, or else 1."""
    found = (_TIMES.get(word) or (word.isdigit() and int(word)) for word in re.findall(r"[a-z]+|\d+", words))
    return next(filter(None, found), 1)


def _numbered(answers: Collection[Level], in_battery: bool) -> tuple[Level, ...]:
    """Such as "1 - Not at all", 2, 3. Where every number has words, they may be mere codes."""
    numbers = {answer: number for answer in answers if (number := number_in(answer)) is not None}
    if len(set(numbers.values())) < len(answers):
        return ()
    words = [re.sub(r"^[\W\d]+|[\W\d]+$", "", answer) for answer in answers if isinstance(answer, str)]
    is_scale = len(words) < len(answers) or (in_battery and len(words) > 3) or _ranks(words, in_battery)
    steps = max(numbers.values()) - min(numbers.values())
    return tuple(sorted(numbers, key=numbers.__getitem__)) if is_scale and steps < 2 * len(answers) else ()


def _anchored(numbers: Sequence[float], words: Sequence[str]) -> tuple[Level, ...]:
    """Such as "Never", 2, 3, 4, "Always": words for the ends, and perhaps for the middle."""
    ranks = _ranks(words, in_battery=True)
    steps = range(int(min(numbers)) - 1, int(max(numbers)) + 2)
    if not ranks or len(steps) > 12 or any(number % 1 for number in numbers):
        return ()
    free = [step for step in steps if step not in numbers]
    if len(words) == 1 and ranks[phrase(words[0])] == 0 and len(free) == 2:
        free.pop()  # "None", 1, 2, 3
    if len(free) != len(words):
        return ()
    at = dict(zip(free, sorted(words, key=lambda word: ranks[phrase(word)]), strict=True))
    return tuple(at.get(step, step) for step in steps if step in at or step in numbers)
