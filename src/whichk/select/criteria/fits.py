"""Measures the data, and each fit of k-means with its borders, on a sample."""

from dataclasses import dataclass

import numpy as np

from whichk.geometry.means import renumbered
from whichk.kmeans.fits import Sample, Sweep
from whichk.kmeans.nearest import nearest
from whichk.kmeans.sampling import POOL_ROWS, draw
from whichk.select.criteria.agreement import adjusted_rand
from whichk.select.criteria.borders import Pool, border_facts, in_plain_terms
from whichk.select.criteria.partition import Measurer, Partition
from whichk.select.criteria.peaks import CUT_NAMES, Peaks
from whichk.select.criteria.sample import CleanSample
from whichk.select.criteria.valleys import valley_certainty
from whichk.select.network import Facts, Inputs

LOOK_AHEAD = 3  # each k is scored with this many of the fits after it
_WORTH_THREADS = 2000  # rows
_VALLEY_CELLS = 400_000


@dataclass(frozen=True)
class FitCriteria:
    """Of the fits at k = 1 and on. The borders of all the fits lie end to end."""

    data: dict[str, float]
    peak_counts: np.ndarray
    inertia: np.ndarray  # as the cleaned sample shows it
    smallest: np.ndarray  # the share of the weight in each fit's smallest cluster
    fits: Inputs
    borders: Inputs
    border_ks: np.ndarray
    sides: np.ndarray  # [border, side]: its clusters, which are numbered through all the fits
    separations: np.ndarray  # of each border's centres, in standard deviations
    valleys: np.ndarray  # the least density on each border, as a share of the lower peak


def measure_fits(sweep: Sweep, sample: Sample, clean: CleanSample, peaks: Peaks) -> FitCriteria:
    """The sweep holds every k from 1 to 2 or more."""
    measurer = Measurer(clean)

    def measured(k: int) -> tuple[np.ndarray, Partition]:
        labels = sample_labels(sample, clean, measurer, k)
        return labels[peaks.rows], measurer.partition(labels)

    spread = sweep.run.map if len(clean.rows) >= _WORTH_THREADS else map
    by_fit, partitions = zip(*spread(measured, list(sweep.fits)), strict=True)
    labels, pool = np.array(by_fit), Pool.of(list(partitions))
    agreements = adjusted_rand(labels, peaks.labels)
    facts = _fit_facts(pool) | {f"agreement_{cut}": agreements[:, at] for at, cut in enumerate(CUT_NAMES)}
    if sweep.rows.sparse:  # nearly all their inertia lies where no cluster explains it, and is left out
        inertia = np.array([each.sizes @ each.variances for each in partitions])
    else:
        inertia = sweep.inertia + clean.blur * sweep.total_weight
    return FitCriteria(
        _data_facts(sweep, clean) | peaks.facts,
        peaks.counts,
        inertia,
        np.array([fit.sizes[-1] for fit in sweep.fits.values()]) / sweep.total_weight,
        Inputs.of(facts, len(labels)),
        Inputs.of(border_facts(pool), len(pool.sides)),
        sweep.ks.repeat([len(each.sides) for each in partitions]),
        pool.sides,
        *in_plain_terms(pool),
    )


def sample_labels(sample: Sample, clean: CleanSample, measurer: Measurer, k: int) -> np.ndarray:
    """The cleaned sample's labels in the fit at k."""
    labels = renumbered(sample.labels(k)[clean.source])
    if clean.blur < 1e-3 * clean.unit**2:
        return labels
    # Spread-out ties must be shared between centres, or the cells' edges would show as borders.
    return renumbered(nearest(clean.rows, measurer.means(labels)[:, : clean.rows.shape[1]], 1)[0])


def _data_facts(sweep: Sweep, clean: CleanSample) -> dict[str, float]:
    variances = np.average(clean.leading**2, axis=0, weights=clean.weights) + 1e-9
    scores = clean.leading[:, :2] / np.sqrt(variances[:2])
    rest = max(1 - variances.sum(), 0) ** 2 / max(clean.rows.shape[1] - len(variances), 1)
    blur = clean.blur * sweep.total_weight
    return {
        "rows": np.log(clean.effective_rows),
        "columns": np.log(clean.rows.shape[1]),
        "effective_columns": -np.log(np.sum(variances**2) + rest),
        "first_variance": np.log(variances[0]),
        "first_two_variances": np.log(variances[:2].sum()),
        "kurtosis": np.log(np.average(scores**4, axis=0, weights=clean.weights).max() + 0.1),
        "skew": np.arcsinh(np.abs(np.average(scores**3, axis=0, weights=clean.weights)).max()),
        "jitter": np.sqrt(blur / (sweep.total_inertia + blur)),
        "valley": np.arcsinh(_first_valley(sweep, clean) / 2),
    }


def _first_valley(sweep: Sweep, clean: CleanSample) -> float:
    """How sure a valley is on the line through the first two centres. Many rows show a shallow one."""
    if sweep.rows.sparse:
        return 0.0
    if sweep.n_rows <= len(clean.rows) or clean.n_distinct < len(clean.rows) / 2:
        rows, weights, blur = clean.rows, clean.weights, 0.0
    else:
        size = int(np.clip(_VALLEY_CELLS // sweep.n_features, len(clean.rows), POOL_ROWS))
        drawn = draw(sweep.rows, size, sweep.run)
        rows, weights, blur = drawn.X, drawn.weights, clean.blur
    first, second = sweep.fits[2].centers
    along = np.einsum("ij,j->i", rows - rows[0], (first - second) / (np.linalg.norm(first - second) or 1))
    along += sweep.run.random(12).normal(0, np.sqrt(3 * blur), len(along))  # smooths a grid away
    along, copies = np.unique(along, return_inverse=True)
    return valley_certainty(along, np.bincount(copies, weights))


def _fit_facts(pool: Pool) -> Facts:
    sizes, counts, variances = pool.joined("sizes"), pool.joined("counts"), pool.joined("variances")
    lengths = np.diff(pool.starts, append=len(sizes))
    shares = sizes / pool.partitions[0].sizes.sum()

    def mean(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(shares * values, pool.starts)

    def most(values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, pool.starts)

    # Small clusters lean on the pooled variance, so that a lone row is not infinitely tight.
    trust = counts / (counts + 2)
    log_variances = np.log(variances * trust + (1 - trust) * mean(variances).repeat(lengths))
    typical = mean(log_variances)
    axes = np.log(np.linalg.eigvalsh(pool.covariances[:, :3, :3]).clip(1e-14))
    elongation = axes[:, -1] - axes[:, max(0, axes.shape[1] - 2)]
    return {
        "entropy": mean(axes.sum(axis=1) / 2 - np.log(shares)),
        "full_entropy": mean(pool.log_volumes - np.log(shares)),
        "log_variance": typical,
        "unevenness": np.log(lengths) + mean(np.log(shares)),
        "variance_spread": np.sqrt(mean((log_variances - typical.repeat(lengths)) ** 2)),
        "widest": most(log_variances) - typical,
        "elongation": np.arcsinh(mean(elongation)),
        "longest": np.arcsinh(most(elongation * counts / (counts + 10))),
        "tails": mean(np.log(variances / pool.joined("radii") ** 2)),
        "closeness": mean(pool.joined("closeness")),
        "worst_closeness": most(pool.joined("closeness")),
        "fewest_rows": np.log(-most(-counts)),
    }
