"""Gives cells that are held as text a type, where that changes none of them."""

from whichk.io.sql import SqlTable

_MOST_DIGITS = 15  # that a double, and so a spreadsheet or a reader of JSON, is sure to keep
_PLAIN = r"-?(0|[1-9][0-9]*)(\.[0-9]+)?"
_SCIENTIFIC = r"-?[0-9](\.[0-9]+)?[eE][-+][0-9]{1,2}"  # a code such as 12E3 has no sign there


def column_types(table: SqlTable) -> list[str]:
    """The type to write each stored column in."""
    if table.sheet is not None:
        return table.sheet.types()
    if table.delimiter is None:
        return table.types
    found = _text_types(table, [i for i, kind in enumerate(table.types) if kind == "VARCHAR"])
    return [found.get(i, kind) for i, kind in enumerate(table.types)]


def cast(table: SqlTable, types: list[str]) -> list[str]:
    pairs = enumerate(zip(table.types, types, strict=True))
    return [f"c{i}" if held == wanted else f"c{i}::{wanted}" for i, (held, wanted) in pairs]


def _text_types(table: SqlTable, places: list[int]) -> dict[int, str]:
    """Whole numbers, floats in their shortest form, or decimals of one scale. 250.10 beside 250.1 is text."""
    if not places:
        return {}
    # One query over the cells of all columns: DuckDB plans thousands of aggregates very slowly.
    found = table.database.rows(
        rf"""SELECT i, bool_and(plain), min(scale), max(scale), max(digits),
            bool_and(CASE WHEN NOT plain THEN regexp_full_match(cell, '{_SCIENTIFIC}')
                WHEN scale > 1 AND suffix(cell, '0') THEN false
                WHEN digits <= {_MOST_DIGITS} THEN true
                ELSE scale > 0 AND (try_cast(cell AS DOUBLE)::VARCHAR = cell
                    OR len(ltrim(replace(cell, '.', ''), '-0')) <= {_MOST_DIGITS}
                    OR format('{{:.17g}}', try_cast(cell AS DOUBLE)) = cell) END),
            bool_or(plain AND scale = 0) AND bool_or(suffix(cell, '.0'))
        FROM (
            SELECT i, cell, regexp_full_match(cell, '{_PLAIN}') AND cell != '-0' AS plain,
                if(contains(cell, '.'), strlen(cell) - instr(cell, '.'), 0) AS scale,
                strlen(cell) - contains(cell, '.')::INT - prefix(cell, '-')::INT AS digits
            FROM (
                SELECT unnest({places}) AS i, unnest([{", ".join(f"c{i}" for i in places)}]) AS cell
                FROM {table.relation}
            ) WHERE cell IS NOT NULL
        ) GROUP BY i"""
    )
    types = {}
    for i, plain, least, most, digits, shortest, two_ways in found:
        if plain and not most and digits <= _MOST_DIGITS:
            types[i] = "BIGINT"
        elif shortest and not two_ways:
            types[i] = "DOUBLE"
        elif plain and least == most and digits <= _MOST_DIGITS:
            types[i] = f"DECIMAL(18, {most})"
    return types
