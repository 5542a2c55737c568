"""whichk predict MODEL FILE"""

from pathlib import Path
from typing import Any

import click

from whichk.cli.console import screen_width, show, show_json, tell, working
from whichk.cli.options import (
    FILE,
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
    from whichk.views.terminal import bullets, wrap

    check_outputs([labels], [model_file, file])
    model, width = load(model_file), screen_width()
    with working() as progress:
        scored = model.score(file, progress=progress, **options)
        found, table = scored.labels, scored.table
        assert table is not None
        if not len(found):
            raise empty_source(table.source)
        extras = strength_columns(scored) if strength else {}
        column = write_labels(table, [found], labels, names=model.names, extras=extras) if labels else None
        drift = scored.drift
    unlabelled, *sizes = np.bincount(found + 1, minlength=model.k + 1).tolist()
    notes = scored.notes + [f"Left {count(unlabelled, 'row')} with no values unlabelled."] * bool(unlabelled)
    if as_json:
        show_json(
            {
                "k": model.k,
                "rows": len(found),
                "sizes": sizes,
                "drift": drift,
                "notes": list(map(public, notes)),
            }
        )
    else:
        listed = ", ".join(
            f"{name} {size}".strip() for name, size in zip(model.names or [""] * model.k, sizes, strict=True)
        )
        lines = wrap(
            f"{table.source}: {count(len(found), 'row')}. Rows by cluster: {listed}.", width
        ) + bullets(notes, width)
        changes = bullets((f"{name}: {change}." for name, change in drift.items()), width)
        show("\n".join(lines + (["", "Since the model was fitted:", *changes] if drift else [])))
    tell(
        f"Wrote {labels}: column {column!r} holds the labels."
        if labels
        else "Add --labels OUT to write the labels."
    )
