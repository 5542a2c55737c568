"""whichk palette IMAGE"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from whichk.cli.console import screen_width, show, show_json, tell, working
from whichk.cli.options import FILE, json_option, output_option
from whichk.words import count

if TYPE_CHECKING:
    from whichk.palette import Palette

_COLOURS = click.IntRange(1, 256)
_ENTRY_WIDTH = 20


@click.command(no_args_is_help=True)
@click.argument("image", type=FILE)
@output_option("--out", "OUT.png", "Write the image in these colours: .png, .webp or .tiff.")
@click.option(
    "--error",
    "budget",
    type=click.FloatRange(min=0),
    metavar="E",
    help="The typical change of colour to allow, where black to white is 100. The default is 2.",
)
@click.option("--elbow", is_flag=True, help="Take the few colours at the elbow of the error curve instead.")
@click.option("-k", type=_COLOURS, metavar="N", help="Use this many colours instead.")
@click.option(
    "--max-k", "k_max", type=_COLOURS, default=256, metavar="N", help="The most colours to consider."
)
@json_option
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="The default is 0.")
def palette(image: Path, out: Path | None, as_json: bool, **options: Any) -> None:
    """Reduce an image to the colours that it needs."""
    with working():
        from whichk.palette import check_image_output, quantise, write

        if out:
            check_image_output(out, [image])
        found = quantise(image, **options)
    if out:
        write(found, out, [image])
    if as_json:
        described = {"k": len(found.colours), "colours": found.codes, "shares": found.shares.tolist()}
        show_json(described | {"error": found.error, "reason": found.reason, "notes": found.notes})
    else:
        show(_screen(found))
    tell(f"Wrote {out}." if out else "Add --out OUT.png to write the image.")


def _screen(found: "Palette") -> str:
    entries = [
        f"{click.style('  ', bg=tuple(colour))} {code} {share:6.1%}"
        for colour, code, share in zip(found.colours.tolist(), found.codes, found.shares, strict=True)
    ]
    across = screen_width() // _ENTRY_WIDTH
    lines = ["   ".join(entries[start : start + across]) for start in range(0, len(entries), across)]
    title = click.style(f"{count(len(entries), 'colour')}, error {found.error:.2f}", bold=True)
    return "\n".join([title, " ".join([found.reason, *found.notes]), "", *lines])
