"""NumPy's arrays and SciPy's sparse matrices."""

from pathlib import Path
from tokenize import TokenError

import numpy as np

from whichk.io.memory import ArrayTable, SparseTable
from whichk.io.sql import Database
from whichk.io.table import ReadOptions, unreadable
from whichk.words import shorten

MAX_SPARSE_COLUMNS = 20_000_000
_DAMAGE = (ValueError, SyntaxError, TypeError, TokenError, OverflowError)  # what NumPy's reader raises


def read_npy(database: Database, path: Path, options: ReadOptions) -> ArrayTable:
    try:
        array = np.load(path, mmap_mode=None if path.parent == database.folder else "r")
    except _DAMAGE as error:
        cure = "Check that it is whole, or write it again with numpy.save"
        raise unreadable(database.source, "an array of numbers", error, cure) from None
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2):
        raise ValueError(
            f"{database.source} holds {shorten(str(array.dtype))} in the shape {array.shape}. "
            "Save real numbers, with one row for each item."
        )
    return ArrayTable(array, database.source)


def read_npz(database: Database, path: Path, options: ReadOptions) -> SparseTable:
    from zipfile import BadZipFile

    from scipy.sparse import load_npz

    try:
        matrix = load_npz(path)
        if hasattr(matrix, "check_format"):  # SciPy's own loops trust the indices
            matrix.check_format(full_check=True)
        if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
            raise TypeError(f"it holds {matrix.dtype} in the shape {matrix.shape}")
    except (*_DAMAGE, KeyError, AttributeError, RuntimeError, BadZipFile) as error:
        cure = "Write it with scipy.sparse.save_npz, or a dense array with numpy.save"
        raise unreadable(database.source, "a sparse matrix", error, cure) from None
    if matrix.shape[1] > MAX_SPARSE_COLUMNS:
        raise ValueError(
            f"{database.source} has {matrix.shape[1]:,} columns, and the limit is {MAX_SPARSE_COLUMNS:,}. "
            "Drop the empty ones."
        )
    return SparseTable(matrix, database.source)
