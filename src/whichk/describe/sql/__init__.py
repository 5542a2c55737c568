"""A model as one SELECT, in the SQL that DuckDB, SQLite and PostgreSQL share.

encoding says the encoder, and each assigner says itself.
"""

from collections.abc import Callable, Sequence
from typing import Any

from whichk.describe.branches import Node
from whichk.describe.sql.cases import case
from whichk.describe.sql.encoding import encoded_columns
from whichk.describe.sql.logs import SUMMARY, summary_tables
from whichk.geometry.base import Assigner
from whichk.geometry.edited import EditedAssigner
from whichk.geometry.sql import Layers, Points, Query, identifier, text
from whichk.prepare.encoding.encoder import Encoder

_WIDEST = 300  # each step adds a column for each, and PostgreSQL allows 1,664 in one SELECT


def labelling_query(
    encoder: Encoder, assigner: Assigner, names: Sequence[str], table: str | Sequence[str], as_of: Any = None
) -> str:
    """Each row is compared with each line of a table of points, and takes the cluster of the cheapest."""
    source, tables = _source(encoder, table, as_of)
    if encoder.width > _WIDEST:
        raise ValueError(
            f"SQL takes at most {_WIDEST} features and levels, not {encoder.width:,}. Use predict."
        )
    prefix = f"clusters_of_{(table if isinstance(table, str) else table[-1])[:12]}"

    def cheapest(own: Assigner) -> str:
        if isinstance(own, EditedAssigner):
            return _edited(own, cheapest)
        layers, points = Layers(), Points(f"{prefix}_{len(tables)}" if tables else prefix)
        columns = encoded_columns(encoder, layers)
        [empty] = layers.add("empty", [" AND ".join(f"{each} IS NULL" for each in columns)])
        tables.append(points.sql(own.add_costs(Query(columns, layers, points, [empty, "cluster"]))))
        return (
            f"(\n  {layers}\n  SELECT CASE WHEN {empty} THEN -1 ELSE cluster END\n"
            f"  FROM {layers.last} ORDER BY cost, cluster LIMIT 1\n)"
        )

    # The window keeps the table's order in DuckDB, which would otherwise lose it in the subquery.
    query = f"SELECT t.*, {cheapest(assigner)} AS cluster\nFROM {source} AS t\nORDER BY row_number() OVER ()"
    return _finished(query, tables, names)


def tree_query(
    encoder: Encoder, root: Node, names: Sequence[str], table: str | Sequence[str], as_of: Any = None
) -> str:
    source, tables = _source(encoder, table, as_of)
    return _finished(f"SELECT t.*, {case(root, encoder)} AS cluster\nFROM {source} AS t", tables, names)


def _source(encoder: Encoder, table: str | Sequence[str], as_of: Any) -> tuple[str, list[str]]:
    """What has a row for each that is to be labelled, and the tables that lead to it."""
    path = [table] if isinstance(table, str) else list(table)
    if not path or not all(isinstance(part, str) and part for part in path):
        raise ValueError(f"Give the table's name, or a list of its schema's and its own, not {table!r}.")
    if encoder.embedder:
        raise ValueError("SQL cannot embed texts. Label them with predict instead.")
    if encoder.genes and (encoder.genes.loadings is not None or encoder.genes.total is not None):
        raise ValueError(
            "SQL cannot scale and reduce thousands of genes. Label the cells with predict instead."
        )
    source = ".".join(map(identifier, path))
    return (SUMMARY, summary_tables(encoder.events, source, as_of)) if encoder.events else (source, [])


def _edited(assigner: EditedAssigner, cheapest: Callable[[Assigner], str]) -> str:
    def owner(column: str, owners: Sequence[object]) -> str:
        return (
            f"CASE {column} {' '.join(f'WHEN {i} THEN {each}' for i, each in enumerate(owners))} ELSE -1 END"
        )

    count, found = len(assigner.parts.centers), f"{cheapest(assigner.parts)} AS part"
    owners: list[object] = assigner.owners[:count].tolist()
    if assigner.pieces and assigner.cut is not None:
        found += f", {cheapest(assigner.pieces)} AS piece"
        owners[assigner.cut] = owner("edit.piece", assigner.owners[count:].tolist())
    return f"(SELECT {owner('edit.part', owners)} FROM (SELECT {found} LIMIT 1) AS edit)"


def _finished(query: str, tables: list[str], names: Sequence[str]) -> str:
    if names:
        cases = "".join(f"\n  WHEN {i} THEN {text(name)}" for i, name in enumerate(names))
        query = f"SELECT *, CASE cluster{cases}\nEND AS cluster_name FROM (\n{query}\n) AS labelled"
    return "WITH " + ",\n".join(tables) + f"\n{query}" if tables else query
