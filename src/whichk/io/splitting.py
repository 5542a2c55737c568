"""Cuts files into parts that any thread or machine can open as a small table of its own."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from whichk.io.files import open_file
from whichk.io.output import data_format
from whichk.io.readers.encoding import is_large
from whichk.io.readers.layout import Layout
from whichk.io.readers.parquet import view_parquet
from whichk.io.readers.text import view_csv
from whichk.io.spelling import literal
from whichk.io.sql import Database, SqlTable, estimated_lines, path_literal
from whichk.io.table import LocalTable, ReadOptions
from whichk.rows.parts import MOST_THREADS, Parts, spans
from whichk.rows.streamed import Matrix
from whichk.words import listing

Source = tuple[Callable[[], LocalTable], int]  # how to open it, and about how many rows it has

_PART_VALUES = 2**22
_GROUP_VALUES = 2**23  # a Parquet row group up to this size stays whole: it is decoded from its start
_PART_BYTES = 2**25
_VALUES_AT_ONCE = 2**24
_SPLIT = ("CSV", "JSON Lines")  # besides Parquet
_PACKING = 8  # about how much gzip saves


def folder_files(folder: Path) -> tuple[list[Path], list[str]]:
    """The data files in and below a folder, in numerical order, and the names of the other files."""
    files, others = [], []
    for path in sorted(folder.rglob("*"), key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(20), str(p))):
        below = path.relative_to(folder)
        hidden = any(name.startswith((".", "~$")) for name in below.parts)
        if hidden or (path.is_dir() and not path.is_symlink() and os.access(path, os.R_OK | os.X_OK)):
            continue
        is_empty = path.is_file() and not path.stat().st_size
        is_skipped = is_empty or any(name.startswith("_") for name in below.parts)
        if path.is_file() and data_format(path) and not is_skipped:
            files.append(path)
        elif not (is_empty and path.name.startswith("_")):  # _SUCCESS
            others.append(below.as_posix())
    kinds = {str(data_format(path)): path.name for path in reversed(files)}
    if not kinds:
        raise ValueError(
            f"The folder {folder} holds no table to join{f', only {listing(others)}' if others else ''}. "
            "Name a file, or a folder of CSV, Parquet or JSON Lines files."
        )
    if len(kinds) > 1:
        raise ValueError(
            f"The folder {folder} holds both {' and '.join(sorted(kinds))} files, such as "
            f"{' and '.join(kinds[kind] for kind in sorted(kinds))}. Name a file, or a folder of one kind."
        )
    return files, others


def split_file(
    path: Path, options: ReadOptions, database: Database, opened: list[LocalTable]
) -> list[Source]:
    """A file of a folder. `opened` gains the tables whose scratch files the parts need."""
    if data_format(path) == "Parquet":
        database.source = path.name
        return list(_split_parquet(database, path))
    if data_format(path) in _SPLIT and is_large(path, _PACKING if path.suffix.lower() == ".gz" else 1):
        opened.append(table := open_file(path, options))
        assert isinstance(table, SqlTable)
        return split_table(table)
    return [whole_file(path, options)]


def whole_file(path: Path, options: ReadOptions) -> Source:
    return partial(_open_whole, path, options), estimated_lines(path)


def split_table(table: SqlTable) -> list[Source]:
    if table.parquet:
        return list(_split_parquet(table.database, table.parquet))
    if table.lines and table.in_place:
        return list(_split_text(table, *table.lines))
    # JSON, a sheet or text that was loaded can only be read from its start.
    copy = table.database.folder / "cells.parquet"
    table.database.rows(f"COPY {table.relation} TO {literal(str(copy))} (FORMAT parquet)")
    return list(_split_parquet(table.database, copy, table.headers))


def as_parts(parts: Sequence[Source], width: int) -> Parts:
    sources, sizes = zip(*parts, strict=True)
    threads = np.clip(_VALUES_AT_ONCE // (max(sizes) * width + 1), 2, MOST_THREADS)
    return Parts(sources, sizes, most_threads=int(threads))


def split_npy(array: np.memmap, path: Path) -> Matrix:
    # Each part is told the layout: Python 3.11 can fail to parse the header on several threads at once.
    layout = array.dtype, "r", array.offset, array.shape, "C" if array.flags.c_contiguous else "F"
    return Matrix.cut(array, lambda rows: partial(_open_npy, path, layout, rows))


def _split_parquet(database: Database, path: Path, headers: Sequence[str] = ()) -> Iterator[Source]:
    groups = database.rows(
        f"""SELECT any_value(row_group_num_rows), sum(num_values) FROM parquet_metadata({path_literal(path)})
        GROUP BY row_group_id ORDER BY row_group_id"""
    )
    cuts, end, held = [0], 0, 0
    for n_rows, values in groups:
        if held and held + values > _PART_VALUES:
            cuts.append(end)
            held = 0
        cuts += [end + start for start, _ in spans(n_rows, -(-values // max(n_rows, 1)), _GROUP_VALUES)[1:]]
        end, held = end + n_rows, held + values
    for start, stop in pairwise([*cuts, end]):
        yield partial(_open_parquet, database.source, path, start, stop, headers), stop - start


def _split_text(table: SqlTable, path: Path, skip: int) -> Iterator[Source]:
    """Each ends with a line, after an even number of quotation marks, and so outside any cell."""
    # Finding the ends of rows with the csv module would take 0.7 s for 100 MB, ten times as long.
    size, width = path.stat().st_size, len(table.headers)
    row_bytes = size / estimated_lines(path)
    length = min(_PART_BYTES, int(row_bytes * _PART_VALUES / width))
    with path.open("rb") as file:
        while (start := file.tell()) < size:
            block = file.read(length) + file.readline()
            quotes = block.count(b'"') if b'"' in block else 0
            while quotes % 2 and file.tell() < start + 2 * _PART_BYTES and (line := file.readline()):
                quotes += line.count(b'"')  # the limit is for a lone mark, as in 5" nail
            layout = Layout(table.headers if table.named else None, width, 0 if start else skip, 0, [])
            opener = partial(_open_text, table.source, path, start, file.tell(), str(table.delimiter), layout)
            yield opener, round((file.tell() - start) / row_bytes)


def _open_whole(path: Path, options: ReadOptions) -> LocalTable:
    return open_file(_found(path), options, n_jobs=1)


def _open_parquet(source: str, path: Path, start: int, stop: int, headers: Sequence[str]) -> LocalTable:
    return view_parquet(Database(source, n_jobs=1), _found(path), range(start, stop), headers)


def _open_text(source: str, path: Path, start: int, stop: int, delimiter: str, layout: Layout) -> LocalTable:
    database = Database(source, n_jobs=1)
    database.lines_before = partial(_lines_before, path, start)
    with _found(path).open("rb") as file:
        file.seek(start)
        (part := database.folder / "part.txt").write_bytes(file.read(stop - start))
    table = view_csv(database, part, delimiter, layout)
    table.delimiter = delimiter
    return table


def _lines_before(path: Path, end: int) -> int:
    with path.open("rb") as file:
        return sum(file.read(min(_PART_BYTES, end - at)).count(b"\n") for at in range(0, end, _PART_BYTES))


def _open_npy(path: Path, layout: tuple[Any, ...], rows: slice) -> np.ndarray:
    """A map for each part, as the pages of a lasting one would all count as this process's memory."""
    return np.memmap(_found(path), *layout)[rows]


def _found(path: Path) -> Path:
    if not path.is_file():
        raise ValueError(
            f"Cannot find {path}. It must stay in place, and on a cluster every worker must see it there."
        )
    return path
