"""A model as one SELECT, in the SQL that DuckDB, SQLite and PostgreSQL share.

encoding says the encoder, costs says the assigner, and syntax quotes names and values.
"""

from collections.abc import Sequence

import numpy as np

from whichk.describe.sql.costs import Points, cost_of
from whichk.describe.sql.encoding import encoded_columns
from whichk.describe.sql.syntax import Layers, identifier, number, text
from whichk.geometry.base import Assigner
from whichk.prepare.encoding.encoder import Encoder

_MOST_COLUMNS = 1500  # PostgreSQL allows 1,664 in one SELECT
_WIDEST = 400


def labelling_query(
    encoder: Encoder, assigner: Assigner, names: Sequence[str], table: str | Sequence[str]
) -> str:
    """Each row is compared with each line of a table of points, and takes the cluster of the cheapest."""
    path = [table] if isinstance(table, str) else list(table)
    if not path or not all(isinstance(part, str) and part for part in path):
        raise ValueError(f"Give the table's name, or a list of its schema's and its own, not {table!r}.")
    if encoder.embedder:
        raise ValueError("SQL cannot embed texts. Label them with predict instead.")
    if encoder.events:
        raise ValueError(
            "This model summarises a log of events first, which its SQL cannot do. Label the log with "
            "predict, or fit a model to the summary that --labels writes."
        )
    if encoder.width > _WIDEST:
        raise ValueError(
            f"SQL takes at most {_WIDEST} features and levels, not {encoder.width:,}. Use predict."
        )
    layers, points = Layers(), Points()
    columns = encoded_columns(encoder, layers)
    source = f"clusters_of_{path[-1][:12]}"
    layers.join(f"{identifier(source)} AS p")
    cost, clusters = cost_of(assigner, columns, layers, points)
    if len(points.columns) + layers.width > _MOST_COLUMNS:
        raise ValueError(
            "These clusters have too many figures for one query. Use predict, or --geometry round."
        )
    empty = " AND ".join(f"{each} IS NULL" for each in columns)
    layers.finish(
        {
            "cluster": f"CASE WHEN {empty} THEN -1 ELSE cluster END",
            "cost": f"CASE WHEN {empty} THEN 0 ELSE {cost} END",
        }
    )
    lines = [
        f"  ({', '.join([str(cluster), *map(number, line)])})"
        for cluster, line in zip(
            clusters, np.reshape(list(points.columns), (-1, len(clusters))).T, strict=True
        )
    ]
    # The window keeps the table's order in DuckDB, which would otherwise lose it in the subquery.
    query = (
        f"SELECT t.*, (\n  SELECT cluster FROM (\n{layers.sql(4)}\n  ) AS costs\n"
        "  WHERE cost IS NOT NULL ORDER BY cost, cluster LIMIT 1\n) AS cluster\n"
        f"FROM {'.'.join(map(identifier, path))} AS t\nORDER BY row_number() OVER ()"
    )
    if names:
        cases = "".join(f"\n  WHEN {i} THEN {text(name)}" for i, name in enumerate(names))
        query = f"SELECT *, CASE cluster{cases}\nEND AS cluster_name FROM (\n{query}\n) AS labelled"
    header = ", ".join(["cluster", *points.columns.values()])
    return f"WITH {identifier(source)} ({header}) AS (VALUES\n" + ",\n".join(lines) + f"\n)\n{query}"
