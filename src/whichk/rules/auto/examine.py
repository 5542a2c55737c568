"""Measurements of the data, and of each fit, that owe nothing to the range of k or to anything learned."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from whichk.geometry.means import without_gaps
from whichk.kmeans.fits import Sample, Sweep
from whichk.kmeans.nearest import nearest
from whichk.rules.auto.borders import Pool, border_facts
from whichk.rules.auto.partition import Measurer, Partition
from whichk.rules.auto.peaks import CUT_NAMES, Peaks, agreement
from whichk.rules.auto.sample import CleanSample

SAMPLE_ROWS = 4000
_WORTH_THREADS = 2000  # rows
LOOK_AHEAD = 3  # each k is judged with this many of the fits after it


@dataclass(frozen=True)
class Examined:
    """One fit."""

    labels: np.ndarray
    partition: Partition
    inertia: float  # as the cleaned sample shows it
    smallest: float  # the share of the weight in its smallest cluster
    facts: np.ndarray
    straddling: np.ndarray  # how far its clusters lie across the borders of each of the few fits before
    borders: np.ndarray  # [border, fact]
    fact_names: tuple[str, ...]
    border_names: tuple[str, ...]


class Examiner:
    """Needs at least two distinct rows."""

    def __init__(self, sweep: Sweep, clean: CleanSample) -> None:
        self.clean, self._measurer = clean, Measurer(clean)
        self.peaks = Peaks.of(clean, sweep.run.random(10))
        self._blur = clean.blur * sweep.total_weight  # what spreading out the ties adds to every inertia
        self.facts = self._facts(sweep)

    def _facts(self, sweep: Sweep) -> dict[str, float]:
        clean = self.clean
        variances = np.average(clean.leading**2, axis=0, weights=clean.weights) + 1e-9
        scores = clean.leading[:, :2] / np.sqrt(variances[:2])
        rest = max(1 - variances.sum(), 0) ** 2 / max(clean.rows.shape[1] - len(variances), 1)
        return {
            "rows": np.log(clean.effective_rows),
            "columns": np.log(clean.rows.shape[1]),
            "effective_columns": -np.log(np.sum(variances**2) + rest),
            "first_variance": np.log(variances[0]),
            "first_two_variances": np.log(variances[:2].sum()),
            "kurtosis": np.log(np.average(scores**4, axis=0, weights=clean.weights).max() + 0.1),
            "skew": np.arcsinh(np.abs(np.average(scores**3, axis=0, weights=clean.weights)).max()),
            "jitter": np.sqrt(self._blur / (sweep.total_inertia + self._blur)),
        } | self.peaks.facts

    def examine(self, sweep: Sweep, sample: Sample, earlier: list[Examined]) -> list[Examined]:
        """The sweep's fits after the first few, which are `earlier`."""
        ks = range(len(earlier) + 1, len(sweep.fits) + 1)
        spread = sweep.run.map if len(self.clean.rows) >= _WORTH_THREADS else map
        fresh, partitions = zip(*spread(partial(self._measured, sample), ks), strict=True)
        labels, pool = [*(fit.labels for fit in earlier), *fresh], Pool.of(list(partitions))
        thinned = np.array([each[self.peaks.rows] for each in labels])
        of_borders, of_fits = border_facts(pool, self.peaks, thinned[len(earlier) :]), _fit_facts(pool)
        borders, facts = (np.column_stack(list(each.values())) for each in (of_borders, of_fits))
        names = (*of_fits, *(f"agreement_{cut}" for cut in CUT_NAMES)), tuple(of_borders)
        ends = np.cumsum([len(each.sides) for each in pool.partitions])
        return [
            Examined(
                labels[k - 1],
                partition,
                self._inertia(sweep, k, partition),
                sweep.fits[k].sizes[-1] / sweep.total_weight,
                np.concatenate([own_facts, agreement(self.peaks.labels, thinned[k - 1])]),
                _straddling(thinned, k),
                own_borders,
                *names,
            )
            for k, partition, own_facts, own_borders in zip(
                ks, pool.partitions, facts, np.split(borders, ends[:-1]), strict=True
            )
        ]

    def _measured(self, sample: Sample, k: int) -> tuple[np.ndarray, Partition]:
        labels = self._labels(sample, k)
        return labels, self._measurer.partition(labels)

    def _inertia(self, sweep: Sweep, k: int, partition: Partition) -> float:
        """Nearly all the inertia of sparse rows lies where no cluster explains it, and is left out."""
        if sweep.rows.sparse:
            return float(partition.sizes @ partition.variances)
        return sweep.fits[k].inertia + self._blur

    def _labels(self, sample: Sample, k: int) -> np.ndarray:
        labels = without_gaps(sample.labels(k)[self.clean.source])
        if self.clean.blur < 1e-3 * self.clean.unit**2:
            return labels
        # Spread-out ties must be shared between centres, or the cells' edges would show as borders.
        means = self._measurer.means(labels)
        return without_gaps(nearest(self.clean.rows, means[:, : self.clean.rows.shape[1]], 1)[0])


def _fit_facts(pool: Pool) -> dict[str, np.ndarray]:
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
    tails = np.log(variances / pool.joined("radii") ** 2)
    return {
        "entropy": mean(axes.sum(axis=1) / 2 - np.log(shares)),
        "full_entropy": mean(pool.log_volumes - np.log(shares)),
        "log_variance": typical,
        "unevenness": np.log(lengths) + mean(np.log(shares)),
        "variance_spread": np.sqrt(mean((log_variances - typical.repeat(lengths)) ** 2)),
        "widest": most(log_variances) - typical,
        "elongation": np.arcsinh(mean(elongation)),
        "longest": np.arcsinh(most(elongation * counts / (counts + 10))),
        "tails": mean(tails),
        "closeness": mean(pool.joined("closeness")),
        "worst_closeness": most(pool.joined("closeness")),
        "fewest_rows": np.log(-most(-counts)),
    }


def _straddling(labels: np.ndarray, k: int) -> np.ndarray:
    """Finer fits respect a border that is real. `labels` is [k - 1, row]."""
    coarser = labels[np.maximum(k - 2 - np.arange(LOOK_AHEAD), 0)]
    cells = (np.arange(LOOK_AHEAD)[:, None] * k + labels[k - 1]) * k + coarser
    table = np.bincount(cells.ravel(), minlength=LOOK_AHEAD * k * k).reshape(LOOK_AHEAD, k, k)
    return np.log(k * (1 - table.max(axis=2).sum(axis=1) / labels.shape[1]) + 0.01)
