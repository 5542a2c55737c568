"""Round clusters: those of a sweep of k-means, or of the estimator that stands in for it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whichk.geometry.base import Assigner, Geometry, NearestCenter
from whichk.geometry.estimator import Estimator, EstimatorAssigner
from whichk.kmeans.fits import Sweep

_REACH = 50


@dataclass(eq=False)
class Round(Geometry):
    name = "round"
    sweep: Sweep

    def at(self, k: int) -> Assigner:
        fit = self.sweep_with(k).fits[k]
        return NearestCenter(fit.centers) if fit.labels is None else EstimatorAssigner(fit)

    def weights(self, k: int) -> np.ndarray:
        return self.sweep_with(k).fits[k].sizes

    @property
    def reach(self) -> int:
        """How far one extension takes the sweep. An estimator may be slow, so it is never fitted unasked."""
        slow = isinstance(self.sweep.clusterer, Estimator)
        return min(_REACH, int(self.sweep.ks[-1]) if slow else self.sweep.n_rows)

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
    def _sweeps(self) -> dict[int, Sweep]:
        return dict.fromkeys(self.sweep.fits, self.sweep)

    @cached_property
    def _further(self) -> Sweep:
        """Extended in one step, so that each k gets the same fit whichever k were asked for before."""
        return self.sweep.extend(self.reach)
