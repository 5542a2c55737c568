"""One pass over labelled rows: it counts each cluster, and keeps a sample of its rows for the medians."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from whichk.geometry.base import cluster_weights
from whichk.prepare.dataset import Dataset
from whichk.prepare.encoding.questions import Question, level_codes
from whichk.prepare.values import Values, joined
from whichk.rows.parts import Parts

_MEMBERS = 10_000  # of each cluster
_MOST_VALUES = 2**23  # in the members of all clusters


@dataclass(frozen=True)
class Tally:
    sizes: np.ndarray  # rows
    weights: np.ndarray
    levels: dict[str, np.ndarray]  # [cluster, level]: the weight; the last is that of the gaps
    members: Values
    labels: np.ndarray  # of the members
    keys: np.ndarray  # random, from 0 to 1; the members are the rows with the lowest in their cluster

    @classmethod
    def of(cls, dataset: Dataset, labelled: Parts, k: int) -> "Tally":
        width = len(dataset.draft.encoder.features) + len(dataset.left_out)
        each = min(_MEMBERS, max(100, _MOST_VALUES // (width * k)))
        parts = labelled.then(partial(_tally, k=k, questions=dataset.described.questions, each=each))
        return parts.fold(partial(_merged, each=each), dataset.run, "Counting")

    @property
    def is_whole(self) -> bool:
        """Whether every labelled row is a member."""
        return len(self.labels) == self.sizes.sum()

    def thinned(self, each: int) -> "Tally":
        """With about so many members of each cluster, or all of a smaller one."""
        rates = np.append(each / self.sizes.clip(1), 0)  # the last is for the label -1
        kept = np.flatnonzero(self.keys < rates[self.labels])
        if len(kept) == len(self.keys):
            return self
        return replace(self, members=self.members.take(kept), labels=self.labels[kept], keys=self.keys[kept])

    def member_weights(self) -> np.ndarray:
        """Weights with which the members stand for all the rows."""
        weights = np.ones(len(self.labels)) if self.members.weights is None else self.members.weights
        drawn = np.bincount(self.labels, weights, len(self.sizes))
        return weights * (self.weights / np.where(drawn > 0, drawn, 1))[self.labels]

    def stand_ins(self, n_rows: int) -> Values:
        """About so many members, with those weights."""
        few = self.thinned(max(20, n_rows // len(self.sizes)))
        return replace(few.members, weights=few.member_weights())


def _tally(pair: tuple[Values, np.ndarray], k: int, questions: Sequence[Question], each: int) -> Tally:
    part, labels = pair
    by_level = {}
    for question in questions:
        codes = level_codes(question, np.array([part.others[name] for name in question.columns]))
        for category, own in zip(question.categories, codes, strict=True):
            width = len(category.texts) + 1
            weights = np.bincount((labels + 1) * width + own % width, part.weights, (k + 1) * width)
            by_level[category.name] = weights.reshape(-1, width)[1:]
    sizes, keys = cluster_weights(labels, None, k), np.random.default_rng(part.start).random(len(labels))
    weights = sizes if part.weights is None else cluster_weights(labels, part.weights, k)
    return Tally(sizes, weights, by_level, replace(part, encoded=None), labels, keys).thinned(each)


def _merged(first: Tally, second: Tally, each: int) -> Tally:
    sizes = first.sizes + second.sizes
    first, second = (replace(tally, sizes=sizes).thinned(each) for tally in (first, second))
    return Tally(
        sizes,
        first.weights + second.weights,
        {name: table + second.levels[name] for name, table in first.levels.items()},
        joined([first.members, second.members]),
        np.concatenate([first.labels, second.labels]),
        np.concatenate([first.keys, second.keys]),
    )
