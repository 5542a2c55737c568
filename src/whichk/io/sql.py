"""Tables that DuckDB reads."""

import glob
import os
import re
import shutil
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import duckdb
import numpy as np

from whichk.io.levels import Reader
from whichk.io.spelling import literal
from whichk.io.table import Kind, LocalTable, TextCounts, check_width, example_rows, unique_names
from whichk.words import shorten

MAX_ROW_BYTES = 8_000_000
HELD_VALUES = 12_000_000  # a file with more is streamed
_SHORT = 30_000  # rows; with fewer, a column takes DuckDB longer to plan than to read
_NUMBER_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|BOOLEAN|DECIMAL\(.*\)").fullmatch
# What DuckDB says about a file, and what the user can do about it.
_CURES = {
    "Expected Number of Columns": "has another number of fields than the header. Mend it, or set --delimiter",
    "unterminated quote": "has a quotation mark that is not closed. Mend it",
    "Invalid unicode": "is not UTF-8. Name the file's encoding with --encoding",
    "Maximum line size": f"is longer than the limit of {MAX_ROW_BYTES:,} bytes. Shorten its cells",
}


class Database:
    """A private DuckDB that downloads nothing, with a scratch folder that goes when it does."""

    def __init__(self, source: str, n_jobs: int | None = None) -> None:
        self.source = source
        self.lines_before: Callable[[], int] = int  # of the file, where this reads a part of it
        self._names: Counter[str] = Counter()
        self.folder = Path(mkdtemp(prefix="whichk-"))
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": str(self.folder / "spill"),
        }
        if isinstance(n_jobs, int) and n_jobs > 0:
            config["threads"] = min(n_jobs, os.cpu_count() or 1)
        self.connection = duckdb.connect(config=config)
        self.connection.execute("SET enable_progress_bar = false")
        self.connection.execute("SET TimeZone = 'UTC'")  # and not the machine's
        # These passes take time quadratic in the number of columns, and our queries gain nothing from them.
        self.connection.execute("SET disabled_optimizers = 'common_subexpressions, statistics_propagation'")

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        with self.explaining():
            return self.connection.execute(query).fetchall()

    def arrays(self, query: str, short: bool = False) -> list[np.ndarray]:
        """The columns of a query's result. `execute` starts sooner than `sql`, but fetches more slowly."""
        with self.explaining():
            result = self.connection.execute(query) if short else self.connection.sql(query)
            return list(result.fetchnumpy().values())

    def copy(self, query: str, path: Path, options: str) -> None:
        """Writes the result of a query to a file."""
        with self.explaining():
            try:
                self.connection.execute(f"COPY ({query}) TO {literal(str(path))} ({options})")
            except duckdb.IOException as error:
                raise OSError(str(error).splitlines()[0]) from None

    def new_name(self, stem: str) -> str:
        """A name that no table or view here has: the stem itself, the first time."""
        self._names[stem] += 1
        return f"{stem}{self._names[stem]}" if self._names[stem] > 1 else stem

    def register(self, cells: Any) -> str:
        """The name of a new view of an Arrow table."""
        name = self.new_name("arrow")
        with self.explaining():
            self.connection.register(name, cells.rename_columns([f"c{i}" for i in range(cells.num_columns)]))
        return name

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turns DuckDB's complaints into short errors about the user's file."""
        try:
            yield
        except RuntimeError as error:  # how DuckDB passes on Ctrl-C
            raise (KeyboardInterrupt() if "interrupted" in str(error) else error) from None
        except (duckdb.Error, UnicodeDecodeError) as error:
            message = str(error)
            line = re.search(r"Error on Line: (\d+)", message)
            cure = next((cure for sign, cure in _CURES.items() if sign in message), None)
            if line and cure:
                raise ValueError(
                    f"Line {int(line[1]) + self.lines_before()} of {self.source} {cure}."
                ) from None
            cause = shorten(re.sub(r"""(["'])/.*?\1""", self.source, message.splitlines()[0]), 200)
            raise ValueError(f"Cannot read {self.source}; check that it is whole. {cause}") from None


@dataclass(frozen=True)
class Sheet:
    """The data rows of a workbook, with the types that it gave their cells."""

    rows: list[list[Any]]
    types: Callable[[], list[str]]  # for each column, the one in SQL that holds all its cells
    formats: Callable[[], Mapping[tuple[int, int], str]]  # of the numbers that have one, by row and column


