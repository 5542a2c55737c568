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
    """For each cluster, the words that most of its texts have and few others do. Rare words never count."""
    words = [set(_WORDS(text[:_MOST_CHARACTERS].lower().replace("’", "'"))) - _EMPTY_WORDS for text in texts]
    overall = Counter(word for own in words for word in own)
    vocabulary = sorted(word for word, n in overall.items() if n >= FEWEST_ROWS)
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
