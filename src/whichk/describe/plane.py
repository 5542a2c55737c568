"""A sample of the rows, laid out in two dimensions. The layout is the same for every k."""

from dataclasses import dataclass

import numpy as np

from whichk.geometry.means import Summable, pooled, whitening, without_gaps
from whichk.kmeans.fits import Sample, Sweep
from whichk.kmeans.projection import leading_directions
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.encoding.steps import Log, Standardise, UnitLength
from whichk.words import printable, shorten

_POINTS = 3000
_MOST_CELLS = 10_000_000
_DIRECTIONS = 24  # wider rows are first reduced to these, among which the best two are found exactly


@dataclass(frozen=True)
class Plane:
    points: np.ndarray
    axes: tuple[str, str]
    in_units: bool  # the coordinates are the input's own values
    to_scale: bool  # both axes must be drawn to one scale, or distances would mislead

    @property
    def spans(self) -> np.ndarray:
        """The length that each axis must cover; never zero."""
        spans = np.ptp(self.points, axis=0)
        spans = np.full(2, spans.max()) if self.to_scale else spans
        return np.where(spans > 0, spans, 1)


def fair_sample(sweep: Sweep) -> Sample:
    """Rows whose density is the data's, and rare ones besides.

    The sweep's sample favours far rows, which would make equal clusters look unequal. So a larger one is
    thinned in proportion to its weights, by priority sampling, sparing the rows that stand for very few.
    """
    drawn = sweep.sample(int(np.clip(_MOST_CELLS // sweep.n_features, 1000, 4 * _POINTS)))
    weights = drawn.weights
    if len(weights) <= _POINTS:
        return drawn
    lightest = np.argsort(weights, kind="stable")[: _POINTS // 10]
    rare = lightest[weights[lightest] < 0.1 * np.median(weights)]
    priorities = weights / (1 - np.random.default_rng(0).random(len(weights)))
    priorities[rare] = np.inf
    bar = np.sort(priorities)[-_POINTS - 1]
    kept = np.flatnonzero(priorities > bar)
    weights = np.where(np.isinf(priorities), weights, np.maximum(weights, bar))
    return Sample(
        drawn.rows[kept],
        weights[kept],
        False,
        lambda k: drawn.labels(k)[kept],
        drawn.unprojected[kept],
        drawn.index[kept],
    )


def lay_out(sample: Sample, encoder: Encoder, labels: np.ndarray | None = None) -> Plane:
    """One or two columns as they are, and more by their first two principal components.

    Clusters that are not round can lie apart where the rows vary least. Given their `labels`, the plane is
    that of the first two discriminants instead.
    """
    names = [printable(shorten(name, 40)) for name in encoder.features]
    if len(names) > 2:
        if labels is not None and labels.min() < labels.max():
            return _discriminant(sample, labels)
        return _principal(sample, whole=sample.rows.shape[1] == len(names))
    in_units = not (log := encoder.step(Log)) and not encoder.step(UnitLength)
    points = encoder.restore(sample.rows) if in_units else sample.rows
    if log:
        logged = np.isfinite(log.offsets)
        names = [f"{name} (log scale)" if own else name for name, own in zip(names, logged, strict=True)]
    if len(names) == 2:
        alike = np.ptp(points, axis=0).max() < 3 * np.ptp(points, axis=0).min()
        return Plane(points, (names[0], names[1]), in_units, alike and not encoder.step(Standardise))
    jitter = np.random.default_rng(0).random(len(points))
    return Plane(np.column_stack([points, jitter]), (names[0], "rows spread at random"), in_units, False)


def _principal(sample: Sample, whole: bool) -> Plane:
    """The sample of sparse data is not `whole`, but projected already, so it lacks part of the variance."""
    rows, shares, total = _reduced(sample)
    variances, directions = np.linalg.eigh((rows.T * shares) @ rows)
    first, second = (
        f"component {i}" + (f" ({max(variances[-i], 0) / total:.0%} of the variance)" if whole else "")
        for i in (1, 2)
    )
    return Plane(rows @ _upright(directions[:, :-3:-1]), (first, second), False, True)


def _discriminant(sample: Sample, labels: np.ndarray) -> Plane:
    """Fisher's. Where the means leave a choice, as two do, the widest direction is taken."""
    rows, shares, _ = _reduced(sample)
    sizes, means = Summable(rows, shares).sizes_and_means(without_gaps(labels.astype(np.int32)))
    scatter, between = (rows.T * shares) @ rows, (means.T * sizes) @ means
    white = whitening(pooled(scatter - between, scatter + 1e-30, len(rows)) * len(rows))
    spread = np.linalg.pinv(white.T @ white)
    directions = np.linalg.eigh(white.T @ between @ white + 0.05 * spread / spread.trace())[1]
    return Plane(
        rows @ _upright(white @ directions[:, :-3:-1]), ("discriminant 1", "discriminant 2"), False, True
    )


def _reduced(sample: Sample) -> tuple[np.ndarray, np.ndarray, float]:
    """Centred rows of not too many columns, their shares of the weight, and their variance in all columns."""
    shares = sample.weights / sample.weights.sum()
    rows = sample.rows - shares @ sample.rows
    rows /= np.abs(rows).max() or 1
    total = shares @ np.einsum("ij,ij->i", rows, rows) or 1
    if rows.shape[1] > 4 * _DIRECTIONS:
        rows = rows @ leading_directions(rows, shares, _DIRECTIONS, np.random.default_rng(0))
    return rows, shares, total


def _upright(directions: np.ndarray) -> np.ndarray:
    """The same way up on any machine."""
    return directions * np.sign(directions[np.abs(directions).argmax(axis=0), [0, 1]])
