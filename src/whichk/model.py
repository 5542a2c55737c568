"""A clustering without its input: it labels new rows, and can be saved."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.describe.drift import Baseline, mismatches
from whichk.geometry.base import Assigner
from whichk.io.memory import ArrayTable
from whichk.io.output import PathLike
from whichk.io.sources import open_table
from whichk.io.table import ReadOptions, Table
from whichk.model_file import read_model, write_model
from whichk.prepare.dataset import sample_of
from whichk.prepare.encoder import Encoder
from whichk.prepare.logs import summarise_again
from whichk.prepare.matching import matching_values
from whichk.prepare.transpose import transposed
from whichk.prepare.values import Values
from whichk.rows.base import is_sparse


@dataclass(frozen=True)
class Prediction:
    labels: Any
    table: Table | None  # that the labels go beside
    notes: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Labels new rows as the clustering that it came from would.

    Attributes
    ----------
    k : int
        The number of clusters.
    features : list of str
        The columns that new rows must have.
    centers : ndarray
        The clusters' means, in the input's units.
    """

    encoder: Encoder
    assigner: Assigner
    baseline: Baseline | None = None  # a version 1 file has none

    @property
    def k(self) -> int:
        return len(self.assigner.centers)

    @property
    def features(self) -> list[str]:
        return list(self.encoder.features)

    @property
    def centers(self) -> np.ndarray:
        return self.encoder.restore(self.assigner.centers)

    def predict(self, data: Any, *, transpose: bool = False, force: bool = False, **reading: Any) -> Any:
        """Label new rows.

        Parameters
        ----------
        data : array, data frame, Dask collection or path
            Columns are matched by name where there are names, and otherwise by position.
        transpose : bool
            Label the columns instead of the rows.
        force : bool
            Go on even if a column is empty, or seems to be in another unit.
        **reading
            `sheet`, `delimiter`, `decimal`, `encoding` and `header`, as for `choose_k`.

        Returns
        -------
        array of int
            One label for each row, and -1 for a row with no values. For a Dask collection it is lazy.
        """
        return self.apply(data, ReadOptions(**reading), Run.of(), transpose, force).labels

    def apply(self, data: Any, options: ReadOptions, run: Run, transpose: bool, force: bool) -> Prediction:
        """What `predict` does, with the table that was read and the notes on it."""
        table = open_table(data, options, run, whole=transpose)
        if transpose and table is None:
            data = data.T if is_sparse(data) else ArrayTable(data).array.T
        elif transpose and table:
            table = transposed(table, None, None, options.decimal)
        if (events := self.encoder.events) and table and not all(map(table.match, self.encoder.features)):
            table = summarise_again(table, events, options.decimal, self.encoder.decimal, run)
        parts, notes = matching_values(data, table, self.encoder, options.decimal, run)
        if not force and parts.n_rows:
            self._check(sample_of(parts, len(self.encoder.features), run).features, table)
        labels = parts.then(partial(self._label, n_jobs=1 if parts.streamed else run.n_jobs))
        return Prediction(labels.labels(run), table, notes)

    def _check(self, values: Any, table: Table | None) -> None:
        if not is_sparse(values) and (
            found := mismatches(values, self.encoder, self.assigner.centers, self.baseline)
        ):
            raise ValueError(
                f"{table.source if table else 'The array'} does not fit the model: {'; '.join(found[:3])}. "
                "Mend it, or add --force (force=True) to label the rows anyway."
            )

    def _label(self, part: Values, n_jobs: int) -> np.ndarray:
        return self.assigner.assign(self.encoder.encode(part.features), n_jobs)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `whichk.load` and `whichk predict`.

        Parameters
        ----------
        path : path
            The file appears whole or not at all.
        """
        write_model(self.encoder, self.assigner, self.baseline, path)

    def __repr__(self) -> str:
        return f"Model(k={self.k}, n_features={len(self.features)})"


def load(path: PathLike) -> Model:
    """Read a saved model. The file is plain data: nothing in it is run.

    Parameters
    ----------
    path : path
        A file that `save` or `whichk --save` wrote.

    Returns
    -------
    Model
    """
    return Model(*read_model(path))
