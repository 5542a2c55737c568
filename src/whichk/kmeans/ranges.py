"""Turns the range that was asked for into the list of k to fit, within the limits."""

from collections.abc import Iterable
from numbers import Integral
from typing import TypeGuard

LARGEST_K = 2000
MOST_CENTER_VALUES = 10**8  # over all k of one search


def is_whole(number: object) -> TypeGuard[int]:
    """Whether it can be a count or a cluster's number. A boolean cannot."""
    return isinstance(number, Integral) and not isinstance(number, bool)


def affordable_k(n_features: int) -> int:
    """The largest k_max of a sweep from k = 1 that the limits allow."""
    return min(LARGEST_K, int((2 * MOST_CENTER_VALUES / n_features) ** 0.5) - 1)


def resolve_ks(
    k_min: int, k_max: int, ks: Iterable[int] | None, shape: tuple[int, int]
) -> tuple[list[int], list[str]]:
    """The rising list of k to fit, and a note if the rows are too few for some. `ks` overrides the range."""
    n_rows, n_features = shape
    if ks is None:
        k_min, k_max = _count("k_min", k_min), _count("k_max", k_max)
        if k_min > k_max:
            raise ValueError(f"k_min ({k_min}) is above k_max ({k_max}), so there is no k to fit.")
        possible = list(range(k_min, min(k_max, n_rows, max(k_min, LARGEST_K + 1)) + 1))
    elif not isinstance(ks, Iterable):
        raise TypeError(f"ks must be a list of whole numbers, such as [2, 5, 10], not {ks!r}.")
    else:
        wanted = sorted({_count("Each of ks", k) for k in ks})
        if not wanted:
            raise ValueError("ks is empty: give at least one k.")
        k_min, k_max = wanted[0], wanted[-1]
        possible = [k for k in wanted if k <= n_rows]
    if not possible:
        raise ValueError(
            f"{k_min} clusters need at least {k_min} rows, but there are only {n_rows}. Ask for fewer."
        )
    if possible[-1] > LARGEST_K:
        raise ValueError(f"k can be at most {LARGEST_K:,}, but {k_max:,} was asked for.")
    if sum(possible) * n_features > MOST_CENTER_VALUES:
        raise ValueError(
            f"With {n_features:,} columns, the centres of every k to {possible[-1]} would not fit in memory. "
            f"Stop at {affordable_k(n_features)}, or list fewer values in ks."
        )
    if possible[-1] == k_max:
        return possible, []
    rows = "1 row" if n_rows == 1 else f"{n_rows} rows"
    return possible, [f"The largest k was lowered from {k_max} to {possible[-1]}: the data has only {rows}."]


def _count(name: str, k: object) -> int:
    if not is_whole(k):
        raise TypeError(f"{name} must be a whole number, not {k!r}.")
    if int(k) < 1:
        raise ValueError(f"{name} must be at least 1, not {k}.")
    return int(k)
