"""The map of a report that is passed on, in which no dot is one row's."""

from dataclasses import replace

import numpy as np

from whichk.describe.plane import Plane
from whichk.geometry.neighbours import nearest_rows
from whichk.io.levels import FEWEST_ROWS
from whichk.kmeans.nearest import nearest


def coarsened(plane: Plane) -> Plane:
    """Where the axes are the input's own columns, each point moves to a place that five or more share."""
    if plane.kind != "columns" or len(plane.points) < 2:
        return plane
    axes = np.flatnonzero(plane.meaningful)
    places = _shared_places(plane.points[:, axes])
    points, values = plane.points.copy(), plane.values
    points[:, axes] = places
    if values is not None:  # a place on a logarithmic axis is log(value + offset)
        logged = ~np.isnan(values)
        before, after = (np.exp(np.where(logged, each, 0)) for each in (plane.points, points))
        values = values + after - before
    return replace(plane, points=points, values=values)


def _shared_places(points: np.ndarray) -> np.ndarray:
    """Neighbours form fives, the closest first. Any other point joins the five of the nearest that has one.

    So a far row is drawn among others and has no say in where, and no five reaches across a gap.
    """
    # These spans leave out the farthest points, which would squeeze all the others along one axis.
    spans = np.ptp(np.quantile(points, [0.02, 0.98], axis=0, method="nearest"), axis=0)
    scaled = points / np.where(spans > 0, spans, 1)
    near, distances = nearest_rows(scaled, FEWEST_ROWS - 1)
    fives = np.column_stack([np.arange(len(near)), near])
    places, placed = points.copy(), np.zeros(len(points), bool)
    for five in fives[np.argsort(distances[:, -1], kind="stable")]:
        if not placed[five].any():
            places[five], placed[five] = _rounded_mean(points[five]), True
    return np.where(placed[:, None], places, places[placed][nearest(scaled, scaled[placed], 1)[0]])


def _rounded_mean(points: np.ndarray) -> np.ndarray:
    """To a fraction of the points' own extent, so that four of them cannot work out the fifth."""
    extents = np.ptp(points, axis=0)
    units = 2 ** np.floor(np.log2(np.where(extents > 0, extents, 1) / 2))
    return np.where(extents > 0, np.round(points.mean(axis=0) / units) * units, points[0])
