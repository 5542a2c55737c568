"""NumPy's arrays, SciPy's sparse matrices and Matrix Market."""

import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from whichk.io.memory import ArrayTable, SparseTable
from whichk.io.sql import Database
from whichk.io.table import ReadOptions, unreadable
from whichk.rows.base import is_sparse
from whichk.words import shorten

MAX_SPARSE_COLUMNS = 20_000_000
_DAMAGE = (ValueError, SyntaxError, TypeError, TokenError, OverflowError)  # what NumPy's reader raises


def read_npy(database: Database, path: Path, options: ReadOptions) -> ArrayTable:
    try:
        array = np.load(path, mmap_mode=None if path.parent == database.folder else "r")
    except _DAMAGE as error:
        cure = "Check that it is whole, or write it again with numpy.save"
        raise unreadable(database.source, "an array of numbers", error, cure) from None
    return ArrayTable(_checked(array, database.source), database.source)


def read_npz(database: Database, path: Path, options: ReadOptions) -> SparseTable:
    from zipfile import BadZipFile

    from scipy.sparse import load_npz

    try:
        matrix = load_npz(path)
        if hasattr(matrix, "check_format"):  # SciPy's own loops trust the indices
            matrix.check_format(full_check=True)
    except (*_DAMAGE, KeyError, AttributeError, RuntimeError, BadZipFile) as error:
        cure = "Write it with scipy.sparse.save_npz"
        raise unreadable(database.source, "a sparse matrix", error, cure) from None
    return SparseTable(_checked(matrix, database.source), database.source)


def read_matrix_market(database: Database, path: Path, options: ReadOptions) -> ArrayTable | SparseTable:
    matrix = load_matrix_market(path, database.source)
    return (ArrayTable if isinstance(matrix, np.ndarray) else SparseTable)(matrix, database.source)


def load_matrix_market(path: Path, source: str) -> Any:
    from scipy.io import mmread

    try:
        matrix = mmread(path, spmatrix=False)
    except (ValueError, OverflowError, RuntimeError, MemoryError, OSError, EOFError, zlib.error) as error:
        raise unreadable(source, "Matrix Market", error) from None
    return _checked(matrix, source)


def _checked(matrix: Any, source: str) -> Any:
    if matrix.dtype.kind not in "biuf" or matrix.ndim not in ((2,) if is_sparse(matrix) else (1, 2)):
        raise ValueError(
            f"{source} holds {shorten(str(matrix.dtype))} in the shape {matrix.shape}. "
            "Save real numbers, with one row for each item."
        )
    if is_sparse(matrix) and matrix.shape[1] > MAX_SPARSE_COLUMNS:
        raise ValueError(
            f"{source} has {matrix.shape[1]:,} columns, and the limit is {MAX_SPARSE_COLUMNS:,}. "
            "Drop the empty ones."
        )
    return matrix
