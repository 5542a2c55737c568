"""A decision tree of a few leaves that gives the clusters' labels."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from whichk.describe.checks import Check, level_checks, limit_check
from whichk.describe.cuts import Cut, Cutter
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


@dataclass(frozen=True)
class Branches:
    root: Node
    fidelity: float  # the share of the rows that it was not fitted to, to which it gives their own cluster
    encoder: Encoder  # reads the columns that it may ask about, and does nothing to them

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(check.column for check in self.root.checks()))


def grow(profile: Profile, leaves: int | None = None) -> Branches:
    """Greedily, as CART does: each step parts the leaf whose best cut gains most."""
    k = len(profile)
    if leaves is not None and not (isinstance(leaves, Integral) and 2 <= leaves <= _MOST_LEAVES):
        raise ValueError(f"leaves must be a whole number from 2 to {_MOST_LEAVES}, not {leaves!r}.")
    if k < 2:
        raise ValueError("A tree needs two clusters or more. Take them from result.at(k).")
    members, least = _Members(profile), 0 if leaves else _LEAST_GAIN * min(1, 4 / k)
    root = members.twig(np.ones(len(members.labels), bool))
    tips = [root]
    for _ in range((leaves or max(_LEAVES, 2 * k)) - 1):
        if (best := max(tips, key=lambda twig: twig.cut.gain)).cut.gain <= least:
            break
        best.check = members.check(best)
        passed = best.check.holds(members.columns[best.check.column])
        best.sides = members.twig(best.rows & passed), members.twig(best.rows & ~passed)
        tips.remove(best)
        tips += best.sides
    node, held_out = members.node(root), ~members.fitted
    right = node.labels(members.columns, len(members.labels)) == members.labels
    fidelity = np.average(right[held_out], weights=members.weights[held_out])
    return Branches(node, float(fidelity), members.encoder)


@dataclass(eq=False)
class _Twig:
    """A node while the tree grows."""

    rows: np.ndarray  # whether each member reaches it
    cut: Cut
    check: Check | None = None
    sides: tuple["_Twig", ...] = ()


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
        self.fitted = fitted = _fitted_rows(self._answers, self.labels, dataset.run.random(30))
        boosts = np.sqrt(np.maximum(1, _SMALL / profile.shares.clip(1e-12)))
        weights = self.weights * boosts[self.labels]
        self._cutter = Cutter(self._answers[fitted], self.labels[fitted], weights[fitted], FEWEST_ROWS)

    def twig(self, rows: np.ndarray) -> _Twig:
        return _Twig(rows, self._cutter.best(rows[self.fitted]))

    def check(self, twig: _Twig) -> Check:
        _, place, limit, gaps_low = twig.cut
        if place >= len(self._measures):
            return self._levels[place - len(self._measures)]
        values = self._answers[twig.rows & self.fitted, place]
        return limit_check(self._dataset, self._measures[place], values, limit, gaps_low)

    def node(self, twig: _Twig) -> Node:
        """Two leaves of one cluster become one."""
        cluster = int(self._cutter.totals(twig.rows[self.fitted]).argmax())
        leaf = Node(cluster, float(self.weights[twig.rows].sum() / self.weights.sum()))
        sides = tuple(map(self.node, twig.sides))
        if all(side.check is None and side.cluster == cluster for side in sides):
            return leaf
        return replace(leaf, check=twig.check, sides=sides)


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
