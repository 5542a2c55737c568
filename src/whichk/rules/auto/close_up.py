"""A close look at one patch of the data. From afar, a great many touching clusters look like none."""

import numpy as np

from whichk.kmeans.fits import Sweep
from whichk.rules.auto.ranges import FIRST_K_MAX
from whichk.rules.auto.weighing import Weighed, weigh

_MOST_ROWS = 24_000
_LEAST_PATCH = 300
_PATCHES = 12  # a patch holds one in this many rows
_FLAT = 0.9  # clusters crowd like this only where three directions hold this share of the variance


def hidden_count(sweep: Sweep, weighed: Weighed) -> int:
    """Roughly how many clusters there are if the patch is typical, or 0 if it shows none."""
    clean = weighed.clean
    flat = np.average(clean.leading[:, :3] ** 2, axis=0, weights=clean.weights).sum() > _FLAT
    if sweep.n_rows < _LEAST_PATCH * _PATCHES or sweep.rows.sparse or not flat:
        return 0
    sample = sweep.sample(_MOST_ROWS)
    distances = ((sample.rows - sweep.centers(FIRST_K_MAX)[0]) ** 2).sum(axis=1)
    size = len(distances) // _PATCHES
    if size < _LEAST_PATCH:
        return 0
    patch = np.argpartition(distances, size)[:size]
    fitted = sweep.refit(
        sample.rows[patch], sample.weights[patch], seed=sweep.run.seed, ks=range(1, FIRST_K_MAX + 1)
    )
    probabilities = weigh(fitted).probabilities
    return _PATCHES * (int(probabilities.argmax()) + 1) if probabilities[:2].sum() < 0.2 else 0
