"""Finds the columns that hold a table's clusters.

Columns that depend on each other form blocks, and each block is tried by itself. The block with clusters and
the most columns behind them leads. Any other column joins it if it differs between those clusters.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

import numpy as np

from whichk.select.criteria import columns
from whichk.select.evidence import CLEAR
from whichk.select.trials import Measures, Preparation, Trials

_MOST_BLOCKS = 4
_SURE = 0.9  # the probability of clusters that a block needs where the search may have flattered it
_FEW_ROWS = 100
_PROMISING = 0.2  # the promise that a block without clusters needs, to give the segments alone
_SWAMPED = 0.6  # of the variance: a block that holds more decides the segments anyway
_NEARLY_ALL = 0.9  # of the variance: the columns outside a block that holds more can hide nothing
_DIFFERS = 0.06  # the share of its variance that must lie between the clusters, for a block to show them
_CERTAIN = 4.0  # standard errors


@dataclass(frozen=True)
class Block:
    preparation: Preparation
    support: int  # the columns that bear each other out
    share: float = 0.0  # of the variance of all the measures. A block of categories has none


def find_columns(trials: Trials) -> tuple[Preparation, list[Preparation]]:
    """The columns to cluster, and any others that group the rows in unrelated ways."""
    measures, categories = trials.all.measures, trials.all.categories
    has_classes = len(categories) > 1 and trials.counts_classes
    of_measures = _measure_blocks(trials) if has_classes or len(measures) > 2 else []
    related = _related(trials, of_measures) if has_classes else None
    blocks = [*of_measures, *(_category_blocks(trials, related) if related else [])]
    # The columns that would be taken anyway need a trial only if others have clusters.
    if related and len(related.categories) > len(measures):
        usual, others = related, [each for each in blocks if each.preparation != related]
    else:
        usual = Preparation(measures) if measures else trials.all
        others = [each for each in blocks if each.share <= _NEARLY_ALL]
    if any(_has_clusters(trials, each) for each in others):
        return _around_the_leader(trials, blocks)
    if usual.categories:
        return usual, []
    return _nearest_to_groups(trials, of_measures) or _without_traits(trials, of_measures), []


def _measure_blocks(trials: Trials) -> list[Block]:
    """Columns that depend on no other but have valleys make one block, since they may lay out a grid."""
    sample, names = trials.measures, trials.all.measures
    if sample is None or len(names) == 2:
        return [Block(Preparation(names), len(names), 1.0)] if names else []
    linked = columns.blocks(*columns.dependence(sample.rows, sample.weights))
    found = [_block(sample, each, len(each)) for each in linked if not _are_dummies(sample.rows[:, each])]
    alone = np.setdiff1d(np.arange(len(names)), np.concatenate([[], *linked]))
    parted = [each for each in alone if columns.has_a_valley(sample.rows[:, each], sample.weights)]
    return [*found[:_MOST_BLOCKS], _block(sample, parted, 1)] if parted else found[:_MOST_BLOCKS]


def _block(sample: Measures, places: Iterable[int], support: int) -> Block:
    variances, own = np.nanvar(sample.rows, axis=0, dtype=np.float64), list(places)
    names = frozenset(sample.names[each] for each in own)
    return Block(Preparation(names), support, variances[own].sum() / variances.sum())


def _are_dummies(flags: np.ndarray) -> bool:
    """The levels of one category, in an array that has no plan to say so."""
    raised = flags > flags.min(axis=0)
    return bool((raised == (flags == flags.max(axis=0))).all() and raised.sum(axis=1).max() == 1)


def _related(trials: Trials, of_measures: list[Block]) -> Preparation | None:
    """The categories that depend on other columns, and perhaps the measures that surely depend on those.

    Measures with clusters stand by themselves. More measures than categories would be cut into classes.
    """
    measures, categories = trials.all.measures, trials.all.categories
    if 0 < len(measures) <= len(categories) and not any(_has_clusters(trials, each) for each in of_measures):
        names, answers = trials.answers(trials.all)
        m = answers.n_measures
        tied = frozenset(compress(names, answers.dependence[0][:m, m:].max(axis=1) > _CERTAIN))
        measures = tied if tied <= measures else measures  # a place on the globe is not to be parted
    else:
        measures = frozenset()
    if not measures:
        names, answers = trials.answers(Preparation(categories=categories))
    related = categories.intersection(compress(names, answers.related))
    return Preparation(measures, related) if len(related) > 1 else None


def _category_blocks(trials: Trials, related: Preparation) -> list[Block]:
    """Sets of the categories that have classes of their own, or else all of them as one."""
    names, answers = trials.answers(Preparation(categories=related.categories))
    ties, explained = answers.dependence
    linked = columns.blocks(np.where(ties > 2, (explained + explained.T) / 2, 0), ties)
    parts = [Preparation(categories=frozenset(names[at] for at in each)) for each in linked if len(each) > 2]
    if len(parts) < 2 or trials.of(related).k == 1:
        parts = []
    own = [each for each in parts[:_MOST_BLOCKS] if trials.of(each).k > 1]
    return [Block(each, len(each.categories)) for each in own or [related]]


def _has_clusters(trials: Trials, block: Block) -> bool:
    """Among few rows, or in a column or two, the search itself can make a set of measures look clustered."""
    evidence, searched = trials.of(block.preparation), 0 < block.share <= _NEARLY_ALL
    doubtful = searched and (block.support <= 2 or trials.dataset.n_rows < _FEW_ROWS)
    return evidence.k > 1 and (not doubtful or evidence.chance >= _SURE)


def _around_the_leader(trials: Trials, blocks: list[Block]) -> tuple[Preparation, list[Preparation]]:
    clustered = [each for each in blocks if _has_clusters(trials, each)]
    leader = max(clustered, key=lambda each: each.support * (2 * trials.of(each.preparation).chance - 1) ** 2)
    chosen, labels, rivals = leader.preparation, trials.labels(leader.preparation), []
    for other in (each.preparation for each in clustered if each is not leader):
        if not columns.are_related(labels, trials.labels(other)):
            if trials.of(other).chance >= _SURE:
                rivals.append(other)
        elif not other.categories or chosen.categories or _adds_clusters(trials, chosen, other):
            chosen |= other
    sample = trials.measures
    if sample is None:
        return chosen, rivals
    # Columns that share one unit have their say by their variance, so slight ones are a finer level.
    dwarfs = any(each.share > _NEARLY_ALL for each in clustered)
    if dwarfs and not sample.standardised and not chosen.categories:
        return Preparation(trials.all.measures), [each for each in rivals if each.categories]
    helping = _differing(sample, labels, blocks).difference(
        chosen.measures, *(each.measures for each in rivals)
    )
    if not chosen.categories or len(helping) <= len(chosen.categories):
        chosen |= Preparation(helping)
    return chosen, rivals


def _nearest_to_groups(trials: Trials, blocks: list[Block]) -> Preparation | None:
    """Where no block has clusters, one may promise groups, and be swamped by more columns that do not.

    No other column joins it: to add those that differ between doubtful clusters would make these look real.
    """
    linked = Preparation(frozenset().union(*(each.preparation.measures for each in blocks)))
    together = Block(linked, len(linked.measures), sum(each.share for each in blocks))
    swamped = [each for each in (*blocks, together) if each.support > 2 and each.share <= _SWAMPED]

    def promise(block: Block) -> float:
        return trials.of(block.preparation).promise

    if (best := max(swamped, key=promise, default=None)) is None or promise(best) < _PROMISING:
        return None
    if any(promise(each) > promise(best) for each in blocks if each.support > 2):
        return None
    return best.preparation if trials.of(best.preparation).k == 1 or _has_clusters(trials, best) else None


def _without_traits(trials: Trials, blocks: list[Block]) -> Preparation:
    """All the measures, less any block of mere smooth traits beside one whose classes may blend."""
    measures, sample = trials.all.measures, trials.measures
    large = [each.preparation for each in blocks if each.support > 2]
    if sample is None or len(large) < 2:
        return Preparation(measures)
    own = [np.isin(sample.names, list(each.measures)) for each in large]
    deviates = [columns.departure_from_normal(sample.rows[:, each], sample.weights) for each in own]
    if max(deviates) > _CERTAIN:
        smooth = (each.measures for each, z in zip(large, deviates, strict=True) if z < _CERTAIN / 2)
        measures = measures.difference(*smooth)
    return Preparation(measures)


def _adds_clusters(trials: Trials, measures: Preparation, categories: Preparation) -> bool:
    """Whether one fit of both clearly tells more groups apart than the measures do."""
    together = trials.of(measures | categories)
    return together.k > trials.of(measures).k and together.probability(together.k) >= CLEAR


def _differing(sample: Measures, labels: np.ndarray, blocks: list[Block]) -> frozenset[str]:
    """The measures that differ between these clusters. A block comes whole if its mean does."""
    shares, deviates = columns.differences(sample.rows, sample.weights, labels)
    certain = columns.is_beyond_chance(deviates)
    joining, alone = certain & (shares >= 2 * _DIFFERS), np.ones(len(shares), bool)
    for block in blocks:
        own = np.array([name in block.preparation.measures for name in sample.names])
        alone &= ~own
        if certain[own].any() and shares[own].mean() >= _DIFFERS:
            joining |= own
    joining |= alone & certain
    # In many columns, each of which tells too little to be sure of, the evidence adds up.
    if (rest := alone & ~joining).any() and deviates[rest].sum() > _CERTAIN * np.sqrt(rest.sum()):
        joining |= rest
    return frozenset(compress(sample.names, joining))
