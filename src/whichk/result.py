"""What `choose_k` hands back."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from whichk.clustering import Clustering
from whichk.describe.comparison import compare
from whichk.describe.findings import Findings
from whichk.describe.flags import in_python
from whichk.describe.profile import Profile
from whichk.describe.refits import Split
from whichk.io.output import PathLike
from whichk.prepare.plan import Plan
from whichk.prepare.plan_file import write_plan
from whichk.stored import plain
from whichk.words import public

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from whichk.tree import Tree
    from whichk.views.widget import Chooser


class Result(Findings):
    """The chosen k, the reasons for it, and the clusters. Whatever costs time is computed on first use.

    Attributes
    ----------
    k : int or None
        The number of clusters: 1 means none, and None that the rule has no answer.
    verdict : {"clear", "ambiguous", "no_clusters", "other_shapes"}
    confidence : float or None
        The probability of `k`, for a rule that gives one.
    segments : int or None
        A practical count for those who need groups anyway. It equals `k` when that is above 1.
    geometry : str
        The kind of cluster that won.
    levels : list of int
        Each k that is a fair answer, from coarse to fine.
    explanation : str
        Why this k, in words.
    notes : list of str
        What was done to the data, and what to beware of.
    labels, strength, outliers, centers, sizes, stability, breaks, split
        Those of the `Clustering` at `k`.
    features, left_out
        The columns that were clustered, and the others with their reasons.
    plan : Plan
        A record for each column: what it is, what was done with it, and why.
    sweep : Sweep
        The k-means fits, in encoded units.
    """

    @property
    def notes(self) -> list[str]:
        """What was done to the data, and what to beware of."""
        return list(map(in_python, self.shell_notes))

    def at(self, k: int | None) -> Clustering:
        """The clusters for any k. One that the sweep lacks is fitted now.

        Parameters
        ----------
        k : int
            From 1 to the number of rows.

        Returns
        -------
        Clustering
        """
        k = len(self.assigner(k).centers)
        if not self.fitted_at(k).holds(k):
            raise ValueError(
                f"No fit has {k} clusters that each hold {100 * self.options['min_share']:g}% of the rows. "
                "Lower k or min_share."
            )
        return self._clusterings.setdefault(k, Clustering(self, k))

    def compare(self) -> list[dict[str, Any]]:
        """The counts side by side: each k from 2 to 8, each of the `levels`, and `segments`.

        Returns
        -------
        list of dict
            With `k`, its `smallest_share` of the rows, the `least_stability` of its clusters, their
            `separation`, which is the mean strength of the rows, and `outcome`: the share of that column's
            variation that lies between them, or None without one.
        """
        return compare(self)

    def merged(self, *clusters: int) -> Clustering:
        """The clusters, or the segments, with these as one. See `Clustering.merged`."""
        return self._segments.merged(*clusters)

    def divided(self, cluster: int, k: int | None = None) -> Clustering:
        """The clusters, or the segments, with this one cut into parts. See `Clustering.divided`."""
        return self._segments.divided(cluster, k)

    def tree(self, leaves: int | None = None) -> "Tree":
        """A short decision tree for the clusters, or the segments. See `Clustering.tree`."""
        return self._segments.tree(leaves)

    @property
    def labels(self) -> Any:
        """One for each input row; -1 for a row with no values."""
        return self._chosen.labels

    @property
    def strength(self) -> Any:
        """How firmly each row belongs to its cluster, from 0 to 1."""
        return self._chosen.strength

    @property
    def outliers(self) -> Any:
        """Whether each row is far from every cluster."""
        return self._chosen.outliers

    @property
    def centers(self) -> np.ndarray:
        """In the input's units."""
        return self._chosen.centers

    @property
    def sizes(self) -> np.ndarray:
        return self._chosen.sizes

    def labelled(self) -> Any:
        """The input's rows with a column `cluster`. See `Clustering.labelled`."""
        return self._chosen.labelled()

    @property
    def stability(self) -> np.ndarray:
        """For each cluster, the mean Jaccard index with its match in refits on resampled rows."""
        return self._chosen.stability

    @property
    def breaks(self) -> np.ndarray:
        """Where one column is clustered, the borders between the clusters, rising."""
        return self._chosen.breaks

    @property
    def split(self) -> Split | None:
        """What changes at k + 1: which cluster splits, and by what."""
        return self._chosen.split

    def named(self, names: Iterable[str] | Mapping[int, str], *, k: int | None = None) -> "Result":
        """The same result with names for its clusters, which reach labels files, profile, report and model.

        Its labels, and all else that is of one k, are those of the clusters that were named.

        Parameters
        ----------
        names : list of str, or dict
            One for each cluster in the order of their numbers, or names by number for some of them.
        k : int, optional
            Name the clusters at this k. The default is `segments`, which is `k` wherever there are clusters.

        Returns
        -------
        Result
        """
        return self.with_names(names, self.at(k or self.segments).k)

    def profile_table(self, *, members: bool = True) -> list[dict[str, Any]]:
        """The whole profile as flat rows. See `Clustering.profile_table`."""
        return self._chosen.profile_table(members=members)

    def save_profile(self, path: PathLike, *, members: bool = False) -> None:
        """Write the whole profile as .csv or .xlsx. See `Clustering.save_profile`."""
        self._chosen.save_profile(path, members=members)

    @cached_property
    def plan(self) -> Plan:
        return Plan([*self.dataset.draft.sources, *self.dataset.plan.folded()])

    def save_plan(self, path: PathLike) -> None:
        """Write the plan, to be edited in a spreadsheet and given back as `plan`.

        Parameters
        ----------
        path : path
            A .csv file.
        """
        write_plan(self.plan, path, self.dataset.inputs)

    def to_sql(self, table: str, *, as_of: Any = None) -> str:
        """A query that labels the rows of a database table. See `Model.to_sql`."""
        if self._chosen.k == 1:
            raise ValueError(
                "There are no clusters, so the query would put every row in cluster 0. "
                "For the segments, use result.at(result.segments).to_sql(table)."
            )
        return self._chosen.to_sql(table, as_of=as_of)

    def profile(self) -> Profile:
        """Each cluster's size, medians, distinguishing features and left-out columns."""
        return self._chosen.profile()

    def predict(self, data: Any, **reading: Any) -> np.ndarray:
        """Label new rows. See `Model.predict`."""
        return self._chosen.predict(data, **reading)

    def save(self, path: PathLike) -> None:
        """Write a model for `whichk.load`. See `Model.save`."""
        self._chosen.save(path)

    def to_dict(
        self, k: int | None = None, *, every_rule: bool = False, members: bool = False
    ) -> dict[str, Any]:
        """The result as plain data, ready for JSON.

        Parameters
        ----------
        k : int, optional
            Profile the clusters at this k, instead of at `segments`.
        every_rule : bool
            Give the votes of the slow rules too.
        members : bool
            Name some members of each cluster, describe the smallest clusters, and let notes quote the input.

        Returns
        -------
        dict
        """
        k = self._k_by_hand(k)
        shown = k or self.segments
        summary = {
            "k": k or self.k,
            "verdict": self.verdict,
            "confidence": self.probabilities.get(k) if k else self.confidence,
            "segments": shown,
            "geometry": self.geometry,
            "levels": self.levels,
            "stability": self.stability_at(shown) if shown else [],
            "edits": self.edited.edits if self.edited else [],
            "comparison": self.compare() if self.outcome else None,
            "method": self.method,
            "method_k": self.k,
            "explanation": self.explanation,
            "source": self.source,
            "rows": self.n_rows,
            "features": self.features,
            "left_out": self.left_out,
            "column_labels": dict(self.dataset.described.labels),
            "standardised": self.standardised,
            "strays": self.strays.tolist(),
            "seed": self.seed,
            "ks": self.sweep.ks.tolist(),
            "inertia": self.sweep.inertia.tolist(),
            "scores": self.scores,
            "probabilities": self.probabilities,
            "votes": self.all_votes if every_rule else self.votes,
            "notes": self.shell_notes if members else list(map(public, self.shell_notes)),
            "clusters": [asdict(each if members else each.anonymous()) for each in self.at(shown).profile()]
            if shown
            else [],
        }
        return plain(summary)

    def plot(
        self,
        kind: str | None = None,
        *,
        ax: "Axes | None" = None,
        k: int | None = None,
        log: bool | None = None,
        every_rule: bool = False,
        path: PathLike | None = None,
    ) -> Any:
        """Draw the overview, or one plot.

        Parameters
        ----------
        kind : str, optional
            "overview", "elbow", "probabilities", "votes", "scatter", "silhouette", "profiles" or "splits".
        ax : Axes, optional
            Draw one plot on these axes.
        k : int, optional
            Show this k, whatever the rule says.
        log : bool, optional
            Draw the curve on a log scale. The default does so where a plain one would hide the bend.
        every_rule : bool
            Show the votes of the slow rules too.
        path : path, optional
            Write a .png, .svg or .pdf file.

        Returns
        -------
        Figure or Axes
            The figure of the overview, or the axes of one plot.
        """
        from whichk.views.plots import plot_result

        return plot_result(self, kind, ax, self._k_by_hand(k), log, every_rule, path)

    def report(self, path: PathLike, *, k: int | None = None, members: bool = False) -> None:
        """Write one interactive HTML file that works offline.

        Parameters
        ----------
        path : path
        k : int, optional
            Open at this k, in Manual mode.
        members : bool
            Name some members of each cluster, describe the smallest clusters, and let notes quote the input.
        """
        from whichk.views.report import write_report

        write_report(self, path, self._k_by_hand(k), members=members)

    def widget(self, *, k: int | None = None) -> "Chooser":
        """The report in a notebook. Its `k` and `labels` follow the controls.

        Parameters
        ----------
        k : int, optional
            Open at this k, in Manual mode.
        """
        from whichk.views.widget import Chooser

        return Chooser(self, Clustering, self._k_by_hand(k))

    def _repr_html_(self) -> str:
        from whichk.views.notebook import summary

        return summary(self)

    def __repr__(self) -> str:
        confidence = "" if self.confidence is None else f", confidence={self.confidence:.2f}"
        return f"Result(k={self.k}, verdict={self.verdict!r}{confidence}, method={self.method!r})"

    @property
    def _chosen(self) -> Clustering:
        if self.k is None and not self.names:
            raise ValueError(
                f"{self.method} chose no k, so there are no clusters. Choose one with result.at(k)."
            )
        return self.at(len(self.names) or self.k)

    @property
    def _segments(self) -> Clustering:
        return self._chosen if self.names or not self.segments else self.at(self.segments)

    def _k_by_hand(self, k: int | None) -> int | None:
        """`k`, or else the number of names, unless that is the count which is on show anyway."""
        return len(self.names) if k is None and len(self.names) not in (0, self.segments) else k

    @cached_property
    def _clusterings(self) -> dict[int, Clustering]:
        return {}
