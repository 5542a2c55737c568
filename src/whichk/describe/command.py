"""The command, or the line of Python, that gives a result's labels again."""

import csv
import io
import json
import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from whichk.describe.findings import Findings
from whichk.describe.flags import FLAGS, list_literal
from whichk.geometry.edited import Edit
from whichk.io.output import expanded
from whichk.prepare.selection import as_names
from whichk.rules.table import DEFAULT, RULES
from whichk.words import printable

_IMMATERIAL = ("n_jobs", "progress")
_PYTHON_ONLY = {"estimator", "ks", "search", "n_init", "init", "stop"}
_LISTS = ("columns", "ignore", "log", "missing")
# Their values are the user's data or belong to the machine, so a command has these words in their place.
_STAND_INS = {"feature_names": "NAMES.txt", "scheduler": "ADDRESS"}


@dataclass(frozen=True)
class Command:
    """Any names for the clusters go between `head` and `tail`."""

    head: str
    tail: str
    shell: bool = False
    stand_ins: tuple[str, ...] = ()  # the words that the user must replace
    has_names: bool = False  # `head` brings them along

    def text(self, names: Sequence[str] = ()) -> str:
        if not names or self.has_names:
            return self.head + self.tail
        named = f" --names {_quoted(_listed(names))}" if self.shell else f".named({list_literal(names)})"
        return self.head + named + self.tail


def command_for(result: Findings, k: int, program: str | None = None) -> Command:
    """`program` stands in for "whichk FILE"."""
    options = _options(result)
    if not holds_share(result, k):
        del options["min_share"]
    program = program or _program(result)
    if program is None or not _fits_the_shell(options):
        hidden = [name for name, value in options.items() if not _is_plain(name, value)]
        arguments = [repr(_path(result)) if result.dataset.inputs else "data"]
        arguments += [f"{name}={name if name in hidden else repr(value)}" for name, value in options.items()]
        head = f"whichk.choose_k({', '.join(arguments)}){python_choice(result, k)}"
        stand_ins = tuple(hidden if result.dataset.inputs else ["data", *hidden])
        return Command(head, python_tail(result), stand_ins=stand_ins)
    options |= {name: word for name, word in _STAND_INS.items() if name in options}
    words = [word for name, value in options.items() for word in _words(name, value, result.method)]
    out = "labelled.csv" if result.source != "labelled.csv" else "labelled-again.csv"
    stand_ins = tuple(word for name, word in _STAND_INS.items() if name in options)
    head = f"{program} {' '.join(map(_quoted, words))} {_shell_choice(result, k)}"
    return Command(head, f" --labels {out}", shell=True, stand_ins=stand_ins)


def python_choice(result: Findings, k: int) -> str:
    """What takes a result to these clusters, such as ".at(5).merged(0, 2)"."""
    text = f".at({result.k_before_edits(k)})"
    for name, *numbers in _edits(result, k):
        if name == "merge":
            text += f".merged({', '.join(map(str, numbers))})"
        else:
            text += ".divided({}, k={})".format(*numbers)
    return text


def _shell_choice(result: Findings, k: int) -> str:
    joints = {"merge": ",", "divide": ":"}
    edits = (f" --{name} {joints[name].join(map(str, numbers))}" for name, *numbers in _edits(result, k))
    return f"-k {result.k_before_edits(k)}" + "".join(edits)


def _edits(result: Findings, k: int) -> tuple[Edit, ...]:
    return edited.edits if (edited := result.edited_at(k)) else ()


def python_tail(result: Findings) -> str:
    """What to ask a clustering for: the rows with their clusters and names, where they can be a frame."""
    dataset = result.dataset
    is_huge_array = dataset.table is None and (dataset.sparse or dataset.parts.streamed)
    return ".labels" if is_huge_array else ".labelled()"


def holds_share(result: Findings, k: int) -> bool:
    """Whether the clusters at k all have `min_share`. If not, they are those that it would have merged."""
    return result.unedited.holds(result.k_before_edits(k))


def _options(result: Findings) -> dict[str, Any]:
    """The fits depend on the range that was swept at first. `auto` finds its own again."""
    options = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in result.options.items()
        if name not in _IMMATERIAL
    }
    if isinstance(options.get("plan"), str | os.PathLike):
        options["plan"] = _from_here(expanded(options["plan"]).resolve())
    if "embedder" in options and (embedder := result.dataset.encoder.embedder):
        options["embedder"] = embedder.to_dict()["model"]
    elif "embedder" in options:
        del options["embedder"]
    if result.method != DEFAULT.name:
        options = {"method": result.method if result.method in RULES else ...} | options
        if "ks" not in options and "k_max" not in options:
            low, high = result.sweep.ks[[0, -1]].tolist()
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
    return _from_here(result.dataset.inputs[0])


def _from_here(path: Path) -> str:
    """From the working folder, or else just its name, so that a report says nothing about the machine."""
    here = Path.cwd()
    within = path.is_relative_to(here) and here not in Path.home().parents
    return str(path.relative_to(here) if within else path.name)


def _fits_the_shell(options: dict[str, Any]) -> bool:
    return (
        not _PYTHON_ONLY & options.keys()
        and all(name in _STAND_INS or _is_plain(name, value) for name, value in options.items())
        and options.get("log") is not True
        and isinstance(options.get("sample_weight", ""), str)
    )


def _is_plain(name: str, value: Any) -> bool:
    """Fit to be spelled out. A list of weights is the user's data."""
    if isinstance(value, list | tuple) and name in (*_LISTS, "ks"):
        return all(type(each) in (str, int, float) for each in value)
    return name not in _STAND_INS and isinstance(value, str | int | float | range)


def _words(name: str, value: Any, method: str) -> list[str]:
    flag = "--" + FLAGS.get(name, name).replace("_", "-")
    if name == "measure" or (name in RULES[method].options and name not in (*FLAGS, "geometry")):
        return ["--option", f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
    if isinstance(value, bool):
        return [flag if value else f"--no-{flag[2:]}"]
    if name in _LISTS:
        line = _listed(as_names(value))
        return [f"{flag}={line}"] if name == "missing" else [flag, line]
    return [flag, "tab" if value == "\t" else str(value)]


def _listed(names: Iterable[Any]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(names)
    return line.getvalue()


def _quoted(word: str) -> str:
    """For a POSIX shell. Control characters are spelled out, as pasting them could run something."""
    if printable(word) == word:
        return shlex.quote(word)
    return "$'" + printable(word.replace("\\", "\\\\").replace("'", "\\'")) + "'"
