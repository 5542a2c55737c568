"""An `Assigner` in SQL: the cost of giving an encoded row to each of its points."""

from operator import or_

import numpy as np

from whichk.describe.sql.syntax import Layers, number, total
from whichk.geometry.base import Assigner, NearestCenter
from whichk.geometry.latent_classes.assigner import LikeliestClass
from whichk.geometry.merged import MergedAssigner
from whichk.geometry.sampled.placed import NearestPrototype, PlacedAssigner
from whichk.geometry.sampled.stretched import Ellipses
from whichk.prepare.dataset import Dataset
from whichk.prepare.gaps import count_gaps
from whichk.prepare.values import Values


class Points:
    """The table of what differs from point to point."""

    def __init__(self) -> None:
        self.columns: dict[tuple[float, ...], str] = {}

    def __call__(self, values: np.ndarray) -> str:
        """SQL for a figure that has these values, one for each point."""
        if (values == values[0]).all():
            return number(values[0])
        return self.columns.setdefault(tuple(values.tolist()), f"p_{len(self.columns) + 1}")


def cost_of(assigner: Assigner, columns: list[str], layers: Layers, points: Points) -> tuple[str, list[int]]:
    """SQL for the cost, and the cluster of each point."""
    clusters = list(range(len(assigner.centers)))
    if isinstance(assigner, PlacedAssigner) and assigner.space.reduces:
        raise ValueError(
            "These clusters lie in a projection of many columns, which is too much for SQL. "
            "Use predict, or --geometry round."
        )
    match assigner:
        case MergedAssigner():
            cost, parts = cost_of(assigner.parts, columns, layers, points)
            return cost, assigner.owners[parts].tolist()
        case NearestCenter():
            return _squared_distance(columns, assigner.centers, points), clusters
        case LikeliestClass():
            return _surprise(assigner, columns, points), clusters
        case Ellipses():
            return _mahalanobis(assigner, columns, layers, points), clusters
        case NearestPrototype():
            return _prototype_distance(assigner, columns, layers, points), assigner.owners.tolist()
    raise ValueError("An estimator labels rows by its own code, which SQL cannot run. Use predict.")


def check_gaps(assigner: Assigner, dataset: Dataset) -> None:
    """Refuse a query that would leave some of the fitted rows themselves without a label."""
    model = assigner.parts if isinstance(assigner, MergedAssigner) else assigner
    if isinstance(model, Ellipses) and dataset.parts.then(_has_several_gaps).fold(
        or_, dataset.run, "Checking"
    ):
        raise ValueError(
            "SQL cannot place a row with two or more gaps among stretched clusters, and this table has some. "
            "Use predict, or --geometry round."
        )


def _has_several_gaps(part: Values) -> bool:
    gaps = count_gaps(part.encoded)
    return bool(((gaps > 1) & (gaps < part.encoded.shape[1])).any())


def _squared_distance(columns: list[str], centers: np.ndarray, points: Points) -> str:
    return total(_square(x, points(values)) for x, values in zip(columns, centers.T, strict=True))


def _square(x: str, center: str) -> str:
    return f"coalesce(({x} - {center}) * ({x} - {center}), 0)"


def _surprise(model: LikeliestClass, columns: list[str], points: Points) -> str:
    m = len(model.variances)
    measures = [
        f"{_square(x, points(means))} / {number(2 * variance)}"
        for x, means, variance in zip(columns[:m], model.means.T, model.variances, strict=True)
    ]
    levels = [
        f"coalesce({x}, 0) * {points(-logs)}"
        for x, logs in zip(columns[m:], model.log_profiles.T, strict=True)
    ]
    return total([points(-model.log_shares), *measures, *levels])


def _prototype_distance(model: NearestPrototype, columns: list[str], layers: Layers, points: Points) -> str:
    """A row with gaps has no place in a stretched space, and is compared in its own columns."""
    space = model.space
    plain = _squared_distance(columns, space.rows(model.prototypes), points)
    if space.stretch is None:
        return plain
    matrix = space.directions @ space.stretch
    places = layers.add(
        "place",
        [total(f"{x} * {number(w)}" for x, w in zip(columns, each, strict=True)) for each in matrix.T],
    )
    stretched = _squared_distance(places, model.prototypes + space.origin @ matrix, points)
    return f"CASE WHEN {places[0]} IS NULL THEN {plain} ELSE {stretched} END"


def _mahalanobis(model: Ellipses, columns: list[str], layers: Layers, points: Points) -> str:
    """One gap is integrated out exactly. Two would need a matrix inverse, so the cost is then NULL."""
    space, (k, width) = model.space, model.centers.shape
    roots = (
        space.directions if space.stretch is None else space.directions @ space.stretch
    ) @ model.whitenings
    precisions = np.broadcast_to(roots @ roots.swapaxes(1, 2), (k, width, width))
    offsets = layers.add(
        "offset",
        [f"coalesce({x} - {points(m)}, 0)" for x, m in zip(columns, space.rows(model.means).T, strict=True)],
    )
    pulls = layers.add(
        "pull",
        [
            total(f"{offsets[i]} * {points(precisions[:, min(i, j), max(i, j)])}" for i in range(width))
            for j in range(width)
        ],
    )
    terms = [
        f"CASE WHEN {x} IS NULL THEN {points(np.log(own))} - {pull} * {pull} / {points(own)} ELSE "
        f"{offset} * {pull} END"
        for x, offset, pull, own in zip(columns, offsets, pulls, precisions.diagonal(0, 1, 2).T, strict=True)
    ]
    gaps = total(f"CASE WHEN {x} IS NULL THEN 1 ELSE 0 END" for x in columns)
    return f"CASE WHEN {gaps} < 2 THEN {total([points(model.penalties), *terms])} END"
