"""A model as one SELECT, in the SQL that DuckDB, SQLite and PostgreSQL share.

encoding says the encoder, and each assigner says itself.
"""

from collections.abc import Sequence
from typing import Any

from whichk.describe.sql.encoding import encoded_columns
from whichk.describe.sql.logs import SUMMARY, summary_tables
from whichk.geometry.base import Assigner
from whichk.geometry.sql import Layers, Points, Query, identifier, text
from whichk.prepare.encoding.encoder import Encoder

_WIDEST = 300  # each step adds a column for each, and PostgreSQL allows 1,664 in one SELECT


def labelling_query(
    encoder: Encoder, assigner: Assigner, names: Sequence[str], table: str | Sequence[str], as_of: Any = None
) -> str:
    """Each row is compared with each line of a table of points, and takes the cluster of the cheapest."""
    path = [table] if isinstance(table, str) else list(table)
    if not path or not all(isinstance(part, str) and part for part in path):
        raise ValueError(f"Give the table's name, or a list of its schema's and its own, not {table!r}.")
    if encoder.embedder:
        raise ValueError("SQL cannot embed texts. Label them with predict instead.")
    if encoder.genes and encoder.genes.loadings is not None:
        raise ValueError("SQL cannot reduce thousands of genes. Label the cells with predict instead.")
    source, tables = ".".join(map(identifier, path)), []
    if encoder.events:
        source, tables = SUMMARY, summary_tables(encoder.events, source, as_of)
    if encoder.width > _WIDEST:
        raise ValueError(
            f"SQL takes at most {_WIDEST} features and levels, not {encoder.width:,}. Use predict."
        )
    layers, points = Layers(), Points(f"clusters_of_{path[-1][:12]}")
    columns = encoded_columns(encoder, layers)
    [empty] = layers.add("empty", [" AND ".join(f"{each} IS NULL" for each in columns)])
    clusters = assigner.add_costs(Query(columns, layers, points, [empty, "cluster"]))
    # The window keeps the table's order in DuckDB, which would otherwise lose it in the subquery.
    query = (
        f"SELECT t.*, (\n  {layers}\n  SELECT CASE WHEN {empty} THEN -1 ELSE cluster END\n"
        f"  FROM {layers.last} ORDER BY cost, cluster LIMIT 1\n) AS cluster\n"
        f"FROM {source} AS t\nORDER BY row_number() OVER ()"
    )
    if names:
        cases = "".join(f"\n  WHEN {i} THEN {text(name)}" for i, name in enumerate(names))
        query = f"SELECT *, CASE cluster{cases}\nEND AS cluster_name FROM (\n{query}\n) AS labelled"
    return "WITH " + ",\n".join([*tables, points.sql(clusters)]) + f"\n{query}"
