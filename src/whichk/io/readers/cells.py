"""AnnData, the container of single-cell data, in memory or as an .h5ad file."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from whichk.io.readers.frame import FrameTable
from whichk.io.table import Declared, ReadOptions, missing_extra, unique_names, unreadable
from whichk.rows.base import is_sparse

if TYPE_CHECKING:
    from whichk.io.sql import Database


def is_anndata(data: object) -> bool:
    return "anndata" in sys.modules and isinstance(data, sys.modules["anndata"].AnnData)


def read_h5ad(database: "Database", path: Path, options: ReadOptions) -> FrameTable:
    try:
        import anndata
    except ImportError:
        raise missing_extra(database.source, "cells") from None
    try:
        cells = anndata.read_h5ad(path, backed="r")  # X stays on disk unless it is needed
    except Exception as error:  # anndata and h5py have no common class of errors
        raise unreadable(database.source, "an .h5ad file", error) from None
    try:
        return cells_table(cells, database.source)
    finally:
        cells.file.close()


def cells_table(cells: Any, source: str = "the AnnData") -> FrameTable:
    """The principal components, or else X, beside the names and `obs`. Labels go beside those two."""
    vector = "X_pca" if "X_pca" in cells.obsm else "X"
    values = cells.obsm[vector] if vector == "X_pca" else _measurements(cells, source)
    obs = cells.obs.reset_index(drop=True)
    _, *others, first = unique_names([vector, *obs.columns, cells.obs.index.name or "obs_names"])
    obs.columns = others
    obs.insert(0, first, cells.obs_names.to_numpy())
    table = FrameTable(obs, source)
    table.declared[first] = Declared("index")
    if is_sparse(values):
        table.matrix = values
    else:
        elements = {f"{vector}[{j}]": element for j, element in enumerate(np.asarray(values).T)}
        table.columns |= elements
        table.kinds |= dict.fromkeys(elements, "number")
        table.vector = vector
    return table


def _measurements(cells: Any, source: str) -> Any:
    values = None if cells.isbacked and "X" not in cells.file else cells.X
    if values is None:
        raise ValueError(f"{source} has neither X nor obsm['X_pca'], so there is nothing to cluster.")
    return values.to_memory() if hasattr(values, "to_memory") else values
