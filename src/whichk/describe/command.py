"""The command, or the line of Python, that gives a result's labels again."""

import csv
import io
import json
import shlex
from pathlib import Path
from typing import Any

from whichk.describe.findings import Findings
from whichk.prepare.schema import as_names
from whichk.rules.table import DEFAULT, RULES
from whichk.words import printable

_IMMATERIAL = ("n_jobs", "progress")
_PYTHON_ONLY = {"estimator", "ks", "search", "n_init", "init", "stop"}
_FLAGS = {"k_min": "min-k", "k_max": "max-k", "random_state": "seed", "sample_weight": "weights"}


def around_k(result: Findings, program: str | None = None) -> tuple[str, str]:
    """The text before and after the number k. `program` stands in for "whichk FILE"."""
    options = _options(result)
    program = program or _program(result)
    if program is None or not _fits_the_shell(options):
        arguments = [repr(_path(result)) if result.dataset.inputs else "data"]
        arguments += [
            f"{name}={value!r}" if _is_plain(value) else f"{name}={name}" for name, value in options.items()
        ]
        return f"whichk.choose_k({', '.join(arguments)}).at(", ").labels"
    words = [word for name, value in options.items() for word in _words(name, value, result.method)]
    out = "labelled.csv" if result.source != "labelled.csv" else "labelled-again.csv"
    return f"{program} {' '.join(map(_quoted, words))} -k ", f" --labels {out}"


def _options(result: Findings) -> dict[str, Any]:
    """The fits depend on the range that was swept at first, so one that `auto` changed is left to `auto`."""
    options = {name: value for name, value in result.options.items() if name not in _IMMATERIAL}
    low, high = result.sweep.ks[[0, -1]].tolist()
    if result.method != DEFAULT.name:
        options = {"method": result.method if result.method in RULES else ...} | options
    adjusted = result.method == DEFAULT.name and high != DEFAULT.span(result.n_rows)[1]
    if "ks" not in options and "k_max" not in options and not adjusted:
        options |= ({"k_min": low} if low > 1 else {}) | {"k_max": high}
    return options | {"random_state": result.seed}


def _program(result: Findings) -> str | None:
    if result.source == "standard input":
        return "whichk -"
    if not result.dataset.inputs:
        return None
    path = _path(result)
    # A bare name could be taken for an option or for one of the commands.
    return f"whichk {_quoted('./' + path if path.startswith('-') or path.isalpha() else path)}"


def _path(result: Findings) -> str:
    """From the working folder, or else just its name, so that a report says nothing about the machine."""
    path = result.dataset.inputs[0]
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path.name)


def _fits_the_shell(options: dict[str, Any]) -> bool:
    return (
        not _PYTHON_ONLY & options.keys()
        and all(map(_is_plain, options.values()))
        and options.get("log") is not True
        and isinstance(options.get("sample_weight", ""), str)
    )


def _is_plain(value: Any) -> bool:
    """Fit to be spelled out. A long list may be the user's data, such as a weight for each row."""
    if isinstance(value, list | tuple):
        return all(isinstance(each, str) for each in value) or len(value) <= 5
    return isinstance(value, str | int | float | range)


def _words(name: str, value: Any, method: str) -> list[str]:
    flag = "--" + _FLAGS.get(name, name).replace("_", "-")
    if name == "measure" or (name in RULES[method].options and name not in (*_FLAGS, "geometry")):
        return ["--option", f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
    if isinstance(value, bool):
        return [flag if value else f"--no-{flag[2:]}"]
    if name in ("columns", "ignore", "log", "missing"):
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(as_names(value))
        return [f"{flag}={line.getvalue()}"] if name == "missing" else [flag, line.getvalue()]
    return [flag, "tab" if value == "\t" else str(value)]


def _quoted(word: str) -> str:
    """For a POSIX shell. Control characters are spelled out, as pasting them could run something."""
    if printable(word) == word:
        return shlex.quote(word)
    return "$'" + printable(word.replace("\\", "\\\\").replace("'", "\\'")) + "'"
