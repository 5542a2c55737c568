"""A decision tree of a few leaves, grown by scikit-learn to give the clusters' labels."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from whichk.describe.checks import Check, level_checks, limit_check
from whichk.describe.profile import Profile
from whichk.describe.tally import Tally
from whichk.io.levels import FEWEST_ROWS
from whichk.io.readers.cells import CellTable
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.encoding.genes import Genes
from whichk.rows.base import dense

_ROWS, _FEWEST_MEMBERS = 6000, 150  # of all clusters, and of each
_COLUMNS = 100  # of a wider table, those that differ most between the clusters
_LEAVES, _MOST_LEAVES = 12, 200
_LEAST_GAIN = 0.004  # in purity, for a further leaf
_SMALL = 0.02  # a cluster with a smaller share counts for more, so that it may get a leaf
_HELD_OUT = 1 / 3


class Leaf(NamedTuple):
    conditions: tuple[str, ...]
    cluster: int
    share: float  # of all rows


@dataclass(frozen=True)
class Node:
    cluster: int
    share: float
    check: Check | None = None
    sides: tuple["Node", ...] = ()  # for the rows that pass it, and for the others

    def labels(self, columns: Mapping[str, np.ndarray], n_rows: int) -> np.ndarray:
        if self.check is None:
            return np.full(n_rows, self.cluster, np.int32)
        passed, failed = (side.labels(columns, n_rows) for side in self.sides)
        return np.where(self.check.holds(columns[self.check.column]), passed, failed)

    def checks(self) -> Iterator[Check]:
        if self.check:
            yield self.check
            for side in self.sides:
                yield from side.checks()

    def branches(self) -> list[tuple[str, "Node"]]:
        """Each side with its condition in words, the low values first."""
        if self.check is None:
            return []
        pairs = list(zip((self.check.passed, self.check.failed), self.sides, strict=True))
        return pairs[::-1] if self.check.relation == ">" else pairs

    def leaves(self, conditions: tuple[str, ...] = ()) -> list[Leaf]:
        found = [leaf for words, side in self.branches() for leaf in side.leaves((*conditions, words))]
        return found or [Leaf(conditions, self.cluster, self.share)]


@dataclass(frozen=True)
class Branches:
    root: Node
    fidelity: float  # the share of the rows that it was not fitted to, to which it gives their own cluster
    encoder: Encoder  # reads the columns that it may ask about, and does nothing to them

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(check.column for check in self.root.checks()))


def grow(profile: Profile, leaves: int | None = None) -> Branches:
    from sklearn.tree import DecisionTreeClassifier

    k = len(profile)
    if leaves is not None and not (isinstance(leaves, Integral) and 2 <= leaves <= _MOST_LEAVES):
        raise ValueError(f"leaves must be a whole number from 2 to {_MOST_LEAVES}, not {leaves!r}.")
    if k < 2:
        raise ValueError("A tree needs two clusters or more. Take them from result.at(k).")
    rows = _Members(profile)
    labels, weights, fitted = rows.labels, rows.weights, rows.fitted
    tree = DecisionTreeClassifier(
        max_leaf_nodes=leaves or max(_LEAVES, 2 * k),
        min_impurity_decrease=0 if leaves else _LEAST_GAIN * min(1, 4 / k),
        min_samples_leaf=FEWEST_ROWS,
        random_state=0,
    )
    boosts = np.sqrt(np.maximum(1, _SMALL / profile.shares.clip(1e-12)))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")  # it suspects a regression
        tree.fit(rows.ranks, labels[fitted], (weights * boosts[labels])[fitted])
    root = rows.node_of(tree, 0, np.ones(len(labels), bool))
    right = root.labels(rows.columns, len(labels)) == labels
    return Branches(root, float(np.average(right[~fitted], weights=weights[~fitted])), rows.encoder)


class _Members:
    """Some rows of each cluster, with their answers: the measures, and then a flag for each level."""

    def __init__(self, profile: Profile) -> None:
        self._dataset = dataset = profile.dataset
        few = profile.tally.thinned(max(_FEWEST_MEMBERS, _ROWS // len(profile)))
        self.labels, self.weights = few.labels, few.member_weights()
        self.encoder, self.columns, self._measures = _columns(profile, few)
        checks = (level_checks(each, dataset.described, self.columns) for each in dataset.encoder.questions)
        self._levels = sorted(chain(*checks), key=lambda check: (check.column, check.passed))
        flags = [check.holds(self.columns[check.column]) for check in self._levels]
        self._answers = np.column_stack([*(self.columns[name] for name in self._measures), *flags])
        self.fitted = _fitted_rows(self._answers, self.labels, dataset.run.random(30))
        # scikit-learn works in single precision and takes close values for equal, so it gets their ranks.
        self.ranks, self._distinct = _ranks(self._answers[self.fitted])

    def node_of(self, tree: Any, node: int, rows: np.ndarray) -> Node:
        """One of scikit-learn's nodes, which these rows reach. Two leaves of one cluster become one."""
        nodes, share = tree.tree_, float(self.weights[rows].sum() / self.weights.sum())
        cluster, left, right = (
            int(tree.classes_[nodes.value[node].argmax()]),
            nodes.children_left[node],
            nodes.children_right[node],
        )
        if left < 0:
            return Node(cluster, share)
        check = self._check(nodes, node, rows)
        passed = check.holds(self.columns[check.column])
        first, second = (left, right) if check.relation in ("<=", "known") else (right, left)
        sides = self.node_of(tree, first, rows & passed), self.node_of(tree, second, rows & ~passed)
        if not (sides[0].check or sides[1].check) and sides[0].cluster == sides[1].cluster:
            return Node(sides[0].cluster, share)
        return Node(cluster, share, check, sides)

    def _check(self, nodes: Any, node: int, rows: np.ndarray) -> Check:
        place, rank = nodes.feature[node], nodes.threshold[node]
        if place >= len(self._measures):
            return self._levels[place - len(self._measures)]
        distinct, values = self._distinct[place], self._answers[rows & self.fitted, place]
        limit = np.interp(rank, np.arange(len(distinct)), distinct) if rank < np.inf else rank
        gaps_low = bool(nodes.missing_go_to_left[node])
        return limit_check(self._dataset, self._measures[place], values, limit, gaps_low)


