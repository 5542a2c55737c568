"""Runs the default rule: on a dataset, whose preparation it may settle, or on fits that are given."""

from dataclasses import dataclass, replace
from functools import partial

from whichk.geometry.round import Round
from whichk.kmeans.fits import Sweep
from whichk.kmeans.ranges import resolve_ks
from whichk.prepare.dataset import Dataset
from whichk.prepare.outcome import Outcome
from whichk.rules.choice import Choice
from whichk.select.context import RANGES, Context
from whichk.select.criteria.fits import LOOK_AHEAD
from whichk.select.decide import AutoChoice, Limits, decide
from whichk.select.evidence import Evidence
from whichk.select.measures import explore, weigh
from whichk.select.network import shipped
from whichk.select.preparations import NO_CATEGORIES, settle
from whichk.select.smallest import Floor
from whichk.select.trials import Request, Trials, floor_of

_CUSTOMER_SEGMENTS = 6  # at most, for a log of events. Finer ones say more about what each will do next


@dataclass(frozen=True)
class Chosen:
    choice: Choice
    sweep: Sweep
    dataset: Dataset
    remarks: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()


def choose(
    dataset: Dataset, request: Request, min_share: float | None = None, *, settles: bool = True
) -> Chosen:
    """With `settles`, the rule chooses the columns and the logarithms that the plan leaves open."""
    events = dataset.draft.encoder.events
    if events and not events.panel and request.geometry == "auto":
        # Counts of orders are stripes, and refunds heap up at zero, which other shapes take for clusters.
        plain = choose(dataset, replace(request, geometry="round"), min_share, settles=settles)
        if plain.choice.verdict != "other_shapes":
            return plain
    # An impossible limit is refused before any work is done.
    lowered = [] if request.k_max is None else resolve_ks(1, request.k_max, None, (dataset.n_rows, 1))[1]
    settled = None
    if settles and dataset.choices is not None:
        settled = settle(trials := Trials(dataset, request))
        dataset, sweep, evidence = trials.fit(settled.preparation, settled.reasons)
    elif request.geometry == "classes":
        raise ValueError(NO_CATEGORIES)
    else:
        sweep, evidence = explore(partial(request.sweep, dataset.rows), request.geometry, request.k_max)
    # The curve shows a little past the answer, whichever geometry gives that.
    past = max(request.k_min or 1, evidence.k) + LOOK_AHEAD
    sweep = sweep.extend(request.k_max or max(request.k_min or 1, min(past, RANGES[-1], sweep.n_rows // 3)))
    evidence = _with_sweep(evidence, sweep)
    shown = sweep.cut(request.k_max) if request.k_max else sweep
    shown = replace(shown, notes=shown.notes or tuple(lowered))
    limits = Limits(
        _allowed(shown, request.k_min),
        floor_of(dataset, min_share),
        rivalled=settled is not None and bool(settled.rivals),
        finest=_CUSTOMER_SEGMENTS if events else None,
        outcome=dataset.outcome,
    )
    choice = decide(evidence, sweep, limits)
    if settled is None:
        return Chosen(choice, shown, dataset)
    return Chosen(choice, shown, dataset, settled.remarks(evidence.k > 1), settled.doubts)


def read(
    sweep: Sweep,
    geometry: str = "round",
    k_min: int | None = None,
    floor: Floor | None = None,
    outcome: Outcome | None = None,
) -> AutoChoice:
    """Choose among the sweep's own k. Any smaller or skipped k are fitted first, as evidence."""
    if geometry == "classes":
        raise ValueError(NO_CATEGORIES)
    limits, fits = Limits(_allowed(sweep, k_min), floor, outcome=outcome), {1: sweep.whole, **sweep.fits}
    if missing := [k for k in range(2, limits.allowed[-1]) if k not in fits]:
        fits |= sweep.clusterer.fit(sweep.rows, missing, sweep.run, {})
    sweep = replace(sweep, fits=dict(sorted(fits.items())))
    return decide(weigh(Context(sweep), geometry, [], shipped()), sweep, limits)


def _with_sweep(evidence: Evidence, sweep: Sweep) -> Evidence:
    """The same, with round clusters that know all the fits of the sweep."""
    geometries = {
        name: Round(sweep) if isinstance(each, Round) and each.sweep is not sweep else each
        for name, each in evidence.geometries.items()
    }
    return replace(evidence, geometries=geometries)


def _allowed(sweep: Sweep, k_min: int | None) -> list[int]:
    if allowed := [k for k in sweep.fits if k >= (k_min or 1)]:
        return allowed
    raise ValueError(
        f"The smallest k ({k_min}) is above the largest that could be fitted ({max(sweep.fits)})."
    )
