"""One fit's clusters, and their rows seen along the line through each two neighbouring centres."""

from dataclasses import dataclass

import numpy as np

from whichk.geometry.means import Summable, squared_spans
from whichk.select.criteria.kernels import BINS, project_rows
from whichk.select.criteria.sample import CleanSample

_NEIGHBOURS = 3
_ROWS, _COST, _DISTANCE, _CLOSENESS = range(4)  # the columns of a cluster's totals


@dataclass(frozen=True)
class Partition:
    """The clusters that have rows, and the borders between them. Border arrays hold both sides."""

    sizes: np.ndarray
    counts: np.ndarray  # of rows, whatever their weight
    variances: np.ndarray
    radii: np.ndarray  # mean distances from the centre
    closeness: np.ndarray  # mean ratios of the distances to the own and to the next centre
    places: np.ndarray  # of the centres, along the leading directions
    covariances: np.ndarray  # along the same
    sides: np.ndarray  # [border, side]: the clusters
    spans: np.ndarray  # squared distances between their centres
    histograms: np.ndarray  # [border, all rows or those near the line, bin]
    moments: np.ndarray  # [border, side, first or second], each side from its own centre


class Measurer:
    """Measures labellings of a cleaned sample. Every label up to the largest must have rows."""

    def __init__(self, clean: CleanSample) -> None:
        places, width = clean.leading, clean.leading.shape[1]
        first, second = np.triu_indices(width)
        self._rows = Summable(clean.rows, clean.weights)
        self._moments = Summable(np.hstack([places, places[:, first] * places[:, second]]), clean.weights)
        self._products = np.empty((width, width), np.intp)  # where in a moment line each product is
        self._products[first, second] = self._products[second, first] = width + np.arange(len(first))

    def means(self, labels: np.ndarray) -> np.ndarray:
        """As lines."""
        return self._rows.as_lines(labels)[1]

    def partition(self, labels: np.ndarray) -> Partition:
        sizes, means = self._rows.as_lines(labels)
        own, neighbours = _neighbours(means)
        spans = ((means[own] - means[neighbours]) ** 2).sum(axis=1) + 1e-30
        starts = np.searchsorted(own, np.arange(len(means) + 1))
        histograms, moments, totals = out = (
            np.zeros((len(own), 2, BINS)),
            np.zeros((len(own), 2)),
            np.zeros((len(means), 4)),
        )
        project_rows(
            self._rows.lines, self._rows.weights, labels, (means, sizes), (starts, neighbours, spans), out
        )

        leading = self._moments.as_lines(labels)[1]
        places = leading[:, : len(self._products)]
        there = np.flatnonzero(own < neighbours)
        both = np.stack([there, np.lexsort((own, neighbours))[there]], axis=1)
        return Partition(
            sizes,
            totals[:, _ROWS],
            totals[:, _COST] / sizes + 1e-18,
            totals[:, _DISTANCE] / sizes + 1e-9,
            totals[:, _CLOSENESS] / sizes,
            places,
            leading[:, self._products] - places[:, :, None] * places[:, None, :],
            own[both],
            spans[there],
            histograms[both[:, 0]] + histograms[both[:, 1], :, ::-1],
            moments[both],
        )


def _neighbours(means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs, both ways round, of which either is among the nearest few of the other."""
    spans = squared_spans(means)
    near = spans <= np.sort(spans, axis=1)[:, min(_NEIGHBOURS, len(means)) - 1, None]
    np.fill_diagonal(near, False)
    return np.divmod(np.flatnonzero(near | near.T), len(means))
