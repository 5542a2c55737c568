"""The default rule. It weighs evidence for every k, and for none, and says how sure it is.

sample, peaks, partition, borders and examine measure; evidence and weighing turn that into probabilities;
verdict and explanation put them into words.
"""

from collections.abc import Callable
from dataclasses import replace

from whichk.kmeans.fits import Sweep
from whichk.rules.auto.close_up import hidden_count
from whichk.rules.auto.examine import LOOK_AHEAD
from whichk.rules.auto.ranges import FIRST_K_MAX, k_maxes
from whichk.rules.auto.verdict import decide
from whichk.rules.auto.weighing import weigh
from whichk.rules.choice import Choice

_WORTH_A_LOOK = 0.04  # the chance of an answer near or past the end of the range at which it is widened


def read(sweep: Sweep, *, k_min: int = 1, geometry: str = "round") -> Choice:
    """Choose among the sweep's k from `k_min` on. Any smaller or skipped k are fitted first, as evidence."""
    allowed = _allowed(sweep, k_min)
    if missing := [k for k in range(2, allowed[-1]) if k not in sweep.fits]:
        fits = sweep.clusterer.fit(sweep.rows, missing, sweep.run, {})
        sweep = replace(sweep, fits=dict(sorted({**fits, **sweep.fits}.items())))
    sweep = replace(sweep, fits={1: sweep.whole, **sweep.fits})
    return decide(sweep, weigh(sweep), allowed)


def explore(fit: Callable[[int], Sweep], *, k_min: int = 1, geometry: str = "round") -> tuple[Sweep, Choice]:
    """Sweep with `fit(k_max)`, and go further for as long as the evidence points further."""
    sweep = fit(max(FIRST_K_MAX, k_min + LOOK_AHEAD))
    hidden = None
    for k_max in k_maxes(sweep.n_rows, sweep.n_features):
        top = max(k_max, k_min + LOOK_AHEAD)
        sweep = sweep.extend(top).cut(top)
        weighed = weigh(sweep)
        if sweep.inertia[-1] == 0 or weighed.blobs[1:-LOOK_AHEAD].sum() > 1 - _WORTH_A_LOOK:
            break
        if weighed.probabilities[-LOOK_AHEAD:].sum() < _WORTH_A_LOOK:
            hidden = hidden_count(sweep, weighed) if hidden is None else hidden
            if hidden < top:
                break
    return sweep, decide(sweep, weighed, _allowed(sweep, k_min))


def _allowed(sweep: Sweep, k_min: int) -> list[int]:
    if allowed := [k for k in sweep.fits if k >= k_min]:
        return allowed
    raise ValueError(
        f"The smallest k ({k_min}) is above the largest that could be fitted ({max(sweep.fits)})."
    )
