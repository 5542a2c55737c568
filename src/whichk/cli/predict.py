"""whichk predict MODEL FILE"""

from pathlib import Path
from typing import Any

import click

from whichk.cli.console import screen_width, show, show_json, tell, working
from whichk.cli.options import FILE, check_outputs, json_option, labels_option, reading_options
from whichk.words import count, public


@click.command(no_args_is_help=True)
@click.argument("model_file", metavar="MODEL", type=FILE)
@click.argument("file", type=FILE)
@labels_option
@click.option("--transpose", is_flag=True, help="Label the columns instead of the rows.")
@click.option(
    "--force", is_flag=True, help="Go on even if a column is empty, or seems to be in another unit."
)
@reading_options
@json_option
def predict(
    model_file: Path,
    file: Path,
    labels: Path | None,
    transpose: bool,
    force: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Label new rows with a saved model.

    MODEL comes from --save. The columns of FILE are matched to it by name.
    """
    import numpy as np

    from whichk.compute.threads import Run
    from whichk.io.table import ReadOptions, empty_source
    from whichk.io.writers import write_labels
    from whichk.model import load
    from whichk.views.terminal import bullets, wrap

    check_outputs([labels], [model_file, file])
    model, options = load(model_file), ReadOptions(**reading)
    with working() as progress:
        prediction = model.apply(file, options, Run.of(progress=progress), transpose, force)
    found, table, notes = prediction.labels, prediction.table, prediction.notes
    assert table is not None
    if not len(found):
        raise empty_source(table.source)
    unlabelled, *sizes = np.bincount(found + 1, minlength=model.k + 1).tolist()
    notes += [f"Left {count(unlabelled, 'row')} with no values unlabelled."] if unlabelled else []
    column = write_labels(table, [found], labels) if labels else None
    if as_json:
        show_json({"k": model.k, "rows": len(found), "sizes": sizes, "notes": list(map(public, notes))})
    else:
        summary = (
            f"{table.source}: {count(len(found), 'row')}. Rows by cluster: {', '.join(map(str, sizes))}."
        )
        show("\n".join(wrap(summary, screen_width()) + bullets(notes, screen_width())))
    tell(
        f"Wrote {labels}: column {column!r} holds the labels."
        if labels
        else "Add --labels OUT to write the labels."
    )
