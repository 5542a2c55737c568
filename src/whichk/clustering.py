"""The clusters at one k: an encoder and an assigner, applied to the input."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from operator import add, itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from whichk.describe import edits
from whichk.describe.findings import Findings
from whichk.describe.labelled import labelled_rows
from whichk.describe.profile import Profile
from whichk.describe.refits import Split
from whichk.geometry.base import Assigner
from whichk.geometry.labelled import Labelled
from whichk.io.output import PathLike, check_output
from whichk.kmeans.nearest import nearest
from whichk.prepare.values import Values
from whichk.rows.base import Chunk
from whichk.rows.parts import Parts

if TYPE_CHECKING:  # a run that only labels its rows loads none of these
    from whichk.model import Model
    from whichk.tree import Tree
    from whichk.views.profile_table import ProfileTable


class Clustering(Labelled):
    """The clusters at one k, as `Result.at` gives them. They are numbered by falling size.

    Attributes
    ----------
    k : int
    labels : array of int
        One for each input row, and -1 for a row with no values. For a Dask collection it is lazy.
    strength : array of float
        How firmly each row belongs to its cluster, from 0 to 1.
    outliers : array of bool
        Whether each row is far from every cluster. It still has a label.
    centers : ndarray
        The clusters' means, in the input's units.
    sizes : ndarray of int
        The number of rows with each label.
    stability : ndarray of float
        For each cluster, the mean Jaccard index with its match in refits on resampled rows.
    breaks : ndarray of float
        Where one column is clustered, the borders between the clusters, rising.
    split : Split or None
        What changes at k + 1: which cluster splits, and by what. It prints as a sentence. Edited clusters
        have none.
    names : list of str or None
        Those that `named` gave.
    inertia : float
        The sum of squared distances to the centres, in encoded units, over the rows that were fitted.
    """

    def __init__(self, findings: Findings, k: int) -> None:
        self._findings, self._dataset, self._run = findings, findings.dataset, findings.dataset.run
        self._assigner, self.k = findings.assigner(k), int(k)

    @cached_property
    def model(self) -> "Model":
        from whichk.describe.drift import Baseline
        from whichk.model import Model

        baseline = Baseline.of_dataset(self._dataset, self._assigner)
        return Model(self._dataset.encoder, self._assigner, baseline, self._findings.names_at(self.k))

    def labelled(self) -> Any:
        """The input's rows with a column `cluster`, which is -1 for a row with no values.

        Returns
        -------
        data frame
            Of the kind that came in, and lazy for Dask. A file or an array gives a pandas frame.
        """
        return labelled_rows(self._dataset, self._assigner, lambda: self.labels, self.names)

    def label_chunks(self) -> Iterator[np.ndarray]:
        """The labels in order, a part at a time where the data is streamed."""
        return self._pairs.then(itemgetter(1)).outcomes(self._run, "Labelling")

    @property
    def centers(self) -> np.ndarray:
        """An array's keep every column: in those that are not clustered, they are the clusters' means."""
        dataset, centers = self._dataset, self._dataset.encoder.restore(self._assigner.centers)
        if dataset.whole is not None and dataset.left_out:
            others = [place for place, each in enumerate(dataset.plan) if each.use != "cluster"]
            sums = self._pairs.then(partial(_sums, others, self.k)).fold(add, self._run, "Counting")
            centers[:, others] = np.divide(sums[0], sums[1], out=centers[:, others], where=sums[1] > 0)
        return centers

    @property
    def sizes(self) -> np.ndarray:
        return self.profile().sizes.copy()

    @property
    def inertia(self) -> float:
        if self._findings.fitted_at(self.k) is self._findings.round:
            return self._findings.round.sweep_with(self.k).fits[self.k].inertia
        return self._dataset.rows.fold(partial(_inertia, self._assigner), add, self._dataset.run, self.k)

    @property
    def names(self) -> list[str] | None:
        return list(self._findings.names_at(self.k)) or None

    @property
    def stability(self) -> np.ndarray:
        return self._findings.stability_at(self.k)

    @property
    def breaks(self) -> np.ndarray:
        return self.profile().breaks.copy()

    @property
    def split(self) -> Split | None:
        return self._findings.split_at(self.k)

    def named(self, names: Iterable[str] | Mapping[int, str]) -> "Clustering":
        """The same clusters with names, which reach `labelled`, the profile, the model and its SQL.

        Parameters
        ----------
        names : list of str, or dict
            One for each cluster in the order of their numbers, or names by number for some of them.

        Returns
        -------
        Clustering
        """
        return Clustering(self._findings.with_names(names, self.k), self.k)

    def merged(self, *clusters: int) -> "Clustering":
        """The clustering in which these clusters are one. Like any other, it is numbered by falling size.

        Parameters
        ----------
        *clusters : int
            Two or more of their numbers.

        Returns
        -------
        Clustering
        """
        return _edited(edits.merged(self._findings, self.k, *clusters))

    def divided(self, cluster: int, k: int | None = None) -> "Clustering":
        """The clustering in which one cluster is cut by a fit to its own rows. The others keep theirs.

        Parameters
        ----------
        cluster : int
        k : int, optional
            The number of parts. The default is that of the clusters within it, or 2 if it has none.

        Returns
        -------
        Clustering
        """
        return _edited(edits.divided(self._findings, self.k, cluster, k))

    def tree(self, leaves: int | None = None) -> "Tree":
        """A short decision tree that gives most rows their cluster.

        Parameters
        ----------
        leaves : int, optional
            The most that it may have. By default it stops where a leaf adds little, or at 12 or twice k.

        Returns
        -------
        Tree
        """
        from whichk.describe.branches import grow
        from whichk.tree import Tree

        return Tree(grow(self.profile(), leaves), self._findings.names_at(self.k))

    def profile_table(self, *, members: bool = True) -> list[dict[str, Any]]:
        """The whole profile as flat rows, ready for any data frame's constructor.

        Parameters
        ----------
        members : bool
            Give the figures of clusters of under five rows too.

        Returns
        -------
        list of dict
            A row for each figure of each column, with the columns that separate the clusters most first.
        """
        return self._table(members).records()

    def save_profile(self, path: PathLike, *, members: bool = False) -> None:
        """Write the whole profile.

        Parameters
        ----------
        path : path
            A .csv file, or a .xlsx workbook.
        members : bool
            Give the figures of clusters of under five rows too.
        """
        self._table(members).write(path, self._dataset.inputs)

    def to_sql(self, table: str, *, as_of: Any = None) -> str:
        """A query that labels the rows of a database table. See `Model.to_sql`."""
        return self.model.to_sql(table, as_of=as_of)

    def profile(self) -> Profile:
        """Each cluster's size, medians, distinguishing features and left-out columns."""
        return self._findings.profile_at(self.k)

    def predict(self, data: Any, **reading: Any) -> np.ndarray:
        """Label new rows. See `Model.predict`."""
        return self.model.predict(data, **reading)

    def save(self, path: PathLike) -> None:
        """Write a model for `whichk.load`. See `Model.save`."""
        check_output(path, self._dataset.inputs)
        self.model.save(path)

    def _table(self, members: bool) -> "ProfileTable":
        from whichk.describe.whole_profile import whole_profile
        from whichk.views.profile_table import ProfileTable

        return ProfileTable(self.profile(), whole_profile(self.profile()), self.stability, members)

    @property
    def _pairs(self) -> Parts:
        return self._findings.labelled_at(self.k)

    def __repr__(self) -> str:
        return f"Clustering(k={self.k})"


def _edited(findings: Findings) -> Clustering:
    assert findings.edited is not None
    return Clustering(findings, findings.edited.k)


def _inertia(assigner: Assigner, chunk: Chunk) -> float:
    labels, total = assigner.assign(chunk.X, 1), 0.0
    for cluster, center in enumerate(assigner.centers):
        if len(rows := np.flatnonzero(labels == cluster)):
            costs = nearest(chunk.X[rows], center[None], 1)[1]
            total += costs.sum() if chunk.weights is None else costs @ chunk.weights[rows]
    return float(total)


def _sums(columns: list[int], k: int, pair: tuple[Values, np.ndarray]) -> np.ndarray:
    """For each cluster and each of these columns: the weighted sum of its values, and their weight."""
    part, labels = pair
    values, sums = part.features[:, columns], np.zeros((2, k, len(columns)))
    weights = np.ones(len(part)) if part.weights is None else part.weights
    for cluster in range(k):
        own, own_weights = values[labels == cluster], weights[labels == cluster]
        sums[:, cluster] = own_weights @ np.nan_to_num(own), own_weights @ ~np.isnan(own)
    return sums
