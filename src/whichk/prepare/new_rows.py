"""Opens whatever new data an encoder is to be applied to: rows, a log or texts."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from whichk.compute.threads import Run
from whichk.io.levels import Levels, Reader, level_key, says_no_answer
from whichk.io.memory import ArrayTable, SparseTable, array_names
from whichk.io.numbers.reading import Form, first_few, read_numbers
from whichk.io.output import PathLike
from whichk.io.readers.cells import CellTable
from whichk.io.sources import open_table
from whichk.io.spelling import Spelling, is_missing
from whichk.io.table import Declared, ReadOptions, Table
from whichk.prepare.arrays import array_values, as_array
from whichk.prepare.cells import new_cells
from whichk.prepare.column import Reading, read_anew, require_numbers
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.roles.readings import YES_NO
from whichk.prepare.totals import blank_totals
from whichk.prepare.transpose import transposed
from whichk.rows.base import is_sparse
from whichk.rows.parts import Parts
from whichk.words import count, listing

if TYPE_CHECKING:
    from whichk.prepare.logs.scoring import LaterLog


@dataclass(frozen=True, eq=False)
class NewRows:
    parts: Parts  # of `Values`, not yet encoded
    table: Table | None  # that the labels go beside
    notes: list[str]
    log: "LaterLog | None"  # that `table` sums up


def read_rows(
    encoder: Encoder,
    data: Any,
    run: Run,
    transpose: bool = False,
    force: bool = False,
    as_of: Any = None,
    text: str | None = None,
    embedder: PathLike | None = None,
    **reading: Any,
) -> NewRows:
    """The options are those of `Model.predict`."""
    options = ReadOptions(**reading)
    table = open_table(data, options, run, whole=transpose)
    if transpose and table is None:
        data = data.T if is_sparse(data) else ArrayTable(data).array.T
    elif transpose and table:
        table = transposed(table, None, None, options.decimal)
    log = None
    if table and encoder.events and not all(map(table.match, encoder.features)):
        from whichk.prepare.logs.scoring import LaterLog

        log = LaterLog(table, encoder.events, as_of, force, options.decimal, encoder.decimal, run)
        table = log.summary
    elif as_of is not None:
        raise ValueError("as_of is the day to which a log is summed up, and this is no log for this model.")
    if table and (own := encoder.embedder) and not isinstance(table, ArrayTable):
        from whichk.prepare.vectors import embedded

        own = replace(own, column=text or own.column, model=str(embedder or own.model))
        _, matrix, notes = embedded(table, own, text is not None, run)
        notes += table.notes
    else:
        matrix, notes = _features(data, table, encoder, options.decimal, run)
    return NewRows(array_values(matrix, None), table, notes, log)


def _features(
    data: Any, table: Table | None, encoder: Encoder, decimal: str | None, run: Run
) -> tuple[Any, list[str]]:
    """The encoder's features as a matrix of any kind, and notes on reading them."""
    if isinstance(table, CellTable):
        values, notes = new_cells(table, encoder)
        if values is not None:
            return values, notes
    elif encoder.genes and encoder.genes.loadings is not None:
        raise ValueError("The model finds its genes by name. Give an AnnData, an .h5ad file or a 10x folder.")
    array = as_array(data, table)
    if table is not None and (array is None or encoder.named) and not isinstance(table, SparseTable):
        return _read(table, encoder, decimal, run)
    width = len(encoder.features)
    if table is None and np.ndim(data) == 1 and width > 1:
        array = array.reshape(1, -1)
    is_wider = isinstance(array, np.ndarray) and array.shape[1] > width
    if is_wider and encoder.named and set(encoder.features) <= set(array_names(array.shape[1])):
        return _read(ArrayTable(array), encoder, decimal, run)  # some of an array's columns were chosen
    if array.shape[1] != width:
        raise ValueError(f"The rows have {array.shape[1]} columns, but the model needs its {width} features.")
    return array, []


def _read(table: Table, encoder: Encoder, decimal: str | None, run: Run) -> tuple[Any, list[str]]:
    names = _matching_names(table, encoder)
    pairs = zip(names, encoder.features, strict=True)
    known: dict[str, Reader] = {name: encoder.words[own] for name, own in pairs if own in encoder.words}
    coded = {
        name: _of_codes(declared, known.pop(name, None))
        for name in names
        if (declared := table.declared.get(name)) and (declared.missing or declared.labels)
    }
    plain = [name for name in names if name not in known]
    for name, cells in table.examples([name for name in plain if table.kinds[name] == "text"]).items():
        words = [cell for cell in cells if not is_missing(cell)]
        if any(map(str.isalpha, words)) and not np.isnan(YES_NO.of_texts(words)).any():
            known[name] = YES_NO
    forms: dict[str, Form] = dict.fromkeys(plain, "numbers")
    numbers = read_numbers(table, names, run, decimal, forms=forms, usual=encoder.decimal, known=known)
    cure = "The model needs numbers there."
    require_numbers(table, numbers, [name for name in plain if name not in known], cure)
    for name, reader in known.items():
        takes_numbers = isinstance(reader, Levels) and (reader.numerals or not reader.nominal)
        if not takes_numbers and table.kinds[name] == "number" and numbers.facts[name].filled:
            raise ValueError(
                f"Column {name!r} of {table.source} holds numbers, but the model needs its words."
            )
    notes = list(table.notes)
    if not (encoder.events or isinstance(table, ArrayTable)):
        notes += blank_totals(numbers, numbers.names, run)[1]
    return read_anew(numbers, coded), notes + first_few(numbers.notes, names)


def _of_codes(declared: Declared, reader: Reader | None) -> Reading:
    """What the new file says of its codes is believed. A label that the model knows outranks its code."""
    gaps = [code for code, label in declared.labels.items() if says_no_answer(label)]
    if not isinstance(reader, Levels):
        return Reading(Spelling(), declared.missing, dict.fromkeys(gaps, np.nan))
    keys = set(map(level_key, reader.texts))
    said = {code: label for code, label in declared.labels.items() if level_key(label) in keys}
    mapping = reader.numerals | dict.fromkeys([] if reader.nominal else gaps, np.nan)
    mapping |= dict(zip(said, reader.of_texts(said.values()), strict=True))
    return Reading(reader, declared.missing, mapping, reader.other_number)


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
