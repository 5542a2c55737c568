"""Tables whose rows are clustered by a matrix beside them: embedded texts, or the sparse counts of cells."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from operator import methodcaller
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.embedding import DEFAULT_MODEL, MOST_TEXTS, Embedder
from whichk.io.table import Table
from whichk.prepare.draft import Draft
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.reading import read_table
from whichk.prepare.selection import Selection
from whichk.prepare.treatment import Treatment
from whichk.words import listing


def planned_text(selection: Selection) -> Selection:
    """A column of texts that the plan says to cluster is embedded."""
    for name, given in selection.plan or ():
        if selection.text is None and (given.fields.get("role"), given.fields.get("use")) == (
            "text",
            "cluster",
        ):
            return replace(selection, text=name)
    return selection


def beside_vectors(table: Table, selection: Selection, weights: Any, decimal: str | None, run: Run) -> Draft:
    """The table's own columns only describe the clusters."""
    if selection.columns is not None or selection.transpose or selection.per:
        raise ValueError(
            "--columns, --transpose and --per cannot apply where texts or a sparse matrix are clustered."
        )
    name, embedder, matrix = "X", None, table.matrix
    if selection.text is not None:
        name = table.find([selection.text])[0]
        _require_texts(table, name)
    planned = read_table(table, selection, weights, decimal, Treatment(), run, beside=True)
    if others := [each for each in planned.decided.required if each != name]:
        raise ValueError(
            f"{listing(sorted(others))} cannot be clustered beside {name}. Set the use to profile."
        )
    if selection.text is not None:
        embedder = Embedder(name, str(selection.embedder or DEFAULT_MODEL))
        embedder, matrix, notes = embedded(table, embedder, True, run)
        note = f"Embedded {name} with {embedder.to_dict()['model']}, as {matrix.shape[1]} numbers."
        planned = replace(planned, notes=(note, *notes, *planned.notes))
    features = tuple(f"{name}[{j}]" for j in range(matrix.shape[1]))
    return planned.beside(matrix, Encoder(features, embedder=embedder), run)


def embedded(
    table: Table, embedder: Embedder, download: bool, run: Run
) -> tuple[Embedder, np.ndarray, list[str]]:
    """The embedder with its checksum, the vectors of a column of texts, and notes on them."""
    name = table.find([embedder.column])[0]
    _require_texts(table, name)
    if getattr(table.parts, "shuffled", False):
        raise ValueError("After a merge or shuffle, persist the Dask frame before its texts are embedded.")
    texts = all_texts(table, name, run)
    if len(texts) > MOST_TEXTS or not any(map(str.strip, texts)):
        raise ValueError(f"Column {name!r} of {table.source} must hold from 1 to {MOST_TEXTS:,} texts.")
    return embedder.embed(texts, download, run)


def all_texts(table: Table, name: str, run: Run) -> list[str]:
    cells: Sequence[Any] = list(table.parts.then(methodcaller("texts", name)).outcomes(run, "Reading"))
    return [text or "" for text in chain(*cells)]


def _require_texts(table: Table, name: str) -> None:
    if table.kinds[name] != "text":
        raise ValueError(f"Column {name!r} of {table.source} does not hold texts.")
