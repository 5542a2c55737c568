"""Opens a file as a table, whatever its format."""

import gzip
import shutil
import sys
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import BinaryIO

import numpy as np

from whichk.io.memory import ArrayTable, SparseTable
from whichk.io.readers.text import LARGE_BYTES, read_text, utf8_copy
from whichk.io.sql import Database, SqlTable, path_literal
from whichk.io.table import LocalTable, ReadOptions, empty_source
from whichk.words import shorten

MAX_SPARSE_COLUMNS = 20_000_000
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_IMAGE_STARTS = (b"\x89PNG", b"\xff\xd8\xff")
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_ARRAY_DAMAGE = (ValueError, SyntaxError, TypeError, TokenError, OverflowError)  # what NumPy's reader raises


def open_file(path: Path, options: ReadOptions, n_jobs: int | None = None) -> LocalTable:
    """The format comes from the file's first bytes, not its name. The path `-` is standard input."""
    database = Database("standard input" if str(path) == "-" else path.name or str(path), n_jobs)
    try:
        table = _open(database, path, options)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{database.source} is cut short or damaged ({error}). Fetch it again.") from None
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    table.path = path.resolve()
    return table


def _open(database: Database, path: Path, options: ReadOptions) -> LocalTable:
    named_json = not _JSON_SUFFIXES.isdisjoint(suffix.lower() for suffix in path.suffixes[-2:])
    if str(path) == "-":
        path = _spool(sys.stdin.buffer, database.folder / "input")
    elif not path.is_file():  # a pipe can be read only once
        with path.open("rb") as pipe:
            path = _spool(pipe, database.folder / "input")
    if not _start(path):
        raise empty_source(database.source)
    if _start(path).startswith(b"\x1f\x8b"):
        with gzip.open(path) as packed:
            path = _spool(packed, database.folder / "unpacked")
    start = _start(path)
    if start.startswith(_IMAGE_STARTS):
        raise ValueError(f"{database.source} is an image, not a table. For its colours, use whichk palette.")
    if start.startswith(_WORKBOOK_STARTS):
        if _holds_arrays(path):
            return _read_npz(database, path)
        from whichk.io.readers.workbook import read_workbook

        return read_workbook(database, path, options)
    if options.sheet is not None:
        raise ValueError(f"{database.source} is not a workbook, so it has no sheets. Leave out --sheet.")
    if start.startswith(b"\x93NUMPY"):
        return _read_npy(database, path)
    if start.startswith(b"PAR1\x15"):
        table = SqlTable.from_query(
            database, f"FROM read_parquet({path_literal(path)}, hive_partitioning = false)"
        )
        table.parquet = path.resolve()
        return table
    if named_json or start.startswith(b'{"'):
        return _read_json(database, path, options)
    return read_text(database, path, options)


def _read_npy(database: Database, path: Path) -> ArrayTable:
    try:
        array = np.load(path, mmap_mode=None if path.parent == database.folder else "r")
    except _ARRAY_DAMAGE as error:
        raise ValueError(
            f"Cannot read {database.source} as an array of numbers ({shorten(str(error), 120)}). "
            "Check that it is whole, or write it again with numpy.save."
        ) from None
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2):
        raise ValueError(
            f"{database.source} holds {shorten(str(array.dtype))} in the shape {array.shape}. "
            "Save real numbers, with one row for each item."
        )
    return ArrayTable(array, database.source)


def _holds_arrays(path: Path) -> bool:
    """Whether the first entry of a zip archive is a .npy file."""
    with path.open("rb") as file:
        header = file.read(30)
        return file.read(int.from_bytes(header[26:28], "little")).endswith(b".npy")


def _read_npz(database: Database, path: Path) -> SparseTable:
    from zipfile import BadZipFile

    from scipy.sparse import load_npz

    try:
        matrix = load_npz(path)
        if hasattr(matrix, "check_format"):  # SciPy's own loops trust the indices
            matrix.check_format(full_check=True)
        if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
            raise TypeError(f"it holds {matrix.dtype} in the shape {matrix.shape}")
    except (*_ARRAY_DAMAGE, KeyError, AttributeError, RuntimeError, BadZipFile) as error:
        raise ValueError(
            f"Cannot read {database.source} as a sparse matrix ({shorten(str(error), 120)}). "
            "Write it with scipy.sparse.save_npz, or a dense array with numpy.save."
        ) from None
    if matrix.shape[1] > MAX_SPARSE_COLUMNS:
        raise ValueError(
            f"{database.source} has {matrix.shape[1]:,} columns, and the limit is {MAX_SPARSE_COLUMNS:,}. "
            "Drop the empty ones."
        )
    return SparseTable(matrix, database.source)


def _read_json(database: Database, path: Path, options: ReadOptions) -> SqlTable:
    if options.encoding or path.stat().st_size <= LARGE_BYTES:
        path = utf8_copy(database, path, options.encoding)
    # Types come from every row, and formats that match nothing keep dates as they were written.
    return SqlTable.from_query(
        database,
        f"""FROM read_json({path_literal(path)}, sample_size = -1, map_inference_threshold = -1,
            field_appearance_threshold = 0, dateformat = 'no %Y', timestampformat = 'no %Y',
            compression = 'uncompressed', hive_partitioning = false)""",
    )


def _spool(stream: BinaryIO | gzip.GzipFile, path: Path) -> Path:
    with path.open("wb") as out:
        shutil.copyfileobj(stream, out)
    return path


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)
