"""Tables whose rows are clustered by a matrix beside them: embedded texts, or the sparse counts of cells."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from operator import methodcaller
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.embedding import DEFAULT_MODEL, MOST_TEXTS, Embedder, SentenceModel
from whichk.io.table import Table
from whichk.prepare.columns import Columns
from whichk.prepare.schema import Schema, Selection
from whichk.rows.parts import Parts


def beside_vectors(
    table: Table, selection: Selection, weights: Any, decimal: str | None, run: Run
) -> tuple[Schema, Parts]:
    """The table's own columns only describe the clusters."""
    if selection.columns is not None or selection.transpose or selection.per:
        raise ValueError(
            "--columns, --transpose and --per cannot apply where texts or a sparse matrix are clustered."
        )
    columns = Columns(table, selection, weights, decimal, run)
    if selection.text is None:
        return columns.beside(table.matrix, "X", run)
    name = table.find([selection.text])[0]
    embedder, vectors = embedded(table, Embedder(name, str(selection.embedder or DEFAULT_MODEL)), True, run)
    schema, parts = columns.beside(vectors, name, run)
    del schema.left_out[name]
    notes = [
        f"Embedded {name} with {embedder.to_dict()['model']}, as {vectors.shape[1]} numbers.",
        *schema.notes,
    ]
    return replace(schema, text=name, embedder=embedder, notes=notes), parts


def embedded(table: Table, embedder: Embedder, download: bool, run: Run) -> tuple[Embedder, np.ndarray]:
    """The vectors of a column of texts, and the embedder with its checksum."""
    name = table.find([embedder.column])[0]
    if table.kinds[name] != "text":
        raise ValueError(f"Column {name!r} of {table.source} does not hold texts.")
    if getattr(table.parts, "shuffled", False):
        raise ValueError("After a merge or shuffle, persist the Dask frame before its texts are embedded.")
    texts = all_texts(table, name, run)
    if len(texts) > MOST_TEXTS or not any(map(str.strip, texts)):
        raise ValueError(f"Column {name!r} of {table.source} must hold from 1 to {MOST_TEXTS:,} texts.")
    model = SentenceModel(embedder.model, download, run.n_jobs)
    if embedder.checksum not in (None, model.checksum):
        raise ValueError(
            f"{embedder.model} is not the embedder that the model was fitted with. Give that with --embedder."
        )
    return replace(embedder, checksum=model.checksum), model.embed(texts, run)


def all_texts(table: Table, name: str, run: Run) -> list[str]:
    cells: Sequence[Any] = list(table.parts.then(methodcaller("texts", name)).outcomes(run, "Reading"))
    return [text or "" for text in chain(*cells)]
