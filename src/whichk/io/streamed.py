"""A table that is too large to hold, or spread over files or machines: many small tables, end to end."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter, methodcaller
from pathlib import Path
from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.memory import ArrayTable
from whichk.io.output import data_format
from whichk.io.readers.frame import frame_table
from whichk.io.splitting import as_parts, folder_files, split_file, split_npy, split_table, whole_file
from whichk.io.sql import Database, SqlTable
from whichk.io.table import LocalTable, ReadOptions, Table
from whichk.rows.base import is_dask
from whichk.rows.parts import Parts
from whichk.rows.streamed import Matrix
from whichk.words import Quoting, listing, public

_HEAD_ROWS = 2000


class StreamedTable(Table):
    def __init__(self, source: str, parts: Parts, first: LocalTable, run: Run, scheduler: Any = None) -> None:
        """Each part is a table with the columns of `first`, in any order."""
        super().__init__(source, first.kinds, named=first.named)
        self.first, self.run, self.declared = first, run, first.declared
        self.delimiter, self.notes, self.path = first.delimiter, first.notes, first.path
        self.local_parts = parts  # made by this process, even where there is a cluster
        self._parts = _on_cluster(scheduler, parts)
        self.files: list[Path] = []  # of a folder
        self.origins: list[Path] = []  # the one of them that each part is from
        self.opened: list[LocalTable] = []  # owners of the scratch files that the parts read

    @property
    def parts(self) -> Parts:
        return self._parts

    def examples(self, names: Sequence[str]) -> dict[str, list[str]]:
        return self.first.examples(names)


def from_collection(data: Any, run: Run) -> StreamedTable:
    """A memory map, or a Dask array or frame."""
    if not (is_dask(data) and hasattr(data, "map_partitions")):
        return _from_array("the array", Matrix.of(data), run)
    from whichk.rows.dask_parts import frame_parts

    parts = frame_parts(data)
    heads = parts.then(methodcaller("head", _HEAD_ROWS))
    for number in range(len(parts.sources)):
        if len(head := next(heads.only([number]).outcomes(run, "Reading"))):
            break
    first = frame_table(head)
    assert first is not None
    return StreamedTable(first.source, parts.then(frame_table), first, run)


def from_folder(folder: Path, options: ReadOptions, run: Run, scheduler: Any) -> StreamedTable:
    folder = folder.resolve()
    files, others = folder_files(folder)
    opened, database = list[LocalTable](), Database(folder.name)
    split = [(file, part) for file in files for part in split_file(file, options, database, opened)]
    origins, found = map(list, zip(*split, strict=True))
    first = next((opener for opener, n_rows in found if n_rows > 1), found[0][0])()
    table = StreamedTable(folder.name, as_parts(found, len(first.kinds)), first, run, scheduler)
    table.path, table.files, table.origins, table.opened = folder, files, origins, opened
    notes = {large.path: large.notes for large in opened}
    if data_format(files[0]) != "Parquet":
        whole = [number for number, file in enumerate(origins) if file.resolve() not in notes]
        found_notes = (
            table.parts.only(whole).then(attrgetter("notes")).outcomes(run, "Opening") if whole else []
        )
        notes |= {origins[number].resolve(): own for number, own in zip(whole, found_notes, strict=True)}
    table.notes = _folder_notes({f.relative_to(folder).as_posix(): notes.get(f.resolve(), []) for f in files})
    if others:
        table.notes.append(f"Did not read {listing(others)} in the folder.")
    return table


def _folder_notes(by_file: Mapping[str, list[str]]) -> list[str]:
    """Each kind of note once, with the files that it is about."""
    alike: dict[str, dict[str, str]] = {}
    for file, notes in by_file.items():
        for note in notes:
            alike.setdefault(public(note), {})[file] = note
    return [
        Quoting(f"{listing(files, 3)}: {next(iter(files.values()))}", f"{listing(files, 3)}: {plain}")
        for plain, files in alike.items()
    ]


def from_file(table: LocalTable, options: ReadOptions, run: Run, scheduler: Any) -> Table:
    """An open file in parts. A matrix that had to be loaded stays where it is."""
    assert table.path is not None
    if isinstance(table, SqlTable):
        found = split_table(table) if table.is_large() else [whole_file(table.path, options)]
        return StreamedTable(table.source, as_parts(found, len(table.kinds)), table, run, scheduler)
    if not (isinstance(table, ArrayTable) and isinstance(table.array, np.memmap) and table.is_large()):
        table.notes.append(f"Did not use the cluster, as {table.source} is in memory already.")
        return table
    matrix = split_npy(table.array, table.path)
    streamed = _from_array(table.source, replace(matrix, parts=_on_cluster(scheduler, matrix.parts)), run)
    streamed.path, streamed.local_parts = table.path, matrix.parts.then(ArrayTable)
    return streamed


def _from_array(source: str, matrix: Matrix, run: Run) -> StreamedTable:
    table = StreamedTable(source, matrix.parts.then(ArrayTable), ArrayTable(np.empty((0, matrix.width))), run)
    table.matrix = matrix
    return table


def _on_cluster(scheduler: Any, parts: Parts) -> Parts:
    if scheduler is None:
        return parts
    from whichk.rows.dask_parts import connect, on_workers

    return on_workers(parts, connect(scheduler))
