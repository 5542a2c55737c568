"""What is clustered of single cells: one of their embeddings, or the expression of their genes."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from whichk.io.readers.cells import EXPRESSION, CellTable
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.encoding.genes import Genes, are_counts
from whichk.prepare.selection import Selection, as_names
from whichk.words import count, listing

_MOST_LACKING = 0.1  # of a model's genes, in new cells


def takes_expression(table: CellTable, selection: Selection) -> bool:
    """Whether `X` is to be clustered. If not, the table gains the embeddings that are asked for."""
    columns, plan = list(map(str, as_names(selection.columns))), selection.plan or ()
    if selection.text is not None or columns == [EXPRESSION]:
        return selection.text is None
    asked = columns or [name for name, given in plan if given.get("use") == "cluster"]
    if not asked and table.usual == EXPRESSION:
        return True
    clustered = _widths(table, asked) if asked else {table.usual: None}
    for key, width in [*clustered.items(), *_widths(table, [name for name, _ in plan]).items()]:
        table.add_embedding(key, width or (table.usual_width if key == table.usual and not columns else None))
    if len(clustered) == 1:
        [table.vector] = clustered
    return False


def fit_genes(table: CellTable) -> tuple[Encoder, np.ndarray, list[str]]:
    """The encoder that knows the genes, the cells' features, and a note."""
    X = _expression(table)
    genes = Genes.fitted(X, table.genes)
    steps = f"the first {len(genes.features)} principal components of {count(len(genes.names), 'gene')}"
    if genes.total is not None:
        steps += f", after scaling each cell to {genes.total:,.0f} counts and taking logarithms"
    notes = [] if genes.loadings is None else [f"Clustered {steps}."]
    return Encoder(genes.features, named=True, genes=genes), genes.apply(X, table.genes), notes


def new_cells(table: CellTable, encoder: Encoder) -> tuple[np.ndarray | None, list[str]]:
    """The features of new cells and notes, or None where the table now has them as columns."""
    if (genes := encoder.genes) is None:
        # Models of version 2 knew the columns of X by their places alone.
        if encoder.features == tuple(f"{EXPRESSION}[{j}]" for j in range(len(table.genes))):
            return table.expression(), [
                "Matched the genes by position, as this older model lacks their names."
            ]
        for key in _widths(table, encoder.features):
            table.add_embedding(key)
        return None, []
    X, lacking = _expression(table), sorted(set(genes.names).difference(table.genes))
    said = f"{count(len(lacking), 'gene')} of the model's {len(genes.names):,} ({listing(lacking)})"
    if len(lacking) > (0 if genes.loadings is None else _MOST_LACKING * len(genes.names)):
        raise ValueError(f"{table.source} lacks {said}. Give cells whose var_names are of the same kind.")
    if genes.loadings is not None and are_counts(X) != (genes.total is not None):
        wanted = "values that were normalised already" if genes.total is None else "raw counts"
        raise ValueError(f"The model was fitted to {wanted}, and X of {table.source} is not. Put those in X.")
    return genes.apply(X, table.genes), [f"Took 0 for {said}, which the cells lack."] if lacking else []


def _expression(table: CellTable) -> Any:
    X = table.expression()
    if not X.nnz or not np.isfinite(X.data).all():
        raise ValueError(f"X of {table.source} {'holds NaN or infinity' if X.nnz else 'is empty'}. Mend it.")
    return X


def _widths(table: CellTable, names: Iterable[str]) -> dict[str, int | None]:
    """The matrices that these names belong to, and how many columns of each they need, or None."""
    places: dict[str, list[str]] = {}
    for key, _, place in (name.partition("[") for name in names):
        if key in table.matrices:
            places.setdefault(key, []).append(place.removesuffix("]"))
    return {
        key: 1 + max(map(int, own)) if all(map(str.isdigit, own)) else None for key, own in places.items()
    }
