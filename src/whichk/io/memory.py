"""Tables that are already in memory."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from whichk.io.levels import Levels, Reader
from whichk.io.table import Kind, LocalTable, TextCounts, example_rows
from whichk.rows.base import is_streamed, unmasked


@dataclass
class Texts:
    """A column as codes into its distinct texts, so that each text is counted and parsed once."""

    cells: Any  # an Arrow array
    kind: Kind = "text"

    @cached_property
    def _coded(self) -> tuple[np.ndarray, Any]:
        """The code after the last stands for a missing cell."""
        coded = self.cells.dictionary_encode()
        distinct = _as_strings(coded.dictionary)
        return coded.indices.cast("int32").fill_null(len(distinct)).to_numpy(), distinct

    def head(self, n_rows: int) -> list[str]:
        return _as_strings(self.cells[:n_rows].drop_null()).to_pylist()

    def tolist(self) -> list[str | None]:
        codes, distinct = self._coded
        return np.array([*distinct.to_pylist(), None], dtype=object)[codes].tolist()

    def count(self, limit: int) -> TextCounts:
        import pyarrow as pa
        import pyarrow.compute as pc

        codes, distinct = self._coded
        rows = np.bincount(codes, minlength=len(distinct) + 1)[:-1]
        counts = pa.table({"text": distinct, "rows": rows}).filter(rows > 0)
        if len(counts) > limit:
            counts = counts.take(
                pc.select_k_unstable(counts, limit, [("rows", "descending"), ("text", "ascending")])
            )
        commonest = Counter(dict(zip(*counts.to_pydict().values(), strict=True)))
        return TextCounts.of(commonest, int(rows.sum()), limit)

    def numbers(self, reader: Reader) -> np.ndarray:
        codes, distinct = self._coded
        return np.append(self._parsed(distinct, reader), np.nan)[codes]

    def misfits(self, reader: Reader) -> list[str]:
        codes, distinct = self._coded
        odd = np.intersect1d(np.flatnonzero(np.isinf(self._parsed(distinct, reader))), codes)
        return sorted(distinct.take(odd).to_pylist())[:200]

    @staticmethod
    def _parsed(texts: Any, reader: Reader) -> np.ndarray:
        if isinstance(reader, Levels):
            return np.array(reader.of_texts(texts.to_pylist()), np.float64)
        from whichk.io.sql import parse_texts

        return parse_texts(texts, reader)


def _as_strings(cells: Any) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if pa.types.is_timestamp(cells.type):
        return pc.replace_substring_regex(cells.cast("large_string"), r"\.0+(Z|[-+]\d+)?$", r"\1")
    if cells.type in (pa.string(), pa.large_string(), pa.date32()):
        return cells.cast("large_string")
    return pa.array(map(str, cells.to_pylist()), "large_string")


class MemoryTable(LocalTable):
    """Columns of numbers as NumPy arrays, and the others as `Texts`."""

    def __init__(self, source: str, columns: Mapping[str, Any], *, named: bool = True) -> None:
        """An array of objects holds strings, and None for a missing cell."""
        self.columns = {name: _held(cells) for name, cells in columns.items()}
        kinds: dict[str, Kind] = {
            name: cells.kind if isinstance(cells, Texts) else "number" for name, cells in self.columns.items()
        }
        super().__init__(source, kinds, named=named)

    def examples(self, names: Sequence[str]) -> dict[str, list[str]]:
        return {name: self._texts(name).head(example_rows(len(names))) for name in names}

    def read(self, readers: Mapping[str, Reader]) -> np.ndarray:
        columns = [(self.columns[name], reader) for name, reader in readers.items()]
        numbers = [cells.numbers(reader) if isinstance(cells, Texts) else cells for cells, reader in columns]
        return np.stack(numbers, dtype=np.float64).T

    def count(self, names: Sequence[str], limit: int) -> dict[str, TextCounts]:
        return {name: self._texts(name).count(limit) for name in names}

    def misfits(self, readers: Mapping[str, Reader]) -> dict[str, list[str]]:
        return {name: self._texts(name).misfits(reader) for name, reader in readers.items()}

    def texts(self, name: str) -> list[str | None]:
        return self._texts(name).tolist()

    def stored(self) -> Any:
        """The cells to write labels beside, as an Arrow table. Of a transposed table, its rows' names."""
        import pyarrow as pa

        if isinstance(names := self.columns.get("name"), Texts):
            return pa.table({"name": names.cells})
        return pa.table({name: self._texts(name).cells for name in self.columns})

    def _texts(self, name: str) -> Texts:
        import pyarrow as pa

        cells = self.columns[name]
        return cells if isinstance(cells, Texts) else Texts(pa.array(cells, from_pandas=True))


def _held(cells: Any) -> Any:
    if isinstance(cells, Texts) or cells.dtype != object:
        return cells
    import pyarrow as pa

    return Texts(pa.array(cells, "large_string"))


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
    try:
        array = unmasked(data)
        if array.dtype.kind not in "biufO" or array.ndim == 0:
            raise TypeError(f"this is {type(data).__name__} of {array.dtype}")
        if array.dtype not in (np.float32, np.float64):
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise type(error)(f"Pass rows of real numbers, a data frame or a file's path: {error}") from None
    if array.ndim > 2:
        raise ValueError(f"The array has shape {array.shape}. Reshape it to one row for each item.")
    return array.reshape(-1, 1) if array.ndim == 1 else array
