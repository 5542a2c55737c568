"""JSON Lines."""

from pathlib import Path

from whichk.io.writers.labelled import Labelled
from whichk.io.writers.types import cast, column_types

# Everything up to the next NaN or infinity that stands outside a string.
_BEFORE_NO_NUMBER = r'((?:"(?:[^"\\]|\\.)*"|[^"NI-]|-[0-9])*)(?:NaN|-?Infinity)'


def write_json(labelled: Labelled, path: Path) -> None:
    types = column_types(labelled.table)
    cells = list(map(_valid, cast(labelled.table, types), labelled.table.types))  # text gives no NaN
    labelled.database.copy(labelled.select(cells, named=True), path, "FORMAT json")


def _valid(cell: str, kind: str) -> str:
    """JSON has no NaN, which becomes null, and no infinity, which becomes text or, within a cell, null."""
    if kind in ("FLOAT", "DOUBLE"):
        number = f"{cell}::VARCHAR::DOUBLE" if kind == "FLOAT" else cell  # 0.1, and not 0.10000000149
        other = f"if(isnan({cell}), NULL, to_json({cell}::VARCHAR))"
        return f"if(isfinite({cell}), to_json({number}), {other})"
    if kind == "JSON" or "FLOAT" in kind or "DOUBLE" in kind:
        # With one more NaN at its end, the pattern passes over the whole text and never starts in a string.
        return rf"regexp_replace(to_json({cell}) || 'NaN', '{_BEFORE_NO_NUMBER}', '\1null', 'g')[:-5]::JSON"
    return cell
