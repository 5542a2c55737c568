"""Finds the columns that hold a table's clusters.

Columns that depend on each other form blocks, and each block is tried by itself. The block with clusters and
the most columns behind them leads. Any other column joins it if it differs between those clusters.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

import numpy as np

from whichk.select.criteria.columns import (
    are_related,
    blocks,
    dependence,
    differences,
    has_a_valley,
    is_beyond_chance,
)
from whichk.select.evidence import CLEAR
from whichk.select.trials import Measures, Preparation, Trials

_MOST_BLOCKS = 4
_SURE = 0.9  # the probability of clusters that a block needs where the search may have flattered it
_FEW_ROWS = 100
_AHEAD = 2  # times the chance of any other block
_SUSPECT = 0.02  # the chance from which a block is a better ground for segments than all the columns
_SWAMPED = 0.6  # of the columns: a block with more decides the segments anyway
_DIFFERS = 0.06  # the share of its variance that must lie between the clusters, for a block to show them
_HARMLESS = 0.25  # of the variance: unscaled columns that hold less can hide nothing
_CERTAIN = 4.0  # standard errors


@dataclass(frozen=True)
class Block:
    preparation: Preparation
    support: int  # the columns that bear each other out


@dataclass(frozen=True)
class Found:
    preparation: Preparation
    rivals: tuple[Preparation, ...] = ()  # that group the rows in unrelated ways


def find_columns(trials: Trials) -> Found:
    measures, has_classes = (
        _all_measures(trials),
        len(trials.choices.categories) > 1 and trials.counts_classes,
    )
    of_measures = _measure_blocks(trials) if has_classes or len(measures.measures) > 2 else []
    if not has_classes and [each.preparation for each in of_measures] in ([], [measures]):
        return Found(trials.usual)
    clustered = [each for each in of_measures if _has_clusters(trials, each)]
    related = _related(trials, with_measures=not clustered) if has_classes else None
    if related and trials.of(related).evidence.k > 1:
        clustered += _category_blocks(trials, related)
    if clustered:
        return _around_the_leader(trials, clustered, of_measures)
    if related and len(related.categories) > len(measures.measures):
        return Found(related)
    return Found(_nearest_to_groups(trials, of_measures) or trials.usual)


def _measure_blocks(trials: Trials) -> list[Block]:
    """Columns that depend on no other but have valleys make one block, since they may lay out a grid."""
    sample, everything = trials.measures, _all_measures(trials)
    if sample is None or len(sample.names) == 2:
        return [Block(everything, len(everything.measures))] if everything.measures else []
    linked = blocks(*dependence(sample.rows, sample.weights))
    found = [Block(_of(sample, each), len(each)) for each in linked if not _are_dummies(sample.rows[:, each])]
    alone = np.setdiff1d(np.arange(len(sample.names)), np.concatenate([[], *linked]))
    if parted := [each for each in alone if has_a_valley(sample.rows[:, each], sample.weights)]:
        return [*found[:_MOST_BLOCKS], Block(_of(sample, parted), 1)]
    if len(linked) == len(found) == 1 and _others_are_harmless(sample, found[0].preparation):
        return [Block(everything, found[0].support)]
    return found[:_MOST_BLOCKS]


def _are_dummies(columns: np.ndarray) -> bool:
    """The levels of one category, in an array that has no plan to say so."""
    raised = columns > columns.min(axis=0)
    return bool((raised == (columns == columns.max(axis=0))).all() and raised.sum(axis=1).max() == 1)


def _has_clusters(trials: Trials, block: Block) -> bool:
    """Among few rows, or in a column or two, the search itself can make a set of measures look clustered."""
    trial, preparation = trials.of(block.preparation), block.preparation
    searched = preparation.measures and preparation != _all_measures(trials)
    doubtful = searched and (block.support <= 2 or trial.dataset.n_rows < _FEW_ROWS)
    return trial.evidence.k > 1 and (not doubtful or trial.chance >= _SURE)


def _related(trials: Trials, with_measures: bool) -> Preparation | None:
    """The categories that depend on other columns, and perhaps the measures, if they depend on those.

    More measures than categories would swamp them, and their cloud be cut into classes.
    """
    measures, categories = frozenset(trials.choices.measures), frozenset(trials.choices.categories)
    if not with_measures or len(measures) > len(categories):
        measures = frozenset()
    names, answers = trials.answers(Preparation(measures, categories))
    related = categories.intersection(compress(names, answers.related))
    if measures and not _tied(trials, Preparation(measures, categories)):
        return _related(trials, False)
    return Preparation(measures, related) if len(related) > 1 else None


def _tied(trials: Trials, both: Preparation) -> frozenset[str]:
    """The measures that surely depend on one of the categories."""
    names, answers = trials.answers(both)
    m = answers.n_measures
    tied = frozenset(compress(names, answers.dependence[0][:m, m:].max(axis=1) > _CERTAIN))
    return tied if tied <= both.measures else both.measures  # a place on the globe is not to be parted


def _category_blocks(trials: Trials, related: Preparation) -> list[Block]:
    """Of categories that have classes: those of their blocks that have, or else all of them as one."""
    names, answers = trials.answers(Preparation(categories=related.categories))
    ties, explained = answers.dependence
    parts = [
        each for each in blocks(np.where(ties > 2, (explained + explained.T) / 2, 0), ties) if len(each) > 2
    ]
    found = [Block(Preparation(categories=frozenset(names[at] for at in each)), len(each)) for each in parts]
    if len(found) > 1 and (own := [each for each in found[:_MOST_BLOCKS] if _has_clusters(trials, each)]):
        return own
    helping = _tied(trials, related) if related.measures else frozenset()
    return [Block(Preparation(helping, related.categories), len(related.categories))]


def _around_the_leader(trials: Trials, clustered: list[Block], of_measures: list[Block]) -> Found:
    leader = max(clustered, key=lambda each: each.support * (2 * trials.of(each.preparation).chance - 1) ** 2)
    chosen, rivals = leader.preparation, []
    for other in (each.preparation for each in clustered if each is not leader):
        if not are_related(trials.labels(leader.preparation), trials.labels(other)):
            if trials.of(other).chance >= _SURE:
                rivals.append(other)
        elif not other.categories or chosen.categories or _adds_clusters(trials, chosen, other):
            chosen |= other
    helping = _differing(trials, leader.preparation, of_measures).difference(
        *(each.measures for each in rivals)
    )
    if not chosen.categories or len(helping) <= len(chosen.categories):
        chosen |= Preparation(helping)
    if not chosen.categories and any(
        _others_are_harmless(trials.measures, each) for each in (chosen, *rivals)
    ):
        return Found(_all_measures(trials), tuple(each for each in rivals if each.categories))
    return Found(chosen, tuple(rivals))


def _nearest_to_groups(trials: Trials, of_measures: list[Block]) -> Preparation | None:
    """Where no block has clusters, one may come near, and be swamped by more columns that do not.

    No other column joins it: to add those that differ between doubtful clusters would make these look real.
    """
    linked = Preparation(frozenset().union(*(each.preparation.measures for each in of_measures)))
    swamped = [
        each
        for each in (*(block.preparation for block in of_measures), linked)
        if 2 < len(each.measures) <= _SWAMPED * len(trials.choices.measures)
        and not _others_are_harmless(trials.measures, each)
    ]
    if (best := max(swamped, key=lambda each: trials.of(each).chance, default=None)) is None:
        return None
    trial, others = trials.of(best), [each for each in swamped if each.measures.isdisjoint(best.measures)]
    if trial.chance < max([_SUSPECT, *(_AHEAD * trials.of(each).chance for each in others)]):
        return None
    return best if trial.evidence.k == 1 or _has_clusters(trials, Block(best, len(best.measures))) else None


def _adds_clusters(trials: Trials, measures: Preparation, categories: Preparation) -> bool:
    """Whether one fit of both clearly tells more groups apart than the measures do."""
    together = trials.of(measures | categories).evidence
    return together.k > trials.of(measures).evidence.k and together.probability(together.k) >= CLEAR


def _differing(trials: Trials, leader: Preparation, of_measures: list[Block]) -> frozenset[str]:
    """The other measures that differ between the leader's clusters. A block comes whole if its mean does."""
    sample = trials.measures
    if sample is None or not (others := [name not in leader.measures for name in sample.names]).count(True):
        return frozenset()
    names = list(compress(sample.names, others))
    shares, deviates = differences(sample.rows[:, others], sample.weights, trials.labels(leader))
    certain = is_beyond_chance(deviates)
    joining, alone = certain & (shares >= 2 * _DIFFERS), np.ones(len(names), bool)
    for block in of_measures:
        own = np.array([name in block.preparation.measures for name in names])
        alone &= ~own
        if certain[own].any() and shares[own].mean() >= _DIFFERS:
            joining |= own
    joining |= alone & certain
    # In many columns, each of which tells too little to be sure of, the evidence adds up.
    if (rest := alone & ~joining).any() and deviates[rest].sum() > _CERTAIN * np.sqrt(rest.sum()):
        joining |= rest
    return frozenset(compress(names, joining))


def _others_are_harmless(sample: Measures | None, chosen: Preparation) -> bool:
    """Whether the other measures share one unit with these, and vary too little to hide anything."""
    if sample is None or sample.standardised:
        return False
    variances = np.nanvar(sample.rows, axis=0, dtype=np.float64)
    others = [name not in chosen.measures for name in sample.names]
    return bool(variances[others].sum() < _HARMLESS * variances.sum())


def _all_measures(trials: Trials) -> Preparation:
    return Preparation(frozenset(trials.choices.measures))


def _of(sample: Measures, columns: Iterable[int]) -> Preparation:
    return Preparation(frozenset(sample.names[each] for each in columns))
