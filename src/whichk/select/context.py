"""What the default rule has drawn and built from one set of rows. Nothing else keeps these."""

from functools import cached_property

from whichk.geometry.sampled.graphs import Graphs
from whichk.geometry.sampled.sample import PlacedSample
from whichk.kmeans.fits import Sweep
from whichk.kmeans.ranges import affordable_k
from whichk.select.criteria.fits import FitCriteria, measure_fits
from whichk.select.criteria.peaks import Peaks
from whichk.select.criteria.sample import CleanSample

SAMPLE_ROWS = 4000
RANGES = (20, 45, 110, 220)


def ranges(n_rows: int, n_features: int) -> list[int]:
    """The largest k of each sweep that the rule may try. The last leaves about three rows for a cluster."""
    most = min(max(n_rows // 3, 6), n_rows, affordable_k(n_features))
    return sorted({min(top, most) for top in RANGES})


class Context:
    """The sweep must hold every k from 1."""

    def __init__(self, sweep: Sweep) -> None:
        self.sweep = sweep
        self.sample = sweep.sample(SAMPLE_ROWS)
        self.clean = CleanSample.of(self.sample, SAMPLE_ROWS, sweep.run.random(9))

    @property
    def is_a_few_points(self) -> bool:
        """Whether the rows are copies of a few points. Points that fill a grid are ratings, not clusters."""
        points = self.clean.n_distinct
        ample = points * (2 if points <= 4 else 4)
        return points == 1 or (
            points < RANGES[0] and min(self.sweep.n_rows, self.clean.lattice_points) >= ample
        )

    @cached_property
    def peaks(self) -> Peaks:
        return Peaks.of(self.clean, self.sweep.run.random(10))

    @cached_property
    def placed(self) -> PlacedSample:
        """The rows on which every geometry is fitted and compared."""
        return PlacedSample.of(self.sweep.rows, self.sweep.run)

    @cached_property
    def graphs(self) -> Graphs:
        """The graphs of those rows. At least two of them must differ."""
        return Graphs(self.placed)

    def widen(self, top: int) -> None:
        if top > len(self.sweep.fits):
            self.sweep = self.sweep.extend(top)
            self.sample = self.sweep.sample(SAMPLE_ROWS)  # the same rows, with labels for the further fits

    def measure_fits(self) -> FitCriteria:
        return measure_fits(self.sweep, self.sample, self.clean, self.peaks)
