"""Each partition's sizes and separations, and its likelihood as ellipses."""

import numpy as np

from whichk.geometry.means import Summable, covariances, pooled, squared_spans, whitening, with_products
from whichk.select.network import Facts

_LEADING = 6  # directions, in which each cluster's own covariance is measured


def as_ellipses(labels: np.ndarray, places: np.ndarray) -> Facts:
    """The clusters of all the partitions lie end to end, for NumPy's sake."""
    n_rows, width = places.shape
    centred = places - places.mean(axis=0)
    scatter = np.einsum("ij,ik->jk", centred, centred) + 1e-30
    leading = centred @ np.linalg.eigh(scatter)[1][:, ::-1][:, :_LEADING]
    few, summable = leading.shape[1], Summable(np.hstack([centred, with_products(leading)]))
    each = [summable.sizes_and_means(own) for own in labels]
    ks = np.array([len(sizes) for sizes, _ in each])
    starts, sizes = np.cumsum(ks) - ks, np.concatenate([sizes for sizes, _ in each])
    shares = sizes / n_rows

    def mean(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat((values.T * shares).T, starts)

    within = scatter - np.array([(means[:, :width].T * own) @ means[:, :width] for own, means in each])
    whitenings = whitening(pooled(within, scatter, n_rows))
    apart = np.concatenate(
        [_nearest_spans(means[:, :width] @ own) for (_, means), own in zip(each, whitenings, strict=True)]
    )
    own = covariances(np.concatenate([means[:, width:] for _, means in each]), few)
    trust = (sizes / (sizes + few))[:, None, None]
    own = trust * own + (1 - trust) * mean(own).repeat(ks, axis=0) + 1e-6 * np.eye(few)
    volumes, entropy = np.linalg.slogdet(own)[1] / 2, -mean(np.log(shares))
    left = (np.einsum("cii->c", within) / scatter.trace()).clip(1e-9, 1 - 1e-9)
    price = ks * np.log(n_rows) / (2 * n_rows)  # of one more parameter in each cluster
    return {
        "evenness": entropy - np.log(ks),
        "smallest": np.log(np.minimum.reduceat(shares, starts) * ks),
        "fewest_rows": np.log(np.minimum.reduceat(sizes, starts)),
        "separation": mean(apart),
        "least_separation": np.minimum.reduceat(apart, starts),
        "inertia": np.log(left),
        "calinski_harabasz": np.log((1 - left) / left * np.maximum(n_rows - ks, 1) / (ks - 1)),
        "shared_icl": np.log(np.einsum("cii->ci", whitenings)).sum(axis=1) - entropy - price * (width + 1),
        "own_icl": -mean(volumes) - entropy - price * (few + 1) * (few + 2) / 2,
        "unlike_volumes": np.sqrt(mean((volumes - mean(volumes).repeat(ks)) ** 2)) / few,
    }


def _nearest_spans(means: np.ndarray) -> np.ndarray:
    """The logarithm of each mean's distance from the nearest other."""
    return np.log(squared_spans(means).min(axis=1).clip(1e-6)) / 2
