"""Data frames of pandas, Polars and Arrow, and what their types declare."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from whichk.io.memory import MemoryTable, Texts
from whichk.io.table import Declared, check_width, unique_names
from whichk.rows.base import is_sparse


class FrameTable(MemoryTable):
    """A frame's columns for reading, with the frame itself for its cells as they were."""

    def __init__(self, frame: Any, source: str) -> None:
        import narwhals as nw

        self.frame = frame
        found = [
            column
            for series in nw.from_native(frame, eager_only=True).iter_columns()
            for column in _read(series)
        ]
        names = unique_names([name for name, _, _ in found])
        super().__init__(source, {name: cells for name, (_, cells, _) in zip(names, found, strict=True)})
        self.declared = {name: said for name, (_, _, said) in zip(names, found, strict=True) if said}
        for name in index_columns(getattr(frame, "schema", None)):
            self.declared[name.strip()] = Declared("index")

    def as_date(self, name: str) -> None:
        """Marks a column as one that counts time, whatever its cells look like."""
        cells = self._texts(name).cells
        self.columns[name] = Texts(cells.cast("string") if self.kinds[name] == "number" else cells, "date")
        self.kinds[name] = "date"

    def stored(self) -> Any:
        import narwhals as nw
        import pyarrow as pa

        if isinstance(self.frame, pa.Table):
            columns = list(map(_without_views, self.frame.columns))
            return pa.table(columns, self.frame.column_names, metadata=self.frame.schema.metadata)
        frame = nw.from_native(self.frame, eager_only=True)
        return pa.table([_arrow(series) for series in frame.iter_columns()], frame.columns)


def frame_table(data: Any, source: str = "the data frame") -> FrameTable | None:
    """A pandas, Polars or Arrow frame or series as a table; None for anything else."""
    if isinstance(data, np.ndarray | list | tuple) or is_sparse(data):
        return None
    import narwhals as nw

    if nw.dependencies.is_pandas_dataframe(data):
        data = data.copy(deep=False)
        data.columns = unique_names(data.columns)
    elif nw.dependencies.is_pyarrow_table(data) and len(set(data.column_names)) < data.num_columns:
        data = data.rename_columns(unique_names(data.column_names))
    frame = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(frame, nw.Series):
        frame = frame.alias(str(frame.name or "value")).to_frame()
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    check_width(source, len(frame.columns))
    return FrameTable(frame.to_native(), source)


def index_columns(schema: Any) -> list[str]:
    """The columns of an Arrow schema in which pandas stored its index."""
    listed = (getattr(schema, "pandas_metadata", None) or {}).get("index_columns", [])
    return [name for name in listed if isinstance(name, str) and name in schema.names]


def categorical(ordered: bool, levels: list[Any]) -> Declared:
    return Declared("rating", tuple(map(str, levels))) if ordered else Declared("category")


def _read(series: Any) -> Iterator[tuple[str, Any, Declared | None]]:
    """The name, cells and declaration of a column, or of each element of a list of numbers."""
    import narwhals as nw

    numeric = series.dtype.is_numeric() or series.dtype == nw.Boolean
    if numeric and not series.implementation.is_pyarrow():
        yield series.name, series.cast(nw.Float64).to_numpy(), None
        return
    import pyarrow as pa

    cells, declared = _arrow(series), None
    kind = cells.type
    if pa.types.is_dictionary(kind):
        declared = categorical(kind.ordered, cells.dictionary.to_pylist())
        kind = kind.value_type
    if _is_number(kind):
        yield series.name, _floats(cells.dictionary_decode() if declared else cells), declared
    elif pa.types.is_temporal(kind) or getattr(kind, "extension_name", "") == "pandas.period":
        yield series.name, Texts(getattr(cells, "storage", cells), "date"), None
    elif (vectors := _vectors(cells)) is not None:
        yield from ((f"{series.name}[{j}]", element, None) for j, element in enumerate(vectors))
    elif pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        yield series.name, Texts(_spelled(cells.to_pylist()), "nested" if kind.num_fields else "text"), None
    else:
        yield series.name, Texts(cells), declared


def _arrow(series: Any) -> Any:
    """A column as one Arrow array. Python objects that have no one type there become their texts."""
    import pyarrow as pa

    if series.implementation.is_pandas_like():
        cells = _from_pandas(series.to_native())
    elif series.implementation.is_polars() and str(series.dtype) in ("Object", "Int128", "UInt128"):
        cells = _spelled(series.to_list())
    else:
        cells = series.to_arrow()
    cells = _without_views(cells)
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    return cells.cast("large_string") if cells.type == pa.null() else cells


def _without_views(cells: Any) -> Any:
    """Polars writes its texts as views, which most of Arrow's functions do not take."""
    return cells.cast(_plain_type(cells.type)) if "_view" in str(cells.type) else cells


def _plain_type(kind: Any) -> Any:
    import pyarrow as pa

    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _plain_type(kind.value_type), kind.ordered)
    if pa.types.is_large_list(kind):
        return pa.large_list(_plain_type(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_plain_type(field.type)) for field in kind])
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(kind, kind)


def _from_pandas(column: Any) -> Any:
    import pyarrow as pa

    if column.dtype == "category":
        codes, levels = column.cat.codes.to_numpy(), _from_pandas(column.cat.categories.to_series())
        return pa.DictionaryArray.from_arrays(codes, levels, mask=codes < 0, ordered=column.cat.ordered)
    try:
        cells = pa.array(column, from_pandas=True)
        if not isinstance(cells.type, pa.BaseExtensionType):
            return cells
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        pass
    objects = [None if gap else cell for cell, gap in zip(column, column.isna(), strict=True)]
    try:  # vectors of several precisions
        return pa.array([None if cell is None else cell.astype(np.float64) for cell in objects])
    except (AttributeError, TypeError, ValueError):
        return _spelled(objects)


def _spelled(cells: list[Any]) -> Any:
    import pyarrow as pa

    texts = (None if cell is None else str(cell).encode(errors="replace") for cell in cells)
    return pa.array(texts, "large_string")


def _is_number(kind: Any) -> bool:
    from pyarrow.types import is_boolean, is_decimal, is_floating, is_integer

    return is_integer(kind) or is_floating(kind) or is_decimal(kind) or is_boolean(kind)


def _floats(cells: Any) -> np.ndarray:
    return cells.cast("float64", safe=False).to_numpy(zero_copy_only=False)


def _vectors(cells: Any) -> np.ndarray | None:
    """A row for each element, if the cells are lists of numbers of one length."""
    if not (hasattr(cells, "value_lengths") and _is_number(cells.type.field(0).type)):
        return None
    lengths = cells.value_lengths().drop_null().unique().to_pylist()
    if len(lengths) != 1 or not lengths[0]:
        return None
    elements = np.full((lengths[0], len(cells)), np.nan)
    present = cells.is_valid().to_numpy(zero_copy_only=False)
    elements[:, present] = _floats(cells.flatten()).reshape(-1, lengths[0]).T
    return elements
