"""The genes that mark each cluster of cells."""

import numpy as np

from whichk.describe.phrases import terms
from whichk.describe.tally import Tally
from whichk.io.readers.cells import EXPRESSION, CellTable
from whichk.io.table import Table
from whichk.prepare.encoding.genes import are_counts, normalised

_CELLS = 150  # of each cluster


def marker_genes(table: Table | None, tally: Tally) -> list[str] | None:
    """For each cluster, the genes that most exceed the other cells'. None if the genes are not at hand."""
    if not isinstance(table, CellTable) or EXPRESSION not in table.matrices:
        return None
    if all(map(str.isdigit, table.symbols)):
        return None
    from scipy.sparse import csr_array

    few, shares = tally.thinned(_CELLS), (tally.sizes / tally.sizes.sum())[:, None]
    order = np.argsort(few.members.positions)
    X, labels = table.expression(few.members.positions[order]), few.labels[order]
    if are_counts(X):
        totals = X.sum(axis=1)
        X = normalised(X, totals, float(np.median(totals)))
    drawn = np.bincount(labels, minlength=len(shares))
    averaging = csr_array((1 / drawn[labels], (labels, np.arange(len(labels)))), (len(shares), len(labels)))
    means, squares = ((averaging @ each).toarray() for each in (X, X.astype(np.float64).power(2)))
    rest, rest_squares = (
        ((shares * each).sum(axis=0) - shares * each) / (1 - shares).clip(1e-12) for each in (means, squares)
    )
    variances = (squares - means**2 + rest_squares - rest**2).clip(0)
    # Without a floor, a faint gene that a few like cells have would pass for the best marker.
    floor = np.nanquantile(variances, 0.9) + 1e-12
    return terms(table.symbols, np.nan_to_num((means - rest) / np.sqrt(variances + floor)))