def _columns(profile: Profile, few: Tally) -> tuple[Encoder, dict[str, np.ndarray], list[str]]:
    """The encoder that reads the members' columns, those by name, and the names of the measures."""
    encoder, table, members = profile.dataset.encoder, profile.dataset.table, few.members
    if encoder.embedder:
        raise ValueError("A tree asks about columns, and texts have none. The profile has their keywords.")
    if (genes := encoder.genes) and genes.loadings is not None:
        if not isinstance(table, CellTable):
            raise ValueError("A tree of genes needs the cells, which a pickled result lacks.")
        order = np.argsort(members.positions)
        X = genes.expression(table.expression(members.positions[order]), table.genes)[np.argsort(order)]
        places = _most_telling(X, few.labels)
        names = tuple(genes.names[place] for place in places)
        reader = Encoder(names, named=True, genes=Genes(names, genes.total))
        return reader, dict(zip(names, dense(X[:, places]).T, strict=True)), sorted(names)
    places = profile.telling_features(_COLUMNS) if profile.features else np.empty(0, int)
    names = tuple(profile.features[place] for place in places)
    columns = dict(zip(names, dense(encoder.blanked(members.features)[:, places]).T, strict=True))
    for question, own in zip(encoder.questions, encoder.question_places, strict=True):
        columns |= dict(zip(question.columns, members.features.T[own], strict=True))
    return replace(encoder, steps=(), questions=()), columns, sorted(names)


def _most_telling(X: Any, labels: np.ndarray) -> np.ndarray:
    """The sparse columns in which some cluster most exceeds all the others."""
    means = np.array([X[labels == cluster].mean(axis=0) for cluster in np.unique(labels)])
    leads = means - np.sort(means, axis=0)[-2]
    return np.unique(np.argsort(-leads, axis=1, kind="stable")[:, : _COLUMNS // len(means) + 1])


def _fitted_rows(answers: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Two in three, drawn by their values and not by their places."""
    if len(labels) < 3 * FEWEST_ROWS:
        raise ValueError(f"A tree needs at least {3 * FEWEST_ROWS} rows.")
    order = np.lexsort((np.nan_to_num(answers) @ rng.random(answers.shape[1]), labels))
    fitted = np.ones(len(labels), bool)
    fitted[order[rng.permutation(len(order))[: round(_HELD_OUT * len(order))]]] = False
    return fitted


def _ranks(answers: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each value's place among the distinct ones of its column, and those."""
    distinct = [np.unique(column[~np.isnan(column)]) for column in answers.T]
    ranks = np.array(list(map(np.searchsorted, distinct, answers.T)), np.float32).T
    return np.where(np.isnan(answers), np.nan, ranks), distinct
