"""Published indices that look at the rows themselves."""

from collections.abc import Iterable

import numpy as np

from whichk.compute.threads import Run
from whichk.geometry.estimator import cluster_means
from whichk.kmeans.fits import Sample, Sweep
from whichk.rules.choice import Choice, Refusal
from whichk.rules.curves.curve import Floats
from whichk.rules.indices.distances import Block, scan, ward_heights
from whichk.rules.scoring import best, draw, usable_ks

_PAIRWISE_ROWS = 20_000


def _labellings(sweep: Sweep, sample: Sample) -> dict[int, np.ndarray]:
    """Labels without empty clusters, for each k that parts the rows at all."""
    labels = {k: np.unique(sample.labels(k), return_inverse=True)[1] for k in usable_ks(sweep, 2)}
    labels = {k: each for k, each in labels.items() if each.any()}
    if not labels:
        raise Refusal("needs a k of 2 or more that is below the number of rows, and rows that differ.")
    return labels


def _in_one_series(labellings: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Number the clusters of all k in one series. Also gives each k's first number."""
    stacked = np.array(list(labellings))
    counts = stacked.max(axis=1) + 1
    firsts = counts.cumsum() - counts
    return stacked + firsts[:, None], firsts


def _nearest_other(table: Floats, block: Block, firsts: np.ndarray) -> Floats:
    """For each k and row, the table's least value outside the row's own cluster. Overwrites the table."""
    np.put_along_axis(table, block.own, np.inf, axis=0)
    return np.minimum.reduceat(table, firsts)


def silhouette(sweep: Sweep, *, sample_size: int = _PAIRWISE_ROWS) -> Choice:
    sample, notes = draw(sweep, sample_size)
    labels = _labellings(sweep, sample)
    means = np.average(silhouette_widths(sample, labels.values(), sweep.run), axis=1, weights=sample.weights)
    return best(dict(zip(labels, means.tolist(), strict=True)), "The mean silhouette", notes=notes)


def silhouette_widths(sample: Sample, labellings: Iterable[np.ndarray], run: Run) -> Floats:
    """For each labelling and row. It is 0 where the row is alone, or there is no other cluster."""
    weights = sample.weights
    lines, firsts = _in_one_series(np.unique(each, return_inverse=True)[1] for each in labellings)
    sizes = np.bincount(lines.ravel(), np.tile(weights, len(lines)))
    # A row of weight 3 has two twins at distance 0, but a sampled row stands for rows that are elsewhere.
    itself = np.minimum(weights, 1) if sample.complete else weights
    widths = np.zeros(lines.shape)

    def fill(block: Block) -> None:
        (sums,) = block.tables
        others = sizes[block.own] - itself[block.rows]
        alone = others <= 0
        inside = np.take_along_axis(sums, block.own, axis=0) / np.where(alone, 1, others)
        outside = _nearest_other(sums / sizes[:, None], block, firsts)
        larger = np.maximum(inside, outside)
        defined = ~alone & (larger > 0) & np.isfinite(larger)
        widths[:, block.rows] = np.divide(outside - inside, larger, out=np.zeros_like(larger), where=defined)

    scan(sample.rows, weights, lines, fill, run)
    return widths


def dunn(sweep: Sweep, *, sample_size: int = _PAIRWISE_ROWS) -> Choice:
    sample, notes = draw(sweep, sample_size)
    labels = _labellings(sweep, sample)
    lines, firsts = _in_one_series(labels.values())

    def extremes(block: Block) -> tuple[Floats, Floats]:
        least, greatest = block.tables
        diameters = np.take_along_axis(greatest, block.own, axis=0)
        return _nearest_other(least, block, firsts).min(axis=1), diameters.max(axis=1)

    found = np.sqrt(scan(sample.rows, sample.weights, lines, extremes, sweep.run, extremes=True))
    gaps, diameters = found[:, 0].min(axis=0), found[:, 1].max(axis=0)
    ratios = np.divide(gaps, diameters, out=np.full(len(gaps), np.inf), where=diameters > 0)
    name = "The smallest gap between clusters over the largest diameter"
    return best(dict(zip(labels, ratios.tolist(), strict=True)), name, notes=notes)


def _rows_for_one_pass(sweep: Sweep) -> int:
    return min(max(5_000_000 // sweep.n_features, _PAIRWISE_ROWS), 200_000)


def _spreads(sample: Sample, labels: np.ndarray) -> tuple[Floats, Floats, Floats]:
    """Each cluster's centroid, weight, and summed distance to the centroid."""
    centres, sizes = cluster_means(sample.rows, labels, sample.weights)
    offsets = sample.rows - centres[labels]
    return (
        centres,
        sizes,
        np.bincount(labels, sample.weights * np.sqrt(np.einsum("ij,ij->i", offsets, offsets))),
    )


def davies_bouldin(sweep: Sweep, *, sample_size: int | None = None) -> Choice:
    sample, notes = draw(sweep, _rows_for_one_pass(sweep) if sample_size is None else sample_size)
    scores = {}
    for k, labels in _labellings(sweep, sample).items():
        centres, sizes, distances = _spreads(sample, labels)
        radii = distances / sizes
        apart = np.array([np.linalg.norm(centres - centre, axis=1) for centre in centres])
        overlaps = (radii[:, None] + radii) / np.where(apart > 0, apart, np.inf)
        scores[k] = float(overlaps.max(axis=1).mean())
    return best(scores, "The Davies-Bouldin index", lower_wins=True, notes=notes)


def mean_distances(sweep: Sweep) -> tuple[dict[int, float], tuple[str, ...]]:
    """The mean unsquared distance from a row to its cluster's centroid, for each k; and notes."""
    sample, notes = draw(sweep, _rows_for_one_pass(sweep))
    totals = {k: _spreads(sample, sample.labels(k))[2].sum() for k in sweep.ks.tolist()}
    return {k: float(total / sample.weights.sum()) for k, total in totals.items()}, notes


def dendrogram(sweep: Sweep, *, sample_size: int = 5000) -> Choice:
    sample, notes = draw(sweep, sample_size)
    # Repeated rows merge at height 0, and so do the twins that a weight stands for.
    heights = np.append(ward_heights(sample.rows, sample.weights), 0)
    scores = {k: float(heights[k - 2] - heights[k - 1]) for k in usable_ks(sweep, 2) if k <= len(heights)}
    return best(scores, "The gap between merge heights in Ward's tree", notes=notes)
