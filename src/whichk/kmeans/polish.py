"""Lloyd steps for every k at once, over all rows, ending in exact figures."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from whichk.compute.threads import Run
from whichk.kmeans.fits import Fit
from whichk.kmeans.frame import Frame
from whichk.kmeans.lloyd_pass import Measurement, lloyd_pass
from whichk.rows.base import Rows

_MOMENTUM = 0.6
_OVERSHOOT = 0.3
_ROUNDING = 1 + 1e-13  # the last step to the means saves less than the inertia can show
CONVERGED = 1e-4  # a fit has converged when a step would save less than this share of its inertia


@dataclass(frozen=True)
class Effort:
    """How many passes to make at most, and the share of the inertia that a further step must save."""

    passes: int
    tolerance: float = CONVERGED


def polish(
    rows: Rows, centers: Mapping[int, np.ndarray], frame: Frame, run: Run, effort: Effort, anchor_k: int = 0
) -> dict[int, Fit]:
    """Step each fit until it would gain too little or the passes run out, and keep its best step.

    Each pass groups the rows around the centres at `anchor_k`, by default the largest.
    """
    best: dict[int, Measurement] = {}
    before: dict[int, Measurement] = {}
    anchor_k = anchor_k or max(centers)
    anchors = centers[anchor_k]
    for done in range(effort.passes):
        run.report("Fitting all rows", done, effort.passes)
        now = lloyd_pass(rows, centers, anchors, frame, run)
        best |= {
            k: measured
            for k, measured in now.items()
            if k not in best or measured.inertia <= best[k].inertia * _ROUNDING
        }
        unsettled = [k for k in now if best[k].gain > effort.tolerance * best[k].inertia]
        if not unsettled or done + 1 == effort.passes:
            break
        anchors = best[anchor_k].means
        hurry = effort.tolerance >= CONVERGED
        centers = {
            k: _onward(now[k], before.get(k, now[k])) if hurry and best[k] is now[k] else best[k].means
            for k in unsettled
        }
        before = now
    converged = {k: measured.gain <= CONVERGED * measured.inertia for k, measured in best.items()}
    return {
        k: as_fit(measured, "converged" if converged[k] else "iterations") for k, measured in best.items()
    }


def _onward(now: Measurement, before: Measurement) -> np.ndarray:
    """Lloyd creeps, so carry on past the means in the direction that they are moving."""
    return now.means + _OVERSHOOT * (now.means - now.centers) + _MOMENTUM * (now.means - before.means)


def as_fit(measured: Measurement, stopped_by: str) -> Fit:
    order = np.argsort(-measured.sizes, kind="stable")
    return Fit(measured.centers.take(order, axis=0), measured.sizes[order], measured.inertia, stopped_by)
