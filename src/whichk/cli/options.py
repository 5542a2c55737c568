"""Options that several commands share."""

import csv
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]

FILE = click.Path(path_type=Path, allow_dash=True, readable=False)
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def reading_options(command: Any) -> Any:
    """The fields of `ReadOptions`."""
    options = [
        click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or number."),
        click.option(
            "--delimiter",
            metavar="CHAR",
            callback=lambda _, __, text: _DELIMITER_NAMES.get(text, text),
            help="What separates the fields: a character, 'tab' or 'space'.",
        ),
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        click.option("--encoding", metavar="NAME", help="Of a text file, such as shift_jis."),
        click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def names_option(flag: str, help: str) -> Decorator:
    return click.option(flag, metavar="A,B", multiple=True, callback=_split_names, help=help)


def output_option(flag: str, metavar: str, help: str, kind: str | None = None) -> Decorator:
    """A file to write. With a `kind`, its suffix is checked before any work."""

    def checked(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
        if path and kind:
            from whichk.views.suffixes import checked_suffix

            checked_suffix(path, kind)
        return path

    return click.option(flag, type=FILE, metavar=metavar, callback=checked, help=help)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Refuses, before any work, outputs that cannot be written or would replace an input or each other."""
    from whichk.io.output import check_output, expanded

    inputs = [Path("/dev/stdin") if str(path) == "-" else path for path in inputs]
    seen = set()
    for path in filter(None, outputs):
        check_output(path, inputs)
        if expanded(path).resolve() in seen or str(path) == "-":
            raise ValueError(f"Cannot write {path}: each output needs a file of its own.")
        seen.add(expanded(path).resolve())


def _split_names(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[str] | None:
    """A name that holds a comma goes in double quotes, as in a CSV file."""
    rows = csv.reader((" ".join(text.splitlines()) for text in texts), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()] or None


def _rule_options(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
    options = {}
    for name, equals, value in (text.partition("=") for text in texts):
        if not equals:
            raise click.BadParameter(f"{name!r} must have the form NAME=VALUE.")
        try:
            options[name] = json.loads(value.lower())
        except ValueError:
            options[name] = value
    return options


def _labels_path(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    if path is not None:
        from whichk.io.writers import label_format

        label_format(path)
    return path


plot_option = output_option("--plot", "OUT.png", "Write a plot, as .png, .svg or .pdf.", "plot")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead.")
rule_option = click.option(
    "--option", multiple=True, metavar="NAME=VALUE", callback=_rule_options, help="An option of the rule."
)
labels_option = click.option(
    "--labels",
    type=FILE,
    metavar="OUT",
    callback=_labels_path,
    help="Write each row with its cluster, as .csv, .tsv, .parquet, .xlsx, .jsonl or .npy.",
)


strength_option = click.option(
    "--strength", is_flag=True, help="Add each row's strength and outlier flag to the labels."
)
as_of_option = click.option(
    "--as-of", metavar="DATE", help="For a log, the day that counts as today, as 2026-12-31."
)
embedder_option = click.option(
    "--embedder", metavar="MODEL", help="The model for texts: a name on Hugging Face, or a folder."
)


def strength_columns(rows: Any) -> dict[str, list[Any]]:
    """What --strength adds to a labels file, for a `Clustering` or a `Prediction`."""
    return {"strength": [rows.strength.round(3)], "outlier": [rows.outliers]}
