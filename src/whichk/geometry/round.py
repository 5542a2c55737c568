"""Round clusters: those of a sweep of k-means, or of the estimator that stands in for it."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.geometry.base import Assigner, Geometry, NearestCenter
from whichk.geometry.estimator import Estimator, EstimatorAssigner
from whichk.geometry.stability import COMPARED
from whichk.kmeans.fits import Sweep
from whichk.kmeans.nearest import nearest
from whichk.kmeans.sampling import Drawn, draw

_REACH = 50
_ROWS, _CELLS = 4000, 500_000  # at most, in the sample that sets the limits for outliers


@dataclass(eq=False)
class Round(Geometry):
    name = "round"
    sweep: Sweep
    _assigners: dict[int, Assigner] = field(default_factory=dict, init=False, repr=False)

    def at(self, k: int) -> Assigner:
        if k not in self._assigners:
            fit, drawn = self.sweep_with(k).fits[k], self._drawn
            assigner = NearestCenter(fit.centers) if fit.labels is None else EstimatorAssigner(fit)
            labels = assigner.assign_complete(drawn.X, 1) if fit.labels is None else fit.labels[drawn.index]
            self._assigners[k] = assigner.with_limits(drawn.X, drawn.weights, labels)
        return self._assigners[k]

    def relabel(self, rows: Any, weights: np.ndarray, ks: list[int], run: Run) -> list[np.ndarray]:
        """The few counts are always swept together, so that no fit depends on which were asked for."""
        few = () if self._is_slow else tuple(k for k in COMPARED if k <= len(weights))
        refit = cache(lambda own: self.sweep.refit(rows, weights, seed=run.seed, ks=own, n_jobs=1))
        fits = (refit(few if k in few else (k,)).fits[k] for k in ks)
        return [nearest(rows, fit.centers, 1)[0] if fit.labels is None else fit.labels for fit in fits]

    def weights(self, k: int) -> np.ndarray:
        return self.sweep_with(k).fits[k].sizes

    @property
    def reach(self) -> int:
        """How far one extension takes the sweep. An estimator may be slow, so it is never fitted unasked."""
        return min(_REACH, int(self.sweep.ks[-1]) if self._is_slow else self.sweep.n_rows)

    @property
    def _is_slow(self) -> bool:
        return isinstance(self.sweep.clusterer, Estimator)

    def sweep_with(self, k: int) -> Sweep:
        """The sweep itself if it holds k, or else one that does."""
        if k not in self._sweeps:
            if k > self.sweep.ks[-1]:
                self._sweeps[k] = self._further.extend(k)
            else:
                run = replace(self.sweep.run, progress=None)
                self._sweeps[k] = Sweep.fit(self.sweep.rows, [k], self.sweep.clusterer, run)
        return self._sweeps[k]

    @cached_property
    def _drawn(self) -> Drawn:
        size = int(np.clip(_CELLS // self.sweep.n_features, 1000, _ROWS))
        return draw(self.sweep.rows, size, replace(self.sweep.run, progress=None))

    @cached_property
    def _sweeps(self) -> dict[int, Sweep]:
        return dict.fromkeys(self.sweep.fits, self.sweep)

    @cached_property
    def _further(self) -> Sweep:
        """Extended in one step, so that each k gets the same fit whichever k were asked for before."""
        return self.sweep.extend(self.reach)
