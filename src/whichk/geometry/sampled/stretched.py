"""Stretched clusters: ellipses, fitted by classification EM (Celeux and Govaert 1992)."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any, Self

import numpy as np

from whichk.geometry.means import Summable, covariances, renumbered, squared_spans, whitening, with_products
from whichk.geometry.sampled.placed import NearestPrototype, PlacedAssigner, PlacedGeometry, too_wide_for_sql
from whichk.geometry.sampled.sample import PlacedSample
from whichk.geometry.sampled.space import Space, unit_length
from whichk.geometry.sql import Query, double
from whichk.geometry.ties import distinct
from whichk.kmeans.nearest import nearest
from whichk.prepare.gaps import count_gaps
from whichk.stored import read_array, require

_SETTLED = 0.002  # the share of rows that still move
_FEW_COLUMNS = 12  # a covariance for each cluster needs too many rows beyond this
_NARROW = 12  # directions, in which few topics stand out best
_WIDEST_SQL = 40  # columns, with whose cube the query grows
_BLOCK_CELLS = 1 << 18


@dataclass(eq=False)
class Ellipses(PlacedAssigner):
    """A place z goes to the cluster with the least `|(z - mean) @ whitening|^2 + penalty`."""

    kind = "ellipses"
    means: np.ndarray  # in the space
    whitenings: np.ndarray  # one that all clusters share, or one for each
    penalties: np.ndarray

    @classmethod
    def from_dict(cls, data: dict[str, Any], n_features: int) -> Self:
        centers = read_array(data, "centers", None, n_features)
        space = Space.from_dict(data.get("space"), n_features)
        whitenings = read_array(data, "whitenings", None, space.width, space.width)
        require(len(whitenings) in (1, len(centers)), "whitenings")
        means = read_array(data, "means", len(centers), space.width)
        penalties = read_array(data, "penalties", len(centers))
        return cls(centers, space, means, whitenings, penalties).with_saved_limits(data)

    def assign_places(self, places: np.ndarray) -> np.ndarray:
        return (self._squares(places, relative=True) + self.penalties).argmin(axis=1).astype(np.int32)

    def assign_partial(self, rows: np.ndarray) -> np.ndarray:
        """The likeliest cluster, going by the values that each row has."""
        if self.space.reduces:
            return super().assign_partial(rows)
        gaps, filled = count_gaps(rows), np.where(np.isnan(rows), self.space.origin, rows)
        costs = self._squares(self.space.places(filled), relative=True)
        roots = self.space.matrix @ self.whitenings
        means, precisions = self.space.rows(self.means) - self.space.origin, roots @ roots.swapaxes(1, 2)
        for count in np.unique(gaps).tolist():
            alike = np.flatnonzero(gaps == count)
            n_blocks = len(alike) * len(means) * count**2 // _BLOCK_CELLS + 1
            for block in np.array_split(alike, min(n_blocks, len(alike))):
                costs[block] += _freeing_gaps(rows[block] - self.space.origin, means, precisions).T
        return (costs + self.penalties).argmin(axis=1).astype(np.int32)

    def gaussians(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """In the rows' own columns: the means, the covariances, and the cost of each cluster's size."""
        axes = self.space.rows(np.linalg.pinv(self.whitenings)) - self.space.origin
        spreads = axes.swapaxes(1, 2) @ axes
        return self.space.rows(self.means), spreads, self.penalties - np.linalg.slogdet(spreads)[1]

    def distances(self, rows: Any, labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
        squares, every = self._squares(self.space.places(rows)), np.arange(len(labels))
        own = squares[every, labels]
        squares[groups[labels, None] == groups] = np.inf
        return np.sqrt([own.clip(0), squares.min(axis=1).clip(0)])

    def renumbered(self, order: np.ndarray) -> Self:
        whitenings = self.whitenings[order] if len(self.whitenings) > 1 else self.whitenings
        return replace(self, means=self.means[order], whitenings=whitenings, penalties=self.penalties[order])

    def add_costs(self, query: Query) -> list[int]:
        """Each column in turn adds its cost, and conditions the others on its value. A gap does neither.

        `d_i` is the offset from the mean in column i, and `s_i_j` is a covariance.
        """
        columns, layers, points = query.columns, query.layers, query.points
        if self.space.reduces or len(columns) > _WIDEST_SQL:
            raise too_wide_for_sql(query)
        layers.join(points.name, len(self.centers))
        (means, spreads, priors), width = self.gaussians(), len(columns)
        pairs = list(combinations_with_replacement(range(width), 2))
        layers.select(
            {"cost": double(points(priors))}
            | {f"d_{i}": f"{x} - {points(means[:, i])}" for i, x in enumerate(columns)}
            | {f"s_{i}_{j}": double(points(spreads[:, i, j])) for i, j in pairs},
            query.kept,
        )
        for at in range(width):
            offset, spread = f"d_{at}", f"s_{at}_{at}"
            if_present = f"({spread} + 0 * {offset})"
            layers.select(
                {"cost": f"cost + coalesce({offset} * {offset} / {spread} + ln({spread}), 0)"}
                | {
                    f"d_{i}": f"d_{i} - coalesce({offset} * s_{at}_{i} / {spread}, 0)"
                    for i in range(at + 1, width)
                }
                | {
                    f"s_{i}_{j}": f"s_{i}_{j} - coalesce(s_{at}_{i} * s_{at}_{j} / {if_present}, 0)"
                    for i, j in pairs
                    if i > at
                },
                query.kept,
            )
        return list(range(len(self.centers)))

    def _squares(self, places: np.ndarray, *, relative: bool = False) -> np.ndarray:
        """Rows x clusters. `relative` ones may lack a term that is the same in every cluster."""
        if len(self.whitenings) > 1:
            offsets = ((places - mean) @ each for mean, each in zip(self.means, self.whitenings, strict=True))
            return np.stack([np.einsum("ij,ij->i", each, each) for each in offsets], axis=1)
        white, means = self.whitenings[0], self.means @ self.whitenings[0]
        squares = places @ (-2 * white @ means.T) + (means**2).sum(axis=1)
        return squares if relative else squares + np.square(places @ white).sum(axis=1, keepdims=True)


def _freeing_gaps(rows: np.ndarray, means: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """Clusters x rows: how the costs change once the gaps are no longer held at 0. Each row has as many.

    By the Schur complement, only the small block of each precision that belongs to the gaps is inverted.
    """
    gaps = np.isnan(rows)
    lacking, marks = np.nonzero(gaps)[1].reshape(len(rows), -1), np.packbits(gaps, axis=1)
    first, kinds = distinct(marks.view(f"S{marks.shape[1]}")[:, 0])
    blocks = precisions[:, lacking[first, :, None], lacking[first, None, :]]
    of_rows = np.take_along_axis(np.where(gaps, 0, rows) @ precisions, lacking[None], axis=2)
    pulls = of_rows - (means[:, None] @ precisions)[:, 0, lacking]
    eased = np.einsum("...g,...gh,...h", pulls, np.linalg.inv(blocks)[:, kinds], pulls)
    return np.linalg.slogdet(blocks)[1][:, kinds] - eased


class Stretched(PlacedGeometry):
    """Clusters that some directions set apart better than others."""

    name = "stretched"
    summary = "They are stretched: some directions set them apart better than others."

    def reasons(self, k: int) -> str:
        sizes, means = self.sample.summable.sizes_and_means(renumbered(self.assigned(k)))
        apart = np.sqrt(squared_spans(means @ whitening(self.sample.covariance(sizes, means))).min())
        pair = "the two" if k == 2 else f"the two closest of the {k}"
        return (
            "stretched: some directions set them apart better than others. "
            f"Allowing for that, {pair} lie {apart:.1f} standard deviations apart."
        )


class Shared(Stretched):
    """Ellipses that all have one shape. `start` gives the labels from which the fit at each k sets out."""

    _steps = 5

    def __init__(self, sample: PlacedSample, start: PlacedGeometry, features: Summable | None = None) -> None:
        super().__init__(sample, start.most)
        self._start, self._features = start, features or sample.summable
        self._refined: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def labels(self, k: int) -> np.ndarray:
        return self._at(k)[0]

    def assigned(self, k: int) -> np.ndarray:
        return self._at(k)[1]

    def _at(self, k: int) -> tuple[np.ndarray, np.ndarray]:
        if k not in self._refined:
            self._refined[k] = self.refined(self._start.labels(k), self._steps)
        return self._refined[k]

    def refined(self, labels: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """Fit the ellipses and move rows to the likeliest, in turn, for as long as every cluster lasts.

        Gives the labels of the last fit, and those that its ellipses give.
        """
        moved, _, lasting = self._step(labels)
        for _ in range(steps - 1):
            if not lasting or np.count_nonzero(moved != labels) <= _SETTLED * len(labels):
                break
            labels, (moved, _, lasting) = moved, self._step(moved)
        return labels, moved

    def fitted(self, labels: np.ndarray, centers: np.ndarray) -> Ellipses:
        sizes, means, spreads = self._ellipses(labels)
        penalties = np.linalg.slogdet(spreads)[1] - 2 * np.log(sizes) * self._step(labels)[1]
        return Ellipses(centers, self.sample.space, means, whitening(spreads), penalties)

    def _step(self, labels: np.ndarray) -> tuple[np.ndarray, bool, bool]:
        """Each row's likeliest cluster, whether sizes counted, and whether every cluster keeps two rows.

        Sizes count unless that leaves a cluster fewer.
        """
        sizes, means, spreads = self._ellipses(labels)
        slopes, constants = self._costs(means, spreads)
        for by_size in (True, False):
            moved = self._features.cheapest(slopes, constants - np.log(sizes) if by_size else constants)
            if lasting := bool(np.bincount(moved, minlength=len(sizes)).min() > 1):
                break
        return moved, by_size, lasting

    def _ellipses(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Their sizes, means and covariances."""
        sizes, means = self._features.sizes_and_means(labels)
        return sizes, means, self.sample.covariance(sizes, means)[None]

    def _costs(self, means: np.ndarray, spreads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The negative log likelihoods as slopes on the features and constants, but for a shared term."""
        slopes = np.linalg.solve(spreads[0], means.T).T
        return -slopes, (means * slopes).sum(axis=1) / 2


class Crossing(Shared):
    """Ellipses that each have their own shape, and so may cross. Only for rows of few columns."""

    last_resort = True  # one ellipse inside another can mimic rings
    most_proposed = 12
    _steps = 8

    @classmethod
    def of(cls, sample: PlacedSample, start: PlacedGeometry) -> Self | None:
        if sample.space.width > _FEW_COLUMNS or sample.space.reduces:
            return None
        return cls(sample, start, Summable(with_products(sample.places)))

    def _ellipses(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        (sizes, moments), width = self._features.sizes_and_means(labels), self.sample.space.width
        shared, own = self.sample.covariance(sizes, moments[:, :width]), covariances(moments, width)
        trust = (sizes / (sizes + width))[:, None, None]
        spreads = trust * own + (1 - trust) * shared + 1e-3 * np.diag(shared.diagonal())
        return sizes, moments[:, :width], spreads

    def _costs(self, means: np.ndarray, spreads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        precisions = np.linalg.inv(spreads)
        slopes = np.einsum("kij,kj->ki", precisions, means)
        constants = (means * slopes).sum(axis=1) + np.linalg.slogdet(spreads)[1]
        return np.hstack([-slopes, precisions.reshape(len(means), -1) / 2]), constants / 2


class Narrowed(Stretched):
    """k-means on the first few directions of wide rows of unit length, brought back to unit length."""

    def __init__(self, sample: PlacedSample) -> None:
        space = replace(sample.space, directions=sample.space.directions[:, :_NARROW].copy())
        narrow = replace(sample, space=space, places=unit_length(sample.places[:, :_NARROW]))
        super().__init__(narrow, min(_NARROW, len(narrow)))

    @cached_property
    def _centers(self) -> dict[int, np.ndarray]:
        sweep = self.sample.k_means(list(range(2, self.most + 1)))
        return {k: fit.centers for k, fit in sweep.fits.items()}

    def labels(self, k: int) -> np.ndarray:
        return nearest(self.sample.places, self._centers[k], 1)[0]

    def fitted(self, labels: np.ndarray, centers: np.ndarray) -> NearestPrototype:
        k = len(centers)
        means = self._centers[k] if k > 1 else self.sample.places.mean(axis=0, keepdims=True)
        return NearestPrototype(centers, self.sample.space, means, np.arange(k, dtype=np.int32))
