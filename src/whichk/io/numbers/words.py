"""Finds the levels of a column of words, or the options that its cells list, but not what they mean."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from whichk.io.levels import FEWEST_ROWS, MOST_LEVELS, MOST_OPTIONS, Levels, Ticks, is_blank, level_key
from whichk.io.table import TextCounts

_SEPARATORS = (re.compile(r"\s*[;|]\s*"), re.compile(r"\s*,(?!\d{3}\b)\s*"))


def common_levels(counts: TextCounts, always: bool = False) -> Levels | None:
    """A number for each of the commonest levels, if they are all, or hold at least half of the rows."""
    texts = [text for text in counts.rows if not is_blank(text)]
    rows: Counter[str] = Counter()
    for text in texts:
        rows[level_key(text)] += counts.rows[text]
    kept = dict(rows.most_common(MOST_LEVELS - 1))
    held = sum(n for n in kept.values() if n >= FEWEST_ROWS)
    uncounted = counts.total - counts.rows.total()
    if not always and (uncounted or len(kept) < len(rows)) and 2 * held < rows.total() + uncounted:
        return None
    # In the order of the alphabet, columns with the same answers share one reader, and one part of a query.
    return numbered(sorted(kept), texts)


def numbered(levels: Iterable[str], spellings: Iterable[str]) -> Levels:
    """The levels, numbered from 1, each under the first of its spellings."""
    codes = {level_key(level): float(code) for code, level in enumerate(levels, 1)}
    found = [text for text in spellings if level_key(text) in codes]
    found.sort(key=lambda text: codes[level_key(text)])
    return Levels.of({text: codes[level_key(text)] for text in found}, nominal=True)


def listed_options(counts: TextCounts, always: bool = False) -> Ticks | None:
    """The options of a question whose cells each list any number of them."""
    cells = {text.strip(" ,;|"): n for text, n in counts.rows.items() if not is_blank(text)}
    separator = next(
        (each for each in _SEPARATORS if 10 * _rows_with(each, cells) > sum(cells.values())), None
    )
    if separator is None and not always:
        return None
    lists = _with_whole_options(
        Counter({tuple((separator or _SEPARATORS[1]).split(t)): n for t, n in cells.items()})
    )
    ticks: Counter[str] = Counter()
    lengths: Counter[int] = Counter()
    for options, n in lists.items():
        ticks.update(dict.fromkeys(options, n))
        lengths[len(options)] += n
    common = {option: n for option, n in ticks.most_common(MOST_OPTIONS) if option and n >= FEWEST_ROWS}
    # "Paris, France" and "Small, red" always have two parts, and "Yes, often" makes no new combinations.
    varied = max(lengths.values(), default=0) < 0.95 * lengths.total() or min(lengths, default=0) > 2
    combined = sum(set(options) <= common.keys() for options in lists) > len(common) + 1
    if common and (always or (varied and combined and sum(common.values()) > 0.8 * ticks.total())):
        return Ticks(tuple(sorted(common)))
    return None


def _rows_with(separator: re.Pattern[str], cells: dict[str, int]) -> int:
    return sum(n for text, n in cells.items() if separator.search(text))


def _with_whole_options(lists: Counter[tuple[str, ...]]) -> Counter[tuple[str, ...]]:
    """Two parts that never occur without each other are one option with a comma in it."""
    parts = Counter(part for options in lists for part in options)
    pairs = Counter(pair for options in lists for pair in pairwise(options))
    joined = {(first, second) for (first, second), n in pairs.items() if parts[first] == parts[second] == n}
    whole: Counter[tuple[str, ...]] = Counter()
    for options, n in lists.items():
        merged = [options[0]]
        for pair in pairwise(options):
            if pair in joined:
                merged[-1] += f", {pair[1]}"
            else:
                merged.append(pair[1])
        whole[tuple(merged)] += n
    return whole
