"""Which columns go together, which have a valley of their own, and which differ between given clusters.

Measures come as rows x columns, with NaN in the gaps. Every test allows for the number of columns tried.
"""

from statistics import NormalDist

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from whichk.geometry.means import renumbered
from whichk.geometry.stability import overlap
from whichk.geometry.ties import Untied
from whichk.select.criteria.valleys import valley_certainty

_CHANCE = 0.005  # that a column which depends on no other is linked to one
_DEGREES = 3  # of the polynomials in the ranks, which show bends and rings as well as slopes
_MOST_CURVED = 300  # columns; among more, only slopes are sought
_MOST_SORTED = 400  # linked columns; more are one block
_APART, _WEAK = 0.15, 0.04  # two blocks are tied by under 15% of their own strength, and by under 4%
_VALLEY, _RELATED = 4.5, 2.7  # standard errors
_STEPS = 1000  # of the normal quantile function
_FEWEST_VALUES = 13  # a column with fewer is a rating or a count, whose dips are no valleys


def dependence(measures: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each two columns, the strength of their dependence, like a squared correlation, and its deviate.

    This is Neyman's smooth test on ranks. Each sum is divided by its own standard error, so two columns
    that are nearly always zero do not seem tied by one shared row.
    """
    m, shares = measures.shape[1], weights / weights.sum()
    degrees = _DEGREES if m <= _MOST_CURVED else 1
    terms = (_polynomials(_ranks(measures), shares, degrees) * np.sqrt(shares)[:, None]).astype(np.float32)
    squares = terms**2
    products, errors = (terms.T @ terms) ** 2, squares.T @ squares
    by_degree = (degrees, m, degrees, m)
    tests, sizes = (products / (errors + 1e-20)).reshape(by_degree), (products - errors).reshape(by_degree)
    freedom = (errors > 0).reshape(by_degree).sum(axis=(0, 2))
    deviates = np.maximum(_deviate(tests.sum(axis=(0, 2)), freedom), _deviate(tests[0, :, 0], 1))
    return sizes.sum(axis=(0, 2)).clip(max=1), deviates


def blocks(strength: np.ndarray, deviates: np.ndarray) -> list[np.ndarray]:
    """Sets of two or more columns that depend on each other, and hardly on the rest. The largest come first.

    With many rows every pair is tied beyond chance, so sets are joined by the mean strength of their ties.
    """
    certain = deviates > _beyond_chance(_CHANCE / 2 / len(deviates))
    np.fill_diagonal(certain, False)
    # Some pair in a wide table is tied by chance, and looks clumpy for just that reason.
    pairs = np.outer(certain.sum(axis=1) == 1, certain.sum(axis=1) == 1)
    certain &= ~pairs | (deviates > _beyond_chance(_CHANCE / len(deviates) ** 2))
    linked = np.flatnonzero(certain.any(axis=1))
    if not 2 < len(linked) <= _MOST_SORTED:
        return [linked] if len(linked) else []
    between, tied = strength[np.ix_(linked, linked)].astype(float), certain[np.ix_(linked, linked)]
    owners, sizes, within = np.arange(len(linked)), np.ones(len(linked)), np.zeros(len(linked))
    np.fill_diagonal(tied, False)
    while True:
        joinable = tied & (between >= np.minimum(_APART * np.minimum.outer(within, within), _WEAK))
        if not joinable.any():
            break
        a, b = divmod(int(np.where(joinable, between, -np.inf).argmax()), len(linked))
        pairs = np.array([sizes[a] * (sizes[a] - 1), sizes[b] * (sizes[b] - 1), 2 * sizes[a] * sizes[b]])
        within[a] = pairs @ [within[a], within[b], between[a, b]] / pairs.sum()
        between[a] = between[:, a] = (sizes[a] * between[a] + sizes[b] * between[b]) / (sizes[a] + sizes[b])
        tied[a] = tied[:, a] = tied[a] | tied[b]
        tied[b] = tied[:, b] = tied[a, a] = False
        sizes[a], owners[owners == b] = sizes[a] + sizes[b], a
    live = sorted(np.unique(owners), key=lambda each: (-sizes[each], -within[each]))
    return [linked[owners == each] for each in live if sizes[each] > 1]


def has_a_valley(column: np.ndarray, weights: np.ndarray) -> bool:
    """Whether the values surely thin out between two peaks. Steps, and heaps at one value, do not count."""
    present = ~np.isnan(column)
    column, weights = column[present], weights[present]
    if len(column) < _FEWEST_VALUES or valley_certainty(column, weights) <= _VALLEY:  # as most columns show
        return False
    values, places, counts = np.unique(column, return_inverse=True, return_counts=True)
    if len(values) < _FEWEST_VALUES:
        return False
    usual = np.median(sliding_window_view(np.pad(counts, 2, "reflect"), 5), axis=1)
    weights = weights * np.minimum(usual / counts, 1)[places]
    untied = Untied.of(column[:, None], weights, True, len(column), np.random.default_rng(0))
    return valley_certainty(untied.rows[:, 0], untied.weights) > _VALLEY


def departure_from_normal(measures: np.ndarray, weights: np.ndarray) -> float:
    """Mardia's skewness and kurtosis as one deviate, along the main axes of the columns' normal scores.

    Columns that follow smooth traits show none, however each is skewed. Classes that blend usually do.
    """
    shares, steps = weights / weights.sum(), (np.arange(_STEPS) + 0.5) / _STEPS
    normal = [NormalDist().inv_cdf(each) for each in steps]
    scores = _polynomials(np.interp(_ranks(measures) + 0.5 / len(shares), steps, normal), shares, 1)
    variances, axes = np.linalg.eigh((scores.T * shares) @ scores)
    places, n_rows = scores @ (axes / np.sqrt(variances.clip(1e-9)))[:, -3:], 1 / (shares @ shares)
    skewness = np.square(np.einsum("n,ni,nj,nk->ijk", shares, places, places, places)).sum()
    kurtosis = shares @ np.square(places).sum(axis=1) ** 2 - 15
    return float(_deviate(n_rows * (skewness / 6 + kurtosis**2 / 120), 11))


def differences(
    measures: np.ndarray, weights: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the share of the variance of its ranks that lies between clusters, and its deviate.

    This is the test of Kruskal and Wallis. What chance would give is taken off the share.
    """
    shares = np.where(labels >= 0, weights, 0) / weights[labels >= 0].sum()
    scores = _polynomials(_ranks(measures), shares, 1)
    members = (labels == np.unique(labels[shares > 0])[:, None]) * shares
    between = ((members @ scores) ** 2 / members.sum(axis=1)[:, None]).sum(axis=0)
    n_rows, freedom = 1 / (shares @ shares), len(members) - 1
    return between - freedom / n_rows, _deviate(between * n_rows, freedom)


def are_related(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether two labellings depend on each other, surely and more than weakly, by Pearson's test."""
    both = (one >= 0) & (other >= 0)
    one, other = renumbered(one[both]), renumbered(other[both])
    table = overlap(one, other, np.ones(len(one)), one.max() + 1, other.max() + 1)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(one)
    chi_squared, freedom = ((table - expected) ** 2 / expected).sum(), int(one.max() * other.max())
    return bool(chi_squared - freedom > _WEAK / 2 * len(one) and _deviate(chi_squared, freedom) > _RELATED)


def is_beyond_chance(deviates: np.ndarray) -> np.ndarray:
    """Whether each of several tests is, with all of them allowed for."""
    return deviates > _beyond_chance(4 * _CHANCE / max(len(deviates), 1))


def _beyond_chance(chance: float) -> float:
    return -NormalDist().inv_cdf(chance)


def _deviate(chi_squared: np.ndarray, freedom: np.ndarray | int) -> np.ndarray:
    """As a standard normal, after Wilson and Hilferty."""
    variance = 2 / (9 * np.maximum(freedom, 1))
    return (np.cbrt(chi_squared / np.maximum(freedom, 1)) - 1 + variance) / np.sqrt(variance)


def _ranks(measures: np.ndarray) -> np.ndarray:
    """From 0 to 1. Equal values share their middle rank, and a gap stays one."""
    columns = np.ascontiguousarray(measures.T)
    order = np.argsort(columns, axis=1)
    rising, places = np.take_along_axis(columns, order, axis=1), np.arange(len(measures))
    steps, edge = rising[:, 1:] != rising[:, :-1], np.ones((len(columns), 1), bool)
    first = np.maximum.accumulate(np.where(np.hstack([edge, steps]), places, 0), axis=1)
    last = np.minimum.accumulate(np.where(np.hstack([steps, edge]), places, len(places))[:, ::-1], axis=1)
    ranks = np.empty(columns.shape)
    np.put_along_axis(ranks, order, (first + last[:, ::-1]) / (2 * len(places)), axis=1)
    return np.where(np.isnan(columns), np.nan, ranks).T


def _polynomials(ranks: np.ndarray, shares: np.ndarray, degrees: int) -> np.ndarray:
    """Orthonormal powers of each column, a degree at a time. A gap, or a power that adds nothing, is 0."""
    present, values = ~np.isnan(ranks), np.nan_to_num(ranks)
    found = [present / np.sqrt(shares @ present + 1e-300)]
    for _ in range(degrees):
        term = values * found[-1]
        for lower in found[-2:]:  # it is already orthogonal to the others
            term -= lower * (shares @ (term * lower))
        lengths = np.sqrt(shares @ term**2)
        found.append(term / np.where(lengths > 1e-7, lengths, np.inf))
    return np.hstack(found[1:])
