"""The default rule. It weighs evidence for every k, and for none, and says how sure it is.

sample, peaks, partition, borders and examine measure the fits of k-means; evidence and weighing turn that
into probabilities. Where those leave doubt, the partitions of every geometry compete in `contest`. The
outcome is an opinion, which verdict and explanation fit to the range of k and put into words.
"""

from collections.abc import Callable
from dataclasses import replace

from whichk.kmeans.fits import Sweep
from whichk.rules.auto.close_up import hidden_count
from whichk.rules.auto.contest.entry import may_be_crowded
from whichk.rules.auto.examine import LOOK_AHEAD
from whichk.rules.auto.opinion import opinion_of
from whichk.rules.auto.ranges import FIRST_K_MAX, SECOND_K_MAX, k_maxes
from whichk.rules.auto.verdict import decide
from whichk.rules.auto.weighing import WORTH_A_LOOK, weigh
from whichk.rules.choice import Choice


def read(sweep: Sweep, *, k_min: int = 1, geometry: str = "round") -> Choice:
    """Choose among the sweep's k from `k_min` on. Any smaller or skipped k are fitted first, as evidence."""
    allowed = _allowed(sweep, k_min)
    if missing := [k for k in range(2, allowed[-1]) if k not in sweep.fits]:
        fits = sweep.clusterer.fit(sweep.rows, missing, sweep.run, {})
        sweep = replace(sweep, fits=dict(sorted({**fits, **sweep.fits}.items())))
    sweep = replace(sweep, fits={1: sweep.whole, **sweep.fits})
    return decide(sweep, opinion_of(sweep, geometry, explored=False), allowed)


def explore(fit: Callable[[int], Sweep], *, k_min: int = 1, geometry: str = "round") -> tuple[Sweep, Choice]:
    """Sweep with `fit(k_max)`, and go further for as long as the evidence points further."""
    least, hidden = k_min + LOOK_AHEAD, None
    sweep = fit(max(FIRST_K_MAX, least))
    tops = k_maxes(sweep.n_rows, sweep.n_features)
    for k_max in tops:
        if k_max > SECOND_K_MAX and geometry != "round" and not may_be_crowded(sweep):
            break
        top = max(k_max, least)
        sweep = sweep.extend(top).cut(top)
        weighed = weigh(sweep)
        if sweep.inertia[-1] == 0 or weighed.blobs[1:-LOOK_AHEAD].sum() > 1 - WORTH_A_LOOK:
            break
        if not weighed.points_further:
            hidden = hidden_count(sweep, weighed) if hidden is None else hidden
            if hidden < top:
                break
    opinion = opinion_of(sweep, geometry, explored=True)
    if opinion.contest and opinion.segments + LOOK_AHEAD > len(sweep.fits):
        sweep = sweep.extend(min(tops[-1], max(opinion.segments * 5 // 4, opinion.segments + LOOK_AHEAD)))
    return sweep, decide(sweep, opinion, _allowed(sweep, k_min))


def _allowed(sweep: Sweep, k_min: int) -> list[int]:
    if allowed := [k for k in sweep.fits if k >= k_min]:
        return allowed
    raise ValueError(
        f"The smallest k ({k_min}) is above the largest that could be fitted ({max(sweep.fits)})."
    )
