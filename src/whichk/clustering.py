"""The clusters at one k: an encoder and an assigner, applied to the input."""

from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from whichk.describe.findings import Findings
from whichk.describe.profile import Profile
from whichk.geometry.base import Assigner
from whichk.io.output import PathLike, check_output
from whichk.model import Model
from whichk.rows.parts import Parts


class Clustering:
    """The clusters at one k, as `Result.at` gives them. They are numbered by falling size.

    Attributes
    ----------
    k : int
    labels : array of int
        One for each input row, and -1 for a row with no values. For a Dask collection it is lazy.
    centers : ndarray
        The clusters' means, in the input's units.
    sizes : ndarray of int
        The number of rows with each label.
    inertia : float
        The sum of squared distances to the centres, in encoded units, over the rows that were fitted.
    """

    def __init__(self, findings: Findings, assigner: Assigner) -> None:
        self._findings, self._dataset = findings, findings.dataset
        self.model = Model(self._dataset.encoder, assigner)
        self.k = self.model.k

    @cached_property
    def labels(self) -> Any:
        return self._label_parts.labels(self._dataset.run)

    def label_chunks(self) -> Iterator[np.ndarray]:
        """The labels in order, a part at a time where the data is streamed."""
        return self._label_parts.outcomes(self._dataset.run, "Labelling")

    @property
    def centers(self) -> np.ndarray:
        return self.model.centers

    @property
    def sizes(self) -> np.ndarray:
        return self.profile().sizes.copy()

    @property
    def inertia(self) -> float:
        return self._findings.round.sweep_with(self.k).fits[self.k].inertia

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

    @property
    def _label_parts(self) -> Parts:
        return self.model.assigner.label(self._dataset).then(itemgetter(1))

    def __repr__(self) -> str:
        return f"Clustering(k={self.k})"
