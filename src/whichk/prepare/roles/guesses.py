"""Guesses every column's role: first from its own signs, and then from the company that it keeps."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from whichk.io.levels import level_key
from whichk.prepare import names as says
from whichk.prepare.column import Column
from whichk.prepare.roles.codes import SIBLINGS
from whichk.prepare.roles.signs import CODE, FLAG, LABEL, MEASURE, SIGNS, Sign, sign_of


def guess_roles(columns: Mapping[str, Column], named: bool) -> dict[str, Sign]:
    signs = {name: sign_of(column) for name, column in columns.items()}
    for family in _families(columns):
        votes = Counter(signs[name] for name in family)
        signs |= dict.fromkeys(family, max(votes, key=lambda sign: (votes[sign], SIGNS.index(sign))))
    numeric = [name for name, column in columns.items() if column.is_numbers]
    for series in _series(numeric, named):
        # A pixel near the border takes two values, yet is a measure like its siblings.
        flags = [name for name in series if signs[name] is FLAG]
        if sum(signs[name] is MEASURE for name in series) > len(flags):
            signs |= dict.fromkeys(flags, MEASURE)
    measures = [columns[name] for name in numeric if signs[name].role in ("measure", "rating")]
    if 2 * sum(signs[each.name].role == "rating" for each in measures) > len(measures):
        # In a survey in codes, three answers that are not those of any scale are three choices.
        choices = (each.name for each in measures if each.answers.keys() == {1, 2, 3})
        signs |= {name: CODE for name in choices if signs[name] is MEASURE}
    if not named and len(measures) > 2:
        for end in (columns[numeric[0]], columns[numeric[-1]]):
            others = [each for each in measures if each is not end]
            if signs[end.name] is MEASURE and _is_class_number(end, others):
                signs[end.name] = LABEL
    most = max((column.facts.filled for column in columns.values() if column.reader), default=0)
    for name, sign in signs.items():
        if sign.use == "cluster" and sign.role != "ticks" and 2 * columns[name].facts.filled < most:
            signs[name] = replace(sign, reason="mostly empty", use="profile", doubtful=sign is MEASURE)
    return signs


def _families(columns: Mapping[str, Column]) -> list[list[str]]:
    """Columns with the same three or more answers. They share a role, whatever their headings say."""
    families = defaultdict(list)
    for name, column in columns.items():
        answers = column.scale or (column.answers.values() if column.is_worded else ())
        if len(answers) > 2 and not (column.declared.role or column.platform):
            families[frozenset(level_key(each) for each in answers)].append(name)
    return [names for names in families.values() if len(names) >= SIBLINGS]


def _series(names: Sequence[str], named: bool) -> list[list[str]]:
    """Groups of numbered sibling columns. In a wide table without names, all but the ends are siblings."""
    if not named:
        return [list(names[1:-1])] if len(names) >= 32 else []
    groups = defaultdict(list)
    for name in names:
        groups[says.stem(name)].append(name)
    return [group for key, group in groups.items() if key is not None and len(group) >= SIBLINGS]


def _is_class_number(column: Column, others: Sequence[Column]) -> bool:
    """Numbers from 0 or 1 that fix where a row's measures lie, though in no order: a quantity would trend."""
    values = column.values
    counts_up = column.whole and column.facts.low in (0, 1) and np.ptp(values) + 1 == len(values)
    if not counts_up or len(values) > min(200, column.rows // 10):
        return False
    own, measures = column.sample, np.column_stack([each.sample for each in others[:50]])
    complete = np.isfinite(own + measures.sum(axis=1))
    order = np.argsort(own[complete], kind="stable")
    own, measures = own[complete][order], measures[complete][order]
    starts = np.flatnonzero(np.diff(own, prepend=-1))
    if len(starts) < 3:
        return False
    means = np.add.reduceat(measures, starts) / np.diff(starts, append=len(own))[:, None]
    jumps = np.median(np.diff(means, axis=0) ** 2, axis=0)
    return bool(np.minimum(jumps / measures.var(axis=0).clip(1e-300), 1).mean() > 0.3)
