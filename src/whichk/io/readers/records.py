"""JSON: a record on each line, a list of records, or one object that holds a table."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from whichk.io.readers.encoding import as_utf8
from whichk.io.spelling import literal
from whichk.io.sql import MAX_ROW_BYTES, Database, SqlTable, path_literal
from whichk.io.table import Declared, ReadOptions, check_width, empty_source, unique_names, unreadable

_PLAINLY = "format = 'auto', compression = 'uncompressed', hive_partitioning = false"
_WHOLE = ("UBIGINT", "BIGINT", "HUGEINT")
_LONG_NUMBER = r":\s*-?[0-9]{16}"


def read_json(database: Database, path: Path, options: ReadOptions) -> SqlTable:
    decoded = as_utf8(database, path, options.encoding)
    path, index, named = decoded.path, None, True
    if not _holds_records(path):
        try:
            records, index, named = _records(json.loads(path.read_bytes()))
            with (path := database.folder / "records.json").open("w", encoding="utf-8") as out:
                out.writelines(json.dumps(record) + "\n" for record in records)
        except (ValueError, RecursionError) as error:
            # Records that take several lines each are no one document, and DuckDB reads them.
            if getattr(error, "msg", "") != "Extra data":
                raise unreadable(database.source, "a table in JSON", error, "Mend it") from None
    table = _view(database, path, named)
    table.notes += decoded.notes
    table.declared = {index: Declared("index")} if index else {}
    return table


def _view(database: Database, path: Path, named: bool) -> SqlTable:
    """The types are JSON's own. DuckDB's guesses would rewrite texts that look like times or UUIDs."""
    [(structure, long)] = database.rows(
        f"""SELECT json_group_structure(json), bool_or(regexp_matches(json, '{_LONG_NUMBER}'))
        FROM read_json_objects({path_literal(path)}, {_PLAINLY})"""
    )
    fields = json.loads(structure or "{}")
    if not isinstance(fields, dict):
        raise ValueError(f"{database.source} holds other things than records. Give an object for each row.")
    if not fields:
        raise empty_source(database.source)
    check_width(database.source, len(fields))
    types = {name: _sql_type(kind) for name, kind in fields.items()}
    if long:
        types |= dict.fromkeys(_too_long(database, path, types), "JSON")
    table = SqlTable.from_query(database, _scan(path, types), named=named, headers=list(fields))
    nested = [isinstance(kind, dict | list) for kind in fields.values()]
    table.kinds |= {n: "nested" for n, i in table.places.items() if nested[i] and table.kinds[n] == "text"}
    return table


def _sql_type(kind: Any) -> str:
    if isinstance(kind, list) and kind[0] in (*_WHOLE, "DOUBLE"):
        return f"{kind[0]}[]"
    return "BIGINT" if kind in _WHOLE else kind if kind in ("DOUBLE", "BOOLEAN", "VARCHAR") else "JSON"


def _too_long(database: Database, path: Path, types: dict[str, str]) -> list[str]:
    """The columns with a number whose digits their type would not hold."""
    limits = {
        n: 2**63 if kind == "BIGINT" else 2**53 for n, kind in types.items() if kind in ("BIGINT", "DOUBLE")
    }
    if not limits:
        return []
    query = _scan(path, dict.fromkeys(limits, "DOUBLE"))
    [largest] = database.rows(f"SELECT max(abs(COLUMNS(*))) FROM ({query})")
    return [name for name, size in zip(limits, largest, strict=True) if (size or 0) >= limits[name]]


def _scan(path: Path, types: dict[str, str]) -> str:
    if "" in types or len({name.lower() for name in types}) < len(types):  # no names for DuckDB's columns
        pointers = [literal("/" + name.replace("~", "~0").replace("/", "~1")) for name in types]
        cells = [
            f"json ->> {pointer}" if kind == "VARCHAR" else f"nullif(json -> {pointer}, 'null')::{kind}"
            for pointer, kind in zip(pointers, types.values(), strict=True)
        ]
        return f"SELECT {', '.join(cells)} FROM read_json_objects({path_literal(path)}, {_PLAINLY})"
    columns = ", ".join(
        f"{literal(name.replace(chr(0), ''))[1:-1]}: '{kind}'" for name, kind in types.items()
    )
    return f"FROM read_json({path_literal(path)}, columns = {{{columns}}}, records = true, {_PLAINLY})"


def _holds_records(path: Path) -> bool:
    """Whether the file is a list of objects, or has a whole object on its first line and goes on."""
    with path.open(encoding="utf-8-sig", errors="replace") as text:
        head = text.read(2 * MAX_ROW_BYTES).lstrip()
    if head.startswith("["):
        return head[1:].lstrip().startswith("{")
    first, _, rest = head.partition("\n")
    return not head or (first.rstrip().endswith("}") and rest.lstrip().startswith("{"))


def _records(document: Any) -> tuple[Iterable[dict[str, Any]], str | None, bool]:
    """The rows of a table as pandas lays it out, the name of its index, and whether its columns have any."""
    if isinstance(document, list):
        rows = [row if isinstance(row, list) else [row] for row in document]
        return ({f"col{i}": cell for i, cell in enumerate(row, 1)} for row in rows), None, False
    if not isinstance(document, dict):
        raise ValueError("it holds one value")
    if isinstance(document.get("columns"), list) and _all(list, document.get("data")):
        names = unique_names(document["columns"])
        return (dict(zip(names, row, strict=True)) for row in document["data"]), None, True
    members = list(document.values())
    if _all(list, members) and len(set(map(len, members))) == 1 and not all(_all(dict, m) for m in members):
        return (dict(zip(document, row, strict=True)) for row in zip(*members, strict=True)), None, True
    if _all(dict, members):
        return _keyed(document)
    lists = [member for member in members if _all(dict, member)]
    if len(lists) > 1 or (_all(list, members) and not lists):
        raise ValueError("it holds several lists that are no columns of one table")
    schema = document.get("schema")
    keys = schema.get("primaryKey") if isinstance(schema, dict) else None
    return (lists[0] if lists else [document]), (keys[0] if _all(str, keys) and keys else None), True


def _keyed(document: dict[str, dict[str, Any]]) -> tuple[Iterable[dict[str, Any]], str, bool]:
    """An object of objects. The rows are the side that is numbered, or else the longer side."""
    inner = list(dict.fromkeys(key for member in document.values() for key in member))
    outer_rank, inner_rank = ((all(map(str.isdigit, keys)), len(keys)) for keys in (document, inner))
    if outer_rank > inner_rank:
        index = unique_names([*inner, "index"])[-1]
        return ({index: key} | row for key, row in document.items()), index, True
    index = unique_names([*document, "index"])[-1]
    rows = ({index: key} | {name: cells.get(key) for name, cells in document.items()} for key in inner)
    return rows, index, True


def _all(kind: type, members: Any) -> bool:
    return isinstance(members, list) and bool(members) and all(isinstance(each, kind) for each in members)
