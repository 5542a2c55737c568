"""From prepared data to a result: sweep, and read the sweep with a rule."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from whichk.compute.threads import Run
from whichk.kmeans.fits import Sweep
from whichk.prepare.dataset import Dataset
from whichk.result import Result
from whichk.rules import reading
from whichk.rules import table as rules
from whichk.rules.choice import Choice
from whichk.select import rule as default
from whichk.select.smallest import floor_of, without_small
from whichk.select.trials import Request
from whichk.sweeps import sweep as run_sweep


@dataclass(eq=False)
class Question:
    """The checked arguments of `choose_k`."""

    dataset: Dataset
    method: rules.Method
    name: str  # of the rule
    is_default: bool
    options: dict[str, Any]  # the rule's own
    given: dict[str, Any]  # all that are not at their defaults
    geometry: str
    k_min: int | None
    k_max: int | None
    min_share: float | None

    def read(self, sweep: Sweep, top: int | None) -> Result:
        floor = floor_of(self.dataset, self.min_share)
        if self.is_default:
            sweep = sweep if top is None else sweep.cut(top)
            choice: Choice = default.read(sweep, self.geometry, self.k_min, floor, self.dataset.outcome)
        else:
            sweep, choice = reading.read_range(self.method, sweep, self.k_min, top, self.options)
            choice = without_small(choice, sweep, floor)
        return Result(choice, sweep, self.dataset, self.name, self.given)

    def fit(self, sweeping: dict[str, Any], run: Run, own_fits: bool) -> Result:
        """`sweeping` has options for the sweep. With `own_fits`, the default rule chooses no columns."""
        dataset, k_min, k_max = self.dataset, self.k_min, self.k_max
        sweeping = sweeping | {"random_state": run.seed, "n_jobs": run.n_jobs, "progress": run.progress}
        fit: Callable[..., Sweep] = partial(run_sweep, **sweeping)
        if sweeping.get("ks") is not None:
            return self.read(fit(dataset.rows), k_max)
        if not self.is_default or (own_fits and k_max is not None):
            low, high = rules.default_range(self.method, dataset.rows.n_rows, k_min, k_max)
            return self.read(fit(dataset.rows, high, k_min=1 if self.is_default else low), None)
        request = Request(
            lambda rows, top: fit(rows, min(top, rows.n_rows)), self.geometry, k_min, k_max, run
        )
        chosen = default.choose(dataset, request, self.min_share, settles=not own_fits)
        return Result(
            chosen.choice, chosen.sweep, chosen.dataset, self.name, self.given, chosen.remarks, chosen.doubts
        )
