"""How the expression of genes becomes a few numbers for each cell, by the steps of scanpy's tutorial."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from whichk.stored import read_array, read_texts, require

COMPONENTS = 50  # no more variables than this are clustered as they are
_VARIABLE_GENES, _BINS = 2000, 20
_FITTED_CELLS = 20_000
_DECIMALS = 6  # of the loadings, which are most of a model's file


@dataclass(frozen=True, eq=False)
class Genes:
    names: tuple[str, ...]
    total: float | None = None  # what each cell's counts are scaled to, before their logarithm
    means: np.ndarray | None = None
    loadings: np.ndarray | None = None  # [gene, principal component]

    @classmethod
    def fitted(cls, X: Any, names: Sequence[str]) -> "Genes":
        """From a sparse matrix with a column for each of the `names`."""
        from scipy.linalg import eigh

        if len(set(names)) <= COMPONENTS:
            return cls(tuple(dict.fromkeys(names)))
        totals = X.sum(axis=1)
        total = float(np.median(totals[totals > 0])) if are_counts(X) else None
        every = cls(tuple(sorted(set(names))), total)
        sample = every.expression(X[:: -(-X.shape[0] // _FITTED_CELLS)], names)
        kept = _most_variable(sample)
        dense = sample[:, kept].toarray()
        means = dense.mean(axis=0, dtype=np.float64)
        dense -= means
        count, by_gene = min(COMPONENTS, *dense.shape), len(dense) >= len(kept)
        gram = (dense.T @ dense if by_gene else dense @ dense.T).astype(np.float64)
        vectors = eigh(gram, subset_by_index=(len(gram) - count, len(gram) - 1))[1][:, ::-1]
        loadings = vectors if by_gene else np.linalg.qr(dense.T @ vectors)[0]
        loadings = loadings * np.sign(loadings[np.abs(loadings).argmax(axis=0), np.arange(count)])
        return cls(
            tuple(every.names[j] for j in kept), total, *(each.round(_DECIMALS) for each in (means, loadings))
        )

    @classmethod
    def from_dict(cls, document: Any, width: int) -> "Genes":
        require(isinstance(document, dict), "genes")
        names = read_texts(document, "names")
        if document.get("loadings") is None:
            require(len(names) == width, "genes")
            return cls(names)
        total = None if document.get("total") is None else read_array(document, "total").item()
        require(total is None or total > 0, "total")
        means, loadings = (
            read_array(document, "means", len(names)),
            read_array(document, "loadings", len(names), width),
        )
        return cls(names, total, means, loadings)

    @property
    def features(self) -> tuple[str, ...]:
        return (
            self.names if self.loadings is None else tuple(f"PC[{j}]" for j in range(self.loadings.shape[1]))
        )

    def expression(self, X: Any, names: Sequence[str]) -> Any:
        """A column for each of these genes, by name. One that the cells lack is 0, and repeats add up."""
        from scipy.sparse import csr_array

        places = {name: place for place, name in enumerate(self.names)}
        pairs = np.array([(j, places[name]) for j, name in enumerate(names) if name in places], int).reshape(
            -1, 2
        )
        picks = csr_array((np.ones(len(pairs), np.float32), pairs.T), (len(names), len(places)))
        own = X @ picks
        return own if self.total is None else normalised(own, X.sum(axis=1), self.total)

    def apply(self, X: Any, names: Sequence[str]) -> np.ndarray:
        own = self.expression(X, names)
        return own.toarray() if self.loadings is None else own @ self.loadings - self.means @ self.loadings


def are_counts(X: Any) -> bool:
    return bool(X.nnz and X.data.min() >= 0 and X.data.max() > 1 and (X.data == np.round(X.data)).all())


def normalised(counts: Any, totals: np.ndarray, total: float) -> Any:
    """The logarithm of one more than each count, once the cells' `totals` have been made equal."""
    from scipy.sparse import diags_array

    return (diags_array((total / totals.clip(1)).astype(np.float32)) @ counts).log1p()


def _most_variable(logs: Any) -> np.ndarray:
    """Seurat's choice: the genes whose dispersion is highest among those of a like mean."""
    if logs.shape[1] <= _VARIABLE_GENES:
        return np.arange(logs.shape[1])
    # Values that were scaled, or never logged, have no dispersion to go by, and their variance stands in.
    are_logs = logs.nnz and logs.data.min() >= 0 and logs.data.max() < 20
    values = (logs.expm1() if are_logs else logs).astype(np.float64)
    means = values.mean(axis=0)
    scores = values.power(2).mean(axis=0) - means**2
    if are_logs:
        varying = scores > 1e-12
        dispersions, levels = np.log(scores[varying] / means[varying]), np.log1p(means[varying])
        bins = np.digitize(levels, np.linspace(levels.min(), levels.max(), _BINS + 1)[1:-1])
        for own in (bins == each for each in np.unique(bins)):
            spread = dispersions[own].std()
            dispersions[own] = (dispersions[own] - dispersions[own].mean()) / spread if spread > 1e-9 else 1
        scores[varying], scores[~varying] = dispersions, -np.inf
    return np.sort(np.argsort(-scores, kind="stable")[:_VARIABLE_GENES])
