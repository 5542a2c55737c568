"""The words that set each cluster's texts apart."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from whichk.describe.phrases import terms
from whichk.io.levels import FEWEST_ROWS

# Addresses and numbers are not words, and say who somebody is more often than what a topic is.
_WORDS = re.compile(r"(?<![\w@.])[^\W\d_]{2,}(?:['’-][^\W\d_]+)*(?![\w@]|\.\w)").findall
_MOST_CHARACTERS = 2000
# Words in capitals within a sentence or after it, and those that a title or a greeting shows to be names.
_CAPITAL = r"[^\W\d_a-z][^\W\d_]+(?:['-][^\W\d_]+)*"
_INNER = re.compile(rf"(?<=[^.!?\s] ){_CAPITAL}|(?<=\s){_CAPITAL}(?=\W*$)").findall
_CUE = r"mrs?|ms|miss|dr|herr|frau|dear|hi|hello|regards|thanks|thank you|sincerely|cheers|name is|this is"
_NAMED = re.compile(rf"\b(?i:{_CUE}|i am|i'm)[,.]?\s+({_CAPITAL})").findall
_PAIRS = re.compile(rf"\b(?=({_CAPITAL}) ({_CAPITAL}))").findall
_GERMAN = ("der", "das", "und", "ist", "ich", "nicht")
_COMMON_NAME, _COMMON_SHARE = 20, 0.03  # a name in so many texts is a product's or a place's
_EMPTY_WORDS = frozenset(
    _WORDS("""
    a about after all also am an and any are as at be been but by can can't cannot could did didn't do
    does doesn't don't for from get got had has hasn't have haven't he hello her hi him his how i'd i'm
    i've if in into is isn't it it's its just like me my need no not of on or our out please she should
    so some than thanks that the their them then there these they this to too up us want was we were
    what what's when where which who why will with won't would you your
""")
)


def keywords(texts: Sequence[str], labels: np.ndarray, k: int) -> list[str]:
    """For each cluster, the words that most of its texts have and few others do, but no rare word or name."""
    texts = [text[:_MOST_CHARACTERS].replace("’", "'") for text in texts]
    words = [set(_WORDS(text.lower())) - _EMPTY_WORDS for text in texts]
    overall = Counter(word for own in words for word in own)
    names = _names(texts)
    vocabulary = sorted(word for word, n in overall.items() if n >= FEWEST_ROWS and word not in names)
    place = {word: i for i, word in enumerate(vocabulary)}
    cells = [
        label * len(place) + place[w]
        for label, own in zip(labels.tolist(), words, strict=True)
        for w in own
        if w in place
    ]
    if not cells:
        return ["no word stands out"] * k
    counts, sizes = (
        np.bincount(cells, minlength=k * len(place)).reshape(k, -1),
        np.bincount(labels, minlength=k)[:, None],
    )
    inside, outside = counts / sizes.clip(1), (counts.sum(axis=0) - counts) / (len(labels) - sizes).clip(1)
    return terms(vocabulary, inside * np.log((inside + 0.01) / (outside + 0.01)))


def _names(texts: Sequence[str]) -> set[str]:
    """Words that may name a person. They are hardly ever in lower case."""
    distinct = set(texts)
    forms = Counter(word for text in texts for word in set(_WORDS(text)))
    uses: Counter[str] = Counter()
    for word, n in forms.items():
        uses[word.lower()] += n
    proper = {word for word, n in uses.items() if 5 * forms[word] < n}
    pairs = [pair for text in distinct for pair in _PAIRS(text) if not text.isupper()]
    seen = Counter(word for text in distinct for word in set(_WORDS(text.lower())))
    names = {word.lower() for text in distinct for word in _NAMED(text)}
    # A first name goes with its surname, whereas a word that opens many sentences goes with many others.
    for pair, n in Counter(tuple(map(str.lower, pair)) for pair in pairs).items():
        if all(word in proper and 2 * n > seen[word] for word in pair):
            names.update(pair)
    if 5 * sum(seen[word] for word in _GERMAN) < len(distinct):  # which gives every noun a capital
        inner = {word.lower() for text in distinct if not text.isupper() for word in _INNER(text)}
        names |= {word for word in inner if uses[word] < max(_COMMON_NAME, _COMMON_SHARE * len(texts))}
    return names & proper
