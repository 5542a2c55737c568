"""The command line. Its modules import the library only when they run, so that `--help` is instant."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence

import click

from whichk.cli.choose import choose
from whichk.cli.curve import curve
from whichk.cli.demo import demo
from whichk.cli.palette import palette
from whichk.cli.predict import predict
from whichk.words import printable

COMMANDS: dict[str, click.Command] = {"demo": demo, "predict": predict, "curve": curve, "palette": palette}

choose.epilog = "\b\nOther commands, each with its own --help:\n" + "\n".join(
    f"  whichk {name:<8} {command.get_short_help_str(60)}" for name, command in COMMANDS.items()
)


def main(args: Sequence[str] | None = None) -> None:
    """Run the command that the first argument names, or else choose k for a file. Bad input exits with 2."""
    if args is None:
        # The process is ours. Collecting garbage among numba's modules costs a tenth of a short run.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        # Idle BLAS threads would spin on the cores that DuckDB and the kernels need.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
        _exit_on_signals()
    args = list(sys.argv[1:] if args is None else args)
    name = args.pop(0) if args and args[0] in COMMANDS else ""
    try:
        COMMANDS.get(name, choose).main(args, f"whichk {name}".strip(), help_option_names=["-h", "--help"])
    except (ValueError, TypeError) as error:
        _fail(str(error))
    except OSError as error:  # a full disk, or no folder for scratch files
        _fail(f"{error}. Check the free space and the permissions, also of TMPDIR.")
    except MemoryError:
        _fail("Out of memory. Use fewer columns or a lower --max-k.")


def _exit_on_signals() -> None:
    """So that drafts and scratch files are removed. A signal that is ignored, as under nohup, stays so."""
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _: sys.exit(128 + number))


def _fail(message: str) -> None:
    click.echo(f"Error: {printable(message)}", err=True)
    sys.exit(2)
