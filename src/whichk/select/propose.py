"""The partitions that compete to be the answer: those of every geometry, at each plausible k."""

from dataclasses import dataclass

import numpy as np

from whichk.geometry.base import Geometry
from whichk.geometry.means import renumbered
from whichk.geometry.round import Round
from whichk.geometry.sampled.hierarchy import COUNTS
from whichk.geometry.table import fit_variants
from whichk.kmeans.nearest import nearest
from whichk.select.context import Context
from whichk.select.criteria.agreement import adjusted_rand

ROUND = "round"
_ROWS_EACH = 8  # the least for a mean cluster, other than a round one
_COMPARED_ROWS = 1000


@dataclass(frozen=True)
class Partitions:
    """Each array has one item for each partition. They come in the order of the table of geometries."""

    geometries: dict[str, Geometry]  # by the name of the variant
    variants: np.ndarray
    ks: np.ndarray
    labels: np.ndarray  # of the context's placed sample
    agreement: np.ndarray  # the adjusted Rand index of each two

    @property
    def kinds(self) -> np.ndarray:
        """The name of each one's geometry."""
        return np.array([self.geometries[variant].name for variant in self.variants])


def propose(context: Context) -> Partitions:
    sample, sweep, variants = context.placed, context.sweep, fit_variants(context.graphs)
    top = max(2, min(len(sample) // _ROWS_EACH, 4 * context.graphs.plain.hierarchy.natural_count // 3 + 3))

    def partitions(name: str) -> dict[tuple[str, int], np.ndarray]:
        most = min(top, variants[name].most, variants[name].most_proposed)
        return {(name, k): variants[name].assigned(k) for k in COUNTS if k <= most}

    rows = sample.rows
    found = {(ROUND, k): nearest(rows, fit.centers, 1)[0] for k, fit in sweep.fits.items() if k > 1}
    for each in sample.run.map(partitions, list(variants)):
        found |= each
    found = {key: labels for key, labels in found.items() if labels.min() < labels.max()}
    labels = np.array(list(map(renumbered, found.values())), np.int32)
    variant_names, ks = map(np.array, zip(*found, strict=True))
    agreement = adjusted_rand(labels[:, :: len(sample) // _COMPARED_ROWS + 1])
    return Partitions({ROUND: Round(sweep), **variants}, variant_names, ks, labels, agreement)
