"""AnnData, the container of single-cell data, in memory or as an .h5ad file."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from whichk.io.readers.frame import FrameTable
from whichk.io.table import Declared, ReadOptions, missing_extra, unique_names, unreadable
from whichk.rows.base import is_sparse

if TYPE_CHECKING:
    from whichk.io.sql import Database

EXPRESSION = "X"
_SYMBOLS = ("feature_name", "gene_symbols", "gene_symbol", "gene_name")  # in `var`, beside Ensembl's ids


class CellTable(FrameTable):
    """The cells' names and `obs`. Matrices are read only when asked for, and layers never."""

    def __init__(
        self,
        obs: Any,
        source: str,
        matrices: Mapping[str, Any],
        genes: Sequence[str],
        symbols: Sequence[str] = (),
        neighbours: Mapping[str, Any] | None = None,
    ) -> None:
        """The first column of `obs` names the cells. `matrices` holds `X` and those of `obsm`."""
        super().__init__(obs, source)
        self.declared[next(iter(self.kinds))] = Declared("index")
        self.matrices, self.genes, self.symbols = matrices, list(genes), list(symbols or genes)
        self._whole: Any = None  # all of `X`, once it has been read
        named = str((neighbours or {}).get("use_rep") or "X_pca")
        self.usual = next((each for each in (named, "X_pca") if each in matrices), EXPRESSION)
        self.usual_width = (neighbours or {}).get("n_pcs") or None if self.usual == named else None

    def add_embedding(self, key: str, width: int | None = None) -> None:
        """Its columns join the table's, as `key[0]`, `key[1]` and so on."""
        values = _loaded(self.matrices[key], None)
        values = values.toarray() if is_sparse(values) else np.asarray(values)
        if values.dtype.kind not in "biuf" or values.ndim != 2:
            raise ValueError(f"{key} of {self.source} is no matrix of numbers. Name another with --columns.")
        elements = {f"{key}[{j}]": element for j, element in enumerate(values.T[:width])}
        self.columns |= elements
        self.kinds |= dict.fromkeys(elements, "number")
        self.__dict__.pop("_by_key", None)

    def expression(self, rows: np.ndarray | None = None) -> Any:
        """`X`, or some of its rising rows, as a sparse matrix."""
        from scipy.sparse import csr_array

        if EXPRESSION not in self.matrices:
            raise ValueError(f"{self.source} has no X. Name one of its embeddings with --columns.")
        if self._whole is not None:
            return self._whole if rows is None else self._whole[rows]
        found = csr_array(_loaded(self.matrices[EXPRESSION], rows))
        if rows is None:
            self._whole = found
        return found


@dataclass(frozen=True)
class _Stored:
    """A matrix in an .h5ad file. The database keeps an unpacked copy of that from being deleted."""

    database: "Database"
    path: Path
    key: str

    def read(self, rows: np.ndarray | None) -> Any:
        from anndata.io import read_elem, sparse_dataset

        with _opened(self.path, self.database.source) as file:
            stored = file[self.key]
            if rows is None:
                return read_elem(stored)
            return (stored if hasattr(stored, "dtype") else sparse_dataset(stored))[rows]


def is_anndata(data: object) -> bool:
    return "anndata" in sys.modules and isinstance(data, sys.modules["anndata"].AnnData)


def cells_table(cells: Any, source: str = "the AnnData") -> CellTable:
    has_x = "X" in cells.file if cells.isbacked else cells.X is not None
    matrices = dict(cells.obsm) | ({EXPRESSION: cells.X} if has_x else {})
    return _table(cells.obs, cells.var, matrices, cells.uns.get("neighbors", {}).get("params"), source)


def read_h5ad(database: "Database", path: Path, options: ReadOptions) -> CellTable:
    try:
        import anndata
    except ImportError:
        raise missing_extra(database.source, "cells") from None
    with _opened(path, database.source) as file:
        if "encoding-type" not in file["obs"].attrs:  # from before 2020, and not to be read in parts
            return cells_table(anndata.read_h5ad(path), database.source)
        obs, var, params = (
            anndata.io.read_elem(file[key]) if key in file else None
            for key in ("obs", "var", "uns/neighbors/params")
        )
        keys = {name: f"obsm/{name}" for name in file.get("obsm", ())} | {EXPRESSION: "X"}
        matrices = {name: _Stored(database, path.resolve(), key) for name, key in keys.items() if key in file}
    return _table(obs, var, matrices, params, database.source)


def _table(obs: Any, var: Any, matrices: Mapping[str, Any], neighbours: Any, source: str) -> CellTable:
    frame = obs.reset_index(drop=True)
    *others, first = unique_names([*matrices, *frame.columns, obs.index.name or "obs_names"])[len(matrices) :]
    frame.columns = others
    frame.insert(0, first, obs.index.to_numpy())
    symbols = next((var[name] for name in _SYMBOLS if name in var), var.index)
    return CellTable(frame, source, matrices, list(map(str, var.index)), list(map(str, symbols)), neighbours)


def _loaded(matrix: Any, rows: np.ndarray | None) -> Any:
    if isinstance(matrix, _Stored):
        return matrix.read(rows)
    if rows is not None:
        matrix = matrix[rows]
    if hasattr(matrix, "to_memory"):
        return matrix.to_memory()
    return matrix if is_sparse(matrix) else np.asarray(matrix)


@contextmanager
def _opened(path: Path, source: str) -> Iterator[Any]:
    import h5py

    try:
        with h5py.File(path) as file:
            yield file
    except Exception as error:  # anndata and h5py have no common class of errors
        raise unreadable(source, "an .h5ad file", error) from None
