"""Graphs that join each row to its nearest neighbours."""

from typing import NamedTuple

import numpy as np

from whichk.geometry.kernels import SPARE, move_rows, sum_links

_ONE_WAY = 0.01  # in a mutual graph, what is left of an edge that only one of its ends chose
_RANK_BITS = 5


class Graph(NamedTuple):
    """Each edge is held at both its ends. The weights add up to 1."""

    starts: np.ndarray  # of each row's edges
    ends: np.ndarray
    weights: np.ndarray
    degrees: np.ndarray
    once: tuple[np.ndarray, np.ndarray]  # the two ends and the weight of each edge

    @classmethod
    def plain(cls, neighbours: np.ndarray) -> "Graph":
        """Every neighbour counts the same, which suits clusters that touch."""
        return cls._of(neighbours, np.ones(neighbours.shape[1]), 0.0)

    @classmethod
    def mutual(cls, neighbours: np.ndarray) -> "Graph":
        """An edge is strong where each end is among the other's very nearest, which follows thin shapes."""
        count = neighbours.shape[1]
        return cls._of(neighbours, np.exp(-2 * np.arange(count) / count), 2 / _ONE_WAY)

    @classmethod
    def _of(cls, neighbours: np.ndarray, by_rank: np.ndarray, both_ways: float) -> "Graph":
        """An edge weighs the sum of what its two ends give it, and `both_ways` times the product."""
        (n, count), shift = neighbours.shape, len(neighbours).bit_length()
        dtype = np.min_scalar_type(1 << max(2 * shift + _RANK_BITS, 31))
        here, there = np.arange(n, dtype=dtype)[:, None], neighbours.astype(dtype)
        # One sort brings each edge's ends and ranks in order, far sooner than an argsort would.
        keys = np.stack([here << shift | there, there << shift | here]) << _RANK_BITS
        keys = np.sort(keys | np.arange(count, dtype=dtype), axis=None)
        keys, given = keys >> _RANK_BITS, by_rank.take(keys & (1 << _RANK_BITS) - 1)
        twice = keys[1:] == keys[:-1]
        given[:-1] += np.where(twice, given[1:] * (1 + both_ways * given[:-1]), 0)
        firsts = np.flatnonzero(np.append(True, ~twice))
        keys, weights = keys[firsts], given[firsts]
        weights /= weights.sum()
        starts = np.searchsorted(keys, np.arange(n + 1, dtype=dtype) << shift)
        pairs = np.array([keys >> shift, keys & (1 << shift) - 1], np.uint32)
        forth = np.flatnonzero(pairs[0] < pairs[1])
        once = pairs.take(forth, axis=1), weights[forth]
        return cls(starts.astype(np.uint64), pairs[1], weights, np.add.reduceat(weights, starts[:-1]), once)

    def links(self, labels: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The weight of the edges between each two clusters, and each cluster's volume: all its edges."""
        sum_links(*self.once, labels, links := np.zeros((k + SPARE, k)))
        return links[:k], links[:k].sum(axis=0)

    def settle(self, labels: np.ndarray, outward: np.ndarray, resolution: float, least: int) -> None:
        """Move rows to where they raise the modularity at this resolution, as `move_rows` describes."""
        move_rows(self[:4], resolution, least, labels, outward, tuple(np.zeros((4, len(labels)))))
