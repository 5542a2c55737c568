"""The leading principal directions of wide rows, in which a search costs a fraction and loses little."""

from typing import Any

import numpy as np


def leading_directions(
    rows: Any, weights: np.ndarray, width: int, random: np.random.Generator, rounds: int = 1
) -> np.ndarray:
    """Orthonormal columns, by subspace iteration on centred rows, started from random sums of them."""
    weights = (weights / weights.max()).astype(rows.dtype)[:, None]
    start = rows.T @ (random.standard_normal((rows.shape[0], width), dtype=rows.dtype) * weights)
    directions = np.linalg.qr(start)[0]
    for _ in range(rounds):
        directions = np.linalg.qr(rows.T @ (rows @ directions * weights))[0]
    return directions
