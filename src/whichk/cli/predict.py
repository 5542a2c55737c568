"""whichk predict MODEL FILE"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from whichk.cli.console import screen_width, show, show_json, tell, working
from whichk.cli.options import (
    FILE,
    as_of_option,
    check_outputs,
    embedder_option,
    json_option,
    labels_option,
    reading_options,
    strength_columns,
    strength_option,
)
from whichk.words import count, public


@click.command(no_args_is_help=True)
@click.argument("model_file", metavar="MODEL", type=FILE)
@click.argument("file", type=FILE)
@labels_option
@strength_option
@click.option("--transpose", is_flag=True, help="Label the columns instead of the rows.")
@click.option(
    "--force", is_flag=True, help="Go on even if a column is empty, or seems to be in another unit."
)
@click.option(
    "--text", metavar="COLUMN", help="The column of texts. It allows the embedder to be downloaded."
)
@as_of_option
@embedder_option
@reading_options
@json_option
def predict(
    model_file: Path, file: Path, labels: Path | None, strength: bool, as_json: bool, **options: Any
) -> None:
    """Label new rows with a saved model.

    MODEL comes from --save. The columns of FILE are matched to it by name.
    """
    import numpy as np

    from whichk.io.table import empty_source
    from whichk.io.writers.labels import write_labels
    from whichk.model import load
    from whichk.prepare.names import noun_of
    from whichk.views.text import bullets, wrap

    check_outputs([labels], [model_file, file])
    model, width = load(model_file), screen_width()
    with working() as progress:
        scored = model.score(file, progress=progress, **options)
        found, table = scored.labels, scored.rows.table
        assert table is not None
        if not len(found):
            raise empty_source(table.source)
        extras = strength_columns(scored) if strength else {}
        column = write_labels(table, [found], labels, names=model.names, extras=extras) if labels else None
        drift, moves = scored.drift, scored.moves
    unlabelled, *sizes = np.bincount(found + 1, minlength=model.k + 1).tolist()
    notes = list(scored.rows.notes)
    if unlabelled:
        notes.append(f"Left {count(unlabelled, 'row')} with no values unlabelled.")
    if as_json:
        show_json(
            {
                "k": model.k,
                "rows": len(found),
                "sizes": sizes,
                "drift": drift,
                "moves": moves,
                "notes": list(map(public, notes)),
            }
        )
    else:
        noun = noun_of(model.encoder.events.per) if model.encoder.events else "row"
        listed = ", ".join(
            f"{name} {size}".strip() for name, size in zip(model.names or [""] * model.k, sizes, strict=True)
        )
        lines = wrap(
            f"{table.source}: {count(len(found), noun)}. {noun.capitalize()}s by cluster: {listed}.", width
        ) + bullets(notes, width)
        changes = bullets((f"{name}: {change}." for name, change in drift.items()), width)
        lines += ["", *_moves_table(moves, model.names or list(map(str, range(model.k))))] if moves else []
        show("\n".join(lines + (["", "Since the model was fitted:", *changes] if drift else [])))
    tell(
        f"Wrote {labels}: column {column!r} holds the labels."
        if labels
        else "Add --labels OUT to write the labels."
    )


def _moves_table(moves: list[dict[str, Any]], names: Sequence[str]) -> list[str]:
    from whichk.views.text import grid

    counts = {(each["from"], each["to"]): each["count"] for each in moves}
    rows = [
        [title, *(f"{counts.get((old, new), 0):,}" for new in range(len(names)))]
        for old, title in [*enumerate(names), (None, "(new)")]
    ]
    return grid([["moved from ↓ to →", *names], *rows], "<" + ">" * len(names), None)
