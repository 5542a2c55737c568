"""Tables whose rows are clustered by a matrix beside them: embedded texts, or the genes of cells."""

from dataclasses import replace
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.embedding import DEFAULT_MODEL, MOST_TEXTS, Embedder
from whichk.io.readers.cells import EXPRESSION, CellTable
from whichk.io.table import Table
from whichk.prepare.cells import fit_genes
from whichk.prepare.draft import Draft
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.planning import plan_table
from whichk.prepare.selection import Selection, as_names
from whichk.prepare.treatment import Treatment
from whichk.words import listing


def beside_vectors(table: Table, selection: Selection, weights: Any, decimal: str | None, run: Run) -> Draft:
    """The table's own columns only describe the clusters."""
    name = EXPRESSION if selection.text is None else table.find([selection.text])[0]
    if as_names(selection.columns) not in ([], [name]) or selection.transpose or selection.per:
        raise ValueError("--columns, --transpose and --per cannot apply where texts or genes are clustered.")
    if selection.text is not None:
        _require_texts(table, name)
    selection = replace(selection, columns=None)
    planned = plan_table(table, selection, weights, decimal, Treatment(), run, beside=True)
    if others := [each for each in planned.required if each != name]:
        raise ValueError(
            f"{listing(sorted(others))} cannot be clustered beside {name}. Set the use to profile."
        )
    if isinstance(table, CellTable) and selection.text is None:
        encoder, matrix, notes = fit_genes(table)
    else:
        embedder = Embedder(name, str(selection.embedder or DEFAULT_MODEL))
        embedder, matrix, notes = embedded(table, embedder, True, run)
        encoder = Encoder(tuple(f"{name}[{j}]" for j in range(matrix.shape[1])), embedder=embedder)
        notes.insert(0, f"Embedded {name} with {embedder.to_dict()['model']}, as {matrix.shape[1]} numbers.")
    return replace(planned, notes=(*notes, *planned.notes)).beside(matrix, encoder, run)


def embedded(
    table: Table, embedder: Embedder, download: bool, run: Run
) -> tuple[Embedder, np.ndarray, list[str]]:
    """The embedder with its checksum, the vectors of a column of texts, and notes on them."""
    name = table.find([embedder.column])[0]
    _require_texts(table, name)
    if table.parts.shuffled:
        raise ValueError("After a merge or shuffle, persist the Dask frame before its texts are embedded.")
    texts = table.all_texts(name, run)
    if len(texts) > MOST_TEXTS or not any(map(str.strip, texts)):
        raise ValueError(f"Column {name!r} of {table.source} must hold from 1 to {MOST_TEXTS:,} texts.")
    return embedder.embed(texts, download, run)


def _require_texts(table: Table, name: str) -> None:
    if table.kinds[name] != "text":
        raise ValueError(f"Column {name!r} of {table.source} does not hold texts.")
