"""Graphs that join each row to its nearest neighbours."""

from typing import NamedTuple

import numpy as np

from whichk.geometry.kernels import find_neighbours, move_rows, sum_links
from whichk.kmeans.kernels.tiles import TILE, as_lines

_ONE_WAY = 0.01  # in a mutual graph, what is left of an edge that only one of its ends chose


class Graph(NamedTuple):
    """Each edge is held at both its ends. The weights add up to 1."""

    starts: np.ndarray  # of each row's edges
    middles: np.ndarray  # where those that lead to earlier rows end
    ends: np.ndarray
    weights: np.ndarray
    degrees: np.ndarray

    @classmethod
    def plain(cls, neighbours: np.ndarray) -> "Graph":
        """Every neighbour counts the same, which suits clusters that touch."""
        return cls._of(neighbours, np.ones(neighbours.shape))

    @classmethod
    def mutual(cls, neighbours: np.ndarray) -> "Graph":
        """An edge is strong where each end is among the other's very nearest, which follows thin shapes."""
        by_rank = np.exp(-2 * np.arange(neighbours.shape[1]) / neighbours.shape[1])
        back = neighbours[neighbours] == np.arange(len(neighbours))[:, None, None]
        return cls._of(neighbours, by_rank * (np.einsum("ijk,k->ij", back, by_rank) + _ONE_WAY))

    @classmethod
    def _of(cls, neighbours: np.ndarray, weights: np.ndarray) -> "Graph":
        n = len(neighbours)
        here, there = np.arange(n).repeat(neighbours.shape[1]), neighbours.ravel()
        keys, places = np.unique(np.r_[here * n + there, there * n + here], return_inverse=True)
        summed = np.bincount(places, np.tile(weights.ravel(), 2)) / (2 * weights.sum())
        starts, middles = (
            np.searchsorted(keys, np.arange(n + 1) * n),
            np.searchsorted(keys, np.arange(n) * (n + 1)),
        )
        degrees = np.add.reduceat(summed, starts[:-1])
        return cls(
            starts.astype(np.uint64), middles.astype(np.uint64), (keys % n).astype(np.uint32), summed, degrees
        )

    def links(self, labels: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The weight of the edges between each two clusters, and each cluster's volume: all its edges."""
        links, volumes = np.zeros((k, k)), np.zeros(k)
        sum_links(tuple(self), labels, links, volumes)
        return links, volumes

    def settled(self, labels: np.ndarray, resolution: float, least: int) -> np.ndarray:
        """The labels after rows have moved to where they raise the modularity at this resolution."""
        labels, volumes = labels.copy(), np.bincount(labels, self.degrees)
        move_rows(
            tuple(self), resolution, least, labels, (np.bincount(labels), volumes, np.zeros(len(volumes)))
        )
        return labels


def nearest_rows(places: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's `count` nearest other rows, and their distances."""
    n_rows, n_tiles = len(places), -(-len(places) // TILE)
    lines = as_lines(np.resize(places, (n_tiles * TILE, places.shape[1])))
    found, costs = np.zeros((n_rows, count + 1), np.int64), np.full((n_rows, count + 1), np.inf)
    find_neighbours(
        lines, places.shape[1], np.empty((n_tiles, lines.shape[1], TILE)), np.empty(TILE), found, costs
    )
    return found[:, 1:], np.sqrt(costs[:, 1:])


def neighbours_of(places: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """As `nearest_rows`, for rows in any order, some of which may coincide."""
    order = np.argsort(places[:, places.var(axis=0).argmax()], kind="stable")
    found, distances = nearest_rows(places[order], min(count, len(places) - 1))
    back = np.argsort(order)
    return order[found][back], distances[back]
