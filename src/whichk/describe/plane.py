"""A sample of the rows, laid out in two dimensions. The layout is the same for every k."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from whichk.geometry.base import Assigner
from whichk.geometry.layout import neighbour_map
from whichk.geometry.means import Summable, pooled, renumbered, whitening
from whichk.geometry.neighbours import nearest_rows
from whichk.geometry.sampled.placed import PlacedAssigner
from whichk.kmeans.fits import Sample, Sweep
from whichk.kmeans.projection import leading_directions
from whichk.prepare.dataset import Dataset
from whichk.prepare.encoding.steps import Globe, Log, Standardise, UnitLength
from whichk.rows.base import dense
from whichk.words import abridge, printable

_POINTS = 3000
_MOST_CELLS = 10_000_000
_DIRECTIONS = 24  # wider rows are first reduced to these, among which the best two are found exactly
_NEIGHBOURS = 10
_FEWEST_POINTS = 100  # with fewer, some plane would part any labels
_GAIN = 0.05  # in `purity`, for which a plane that is harder to read is worth it


@dataclass(frozen=True)
class Plane:
    points: np.ndarray
    axes: tuple[str, str]
    kind: Literal["columns", "components", "discriminants", "neighbours"]
    to_scale: bool = True  # both axes must be drawn to one scale, or distances would mislead
    values: np.ndarray | None = None  # of the points in the input's units, if an axis is logarithmic
    meaningful: tuple[bool, bool] = (True, True)  # whether a place along each axis has a value
    is_map: bool = False  # the first axis is a longitude, and runs on past 180°

    def ticks(self, axis: int) -> list[tuple[float, float]]:
        """A few round values along an axis, each after its place."""
        places = self.points[:, axis]
        if not self.meaningful[axis]:
            return []
        if self.is_map and axis == 0:
            return [(at, at - 360 if at > 180 else at) for at in _round_values(places.min(), places.max())]
        if self.values is None or np.isnan(values := self.values[:, axis]).all():
            return [(value, value) for value in _round_values(places.min(), places.max())]
        return _log_ticks(places, values)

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


def lay_out(sample: Sample, dataset: Dataset, assigner: Assigner | None = None) -> Plane:
    """One or two columns as they are, and more by their first two principal components.

    Clusters can lie apart where the rows vary least, or one inside another. So given their `assigner`, the
    discriminants or a map of neighbours take over where they show the clusters clearly better.
    """
    encoder = dataset.encoder
    if len(dataset.features) <= 2 and not encoder.categories:
        return _columns(sample, dataset)
    rows, shares, total, unit = _reduced(sample)
    best = _principal(rows, shares, total, unit, dataset)
    labels = np.zeros(1) if assigner is None else assigner.of_sample(sample)
    if labels.min() == labels.max():
        return best
    placed, many = isinstance(assigner, PlacedAssigner), len(rows) >= _FEWEST_POINTS
    bar = purity(best.points, labels) + _GAIN
    if bar < 1 and (placed or many):
        other = _discriminant(rows, shares, labels)
        if (score := purity(other.points, labels)) > bar:
            best, bar = other, score + _GAIN
    if bar < 1 and many and not encoder.categories:
        places = assigner.space.places(sample.unprojected) if isinstance(assigner, PlacedAssigner) else rows
        points = neighbour_map(nearest_rows(places, _NEIGHBOURS)[0], best.points)
        if purity(points, labels) > bar + _GAIN * (not placed):
            return Plane(points, ("", ""), "neighbours", meaningful=(False, False))
    return best


def purity(points: np.ndarray, labels: np.ndarray) -> float:
    """How often a point's nearest points in the plane have its own label."""
    near = nearest_rows(points, min(_NEIGHBOURS, len(points) // len(np.unique(labels))))[0]
    return float(np.mean(labels[near] == labels[:, None]))


def _columns(sample: Sample, dataset: Dataset) -> Plane:
    encoder = dataset.encoder
    names = [printable(abridge(dataset.described.title(name), 40)) for name in encoder.measures]
    rows = np.asarray(dense(sample.unprojected), np.float64)
    points, values = rows if encoder.step(UnitLength) else encoder.restore_measures(rows), None
    if (log := encoder.step(Log)) and not encoder.step(UnitLength):
        logged = np.isfinite(log.offsets)
        names = [f"{name} (log scale)" if own else name for name, own in zip(names, logged, strict=True)]
        points, values = log.apply(points), np.where(logged, points, np.nan)
    if len(names) == 1:
        points = np.column_stack([points, np.random.default_rng(0).random(len(points))])
        return Plane(points, (names[0], "rows spread at random"), "columns", False, values, (True, False))
    if (globe := encoder.step(Globe)) and globe.latitude == 0:
        points, names = points[:, ::-1], names[::-1]
    if globe:
        points = np.column_stack([_unbroken(points[:, 0]), points[:, 1]])
    alike = np.ptp(points, axis=0).max() < 3 * np.ptp(points, axis=0).min()
    to_scale = alike and not encoder.step(Standardise)
    return Plane(points, (names[0], names[1]), "columns", to_scale, values, is_map=bool(globe))


def _unbroken(longitudes: np.ndarray) -> np.ndarray:
    """The map's edges go where no places are: at the date line, unless another gap is much wider."""
    rising = np.sort(longitudes)
    gaps = np.diff(rising, prepend=rising[-1] - 360)
    edge = rising[gaps.argmax() if gaps.max() > 2 * gaps[0] else 0]
    return np.where(longitudes < edge, longitudes + 360, longitudes)


def _principal(rows: np.ndarray, shares: np.ndarray, total: float, unit: float, dataset: Dataset) -> Plane:
    """The sample of sparse data is projected already, so it lacks part of the variance."""
    rows = rows if rows.shape[1] > 1 else np.column_stack([rows, 0 * rows])
    variances, directions = np.linalg.eigh((rows.T * shares) @ rows)
    directions, encoder, titles = _upright(directions[:, :-3:-1]), dataset.encoder, []
    for i, direction in enumerate(directions.T, 1):
        title = f"component {i}"
        if not dataset.sparse:
            title += f" ({max(variances[-i], 0) / total:.0%} of the variance)"
            leader = int(direction.argmax())
            if dataset.draft.named and len(direction) == encoder.width < _DIRECTIONS * 2:
                verb = "rises with" if leader < encoder.n_measures else "follows"
                name = dataset.described.title(encoder.column_names[leader])
                title += f": {verb} {printable(abridge(name, 24))}"
        titles.append(title)
    return Plane(unit * rows @ directions, (titles[0], titles[1]), "components")


def _discriminant(rows: np.ndarray, shares: np.ndarray, labels: np.ndarray) -> Plane:
    """Fisher's. Where the means leave a choice, as two do, the widest direction is taken."""
    sizes, means = Summable(rows, shares).sizes_and_means(renumbered(labels.astype(np.int32)))
    scatter, between = (rows.T * shares) @ rows, (means.T * sizes) @ means
    white = whitening(pooled(scatter - between, scatter + 1e-30, len(rows)) * len(rows))
    spread = np.linalg.pinv(white.T @ white)
    directions = np.linalg.eigh(white.T @ between @ white + 0.05 * spread / spread.trace())[1]
    points = rows @ _upright(white @ directions[:, :-3:-1])
    return Plane(points, ("discriminant 1", "discriminant 2"), "discriminants")


def _reduced(sample: Sample) -> tuple[np.ndarray, np.ndarray, float, float]:
    """Centred rows of not too many columns, their shares of the weight, their whole variance and unit."""
    shares = sample.weights / sample.weights.sum()
    rows = sample.rows - shares @ sample.rows
    unit = np.abs(rows).max() or 1
    rows /= unit
    total = shares @ np.einsum("ij,ij->i", rows, rows) or 1
    if rows.shape[1] > 4 * _DIRECTIONS:
        rows = rows @ leading_directions(rows, shares, _DIRECTIONS, np.random.default_rng(0))
    return rows, shares, total, unit


def _round_values(low: float, high: float) -> list[float]:
    if not high > low:
        return [low]
    unit = 10 ** np.floor(np.log10((high - low) / 6))
    step = unit * next(factor for factor in (1, 2, 5, 10) if unit * factor * 6 >= high - low)
    return (step * np.arange(np.ceil(low / step), np.floor(high / step) + 1) + 0.0).tolist()


def _log_ticks(places: np.ndarray, values: np.ndarray) -> list[tuple[float, float]]:
    """Each place is log(value + offset). Powers of ten are taken first, and others where there is room."""
    offset, low, high = np.exp(places.min()) - values.min(), values.min(), values.max()
    powers = 10.0 ** np.arange(np.floor(np.log10(high or 1)), -12, -1)
    ticks: dict[float, float] = {}
    for value in [0.0, *powers, *(5 * powers), *(2 * powers), *_round_values(low, high)]:
        if low - 1e-9 * high <= value <= high:
            place = float(np.log(value + offset))
            if all(abs(place - other) > np.ptp(places) / 8 for other in ticks):
                ticks[place] = float(value)
    return sorted(ticks.items())


def _upright(directions: np.ndarray) -> np.ndarray:
    """The same way up on any machine."""
    return directions * np.sign(directions[np.abs(directions).argmax(axis=0), [0, 1]])
