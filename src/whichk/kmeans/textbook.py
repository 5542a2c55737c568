"""The textbook curve: for each k, the best of several fresh starts of Lloyd's algorithm on all rows."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real

import numpy as np

from whichk.compute.threads import Run
from whichk.kmeans.chain import Chain, lay_out, weight_unit
from whichk.kmeans.fits import Fit
from whichk.kmeans.frame import Frame, single_precision_suffices
from whichk.kmeans.kernels.layout import cheapest_addition
from whichk.kmeans.kernels.lloyd import Points
from whichk.kmeans.lloyd_pass import lloyd_pass
from whichk.kmeans.polish import as_fit
from whichk.kmeans.sampling import Drawn, draw
from whichk.rows.base import Rows
from whichk.rows.sources import in_memory

_WORTH_THREADS = 2**16  # values; with fewer, threads mostly wait for the GIL


@dataclass(frozen=True)
class Stop:
    """When a fit ends: as soon as any criterion that is not None holds.

    Parameters
    ----------
    shift : float, optional
        No centre moved farther than this, in the data's units.
    moved : float, optional
        At most this share of the rows changed cluster. A fit in which none did always ends.
    iterations : int, optional
        The centres were updated this many times.
    seconds : float, optional
        The whole sweep has taken this long. Each k that is left still gets one start and one update.
    inertia : float, optional
        The inertia is at most this.
    """

    shift: float | None = None
    moved: float | None = None
    iterations: int | None = 300
    seconds: float | None = None
    inertia: float | None = None

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and float(value) >= 0):
                raise ValueError(
                    f"Stop's {name} must be None or a number that is not negative, not {value!r}."
                )
        if self.moved is not None and self.moved > 1:
            raise ValueError(f"Stop's moved is a share of the rows, from 0 to 1, not {self.moved}.")
        if self.iterations is not None and self.iterations < 1:
            raise ValueError(f"Stop's iterations must be at least 1, not {self.iterations}.")

    def reason(
        self, *, shift: float, moved: float, iterations: int, seconds: float, inertia: float
    ) -> str | None:
        met = {
            "inertia": self.inertia is not None and inertia <= self.inertia,
            "shift": self.shift is not None and shift <= self.shift,
            "moved": moved <= (self.moved or 0),
            "iterations": self.iterations is not None and iterations >= self.iterations,
            "seconds": self.seconds is not None and seconds >= self.seconds,
        }
        return next((name for name, holds in met.items() if holds), None)


@dataclass(frozen=True)
class _Outcome:
    inertia: float
    centers: np.ndarray
    stopped_by: str


@dataclass(frozen=True)
class Textbook:
    n_init: int
    init: str
    stop: Stop

    def __post_init__(self) -> None:
        if not isinstance(self.n_init, Integral) or self.n_init < 1:
            raise ValueError(f"n_init must be a whole number of at least 1, not {self.n_init!r}.")
        if not isinstance(self.init, str) or self.init not in _SEEDINGS:
            raise ValueError(f"init must be 'k-means++' or 'random', not {self.init!r}.")
        if not isinstance(self.stop, Stop):
            raise TypeError(f"stop must be a whichk.Stop, not {self.stop!r}.")

    def fit(self, rows: Rows, ks: Sequence[int], run: Run, known: Mapping[int, Fit]) -> dict[int, Fit]:
        began = time.monotonic()
        rows = in_memory(rows, run, "search='independent'")
        data = draw(rows, rows.n_rows, run)
        fits: dict[int, Fit] = {}
        spread = np.average(
            (data.X - data.X.mean(axis=0, dtype=np.float64)) ** 2, axis=0, weights=data.weights
        ).sum()
        for dtype in (np.float32, np.float64):
            frame = Frame.around(data.X, dtype)
            starts = _Starts(self, data, frame, ks[-1], run, began)
            for k in ks[len(fits) :]:
                run.report("Fitting each k", len(fits), len(ks))
                best = starts.best(k)
                measured = lloyd_pass(rows, {k: best.centers}, best.centers, frame, run)[k]
                coarse = not single_precision_suffices(spread * data.weights.sum(), measured.inertia)
                if dtype == np.float32 and coarse and measured.inertia > 0:
                    break
                fits[k] = as_fit(measured, best.stopped_by)
            else:
                break
        return fits


class _Starts:
    """Fresh starts on one set of rows, in one precision."""

    def __init__(
        self, recipe: Textbook, data: Drawn, frame: Frame, most: int, run: Run, began: float
    ) -> None:
        self.recipe, self.frame, self.run, self.began = recipe, frame, run, began
        self.points = lay_out(data.X, data.weights, frame, most, run.random(6))
        self.n_rows, self.inertia_unit = len(data.X), weight_unit(data.weights) / frame.scale**2

    def best(self, k: int) -> _Outcome:
        spread = self.run.map if self.points.lines.size >= _WORTH_THREADS else map
        outcomes = spread(lambda start: self._start(k, start), range(self.recipe.n_init if k > 1 else 1))
        return min(filter(None, outcomes), key=lambda outcome: outcome.inertia)

    def _start(self, k: int, number: int) -> _Outcome | None:
        stop, points = self.recipe.stop, self.points
        if number > 0 and stop.seconds is not None and time.monotonic() - self.began >= stop.seconds:
            return None
        random = self.run.random(7, k, number)
        chain = Chain(points, k, random)
        centers = points.lines[
            _SEEDINGS[self.recipe.init](points, self.n_rows, k, random), : points.n_features
        ]
        chain.place(centers)
        chain.assign()
        iterations, reason = 0, None
        while reason is None:
            previous, centers = centers, chain.means()
            chain.place(centers)
            moved, iterations = chain.assign() / self.n_rows, iterations + 1
            inertia = chain.inertia() * self.inertia_unit
            shift = np.sqrt(((centers - previous) ** 2).sum(axis=1).max()) / self.frame.scale
            seconds = time.monotonic() - self.began
            reason = stop.reason(
                shift=shift, moved=moved, iterations=iterations, seconds=seconds, inertia=inertia
            )
        return _Outcome(inertia, self.frame.leave(centers), reason)


def random_rows(points: Points, n_rows: int, k: int, random: np.random.Generator) -> np.ndarray:
    """k rows, by weight, and different ones as far as there are enough."""
    keys = random.exponential(size=n_rows) / points.weights[:n_rows]
    return np.resize(np.argpartition(keys, min(k, n_rows) - 1)[:k], k)


def kmeans_plus_plus(points: Points, n_rows: int, k: int, random: np.random.Generator) -> np.ndarray:
    """Greedy k-means++: each centre is the best of a few rows drawn by squared distance from those before."""
    weights, dtype = points.weights[:n_rows], points.lines.dtype
    costs = np.full(len(points.lines), np.inf, dtype)
    chosen: list[int] = []
    for _ in range(k):
        odds = np.cumsum(weights * costs[:n_rows] if chosen else weights, dtype=np.float64)
        candidates = np.searchsorted(odds, random.random(2 + int(np.log(k)) if chosen else 1) * odds[-1])
        packed = points.lines[candidates]
        packed[:, -1] = (packed[:, :-1] ** 2).sum(axis=1) / 2
        chosen.append(candidates[cheapest_addition(points, packed, costs, np.zeros(len(packed) + 1))])
    return np.array(chosen)


# Each gives starting centres, as indices into the first `n_rows` of the points; the rest is padding.
_SEEDINGS = {"k-means++": kmeans_plus_plus, "random": random_rows}
