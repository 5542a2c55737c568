"""Opens whatever the user brings as a table."""

import os
from typing import Any

from whichk.compute.threads import Run
from whichk.io.output import expanded
from whichk.io.readers.cells import cells_table, is_anndata
from whichk.io.readers.frame import frame_table
from whichk.io.readers.tenx import read_tenx, tenx_matrix
from whichk.io.table import ReadOptions, Table
from whichk.rows.base import is_dask, is_streamed


def open_table(
    data: Any, options: ReadOptions, run: Run, *, whole: bool = False, scheduler: Any = None
) -> Table | None:
    """A path, a data frame, an AnnData or streamed data as a table; None for anything else.

    Unless it is needed `whole`, a large file comes in parts, which are made on the cluster if there is one.
    """
    if isinstance(data, Table):
        return data
    path = expanded(data) if isinstance(data, str | os.PathLike) else None
    is_folder = path is not None and os.path.isdir(path)  # noqa: PTH112 (`is_dir` raises without permission)
    if scheduler is not None and (path is None or str(path) == "-"):
        raise ValueError(
            "A scheduler is for files and folders. A Dask collection runs on your current client."
        )
    if whole and (scheduler is not None or is_dask(data) or is_folder):
        raise ValueError(
            "Only one file or a table in memory can be transposed. Transpose the data beforehand."
        )
    if is_anndata(data):
        return cells_table(data)
    if path is not None and (matrix := tenx_matrix(path)):
        return read_tenx(path, matrix)
    if path is None and (whole or not is_streamed(data)):
        return frame_table(data)
    if path is None or is_folder:
        from whichk.io.streamed import from_collection, from_folder

        return from_collection(data, run) if path is None else from_folder(path, options, run, scheduler)
    from whichk.io.files import open_file

    table = open_file(path, options, run.n_jobs)
    if whole or (scheduler is None and not table.is_large()):
        return table
    from whichk.io.streamed import from_file

    return from_file(table, options, run, scheduler)
