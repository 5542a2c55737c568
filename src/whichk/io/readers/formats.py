"""The table of formats: how to tell each, and what reads it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from whichk.io.readers.arff import read_arff
from whichk.io.readers.arrays import read_npy, read_npz
from whichk.io.readers.cells import read_h5ad
from whichk.io.readers.feather import read_feather
from whichk.io.readers.parquet import read_parquet
from whichk.io.readers.records import read_json
from whichk.io.readers.stats import read_spss, read_stata
from whichk.io.readers.text import read_text
from whichk.io.readers.workbook import read_workbook
from whichk.io.sql import Database
from whichk.io.table import LocalTable, ReadOptions

_BOM = rb"(\xef\xbb\xbf)?"


@dataclass(frozen=True)
class Format:
    read: Callable[[Database, Path, ReadOptions], LocalTable]
    start: bytes  # a pattern for the file's first bytes
    suffixes: tuple[str, ...] = ()  # for text, whose start may not tell


FORMATS = [
    Format(read_npy, rb"\x93NUMPY"),
    Format(read_npz, rb"PK\x03\x04.{26}\w+\.npy"),
    Format(read_workbook, rb"PK\x03\x04|\xd0\xcf\x11\xe0"),
    Format(read_parquet, rb"PAR1\x15"),
    Format(read_feather, rb"ARROW1\0|\xff\xff\xff\xff"),
    Format(read_spss, rb"\$FL[23]@"),
    Format(read_stata, rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"),
    Format(read_h5ad, rb"\x89HDF"),
    Format(read_arff, _BOM + rb"(?:\s|%[^\n]*+)*+(?i:@relation)\s", (".arff",)),
    Format(read_json, _BOM + rb'\s*(\[\s*)?\{\s*"', (".json", ".jsonl", ".ndjson")),
]
TEXT = Format(read_text, b"")


def format_of(start: bytes, name: str) -> Format:
    """The first bytes decide. The name counts only where they leave it open."""
    by_start = (each for each in FORMATS if re.match(each.start, start, re.DOTALL))
    by_name = (each for each in FORMATS if name.lower().removesuffix(".gz").endswith(each.suffixes))
    return next(by_start, None) or next(by_name, TEXT)
