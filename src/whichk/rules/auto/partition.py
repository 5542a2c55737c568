"""One fit's clusters, and their rows seen along the line through each two neighbouring centres."""

from dataclasses import dataclass

import numpy as np

from whichk.geometry.means import Summable, squared_spans
from whichk.rules.auto.kernels import BINS, project_rows
from whichk.rules.auto.sample import CleanSample

_NEIGHBOURS = 3
_ROWS, _COST, _DISTANCE, _CLOSENESS = range(4)  # the columns of a cluster's totals


@dataclass(frozen=True)
class Border:
    """One border in plain terms."""

    separation: float  # between the centres, in standard deviations of the rows along the line
    valley: float  # the least density between them, as a share of the lower peak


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

    @property
    def separations(self) -> np.ndarray:
        drifts, squares = np.moveaxis(self.moments / self.sizes[self.sides, None], 2, 0)
        return (1 - drifts.sum(axis=1)).clip(0) / np.sqrt((squares - drifts**2).clip(1e-12)).mean(axis=1)

    def border(self, index: int) -> Border:
        windows, middle = np.convolve(self.histograms[index, 0], np.ones(3)), BINS // 2 + 1
        lowest = middle - 4 + int(np.argmin(windows[middle - 4 : middle + 4]))
        peak = min(windows[: lowest + 1].max(), windows[lowest:].max())
        return Border(float(self.separations[index]), float(windows[lowest] / peak) if peak else 0.0)


class Measurer:
    """Measures labellings of a cleaned sample. Labels must have no gaps."""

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
