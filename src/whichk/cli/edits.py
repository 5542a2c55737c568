"""--merge and --divide, which apply in the order given."""

import re
from typing import TYPE_CHECKING, Any

import click

from whichk.cli.help import Grouped

if TYPE_CHECKING:
    from whichk.result import Result

_FORMS = {"merge": (r"\d+( *, *\d+)+", "A,B"), "divide": (r"\d+(:\d+)?", "N or N:PARTS")}


class Editing(Grouped):
    """Hands its function `edits`, as click keeps the values of each option apart."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        order = self.make_parser(ctx).parse_args(list(args))[2]
        rest = super().parse_args(ctx, args)
        given = {name: iter(ctx.params.pop(name, ())) for name in _FORMS}
        ctx.params["edits"] = [(each.name, next(given[each.name])) for each in order if each.name in given]
        return rest


def edit_options(command: Any) -> Any:
    divide = click.option(
        "--divide",
        multiple=True,
        metavar="N",
        callback=_numbers,
        help="Cut this cluster into its parts; N:3 asks for three.",
    )
    merge = click.option(
        "--merge", multiple=True, metavar="A,B", callback=_numbers, help="Make these clusters one."
    )
    return merge(divide(command))


def edited(result: "Result", k: int | None, edits: list[tuple[str, list[int]]]) -> tuple["Result", int]:
    """Each edit takes the numbers that the one before it left."""
    from whichk.describe.edits import EDITS

    if not (k := k or result.segments):
        raise ValueError(f"{result.method} chose no k, so there are no clusters to edit. Use -k.")
    for name, numbers in edits:
        result = EDITS[name](result, result.at(k).k, *numbers)
        k = result.edited.k if result.edited else k
    return result, k


def _numbers(_: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[list[int]]:
    pattern, form = _FORMS[str(option.name)]
    if odd := [text for text in texts if not re.fullmatch(pattern, text.strip())]:
        raise click.BadParameter(f"{odd[0]!r} must have the form {form}, in the clusters' numbers.")
    return [list(map(int, re.findall(r"\d+", text))) for text in texts]
