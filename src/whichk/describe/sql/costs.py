"""An `Assigner` in SQL: the cost of giving an encoded row to each of its points."""

from itertools import combinations_with_replacement

import numpy as np

from whichk.geometry.base import Assigner, NearestCenter
from whichk.geometry.latent_classes.assigner import LikeliestClass
from whichk.geometry.merged import MergedAssigner
from whichk.geometry.sampled.placed import NearestPrototype, PlacedAssigner
from whichk.geometry.sampled.stretched import Ellipses
from whichk.geometry.sql import Layers, identifier, number, total

_WIDEST_ELLIPSES = 40  # their query grows with the cube of the columns


class Points:
    """The table of what differs from point to point."""

    def __init__(self, name: str) -> None:
        self.name = identifier(name)
        self._columns: dict[tuple[float, ...], str] = {}

    def __call__(self, values: np.ndarray) -> str:
        """SQL for a figure that has these values, one for each point."""
        if (values == values[0]).all():
            return number(values[0])
        return self._columns.setdefault(tuple(values.tolist()), f"p_{len(self._columns) + 1}")

    def sql(self, clusters: list[int]) -> str:
        lines = (
            f"  ({', '.join([str(cluster), *map(number, line)])})"
            for cluster, *line in zip(clusters, *self._columns, strict=True)
        )
        header = ", ".join(["cluster", *self._columns.values()])
        return f"{self.name} ({header}) AS (VALUES\n" + ",\n".join(lines) + "\n)"


def add_costs(
    assigner: Assigner, columns: list[str], layers: Layers, points: Points, kept: list[str]
) -> list[int]:
    """Add layers that end in the column `cost`, beside those that are `kept`. Gives each point's cluster."""
    if isinstance(assigner, MergedAssigner):
        return assigner.owners[add_costs(assigner.parts, columns, layers, points, kept)].tolist()
    if (isinstance(assigner, PlacedAssigner) and assigner.space.reduces) or (
        isinstance(assigner, Ellipses) and len(columns) > _WIDEST_ELLIPSES
    ):
        raise ValueError(
            f"Stretched or connected clusters in {len(columns)} columns are too much for SQL. "
            "Use predict, or --geometry round."
        )
    clusters = list(range(len(assigner.centers)))
    match assigner:
        case NearestCenter():
            cost = _squared_distance(columns, assigner.centers, points)
        case LikeliestClass():
            cost = _surprise(assigner, columns, points)
        case NearestPrototype():
            cost, clusters = _prototype_distance(assigner, columns, layers, points), assigner.owners.tolist()
        case Ellipses():
            layers.join(points.name, len(clusters))
            _add_likelihoods(assigner, columns, layers, points, kept)
            return clusters
        case _:
            raise ValueError("An estimator labels rows by its own code, which SQL cannot run. Use predict.")
    layers.join(points.name, len(clusters))
    layers.select({"cost": cost}, kept)
    return clusters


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


def _add_likelihoods(
    model: Ellipses, columns: list[str], layers: Layers, points: Points, kept: list[str]
) -> None:
    """Each column in turn adds its cost, and conditions the others on its value. A gap does neither.

    `d_i` is the offset from the mean in column i, and `s_i_j` is a covariance.
    """
    (means, spreads, priors), width = model.gaussians(), len(columns)
    pairs = list(combinations_with_replacement(range(width), 2))
    layers.select(
        {"cost": _double(points(priors))}
        | {f"d_{i}": f"{x} - {points(means[:, i])}" for i, x in enumerate(columns)}
        | {f"s_{i}_{j}": _double(points(spreads[:, i, j])) for i, j in pairs},
        kept,
    )
    for at in range(width):
        offset, spread = f"d_{at}", f"s_{at}_{at}"
        layers.select(
            {"cost": f"cost + coalesce({offset} * {offset} / {spread} + ln({spread}), 0)"}
            | {
                f"d_{i}": f"d_{i} - coalesce({offset} * s_{at}_{i} / {spread}, 0)"
                for i in range(at + 1, width)
            }
            | {
                f"s_{i}_{j}": f"s_{i}_{j} - coalesce(s_{at}_{i} * s_{at}_{j} / ({spread} + 0 * {offset}), 0)"
                for i, j in pairs
                if i > at
            },
            kept,
        )


def _double(value: str) -> str:
    """PostgreSQL would otherwise work in decimals of ever more digits."""
    return f"CAST({value} AS DOUBLE PRECISION)"
