"""The table of formats: how to tell each, and what reads it."""

import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from whichk.io.sql import Database
from whichk.io.table import LocalTable, ReadOptions

_BOM = rb"(\xef\xbb\xbf)?"


@dataclass(frozen=True)
class Format:
    reader: str  # its module here and its function, so that a run imports only the one that it needs
    start: bytes  # a pattern for the file's first bytes
    suffixes: tuple[str, ...] = ()  # for text, whose start may not tell

    def read(self, database: Database, path: Path, options: ReadOptions) -> LocalTable:
        module, function = self.reader.split(".")
        return getattr(import_module(f"{__package__}.{module}"), function)(database, path, options)


WORKBOOK = Format("workbook.read_workbook", rb"PK\x03\x04|\xd0\xcf\x11\xe0")
FORMATS = [
    Format("arrays.read_npy", rb"\x93NUMPY"),
    Format("arrays.read_npz", rb"PK\x03\x04.{26}\w+\.npy"),
    Format("arrays.read_matrix_market", rb"(?i:%%MatrixMarket)\s"),
    WORKBOOK,
    Format("parquet.read_parquet", rb"PAR1\x15"),
    Format("feather.read_feather", rb"ARROW1\0|\xff\xff\xff\xff"),
    Format("stats.read_spss", rb"\$FL[23]@"),
    Format("stats.read_stata", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"),
    Format("cells.read_h5ad", rb"\x89HDF"),
    Format("arff.read_arff", _BOM + rb"(?:\s|%[^\n]*+)*+(?i:@relation)\s", (".arff",)),
    Format("records.read_json", _BOM + rb'\s*(\[\s*)?\{\s*"', (".json", ".jsonl", ".ndjson")),
]
TEXT = Format("text.read_text", b"")


def format_of(start: bytes, name: str) -> Format:
    """The first bytes decide. The name counts only where they leave it open."""
    by_start = (each for each in FORMATS if re.match(each.start, start, re.DOTALL))
    by_name = (each for each in FORMATS if name.lower().removesuffix(".gz").endswith(each.suffixes))
    return next(by_start, None) or next(by_name, TEXT)
