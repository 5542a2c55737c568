"""Tables that are already in memory: data frames and arrays."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from whichk.io.spelling import Levels, Reader
from whichk.io.table import Kind, LocalTable, TextCounts, check_width, example_rows, unique_names
from whichk.rows.base import is_sparse, is_streamed


class MemoryTable(LocalTable):
    """Columns held as NumPy arrays: of numbers, or of objects with None for a missing cell."""

    def __init__(self, source: str, columns: dict[str, np.ndarray], *, named: bool = True) -> None:
        super().__init__(source, {name: _kind(cells) for name, cells in columns.items()}, named=named)
        self.columns = columns

    def examples(self, names: Sequence[str]) -> dict[str, list[str]]:
        rows = example_rows(len(names))
        return {name: [str(cell) for cell in self.columns[name][:rows] if cell is not None] for name in names}

    def read(self, readers: Mapping[str, Reader]) -> np.ndarray:
        return np.stack([self._numbers(*column) for column in readers.items()], dtype=np.float64).T

    def count(self, names: Sequence[str], limit: int) -> dict[str, TextCounts]:
        found = {name: Counter(text for text in self.texts(name) if text is not None) for name in names}
        return {name: TextCounts.of(rows, rows.total(), limit) for name, rows in found.items()}

    def misfits(self, readers: Mapping[str, Reader]) -> dict[str, list[str]]:
        odd = {
            name: self.columns[name][np.isinf(self._numbers(name, each))] for name, each in readers.items()
        }
        return {name: sorted(set(map(str, cells)))[:200] for name, cells in odd.items()}

    def texts(self, name: str) -> list[str | None]:
        return [None if cell is None else str(cell) for cell in self.columns[name].tolist()]

    def _numbers(self, name: str, reader: Reader) -> np.ndarray:
        if self.kinds[name] == "number":
            return self.columns[name]
        texts = self.texts(name)
        distinct = dict.fromkeys(texts)
        if isinstance(reader, Levels):
            numbers: Any = reader.numbers(text or "" for text in distinct)
        else:
            from whichk.io.sql import parse_texts

            numbers = parse_texts([text or "" for text in distinct], reader)
        return np.fromiter(map(dict(zip(distinct, numbers, strict=True)).get, texts), np.float64, len(texts))


class ArrayTable(MemoryTable):
    """An array with its columns named by position, as `x0`, `x1`, ..."""

    def __init__(self, array: Any, source: str = "the array") -> None:
        # A large map is never converted whole.
        self.array = array if is_streamed(array) and array.ndim < 3 else as_matrix(array)
        cells = self.array[:, None] if self.array.ndim == 1 else self.array
        columns = dict(zip(array_names(cells.shape[1]), cells.T, strict=True))
        super().__init__(source, columns, named=False)

    def is_large(self) -> bool:
        return is_streamed(self.array)


class SparseTable(MemoryTable):
    """A sparse matrix from a file. The one column that its labels are written beside is the row's number."""

    def __init__(self, matrix: Any, source: str) -> None:
        super().__init__(source, {"row": np.arange(matrix.shape[0])}, named=False)
        self.matrix = matrix


def array_names(width: int) -> list[str]:
    return [f"x{i}" for i in range(width)]


def as_matrix(data: Any) -> np.ndarray:
    """Rows of floats. An array of float32 or float64 is not copied."""
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(np.float64), np.nan)
    try:
        array = np.asarray(data)
        if array.dtype.kind not in "biufO" or array.ndim == 0:
            raise TypeError(f"this is {type(data).__name__} of {array.dtype}")
        if array.dtype not in (np.float32, np.float64):
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise type(error)(f"Pass rows of real numbers, a data frame or a file's path: {error}") from None
    if array.ndim > 2:
        raise ValueError(f"The array has shape {array.shape}. Reshape it to one row for each item.")
    return array.reshape(-1, 1) if array.ndim == 1 else array


def frame_table(data: Any) -> MemoryTable | None:
    """A pandas, Polars or Arrow frame or series as a table; None for anything else."""
    if isinstance(data, np.ndarray | list | tuple) or is_sparse(data):
        return None
    import narwhals as nw

    if nw.dependencies.is_pandas_dataframe(data):
        data = data.set_axis(unique_names(data.columns), axis="columns")
    frame = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(frame, nw.Series):
        frame = frame.alias(str(frame.name or "value")).to_frame()
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    check_width("The data frame", len(frame.columns))
    columns = [column for series in frame.iter_columns() for column in _columns(series)]
    names = unique_names([name for name, _ in columns])
    table = MemoryTable(
        "the data frame", {name: cells for name, (_, cells) in zip(names, columns, strict=True)}
    )
    table.kinds.update({name: "date" for name, dtype in frame.schema.items() if dtype.is_temporal()})
    return table


def _columns(series: Any) -> list[tuple[str, np.ndarray]]:
    import narwhals as nw

    if series.dtype.is_numeric() or series.dtype == nw.Boolean:
        return [(series.name, series.cast(nw.Float64).to_numpy())]
    cells = np.fromiter(series.to_list(), dtype=object, count=len(series))
    present = ~series.is_null().to_numpy()
    cells[~present] = None
    if _kind(cells) != "nested":
        return [(series.name, cells)]
    try:
        vectors = np.stack(list(cells[present])).astype(np.float64, casting="same_kind")
        elements = np.full((vectors.shape[1], len(cells)), np.nan)
        elements[:, present] = vectors.T
    except (TypeError, ValueError, IndexError):  # not lists of numbers of one length
        return [(series.name, cells)]
    return [(f"{series.name}[{j}]", element) for j, element in enumerate(elements)]


def _kind(cells: np.ndarray) -> Kind:
    if cells.dtype != object:
        return "number"
    first = next((cell for cell in cells if cell is not None), None)
    return "nested" if isinstance(first, list | tuple | dict | np.ndarray) else "text"
