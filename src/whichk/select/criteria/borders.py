"""The evidence on whether two neighbouring clusters are apart. None of it depends on which side is which."""

from dataclasses import dataclass

import numpy as np

from whichk.select.criteria.kernels import BINS
from whichk.select.criteria.partition import Partition
from whichk.select.criteria.valleys import lower_peaks
from whichk.select.network import Facts


@dataclass(frozen=True)
class Pool:
    """The clusters of several fits in one list, since NumPy's overhead is most of the cost of a small one."""

    partitions: list[Partition]
    starts: np.ndarray  # of each fit's clusters
    sides: np.ndarray
    covariances: np.ndarray  # steadied, so that none is singular
    log_volumes: np.ndarray

    @classmethod
    def of(cls, partitions: list[Partition]) -> "Pool":
        lengths = [len(each.sizes) for each in partitions]
        starts = np.cumsum(lengths) - lengths
        sides = np.concatenate([each.sides + start for each, start in zip(partitions, starts, strict=True)])
        counts = np.concatenate([each.counts for each in partitions])
        covariances = np.concatenate([each.covariances for each in partitions])
        # A cluster of few rows leans on a round one as wide as its fit's are on average.
        width = covariances.shape[1]
        traces = np.einsum("cii->c", covariances).clip(0)
        typical = np.repeat(np.add.reduceat(traces * counts, starts) / counts[: lengths[0]].sum(), lengths)
        trust = counts / (counts + width / 2 + 1)
        ridge = ((1 - trust) * (traces + typical) / 2 + 1e-3 * traces) / width + 1e-13
        covariances = covariances * trust[:, None, None] + ridge[:, None, None] * np.eye(width)
        return cls(partitions, starts, sides, covariances, np.linalg.slogdet(covariances)[1] / 2)

    def joined(self, name: str) -> np.ndarray:
        return np.concatenate([getattr(each, name) for each in self.partitions])

    def by_side(self, name: str) -> np.ndarray:
        return self.joined(name)[self.sides]


def border_facts(pool: Pool) -> Facts:
    """The facts that matter most come first."""
    sizes, counts = pool.by_side("sizes"), pool.by_side("counts")
    shares = sizes / sizes.sum(axis=1, keepdims=True)
    smaller = np.where(sizes[:, 0] <= sizes[:, 1], 1, -1)
    row_weight = (sizes / counts).min(axis=1)[:, None, None]
    return (
        _along_the_line(pool, shares, smaller)
        | _as_ellipsoids(pool, shares)
        | _valleys(pool.joined("histograms") / row_weight, smaller)
    )


def in_plain_terms(pool: Pool) -> tuple[np.ndarray, np.ndarray]:
    """Each border's separation, in standard deviations, and its density as a share of the peak."""
    drifts, squares = np.moveaxis(pool.joined("moments") / pool.by_side("sizes")[:, :, None], 2, 0)
    separations = (1 - drifts.sum(axis=1)).clip(0) / np.sqrt((squares - drifts**2).clip(1e-12)).mean(axis=1)
    counts = pool.joined("histograms")[:, 0]
    windows = counts[:, :-2] + counts[:, 1:-1] + counts[:, 2:]
    start = BINS // 2 - 5
    lowest = np.arange(len(windows)), start + windows[:, start : start + 8].argmin(axis=1)
    peaks = lower_peaks(windows)[lowest]
    return separations, windows[lowest] / np.where(peaks > 0, peaks, 1)


