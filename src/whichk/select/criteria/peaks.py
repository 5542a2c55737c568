"""Peaks of density, found without k-means. They can follow rings and stripes, and count far past k_max."""

from dataclasses import dataclass

import numpy as np

from whichk.geometry.neighbours import nearest_rows
from whichk.geometry.ties import thinned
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
    labels: np.ndarray  # [cut, row]
    counts: np.ndarray  # per cut, the peaks that are not tiny
    facts: dict[str, float]

    @classmethod
    def of(cls, clean: CleanSample, random: np.random.Generator) -> "Peaks":
        rows = thinned(clean.weights, _MOST_ROWS, random)
        neighbours, radii = nearest_rows(clean.leading[rows], min(_NEIGHBOURS, len(rows) - 1))
        logs = np.log(np.maximum(radii, 1e-9))
        reach = max(1, min(_NEIGHBOURS, len(rows) // 8))
        dimension = np.clip(1 / (np.mean(logs[:, -1:] - logs) + 1e-9), 1, 8)
        density = -dimension * np.log(radii[:, :reach].mean(axis=1) + 1e-9)
        density = (density + 2 * density[neighbours[:, :reach]].mean(axis=1)) / 3

        order = np.argsort(-density)
        neighbours, rows, logs = np.argsort(order)[neighbours[order]], rows[order], logs[order]
        least = max(3, min(8, len(rows) // 12), len(rows) // 200)
        near, density = neighbours[:, : reach + 1], density[order]
        labels = np.array([_cut(near[:, :width], density, depth, least) for width, depth in _CUTS])
        places, sizes = clean.leading[rows], [np.bincount(each) for each in labels]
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
        for name, values in (("peaks", np.log(counts)), ("evenness", evenness)):
            facts |= {f"{name}_{cut}": value for cut, value in zip(CUT_NAMES, values, strict=True)}
        return cls(rows, labels, counts, facts)


def _cut(neighbours: np.ndarray, density: np.ndarray, depth: float, least: int) -> np.ndarray:
    parents = np.arange(len(density))
    climb(np.ascontiguousarray(neighbours), density, depth, least, parents, np.ones(len(density), np.int64))
    return (np.cumsum(parents == np.arange(len(density))) - 1)[parents]
