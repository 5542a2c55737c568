"""Names, values and chains of SELECTs, written so that all three databases read them alike."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np


def identifier(name: str) -> str:
    return _quoted(name, '"')


def text(value: str) -> str:
    return _quoted(value, "'")


def number(value: float) -> str:
    """With an exponent, so that DuckDB reads a double and not a decimal."""
    written = repr(float(value))
    return written if "e" in written else f"{written}e0"


def total(terms: Iterable[str]) -> str:
    return " + ".join(terms) or "0"


def _quoted(value: str, mark: str) -> str:
    if "\0" in value:
        raise ValueError(f"SQL cannot hold the null character in {value!r}. Rename it.")
    return mark + value.replace(mark, 2 * mark) + mark


class Layers:
    """A chain of SELECTs, each of which reads the one before it. The first reads a row of the table `t`."""

    def __init__(self) -> None:
        self._selects: list[str] = []
        self._joined, self._rows = "", 1

    @property
    def last(self) -> str:
        return f"layer_{len(self._selects)}"

    def add(self, prefix: str, expressions: Sequence[str]) -> list[str]:
        """Keep every column, and add these. Gives their names."""
        names = [f"{prefix}_{i + 1}" for i in range(len(expressions))]
        self.select(dict(zip(names, expressions, strict=True)), ["*"] if self._selects else [])
        return names

    def select(self, columns: Mapping[str, str], kept: Sequence[str] = ()) -> None:
        listed = ",\n      ".join([*kept, *(f"{value} AS {name}" for name, value in columns.items())])
        source = f"FROM {self.last}{self._joined} " if self._selects else ""
        # The limit drops no row. It stops planners from copying each expression into all that use it.
        self._selects.append(f"SELECT {listed}\n    {source}LIMIT {self._rows}")
        self._joined = ""

    def join(self, table: str, rows: int) -> None:
        """The next layer has a row for each of this table's."""
        self._joined, self._rows = f" CROSS JOIN {table}", rows

    def __str__(self) -> str:
        chain = (f"layer_{i + 1} AS (\n    {select}\n  )" for i, select in enumerate(self._selects))
        return "WITH " + ", ".join(chain)


class Points:
    """The table of what differs from point to point."""

    def __init__(self, name: str) -> None:
        self.name = identifier(name)
        self._columns: dict[tuple[float, ...], str] = {}

    def __call__(self, values: np.ndarray) -> str:
        """SQL for a figure that has these values, one for each point."""
        if (values == values[0]).all():
            return number(values[0])
        return self._columns.setdefault(tuple(values.tolist()), f"p_{len(self._columns) + 1}")

    def sql(self, clusters: list[int]) -> str:
        lines = (
            f"  ({', '.join([str(cluster), *map(number, line)])})"
            for cluster, *line in zip(clusters, *self._columns, strict=True)
        )
        header = ", ".join(["cluster", *self._columns.values()])
        return f"{self.name} ({header}) AS (VALUES\n" + ",\n".join(lines) + "\n)"


@dataclass(frozen=True)
class Query:
    """What an assigner needs to say, in SQL, the cost of giving an encoded row to each of its points."""

    columns: list[str]  # of the encoded row
    layers: Layers
    points: Points
    kept: list[str]  # the columns that each layer must pass on

    def squared_distance(self, columns: list[str], centers: np.ndarray) -> str:
        return total(square(x, self.points(values)) for x, values in zip(columns, centers.T, strict=True))

    def end_in(self, cost: str, clusters: Sequence[int]) -> list[int]:
        """Add the layer with the column `cost`, for points that belong to these clusters."""
        self.layers.join(self.points.name, len(clusters))
        self.layers.select({"cost": cost}, self.kept)
        return list(clusters)


def square(x: str, center: str) -> str:
    return f"coalesce(({x} - {center}) * ({x} - {center}), 0)"


def double(value: str) -> str:
    """PostgreSQL would otherwise work in decimals of ever more digits."""
    return f"CAST({value} AS DOUBLE PRECISION)"