class SqlTable(LocalTable):
    """A view or table of a database. Its columns are c0, c1, ..., so users' names never enter a query."""

    def __init__(
        self,
        database: Database,
        relation: str,
        headers: Sequence[str],
        types: Sequence[str],
        *,
        named: bool = True,
    ) -> None:
        self.database = database
        self.relation = relation  # its name in SQL
        self.headers = list(headers)  # as the file has them
        self.types = list(types)
        self.encoding = "utf-8"  # of a text file
        self.sheet: Sheet | None = None
        self.lines: tuple[Path, int] | None = None  # a text file of whole rows, and its lines to skip
        self.in_place = False  # each query scans that file
        self.parquet: Path | None = None
        self.batches: Callable[[], Iterable[Any]] | None = None  # Arrow's, where DuckDB would change a type
        columns = [(i, *column) for i in range(len(headers)) for column in self._columns(i)]
        check_width(database.source, len(columns))
        places, titles, cells, kinds = zip(*columns, strict=True)
        names = unique_names(titles)
        self.places: dict[str, int] = dict(zip(names, places, strict=True))  # among the stored columns
        self._cells: dict[str, str] = dict(zip(names, cells, strict=True))
        super().__init__(database.source, dict(zip(names, kinds, strict=True)), named=named)

    @classmethod
    def from_query(
        cls, database: Database, query: str, *, named: bool = True, headers: Sequence[str] = ()
    ) -> "SqlTable":
        """A database's first table is a view. A later one is held, so that its rows keep one order."""
        names, types = zip(*(row[:2] for row in database.rows(f"DESCRIBE {query}")), strict=True)
        relation, columns = database.new_name("cells"), ", ".join(f"c{i}" for i in range(len(names)))
        kind = "VIEW" if relation == "cells" else "TABLE"
        database.rows(f"CREATE {kind} {relation} AS FROM ({query}) AS query({columns})")
        return cls(database, relation, headers or names, types, named=named)

    def derive(self, query: str, headers: Sequence[str] = ()) -> "SqlTable":
        """The result of a query on `relation`, as a table of the same file: no output may replace that."""
        table = SqlTable.from_query(self.database, query, headers=headers)
        table.path, table.notes = self.path, list(self.notes)
        table.delimiter, table.encoding = self.delimiter, self.encoding
        return table

    def text_sql(self, name: str) -> str:
        """SQL for a column's cells as text, in a query on `relation`. An empty cell is NULL."""
        return f"{self._cells[name]}::VARCHAR"

    def number_sql(self, name: str, reader: Reader) -> str:
        """SQL for a column's numbers: NaN where a cell is missing, infinite where it cannot be read."""
        return self._number(self._cells[name], self.kinds[name], reader)

    def as_date(self, name: str) -> None:
        """Marks a column of numbers as one that counts time."""
        self.kinds[name], self._cells[name] = "date", self.text_sql(name)

    def _columns(self, i: int) -> list[tuple[str, str, Kind]]:
        """The name, SQL and kind of a stored column, or of each element of a list of numbers."""
        header, cell, sql_type = self.headers[i], f"c{i}", self.types[i]
        if _NUMBER_TYPE(sql_type):
            return [(header, cell, "number")]
        if (listed := re.fullmatch(r"(.*)\[\d*\]", sql_type)) and _NUMBER_TYPE(listed[1]):
            [(shortest, longest)] = self.database.rows(
                f"SELECT min(len({cell})), max(len({cell})) FROM {self.relation}"
            )
            if shortest and shortest == longest:
                check_width(self.database.source, longest)
                return [(f"{header}[{j}]", f"{cell}[{j + 1}]", "number") for j in range(longest)]
        if listed or sql_type.startswith(("STRUCT", "MAP", "UNION", "BLOB")):
            return [(header, f"{cell}::VARCHAR", "nested")]
        kind: Kind = "date" if sql_type.startswith(("DATE", "TIME", "INTERVAL")) else "text"
        return [(header, f"({cell} ->> '$')" if sql_type == "JSON" else f"{cell}::VARCHAR", kind)]

    @cached_property
    def n_rows(self) -> int:
        """An estimate for a text file that is read in place."""
        if self.lines and self.in_place:
            return estimated_lines(self.lines[0])
        return self.database.rows(f"SELECT count(*) FROM {self.relation}")[0][0]

    def is_large(self) -> bool:
        return self.n_rows * len(self.kinds) > HELD_VALUES

    def read(self, readers: Mapping[str, Reader]) -> np.ndarray:
        if self.n_rows < _SHORT:
            return self._read_as_lists(readers)
        columns = (f"{self.number_sql(*column)} AS n{i}" for i, column in enumerate(readers.items()))
        return np.stack(self.database.arrays(f"SELECT {', '.join(columns)} FROM {self.relation}")).T

    def _read_as_lists(self, readers: Mapping[str, Reader]) -> np.ndarray:
        """With one expression for all the columns that are spelled alike."""
        groups: dict[tuple[Kind, Reader], list[int]] = {}
        for i, (name, reader) in enumerate(readers.items()):
            groups.setdefault((self.kinds[name], reader), []).append(i)
        cells = [
            f"{self._cells[n]}::DOUBLE" if self.kinds[n] == "number" else self._cells[n] for n in readers
        ]
        lists = ", ".join(
            f"list_transform([{', '.join(cells[i] for i in members)}], lambda x: {self._number('x', *how)})"
            for how, members in groups.items()
        )
        query = f"SELECT unnest(list_concat({lists})) AS n FROM {self.relation}"
        [flat] = self.database.arrays(query, short=True)
        return flat.reshape(-1, len(cells)).T[np.argsort(np.concatenate(list(groups.values())))].T

    @staticmethod
    def _number(cell: str, kind: Kind, reader: Reader) -> str:
        return f"coalesce({cell}::DOUBLE, 'nan'::DOUBLE)" if kind == "number" else reader.sql(cell)

    def examples(self, names: Sequence[str]) -> dict[str, list[str]]:
        return {name: self._examples[name] for name in names}

    @cached_property
    def _examples(self) -> dict[str, list[str]]:
        names = [name for name, kind in self.kinds.items() if kind != "number"]
        cells = ", ".join(self._cells[name] for name in names)
        rows = self.database.rows(f"SELECT {cells} FROM {self.relation} LIMIT {example_rows(len(names))}")
        return {name: [row[i] for row in rows if row[i] is not None] for i, name in enumerate(names)}

    def misfits(self, readers: Mapping[str, Reader]) -> dict[str, list[str]]:
        cells = {self._cells[name]: reader for name, reader in readers.items()}
        firsts = [f"min(DISTINCT {c}, 200) FILTER (isinf({reader.sql(c)}))" for c, reader in cells.items()]
        [found] = self.database.rows(f"SELECT {', '.join(firsts)} FROM {self.relation}")
        return {name: texts or [] for name, texts in zip(readers, found, strict=True)}

    def texts(self, name: str) -> list[str | None]:
        return [text for (text,) in self.database.rows(f"SELECT {self.text_sql(name)} FROM {self.relation}")]

    def count(self, names: Sequence[str], limit: int) -> dict[str, TextCounts]:
        cells, places = ", ".join(map(self.text_sql, names)), list(range(len(names)))
        found = self.database.rows(
            f"""SELECT i, min((-n, text), {limit}), sum(n) FROM (
                SELECT i, text, count(*) AS n
                FROM (SELECT unnest({places}) AS i, unnest([{cells}]) AS text FROM {self.relation})
                WHERE text IS NOT NULL GROUP BY i, text
            ) GROUP BY i"""
        )
        counts = {names[i]: TextCounts(Counter({t: -n for n, t in top}), total) for i, top, total in found}
        return {name: counts.get(name, TextCounts(Counter(), 0)) for name in names}


def estimated_lines(path: Path) -> int:
    with path.open("rb") as file:
        head = file.read(2**20)
    return max(1, head.count(b"\n") * path.stat().st_size // max(len(head), 1))


def path_literal(path: Path) -> str:
    """SQL that names just this file: DuckDB expands patterns in the names that it reads."""
    return literal(glob.escape(str(path.resolve())))


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""').replace("\0", "") + '"'


def parse_texts(texts: Any, reader: Reader) -> np.ndarray:
    """The numbers in an Arrow array of texts."""
    import pyarrow as pa

    database = Database("the table")
    query = f"SELECT {reader.sql('c0')} AS number FROM {database.register(pa.table({'text': texts}))}"
    return database.arrays(query)[0]
