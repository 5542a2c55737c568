"""The input's rows with their clusters, as a data frame."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from whichk.geometry.base import Assigner
from whichk.io.levels import Reader
from whichk.io.numbers.scan import read_part
from whichk.io.readers.cells import CellTable
from whichk.io.readers.frame import frame_table
from whichk.io.spelling import Spelling
from whichk.io.table import unique_names
from whichk.prepare.dataset import Dataset
from whichk.prepare.encoding.encoder import Encoder
from whichk.rows.base import LARGEST_VALUE, is_dask

Names = list[str] | None


def labelled_rows(dataset: Dataset, assigner: Assigner, labels: Callable[[], Any], names: Names) -> Any:
    frame = dataset.frame
    if isinstance(dataset.table, CellTable):
        return _with_labels(_as_pandas(dataset), labels(), names).set_index(next(iter(dataset.table.kinds)))
    if frame is None:
        return _with_labels(_as_pandas(dataset), np.asarray(labels()), names)
    if is_dask(frame) and dataset.encoder.embedder:  # its texts were gathered to be embedded
        from dask.dataframe import from_pandas

        return from_pandas(_with_labels(frame.compute(), labels(), names), frame.npartitions, sort=False)
    if is_dask(frame):
        # The rows of a partition may come in another order each time, so each is labelled as it is computed.
        own = dataset.planned.readers if dataset.planned else {}
        readers = {name: own.get(name, Spelling()) for name in dataset.features}
        label = partial(_label_partition, readers, dataset.encoder, assigner, names)
        return frame.map_partitions(label, meta=label(frame._meta))
    return _with_labels(frame, labels(), names)


def _label_partition(
    readers: Mapping[str, Reader], encoder: Encoder, assigner: Assigner, names: Names, rows: Any
) -> Any:
    if not len(rows):
        return _with_labels(rows, np.empty(0, np.int32), names)
    table = frame_table(rows)
    assert table is not None
    values = read_part(table, readers)
    values = np.where(np.abs(values) > LARGEST_VALUE, np.nan, values)
    return _with_labels(rows, assigner.assign(encoder.encode(values), 1), names)


def _with_labels(data: Any, labels: np.ndarray, names: Names) -> Any:
    import narwhals as nw

    added = {"cluster": labels} | (
        {"cluster_name": np.array([*names, None], object)[labels]} if names else {}
    )
    if nw.dependencies.is_pandas_dataframe(data):  # its names need be neither texts nor distinct
        return data.assign(**_freely_named(added, data.columns))
    frame = nw.from_native(data, allow_series=True)
    if isinstance(frame, nw.Series):
        frame = frame.alias(str(frame.name or "value")).to_frame()
    rows = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    for name, values in _freely_named(added, rows.columns).items():
        cells, kind = (values.tolist(), nw.String()) if values.dtype == object else (values, None)
        rows = rows.with_columns(nw.new_series(name, cells, kind, backend=rows.implementation))
    return (rows.lazy() if isinstance(frame, nw.LazyFrame) else rows).to_native()


def _freely_named(added: dict[str, np.ndarray], taken: Any) -> dict[str, np.ndarray]:
    return dict(zip(unique_names([*taken, *added])[len(taken) :], added.values(), strict=True))


def _as_pandas(dataset: Dataset) -> Any:
    if not find_spec("pandas"):
        raise ValueError("The rows of a file or an array come as a pandas frame: pip install pandas")
    import pandas as pd

    if isinstance(dataset.table, CellTable) and isinstance(dataset.table.frame, pd.DataFrame):
        return dataset.table.frame
    if dataset.table is not None and (dataset.table.path or dataset.planned or dataset.described.vector):
        return _cells(dataset)
    if dataset.sparse or dataset.parts.streamed:
        raise ValueError("A sparse or streamed array does not fit a data frame. Use its labels instead.")
    return pd.DataFrame(dataset.parts.sources[0].features, columns=dataset.encoder.features)


def _cells(dataset: Dataset) -> Any:
    """The table with the types that a labels file would give its columns."""
    import duckdb

    from whichk.io.writers.labels import write_labels

    assert dataset.table is not None
    with TemporaryDirectory(prefix="whichk-") as folder:
        name = write_labels(
            dataset.table, [np.zeros(dataset.n_rows, np.int32)], path := Path(folder) / "rows.parquet"
        )
        return duckdb.connect().read_parquet(str(path)).df().drop(columns=name)
