"""Whether a contest is needed, and on which fits of k-means."""

import numpy as np

from whichk.geometry.sampled.sample import SAMPLE_ROWS, PlacedSample
from whichk.geometry.sampled.variants import Variants
from whichk.kmeans.fits import Sweep
from whichk.rules.auto.examine import LOOK_AHEAD
from whichk.rules.auto.ranges import SECOND_K_MAX, k_maxes
from whichk.rules.auto.weighing import Weighed, weigh

_SURE = 0.97
_THIN = 0.25  # of the peak density: at a border thinner than this, few rows could be labelled otherwise
_CONCEIVABLE = 0.01
_SPECK = 5  # rows
_HEAP = 0.1  # of the weight
_FLAT = 3  # columns
_CHEAP_CELLS = 200_000
_FEW_COLUMNS = 16
_MANY_COMMUNITIES = 36


def is_plainly_round(sweep: Sweep, weighed: Weighed) -> bool:
    """Whether k-means is so surely right, and its borders so empty, that no geometry could do better."""
    k = int(weighed.blobs.argmax()) + 1
    if not 1 < k <= len(weighed.fits) - LOOK_AHEAD or weighed.blobs[k - 1] < _SURE:
        return False
    border = weighed.fits[k - 1].narrowest
    return (
        border is not None and border.valley < _THIN and not may_hide_a_pair(sweep, weighed.probabilities, k)
    )


def eludes_the_sample(sweep: Sweep, weighed: Weighed) -> bool:
    """Whether k-means probably found a cluster that would be a row or two in the contest's sample.

    That is a speck in large data, or a heap of copies, such as the customers who bought nothing.
    """
    k, weights = int(weighed.blobs.argmax()) + 1, weighed.clean.weights
    share = sweep.fits[k].sizes[-1] / sweep.total_weight
    speck, heap = share * SAMPLE_ROWS < _SPECK <= share * sweep.n_rows, weights.max() > _HEAP * weights.sum()
    return bool(k > 1 and weighed.blobs[k - 1] > 0.5 and (speck or heap))


def may_hide_a_pair(sweep: Sweep, probabilities: np.ndarray, k: int) -> bool:
    """Whether someone who reads the curve by eye would go on to k + 1, and that is conceivable."""
    if k + 1 >= min(len(sweep.fits), len(probabilities)) or probabilities[k] <= _CONCEIVABLE:
        return False
    before, here, after = sweep.inertia[k - 1 : k + 2]
    return bool(here < 0.75 * before and before - here > 2.5 * (here - after))


def is_crowded(sweep: Sweep, weighed: Weighed) -> bool:
    """Whether there are more round clusters than a contest would consider.

    k-means can divide subtopics and evenly filled shapes without end, so the evidence must name a count.
    Only in few columns may it point past the range instead, if the graph of neighbours agrees.
    """
    flat, many = sweep.n_features <= _FLAT, np.r_[weighed.blobs[SECOND_K_MAX - LOOK_AHEAD :], 0]
    if np.convolve(many, np.ones(11 if flat else 3)).max() > 0.5:
        return True
    return flat and len(many) > 1 and many.sum() + weighed.beyond > 0.5 and _has_many_communities(sweep)


def may_be_crowded(sweep: Sweep) -> bool:
    """Whether a sweep past the second range is either cheap, or backed by the graph of neighbours."""
    cheap = sweep.n_features <= _FEW_COLUMNS or sweep.n_rows * sweep.n_features <= _CHEAP_CELLS
    return cheap or _has_many_communities(sweep)


def _has_many_communities(sweep: Sweep) -> bool:
    variants = variants_of(sweep)
    return variants is not None and variants.plain.hierarchy.natural_count >= _MANY_COMMUNITIES


def contested_range(sweep: Sweep, explored: bool = True) -> Sweep:
    """The first range, or the second if the evidence points there.

    The fits of a sweep differ a little with its range. Those of a range that the user set are made anew,
    so that a limit cannot tip a close contest.
    """
    tops = k_maxes(sweep.n_rows, sweep.n_features)[:2]
    if not explored and len(sweep.fits) != tops[0]:
        sweep = Sweep.fit(sweep.rows, range(1, tops[0] + 1), sweep.clusterer, sweep.run)
    for top in tops:
        sweep = sweep.extend(top)
        if not weigh(cut := sweep.cut(top)).points_further:
            break
    return cut


def variants_of(sweep: Sweep) -> Variants | None:
    """None where no two rows differ."""
    key, pools = ("variants", sweep.run.seed), sweep.rows.pools
    if key not in pools:
        sample = PlacedSample.of(sweep.rows, sweep.run)
        pools[key] = Variants(sample) if len(sample) > 1 else None
    return pools[key]
