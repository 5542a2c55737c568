"""Columns of a few texts as numbers: yes and no, ratings in words, and categories."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from math import nan

from whichk.io.numbers.scan import MOST_LEVELS
from whichk.io.spelling import Levels, is_missing, is_number, level_key
from whichk.io.table import TextCounts

FEWEST_ROWS = 5  # a rarer level is pooled with the other rare ones, and is never named in a file

_YES_NO = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_NO_ANSWER = re.compile(
    r"(i )?(do not|don['’]?t|can['’]?t|cannot) (know|say|tell|remember|recall).*"
    r"|(i['’]?m |i am )?(not sure|unsure)"
    r"|(i )?(prefer|rather|would rather) not.*|no (answer|opinion|response|reply|comment)|unknown|dk|dk/na"
    r"|not (applicable|answered|stated|asked)|does(n['’]?t| not) apply|refused?|refusal|declined.*|skipped"
).fullmatch
_NUMBERED = re.compile(
    r"\(?(\d\d?)(?:\s*[-–=:.)]?\s*\(?([^\W\d].*?)\)?)?|([^\W\d].*?)\s*[-–=:(]\s*(\d\d?)\)?"
).fullmatch


def _ladder(*steps: str) -> dict[str, float]:
    return {word: float(rank) for rank, words in enumerate(steps) for word in words.split("|")}


def _graded(positive: str, *negatives: str) -> dict[str, float]:
    """The answers that a word and its opposites make with adverbs, from "very unlikely" to "very likely"."""
    adverbs = _ladder(
        "slightly|a little|a bit|mildly",
        "somewhat|partly|partially|tend to|probably",
        "moderately|fairly|rather|quite|mostly",
        "",
        "very|strongly|highly",
        "extremely|completely|totally|entirely|fully|definitely|absolutely",
    )
    scale = {
        f"not {how}{positive}": rank
        for how, rank in [("at all ", -7.0), ("", -4.0), ("very ", -2.0), ("so ", -2.0), ("too ", -2.0)]
    }
    scale |= {f"not {positive} at all": -7.0} | dict.fromkeys(["neutral", "neither", "undecided"], 0.0)
    for word, sign in [(positive, 1), *((negative, -1) for negative in negatives)]:
        for adverb, rank in adverbs.items():
            scale[f"{adverb} {word}".strip()] = scale[f"{word} {adverb}".strip()] = sign * (rank + 1)
        for pair in ((positive, word), (word, positive)):
            scale |= {f"neither {pair[0]}{join}{pair[1]}": 0.0 for join in (" nor ", " or ", "/")}
    return scale


# Each scale gives its answers an order. The first that holds all of a column's answers is that column's.
_SCALES = [
    _graded("agree", "disagree"),
    _graded("satisfied", "dissatisfied", "unsatisfied"),
    _graded("important", "unimportant") | {"of little importance": -1.0},
    _graded("likely", "unlikely"),
    _graded("happy", "unhappy"),
    _graded("easy", "difficult", "hard"),
    *(
        _graded(word, f"un{word}")
        for word in ("interested", "confident", "concerned", "comfortable", "familiar", "helpful", "useful")
    ),
    _ladder(
        "not at all",
        "very little|not much|not really",
        "a little|a little bit|slightly",
        "somewhat|to some extent|some",
        "moderately|a moderate amount",
        "quite a bit|quite a lot",
        "a lot|very|very much",
        "extremely|a great deal|completely",
    ),
    _ladder(
        "definitely not",
        "probably not",
        "might or might not|maybe|possibly",
        "probably|probably yes",
        "definitely|definitely yes",
    ),
    _ladder(
        "never",
        "almost never|hardly ever|very rarely",
        "rarely|seldom",
        "occasionally|once in a while",
        "sometimes|some of the time",
        "about half the time|half the time",
        "often|frequently|regularly",
        "usually|very often|very frequently|most of the time",
        "almost always|nearly always",
        "always|all the time|all of the time",
    ),
    _ladder(
        "never",
        "rarely|less often",
        "yearly|annually",
        "quarterly",
        "monthly",
        "fortnightly",
        "weekly",
        "daily",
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
    _ladder("very low", "low", "medium|moderate|average", "high", "very high"),
]
# One column of "low" and "high", or of "1 - Retail" and "2 - Trade", is a category. Several are a scale.
_BATTERY = 3


def answers(counts: TextCounts, missing: Collection[str]) -> list[str]:
    """The texts that give an answer, commonest first."""
    keys = {text: _words(text) for text in counts.rows if not is_missing(text)}
    return [text for text, key in keys.items() if not _NO_ANSWER(key) and level_key(text) not in missing]


def yes_or_no(texts: list[str]) -> Levels | None:
    if texts and all(level_key(text) in _YES_NO for text in texts):
        return _levels(
            _YES_NO | {"1": 1.0, "0": 0.0} | {text: _YES_NO[level_key(text)] for text in texts}, texts
        )
    return None


def is_rating(texts: Iterable[str]) -> bool:
    return _scale(list(texts)) is not None


def ratings(columns: Mapping[str, list[str]]) -> dict[str, Levels]:
    """The columns whose answers are on a known scale. Those on one scale are numbered alike, from 1."""
    scales = {name: scale for name, texts in columns.items() if (scale := _scale(texts)) is not None}
    rest = {name: texts for name, texts in columns.items() if name not in scales}
    shared = Counter(text for texts in rest.values() for text in texts)
    found = {
        name: levels
        for name, texts in rest.items()
        if (levels := _numbered(texts, all(shared[text] >= _BATTERY for text in texts)) or _anchored(texts))
    }
    for levels in dict.fromkeys(found.values()):  # for an item at one of whose ends nobody answered
        alike = [name for name, texts in rest.items() if texts and set(texts) <= set(levels.texts)]
        found = {name: levels for name in alike if not all(map(is_number, rest[name]))} | found
    for scale in sorted(set(scales.values())):
        names = [name for name in scales if scales[name] == scale]
        if scale == len(_SCALES) - 1 and len(names) < _BATTERY:
            continue
        ranks = {text: _SCALES[scale][_words(text)] for name in names for text in columns[name]}
        order = sorted(set(ranks.values()))
        levels = _levels({text: order.index(rank) + 1.0 for text, rank in sorted(ranks.items())})
        found |= dict.fromkeys(names, levels)
    return found


def in_order(texts: Iterable[str]) -> Levels:
    return _levels({text: float(rank) for rank, text in enumerate(texts, 1)})


def categories(counts: TextCounts, missing: Collection[str]) -> Levels | None:
    """Numbers the commonest levels, if those hold at least half of the rows. "None" is an answer like any."""
    texts = [text for text in counts.rows if not is_missing(text) or level_key(text) == "none"]
    rows: Counter[str] = Counter()
    for text in texts:
        rows[level_key(text)] += 0 if level_key(text) in missing else counts.rows[text]
    common = {key: n for key, n in rows.most_common(MOST_LEVELS - 1) if n >= FEWEST_ROWS}
    if not common or 2 * sum(common.values()) < rows.total() + counts.total - counts.rows.total():
        return None
    codes = {key: float(code) for code, key in enumerate(common)}
    values = {text: codes[level_key(text)] for text in texts if level_key(text) in codes}
    return _levels(values | dict.fromkeys(missing, nan), nominal=True)


def _levels(values: Mapping[str, float], first: Iterable[str] = (), nominal: bool = False) -> Levels:
    texts = tuple(dict.fromkeys([*first, *values]))
    return Levels(texts, tuple(values[text] for text in texts), nominal)


def _words(text: str) -> str:
    return " ".join(text.lower().replace("_", " ").split()).rstrip(".")


def _scale(texts: list[str]) -> int | None:
    keys = set(map(_words, texts))
    return next((i for i, scale in enumerate(_SCALES) if len(keys) > 1 and keys <= scale.keys()), None)


def _anchored(texts: list[str]) -> Levels | None:
    """Answers such as "Never", 2, 3, 4, "Always": words for the ends, and perhaps for the middle."""
    numbers = {text: float(text) for text in texts if re.fullmatch(r"\d(\.0)?", text)}
    words = [text for text in texts if text not in numbers]
    if not numbers or (scale := _scale(words)) is None:
        return None
    steps = range(int(min(numbers.values())) - 1, int(max(numbers.values())) + 2)
    free = [float(step) for step in steps if step not in numbers.values()]
    words.sort(key=lambda text: _SCALES[scale][_words(text)])
    return _levels(numbers | dict(zip(words, free, strict=True))) if len(free) == len(words) else None


def _numbered(texts: list[str], in_battery: bool) -> Levels | None:
    """Answers such as "1 - Not at all", 2, 3. Where every number has words, they may be mere codes."""
    matches = {text: _NUMBERED(text.strip().removesuffix(".0")) for text in texts}
    parts = {text: (float(m[1] or m[4]), m[2] or m[3]) for text, m in matches.items() if m}
    worded = {words.lower(): number for number, words in parts.values() if words}
    if len(parts) < len(texts) or not worded or len(set(worded.values())) < len(worded):
        return None
    if max(number for number, _ in parts.values()) > 10 or min(map(len, worded)) < 3:
        return None
    bare = any(not words for _, words in parts.values())
    numbers = {text: number for text, (number, _) in parts.items()} | {str(n): float(n) for n in range(11)}
    return _levels(numbers) if bare or (in_battery and len(worded) > 3) or is_rating(worded) else None
