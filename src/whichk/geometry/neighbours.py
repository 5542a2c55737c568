"""The exact nearest of many points."""

from typing import Any

import numpy as np

from whichk.compute.memory import aligned
from whichk.geometry.kernels import find_neighbours
from whichk.geometry.means import as_tiles
from whichk.kmeans.frame import Frame
from whichk.kmeans.kernels.tiles import TILE, as_lines
from whichk.kmeans.nearest import nearest_in_frame
from whichk.rows.base import is_sparse

_BLOCK = 16  # rows that seek their neighbours together
_MANY = 256  # points, from which a rough pass first is quicker than measuring them all


def nearest_rows(places: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's `count` nearest other rows, or all if they are fewer, and their distances."""
    found, squares = _nearest(places, places, min(count, len(places) - 1), same=True)
    return found, np.sqrt(squares)


def nearest_point(rows: Any, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest point, or the first of several as near, and the squared distance to it."""
    if is_sparse(rows) or len(points) < _MANY:
        return nearest_in_frame(rows, points, Frame.exact(points.shape[1]))
    found, squares = _nearest(rows, points, 1, same=False)
    return found[:, 0], squares[:, 0]


def _nearest(places: np.ndarray, points: np.ndarray, count: int, same: bool) -> tuple[np.ndarray, np.ndarray]:
    origin, width = points.mean(axis=0), points.shape[1]
    offsets = [each - origin for each in ([points] if same else [places, points])]
    extent = max(np.abs(each).max(initial=0) for each in offsets) or 1
    packed = [_packed(each / extent) for each in offsets]
    tiles = as_tiles(packed[-1], np.inf)
    rough = tiles, packed[0], np.arange(_BLOCK), width, (width + 4) * 2.0**-20
    out = np.zeros((len(places), count), np.int64), np.full((len(places), count), np.inf)
    table = aligned((len(tiles) + 1, _BLOCK, TILE), np.float32, np.empty)
    find_neighbours(as_lines(places), as_lines(points), same, rough, table, out)
    return out


def _packed(rows: np.ndarray) -> np.ndarray:
    lines = as_lines(rows, np.float32)
    lines[:, -1] = np.einsum("ij,ij->i", lines, lines) / 2
    return lines
