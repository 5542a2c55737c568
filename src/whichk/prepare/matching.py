"""Reads new rows for an encoder that is already fitted."""

from typing import Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.memory import SparseTable
from whichk.io.numbers.reading import read_numbers
from whichk.io.table import Table
from whichk.prepare.columns import as_values, require_numbers
from whichk.prepare.dataset import array_values, as_array
from whichk.prepare.encoding.encoder import Encoder
from whichk.rows.parts import Parts
from whichk.words import count, listing


def matching_values(
    data: Any, table: Table | None, encoder: Encoder, decimal: str | None, run: Run
) -> tuple[Parts, list[str]]:
    """The encoder's features as parts of `Values`, and notes on reading them."""
    array = as_array(data, table)
    if table is not None and (array is None or encoder.named) and not isinstance(table, SparseTable):
        names = _matching_names(table, encoder)
        known = {
            name: encoder.words[own]
            for name, own in zip(names, encoder.features, strict=True)
            if own in encoder.words
        }
        numbers = read_numbers(table, names, run, decimal, usual=encoder.decimal, known=known)
        require_numbers(table, numbers, names, "The model needs numbers there.")
        for name in (name for name in known if known[name].nominal and table.kinds[name] == "number"):
            if numbers.facts[name].filled:
                raise ValueError(
                    f"Column {name!r} of {table.source} holds numbers, but the model needs its words."
                )
        return as_values(numbers, names), table.notes + numbers.notes_on(names)
    width = len(encoder.features)
    if table is None and np.ndim(data) == 1 and width > 1:
        array = array.reshape(1, -1)
    if array.shape[1] != width:
        raise ValueError(f"The rows have {array.shape[1]} columns, but the model needs its {width} features.")
    return array_values(array, None), []


def _matching_names(table: Table, encoder: Encoder) -> list[str]:
    """By name; by position only where one side has no names to go by."""
    features = encoder.features
    names = [name for name in map(table.match, features) if name]
    if len(set(names)) == len(features):
        return names
    if not (encoder.named and table.named) and len(table.kinds) == len(features):
        return list(table.kinds)
    missing = [name for name in features if name not in table.kinds and not table.match(name)] or features
    raise ValueError(
        f"The model needs {count(len(missing), 'column')} that {table.source} lacks: {listing(missing)}. "
        f"Its other columns are: {listing(name for name in table.kinds if name not in names) or 'none'}."
    )
