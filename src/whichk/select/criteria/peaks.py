"""Peaks of density, found without k-means. They can follow rings and stripes, and count far past k_max."""

from dataclasses import dataclass

import numpy as np

from whichk.geometry.graph import nearest_rows
from whichk.geometry.ties import thinned
from whichk.kmeans.nearest import nearest
from whichk.select.criteria.kernels import climb
from whichk.select.criteria.sample import CleanSample

_MOST_ROWS = 1536
_NEIGHBOURS = 16
# Ways to cut the density into peaks: how many neighbours join rows, and the depth of a pass in log density.
_CUTS = ((4, 3.0), (6, 1.2), (9, 2.0), (16, 0.35), (16, 0.8))
CUT_NAMES = [f"{width}_{depth}" for width, depth in _CUTS]


@dataclass(frozen=True)
class Peaks:
    rows: np.ndarray  # the rows of the cleaned sample that were used, densest first
    density: np.ndarray  # its logarithm at each
    neighbours: np.ndarray  # the nearest few of each
    labels: np.ndarray  # [cut, row]
    counts: np.ndarray  # per cut, the peaks that are not tiny
    facts: dict[str, float]

    @classmethod
    def of(cls, clean: CleanSample, random: np.random.Generator) -> "Peaks":
        rows = thinned(clean.weights, _MOST_ROWS, random)
        rows = rows[np.argsort(clean.leading[rows, 0])]
        neighbours, radii = nearest_rows(clean.leading[rows], min(_NEIGHBOURS, len(rows) - 1))
        logs = np.log(np.maximum(radii, 1e-9))
        reach = max(1, min(_NEIGHBOURS, len(rows) // 8))
        dimension = np.clip(1 / (np.mean(logs[:, -1:] - logs) + 1e-9), 1, 8)
        density = -dimension * np.log(radii[:, :reach].mean(axis=1) + 1e-9)
        density = (density + 2 * density[neighbours[:, :reach]].mean(axis=1)) / 3

        order = np.argsort(-density)
        neighbours, rows, logs, density = (
            np.argsort(order)[neighbours[order]],
            rows[order],
            logs[order],
            density[order],
        )
        least = max(3, min(8, len(rows) // 12), len(rows) // 200)
        labels = np.array(
            [_cut(neighbours[:, : min(width, reach + 1)], density, depth, least) for width, depth in _CUTS]
        )
        places = clean.leading[rows]
        sizes = [np.bincount(each) for each in labels]
        # How well giving each row the nearest peak's mean reproduces the peaks.
        convexity = agreement(labels, np.array([_by_nearest_mean(places, each) for each in labels]))
        counts = np.array([max(1, np.count_nonzero(each >= least)) for each in sizes])
        evenness = [-np.log(np.sum((each / len(rows)) ** 2)) for each in sizes]
        shift = places[neighbours[::3]].mean(axis=1) - places[::3]
        facts = {
            "dimension": np.log(dimension),
            "far_growth": np.mean(logs[:, -1] - logs[:, logs.shape[1] // 2]),
            "near_growth": np.mean(logs[:, -1] - logs[:, 0]),
            "density_spread": np.log(np.std(logs[:, -1]) * dimension + 0.01),
            "growth_spread": np.log(np.std(logs[:, -1] - logs[:, logs.shape[1] // 4]) + 0.01),
            "volume": np.median(logs[:, -1]) + np.log(len(rows) / logs.shape[1]) / dimension,
            "radius_skew": np.mean(logs[:, -1]) - np.median(logs[:, -1]),
            "mean_shift": np.mean(np.linalg.norm(shift, axis=1) / np.exp(logs[::3, -1])),
            "peak_rows": np.log(len(rows)),
        }
        for name, values in (("peaks", np.log(counts)), ("evenness", evenness), ("convexity", convexity)):
            facts |= {f"{name}_{cut}": value for cut, value in zip(CUT_NAMES, values, strict=True)}
        return cls(rows, density, neighbours[:, :5:2].copy(), labels, counts, facts)


def agreement(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The adjusted Rand index of each labelling in `first` with its own, or the only one, in `second`."""
    (count, n_rows), height, width = first.shape, first.max() + 1, second.max() + 1
    cells = (np.arange(count)[:, None] * height + first) * width + second
    table = np.bincount(cells.ravel(), minlength=count * height * width).reshape(count, height, width)
    both = np.einsum("cij,cij->c", table, table) - n_rows
    rows, columns = ((table.sum(axis=axis) ** 2).sum(axis=1) - n_rows for axis in (2, 1))
    return rand_index(both, rows, columns, n_rows)


def rand_index(both: np.ndarray, first: np.ndarray, second: np.ndarray, n_rows: int) -> np.ndarray:
    """The adjusted index, from the ordered pairs of rows that both labellings, and each, put together."""
    chance = first * (second / (n_rows * (n_rows - 1)))
    return (both - chance + 1e-6) / ((first + second) / 2 - chance + 1e-6)


def _cut(neighbours: np.ndarray, density: np.ndarray, depth: float, least: int) -> np.ndarray:
    parents = np.arange(len(density))
    climb(np.ascontiguousarray(neighbours), density, depth, least, parents, np.ones(len(density), np.int64))
    return (np.cumsum(parents == np.arange(len(density))) - 1)[parents]


def _by_nearest_mean(places: np.ndarray, labels: np.ndarray) -> np.ndarray:
    if not labels.any():
        return labels
    means = (
        np.stack([np.bincount(labels, column) for column in places.T], axis=1) / np.bincount(labels)[:, None]
    )
    return nearest(places, means, 1)[0]
