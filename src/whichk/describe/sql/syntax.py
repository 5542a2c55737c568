"""Names, values and nested SELECTs, written so that all three databases read them alike."""

from collections.abc import Iterable, Mapping, Sequence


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
    """SELECTs within SELECTs. Each adds named columns to those of the one inside it."""

    def __init__(self) -> None:
        self._layers: list[tuple[list[str], str]] = []  # each one's columns, and a table that it joins
        self._joined = ""
        self.width = 0

    def add(self, prefix: str, expressions: Sequence[str]) -> list[str]:
        """Gives the names of the new columns."""
        names = [f"{prefix}_{i + 1}" for i in range(len(expressions))]
        self.width += len(names)
        self._push(dict(zip(names, expressions, strict=True)), keep=bool(self._layers))
        return names

    def join(self, table: str) -> None:
        """The next layer sees each line of this table too."""
        self._joined = f" CROSS JOIN {table}"

    def finish(self, columns: Mapping[str, str]) -> None:
        self._push(columns, keep=False)

    def sql(self, indent: int) -> str:
        query = ""
        for depth, (columns, joined) in enumerate(self._layers):
            margin = " " * (indent + 2 * (len(self._layers) - 1 - depth))
            source = f"\n{margin}FROM (\n{query}\n{margin}) AS layer_{depth}{joined}" if query else ""
            query = f"{margin}SELECT " + f",\n{margin}  ".join(columns) + source
            # A limit stops the planner from copying a row's expressions into every place that uses them.
            if any(table for _, table in self._layers[depth + 1 :]):
                query += " LIMIT 1"
        return query

    def _push(self, columns: Mapping[str, str], keep: bool) -> None:
        named = [f"{expression} AS {name}" for name, expression in columns.items()]
        self._layers.append((["*"] * keep + named, self._joined))
        self._joined = ""
