"""Opens whatever new data an encoder is to be applied to: rows, a log or texts."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from whichk.compute.threads import Run
from whichk.io.memory import ArrayTable
from whichk.io.output import PathLike
from whichk.io.sources import open_table
from whichk.io.table import ReadOptions, Table
from whichk.prepare.arrays import array_values
from whichk.prepare.encoding.encoder import Encoder
from whichk.prepare.matching import matching_values
from whichk.prepare.transpose import transposed
from whichk.prepare.vectors import embedded
from whichk.rows.base import is_sparse
from whichk.rows.parts import Parts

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

        log = LaterLog.of(table, encoder.events, as_of, force, options.decimal, encoder.decimal, run)
        table = log.summary
    elif as_of is not None:
        raise ValueError("as_of is the day to which a log is summed up, and this is no log for this model.")
    if table and (own := encoder.embedder) and not isinstance(table, ArrayTable):
        own = replace(own, column=text or own.column, model=str(embedder or own.model))
        _, vectors, said = embedded(table, own, text is not None, run)
        parts, notes = array_values(vectors, None), [*said, *table.notes]
    else:
        parts, notes = matching_values(data, table, encoder, options.decimal, run)
    return NewRows(parts, table, notes, log)
