"""The ranges that the default rule tries in turn when it is given none."""

from whichk.kmeans.ranges import affordable_k

_K_MAXES = (20, 45, 110, 220)
FIRST_K_MAX, SECOND_K_MAX = _K_MAXES[:2]


def k_maxes(n_rows: int, n_features: int) -> list[int]:
    """Rising values of k_max. The last leaves about three rows for each cluster."""
    most = min(max(n_rows // 3, 6), n_rows, affordable_k(n_features))
    return sorted({min(k_max, most) for k_max in _K_MAXES})
