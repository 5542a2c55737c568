"""Feather, which is Arrow's own file format."""

from pathlib import Path

from whichk.io.readers.frame import FrameTable, frame_table
from whichk.io.sql import Database
from whichk.io.table import ReadOptions, unreadable


def read_feather(database: Database, path: Path, options: ReadOptions) -> FrameTable:
    import pyarrow as pa

    try:
        with pa.OSFile(str(path)) as file:
            is_stream = file.read_at(6, 0) != b"ARROW1"
            file.seek(0)
            cells = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(file).read_all()
        cells.validate(full=True)  # Arrow's own loops trust the offsets
    except (pa.ArrowException, OSError) as error:
        raise unreadable(database.source, "Feather", error) from None
    table = frame_table(cells, database.source)
    assert table is not None
    return table
