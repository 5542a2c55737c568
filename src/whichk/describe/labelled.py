"""The input's rows with their clusters, as a data frame."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from whichk.geometry.base import Assigner
from whichk.io.readers.frame import frame_table
from whichk.io.spelling import Reader
from whichk.io.table import unique_names
from whichk.prepare.dataset import Dataset
from whichk.prepare.encoder import Encoder
from whichk.rows.base import LARGEST_VALUE, is_dask


def labelled_rows(dataset: Dataset, assigner: Assigner, labels: Callable[[], Any]) -> Any:
    frame = dataset.frame
    if frame is None:
        return _as_pandas(dataset, labels)
    if is_dask(frame):
        # The rows of a partition may come in another order each time, so each is labelled as it is computed.
        label = partial(_label_partition, dataset.schema.readers, dataset.encoder, assigner)
        return frame.map_partitions(label, meta=label(frame._meta))
    return _with_labels(frame, labels())


def _label_partition(readers: Mapping[str, Reader], encoder: Encoder, assigner: Assigner, rows: Any) -> Any:
    if not len(rows):
        return _with_labels(rows, np.empty(0, np.int32))
    table = frame_table(rows)
    assert table is not None
    values = table.read(readers)
    values = np.where(np.abs(values) > LARGEST_VALUE, np.nan, values)
    return _with_labels(rows, assigner.assign(encoder.encode(values), 1))


def _with_labels(data: Any, labels: np.ndarray) -> Any:
    import narwhals as nw

    if nw.dependencies.is_pandas_dataframe(data):  # its names need be neither texts nor distinct
        return data.assign(**{_free_name(data.columns): labels})
    frame = nw.from_native(data, allow_series=True)
    if isinstance(frame, nw.Series):
        frame = frame.alias(str(frame.name or "value")).to_frame()
    rows = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    rows = rows.with_columns(nw.new_series(_free_name(rows.columns), labels, backend=rows.implementation))
    return (rows.lazy() if isinstance(frame, nw.LazyFrame) else rows).to_native()


def _free_name(names: Any) -> str:
    return unique_names([*names, "cluster"])[-1]


def _as_pandas(dataset: Dataset, labels: Callable[[], Any]) -> Any:
    if not find_spec("pandas"):
        raise ValueError("The rows of a file or an array come as a pandas frame: pip install pandas")
    import pandas as pd

    if dataset.table is not None and (dataset.table.path or dataset.columns):
        return _with_labels(_cells(dataset), np.asarray(labels()))
    if dataset.sparse or dataset.parts.streamed:
        raise ValueError("A sparse or streamed array does not fit a data frame. Use its labels instead.")
    return _with_labels(
        pd.DataFrame(dataset.parts.sources[0].features, columns=dataset.schema.features), labels()
    )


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