def _along_the_line(pool: Pool, shares: np.ndarray, smaller: np.ndarray) -> Facts:
    sizes, counts, variances = pool.by_side("sizes"), pool.by_side("counts"), pool.by_side("variances")
    drifts, squares = np.moveaxis(pool.joined("moments") / sizes[:, :, None], 2, 0)
    # A cluster of a row or two has no spread of its own, so it borrows some from its neighbour.
    spreads = np.maximum(squares - drifts**2, 1e-6)
    spreads = (spreads * counts + spreads[:, ::-1] * 2) / (counts + 2)
    apart = np.maximum(1 - drifts.sum(axis=1), 0.02)
    within = (shares * spreads).sum(axis=1)
    together = within + shares.prod(axis=1) * apart**2

    def contrast(values: np.ndarray) -> np.ndarray:
        return np.log(values[:, 0] / values[:, 1]) * smaller

    return {
        "separation": np.log(apart / np.sqrt(spreads).sum(axis=1)),
        "entropy_saved": np.arcsinh(np.log(together) - (shares * np.log(spreads / shares**2)).sum(axis=1)),
        "overfit": apart,
        "rows": np.log(counts.sum(axis=1)),
        "fewest_rows": np.log(counts.min(axis=1)),
        "size_contrast": contrast(sizes),
        "spread_contrast": np.arcsinh(contrast(spreads)),
        "variance_contrast": np.arcsinh(contrast(variances)),
        "share_along_line": np.log(within * pool.joined("spans") / (shares * variances).sum(axis=1)).clip(
            -8, 1
        ),
        "tails": np.log(variances / pool.by_side("radii") ** 2).mean(axis=1).clip(0, 2),
        "closeness": pool.by_side("closeness").mean(axis=1),
    }


def _as_ellipsoids(pool: Pool, shares: np.ndarray) -> Facts:
    """Stretched clusters can be far apart across a slanting gap, and yet overlap along the line."""
    pooled = np.einsum("bs,bsij->bij", shares, pool.covariances[pool.sides])
    offsets = np.diff(pool.by_side("places"), axis=1)[:, 0]
    apart = np.einsum("bi,bi->b", offsets, np.linalg.solve(pooled, offsets[:, :, None])[:, :, 0]).clip(1e-3)
    lengths = np.einsum("bi,bi->b", offsets, offsets)
    along = lengths**2 / (np.einsum("bi,bij,bj->b", offsets, pooled, offsets) + 1e-300)
    unlike = np.linalg.slogdet(pooled)[1] / 2 - (shares * pool.log_volumes[pool.sides]).sum(axis=1)
    saved = unlike + np.log1p(shares.prod(axis=1) * apart) / 2 + (shares * np.log(shares)).sum(axis=1)
    return {
        "mahalanobis": np.log(apart) / 2,
        "slant": np.arcsinh(2 * np.log(apart / along.clip(1e-3))),
        "unlike_shapes": np.log(unlike.clip(0) + 0.01),
        "full_entropy_saved": np.arcsinh(3 * saved),
    }


def _valleys(histograms: np.ndarray, smaller: np.ndarray) -> Facts:
    """How far the rows thin out between the centres, at two widths of window."""
    histograms = np.where(smaller[:, None, None] > 0, histograms, histograms[:, :, ::-1])
    totals = histograms.sum(axis=2, keepdims=True) + 1e-9
    sums = np.cumsum(histograms * (totals[:, :1] / totals), axis=2)
    facts = {}
    for width in (2, 4):
        windows = sums[:, :, width - 1 :].copy()
        windows[:, :, 1:] -= sums[:, :, :-width]
        middle = (BINS - width) // 2
        between = slice(middle - 5, middle + 6)
        peak, valley = lower_peaks(windows)[:, :, between], np.maximum(windows[:, :, between], 0)
        depth = np.log((peak + 2) / (valley + 2)).max(axis=2)
        facts[f"depth_{width}"], facts[f"depth_on_line_{width}"] = depth.T
        facts[f"significance_{width}"] = np.arcsinh(
            ((peak - valley) / np.sqrt(peak + valley + 1))[:, 0].max(axis=1)
        )
    # The outline itself, smaller cluster first, shows shoulders and skew that no valley does.
    outline = np.log((windows[:, :, 2::4].clip(0) + 1) / (totals[:, :1] + 8))
    facts |= {f"outline_{at}": outline[:, 0, at] for at in range(outline.shape[2])}
    return facts | {f"outline_on_line_{at}": outline[:, 1, at] for at in range(1, outline.shape[2] - 1)}
