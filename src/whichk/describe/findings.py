"""Everything that was found about one input. `Result` adds the methods that label, save and draw."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from whichk.describe.profile import Profile
from whichk.describe.refits import Split, find_split
from whichk.geometry.base import Assigner, Geometry
from whichk.geometry.edited import Edited
from whichk.geometry.round import Round
from whichk.geometry.stability import stability
from whichk.kmeans.fits import Sweep
from whichk.kmeans.ranges import is_whole
from whichk.prepare.dataset import Dataset
from whichk.prepare.encoding.steps import Standardise
from whichk.prepare.names import are_one_series, are_times
from whichk.prepare.outcome import Outcome
from whichk.rows.parts import Parts
from whichk.rules import reading
from whichk.rules.choice import Choice, Verdict
from whichk.rules.table import DEFAULT
from whichk.words import Leading, abridge, count, listing

_SERIES_COLUMNS = 7
_LONGEST_NOTE = 200


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    choice: Choice
    sweep: Sweep
    dataset: Dataset
    method: str
    options: dict[str, Any]  # those of `choose_k` that were not at their defaults
    remarks: tuple[str, ...] = ()  # which columns the rule chose, and why
    doubts: tuple[str, ...] = ()  # what another choice of columns would give, to go beside the verdict
    names: tuple[str, ...] = ()
    edited: Edited | None = None  # it stands in for the clusters at its own k
    compared: dict[int, dict[str, Any]] = field(default_factory=dict)  # by k, once `compare` has been asked
    _labelled: dict[int, Parts] = field(default_factory=dict)
    _profiles: dict[int, Profile] = field(default_factory=dict)

    @property
    def k(self) -> int | None:
        """The number of clusters: 1 means none, and None that the rule has no answer."""
        return self.choice.k

    @property
    def verdict(self) -> Verdict:
        return self.choice.verdict

    @property
    def confidence(self) -> float | None:
        """The probability of `k`, for a rule that gives one."""
        return self.choice.confidence

    @property
    def probabilities(self) -> dict[int, float]:
        return self.choice.probabilities

    @property
    def segments(self) -> int | None:
        """A practical count for those who need groups anyway. It equals `k` when that is above 1."""
        return self.choice.segments or self.k

    @property
    def scores(self) -> dict[int, float]:
        return self.choice.scores

    @property
    def explanation(self) -> str:
        return self.choice.explanation

    @property
    def shell_notes(self) -> list[str]:
        """What was done to the data, and what to beware of. Options are named by their flags."""
        left_out = [self.left_out_note] if self.left_out else []
        notes = [
            *self.doubts,
            *self.remarks,
            *left_out,
            *self.dataset.notes,
            *self.sweep.notes,
            *self.choice.notes,
        ]
        return sorted(notes, key=lambda note: not isinstance(note, Leading))

    @property
    def left_out_note(self) -> str:
        """The columns by their reasons. Where there are many, the plan has their names."""
        by_reason = defaultdict(list)
        for name, reason in self.left_out.items():
            by_reason[reason].append(name)
        named = "; ".join(f"{listing(names)} ({reason})" for reason, names in by_reason.items())
        if len(named) <= _LONGEST_NOTE:
            return f"Left out {named}." if named else ""
        groups = (
            f"{abridge(names[0], 30) if len(names) == 1 else count(len(names), 'column')} ({reason})"
            for reason, names in by_reason.items()
        )
        return f"Left out {'; '.join(groups)}. The plan names each."

    @cached_property
    def votes(self) -> dict[str, int | None]:
        """The k of the chosen rule and of each cheap one."""
        return self._poll(everything=False)

    @cached_property
    def all_votes(self) -> dict[str, int | None]:
        """The k of every rule, the resampling ones included."""
        return self._poll(everything=True)

    @property
    def source(self) -> str:
        """The name of the file, or "the array" or "the data frame"."""
        return self.dataset.source

    @property
    def n_rows(self) -> int:
        return self.dataset.n_rows

    @property
    def features(self) -> list[str]:
        return self.dataset.features

    @property
    def left_out(self) -> dict[str, str]:
        """The other columns, each with its reason."""
        return self.dataset.left_out

    @property
    def standardised(self) -> bool:
        return self.dataset.encoder.step(Standardise) is not None

    @property
    def strays(self) -> np.ndarray:
        """The positions of the rows that were set aside from the fit, and labelled afterwards."""
        return self.dataset.row_filter.strays

    @property
    def seed(self) -> int:
        return self.sweep.run.seed

    @cached_property
    def round(self) -> Round:
        """The k-means fits at any k, within the sweep or beyond it."""
        return self.choice.geometry if isinstance(self.choice.geometry, Round) else Round(self.sweep)

    @property
    def fitted(self) -> Geometry:
        """The geometry that won, at any k."""
        return self.edited or self.unedited

    @property
    def unedited(self) -> Geometry:
        return self.choice.geometry or self.round

    def fitted_at(self, k: int) -> Geometry:
        return self.edited_at(k) or self.unedited

    @property
    def keeps_to_round(self) -> bool:
        """Whether the user has said how to fit, or asked for a rule that knows only k-means."""
        asked = self.options.get("geometry") == "round" or self.options.keys() & {"estimator", "search"}
        return bool(asked) or self.method != DEFAULT.name

    @cached_property
    def outcome(self) -> Outcome | None:
        return self.dataset.outcome

    @property
    def geometry(self) -> str:
        """The kind of cluster that won."""
        return self.fitted.name

    @property
    def levels(self) -> list[int]:
        """Each k that is a fair answer, from coarse to fine. `k` is one of them."""
        return sorted({*self.choice.levels, self.k}) if self.k else []

    @property
    def reach(self) -> int:
        """The largest k that the report offers, unless the sweep went further."""
        return self.round.reach

    def assigner(self, k: int | None) -> Assigner:
        if not is_whole(k):
            raise TypeError(f"k must be a whole number, not {k!r}.")
        if not 1 <= k <= self.sweep.n_rows:
            raise ValueError(f"k must be from 1 to the number of rows, {self.sweep.n_rows:,}, not {k}.")
        return self.fitted.at(int(k))

    @cached_property
    def is_series(self) -> bool:
        """Whether the features are steps of one measure, such as 1960, 1961, ..., best drawn as lines."""
        if (
            self.dataset.encoder.categories
            or self.dataset.described.keys
            or self.dataset.described.vector
            or self.dataset.sparse
            or len(self.features) < _SERIES_COLUMNS
            or self.standardised
            or not are_one_series(self.features)
        ):
            return False
        if are_times(self.features):
            return True
        # Embeddings and word counts have numbered columns too, but no step resembles the one before it.
        offsets = self.sweep.centers(self.sweep.ks[-1]) - self.sweep.whole.centers
        return bool(np.sum(offsets[:, 1:] * offsets[:, :-1]) > 0.5 * np.sum(offsets**2))

    def names_at(self, k: int) -> tuple[str, ...]:
        """The names of the clusters, which belong to one k."""
        return self.names if len(self.names) == k else ()

    def given_names(self, k: int) -> list[str]:
        """A name for each cluster at k, which is blank for one that goes by its number."""
        return ["" if name == str(i) else name for i, name in enumerate(self.names_at(k) or [""] * k)]

    def with_names(self, names: Iterable[str] | Mapping[int, str], k: int) -> Self:
        if isinstance(names, str):
            raise TypeError(f"Give a list of {k} names, one for each cluster.")
        if isinstance(names, Mapping) and not names.keys() <= set(range(k)):
            raise ValueError(
                f"The names must be for clusters from 0 to {k - 1}, not {listing(map(str, names))}."
            )
        listed = [names.get(i, i) for i in range(k)] if isinstance(names, Mapping) else list(names)
        texts = tuple(str(name).strip() for name in listed)
        if len(texts) != k or not all(texts):
            raise ValueError(
                f"Give {k} names, one for each cluster in the order of their numbers, not: {listing(texts)}."
            )
        return replace(self, names=texts, _profiles={})

    def without_names(self) -> Self:
        return replace(self, names=(), _profiles={}) if self.names else self

    def with_edits(self, edited: Edited | None, names: tuple[str, ...] = ()) -> Self:
        return replace(self, edited=edited, names=names, _profiles={}, _labelled={})

    def without_edits(self) -> Self:
        """And without the names, which were those of the edited clusters."""
        return self.with_edits(None) if self.edited else self

    def edited_at(self, k: int) -> Edited | None:
        return self.edited if self.edited and k == self.edited.k else None

    def k_before_edits(self, k: int) -> int:
        return edited.start if (edited := self.edited_at(k)) else k

    def labelled_at(self, k: int) -> Parts:
        """Each part of the input with its labels at k. Rows in memory are labelled only once."""
        if k not in self._labelled:
            self._labelled[k] = self.assigner(k).label(self.dataset)
        return self._labelled[k]

    def profile_at(self, k: int) -> Profile:
        """The profile of the clusters at k, from one pass over all the rows."""
        if k not in self._profiles:
            assigner, labelled = self.assigner(k), self.labelled_at(k)
            self._profiles[k] = Profile(self.dataset, assigner, labelled, self.is_series, self.names_at(k))
        return self._profiles[k]

    def stability_at(self, k: int) -> np.ndarray:
        """For each cluster at k, the mean Jaccard index with its match in refits on resampled rows."""
        return stability(self.sweep, self.fitted_at(k), k)

    def split_at(self, k: int) -> Split | None:
        """What changes from k to k + 1 clusters. None if they are edited, or no rows are left to part."""
        if k >= self.sweep.n_rows or self.fitted_at(k) is self.edited:
            return None
        return find_split(self.dataset, self.sweep, self.assigner(k), self.unedited.at(k + 1))

    def _poll(self, everything: bool) -> dict[str, int | None]:
        k_min, k_max = self.options.get("k_min"), self.options.get("k_max")
        if self.sweep.ks[-1] > DEFAULT.span(self.sweep.n_rows)[1]:
            k_max = int(self.sweep.ks[-1])
        own = {self.method: self.k}
        return own | reading.votes(self.sweep, everything, k_min=k_min, k_max=k_max) | own
