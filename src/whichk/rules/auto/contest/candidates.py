"""The partitions that compete to be the answer: those of every geometry, at each plausible k."""

from dataclasses import dataclass

import numpy as np

from whichk.geometry.means import without_gaps
from whichk.geometry.sampled.hierarchy import COUNTS
from whichk.geometry.sampled.variants import Variants
from whichk.kmeans.fits import Sweep
from whichk.kmeans.nearest import nearest
from whichk.rules.auto.contest.kernels import count_shared_pairs
from whichk.rules.auto.peaks import rand_index

ROUND = "round"
_MOST_CROSSING = 12
_ROWS_EACH = 8  # the least for a mean cluster, other than a round one
_COMPARED_ROWS = 1000


@dataclass(frozen=True)
class Candidates:
    """Each array has one item for each candidate. The round ones come first."""

    variants: np.ndarray  # their names
    ks: np.ndarray
    labels: np.ndarray  # of the sample's rows
    agreement: np.ndarray  # the adjusted Rand index of each two

    @classmethod
    def of(cls, sweep: Sweep, variants: Variants) -> "Candidates":
        sample = variants.sample
        rows = sample.rows
        found = {
            (ROUND, k): without_gaps(nearest(rows, fit.centers, 1)[0])
            for k, fit in sweep.fits.items()
            if k > 1
        }
        entrants = variants.all
        top = max(2, min(len(sample) // _ROWS_EACH, 4 * variants.plain.hierarchy.natural_count // 3 + 3))

        def partitions(name: str) -> dict[tuple[str, int], np.ndarray]:
            geometry = entrants[name]
            most = min(top, geometry.most, _MOST_CROSSING if name == "crossing" else top)
            return {(name, k): without_gaps(geometry.assigned(k)) for k in COUNTS if k <= most}

        for each in sample.run.map(partitions, list(entrants)):
            found |= each
        found = {key: labels for key, labels in found.items() if labels.any()}
        labels = np.array(list(found.values()), np.int32).reshape(len(found), len(sample))
        names, ks = np.array([name for name, _ in found]), np.array([k for _, k in found])
        return cls(names, ks, labels, adjusted_rand(labels[:, :: len(sample) // _COMPARED_ROWS + 1]))


def adjusted_rand(labels: np.ndarray) -> np.ndarray:
    """The adjusted Rand index of each two labellings. `labels` is [labelling, row]."""
    labels, n_rows = np.ascontiguousarray(labels, np.int32), labels.shape[1]
    ks, pairs = labels.max(axis=1) + 1, np.zeros((len(labels), len(labels)))
    count_shared_pairs(labels, ks, np.empty(ks.max(initial=1) ** 2, np.int32), pairs)
    own = 2 * pairs.diagonal()
    return rand_index(2 * pairs, own[:, None], own, n_rows)
