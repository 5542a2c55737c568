"""A clustering without its input: it labels new rows, and can be saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from whichk.compute.threads import Progress, Run
from whichk.describe.drift import Baseline, drift, mismatches
from whichk.describe.flags import in_python
from whichk.geometry.base import Assigner
from whichk.geometry.labelled import Labelled
from whichk.io.output import PathLike
from whichk.io.table import Table
from whichk.model_file import read_model, write_model
from whichk.prepare.dataset import encoded, labelled_parts
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.new_rows import NewRows, read_rows
from whichk.prepare.values import sample_of
from whichk.rows.base import is_sparse
from whichk.rows.parts import Parts


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Labelled):
    """New rows under a model. Each attribute is computed on first use.

    Attributes
    ----------
    labels, strength, outliers
        For each row, as on a `Clustering`.
    drift : dict
        For each column that has moved, and for "cluster" and "outliers", what changed.
    moves : list of dict, or None
        For a log that reaches back to the model's own days: how many ids went `from` each cluster `to` each,
        as `count`. Those that are new come from None.
    notes : list of str
        What was done to the data.
    """

    model: "Model"
    rows: NewRows
    sample: Any  # of their features
    _run: Run

    @property
    def notes(self) -> list[str]:
        return list(map(in_python, self.rows.notes))

    @cached_property
    def drift(self) -> dict[str, str]:
        model = self.model
        if self.sample is None:
            return {}
        new = Baseline.of(model.encoder.encode(self.sample), model.assigner)
        return drift(model.baseline, new, model.encoder, model.names)

    @cached_property
    def moves(self) -> list[dict[str, Any]] | None:
        if not (then := self.rows.log and self.rows.log.then()):
            return None
        (table, rows), k = then, self.model.k
        before = np.full(len(self.labels), k)
        before[rows] = self.model.predict(table, force=True)
        known = (before >= 0) & (self.labels >= 0)
        counts = np.bincount(before[known] * k + self.labels[known], minlength=(k + 1) * k).reshape(-1, k)
        return [
            {"from": None if old == k else old, "to": new, "count": int(counts[old, new])}
            for old, new in np.argwhere(counts).tolist()
        ]

    @property
    def _assigner(self) -> Assigner:  # type: ignore[override]
        return self.model.assigner

    @cached_property
    def _pairs(self) -> Parts:
        parts = self.rows.parts.then(partial(encoded, self.model.encoder))
        return labelled_parts(parts, self._assigner.assign, self._run)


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
    names : tuple of str
        The clusters' names, if they were given any.
    """

    encoder: Encoder
    assigner: Assigner
    baseline: Baseline | None = None  # a version 1 file has none
    names: tuple[str, ...] = ()

    @property
    def k(self) -> int:
        return len(self.assigner.centers)

    @property
    def features(self) -> list[str]:
        return list(self.encoder.features)

    @property
    def centers(self) -> np.ndarray:
        return self.encoder.restore(self.assigner.centers)

    def predict(
        self,
        data: Any,
        *,
        transpose: bool = False,
        force: bool = False,
        as_of: Any = None,
        text: str | None = None,
        embedder: PathLike | None = None,
        **reading: Any,
    ) -> Any:
        """Label new rows.

        Parameters
        ----------
        data : array, data frame, Dask collection or path
            Columns are matched by name where there are names, and otherwise by position.
        transpose : bool
            Label the columns instead of the rows.
        force : bool
            Go on even if a column is empty or seems to be in another unit, or a log is too short.
        as_of : date or str, optional
            For a model of a log, the day that counts as today. The default is the later of the model's own
            day and the log's last.
        text : str, optional
            For a model of texts, their column. Giving it also allows the embedder to be downloaded.
        embedder : path, optional
            For a model of texts, the folder that holds its embedder.
        **reading
            `sheet`, `delimiter`, `decimal`, `encoding` and `header`, as for `choose_k`.

        Returns
        -------
        array of int
            One label for each row, and -1 for a row with no values. For a Dask collection it is lazy.
        """
        return self.score(
            data, transpose=transpose, force=force, as_of=as_of, text=text, embedder=embedder, **reading
        ).labels

    def score(
        self,
        data: Any,
        *,
        transpose: bool = False,
        force: bool = False,
        as_of: Any = None,
        text: str | None = None,
        embedder: PathLike | None = None,
        progress: Progress | None = None,
        **reading: Any,
    ) -> Prediction:
        """Label new rows as `predict` does, and say how well they fit.

        Parameters
        ----------
        data, transpose, force, as_of, text, embedder, **reading
            As for `predict`.
        progress : callable, optional
            Called now and then with a stage's name, the work done and the work in all.

        Returns
        -------
        Prediction
        """
        run = Run.of(progress=progress)
        rows = read_rows(self.encoder, data, run, transpose, force, as_of, text, embedder, **reading)
        sample = sample_of(rows.parts, len(self.features), run).features if rows.parts.n_rows else None
        if not force and sample is not None:
            self._check(sample, rows.table)
        return Prediction(self, rows, sample, run)

    def to_sql(self, table: str | Sequence[str], *, as_of: Any = None) -> str:
        """A query that labels the rows of a database table as `predict` would.

        Parameters
        ----------
        table : str
            The table's name, or a list of the schema's name and the table's. It is quoted, never run.
        as_of : date or str, optional
            For a model of a log, which the query sums up, as for `predict`.

        Returns
        -------
        str
            A SELECT of all the table's columns and `cluster`, for DuckDB, SQLite and PostgreSQL.
        """
        from whichk.describe.sql import labelling_query

        return labelling_query(self.encoder, self.assigner, self.names, table, as_of)

    def _check(self, values: Any, table: Table | None) -> None:
        if not is_sparse(values) and (
            found := mismatches(values, self.encoder, self.assigner.centers, self.baseline)
        ):
            raise ValueError(
                f"{table.source if table else 'The array'} does not fit the model: {'; '.join(found[:3])}. "
                "Mend it, or add --force (force=True) to label the rows anyway."
            )

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `whichk.load` and `whichk predict`.

        Parameters
        ----------
        path : path
            The file appears whole or not at all.
        """
        write_model(self.encoder, self.assigner, self.baseline, self.names, path)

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
