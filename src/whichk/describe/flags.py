"""Notes name options by their command-line flags. This spells them for those who use Python."""

import json
import re
import shlex
from collections.abc import Sequence

from whichk.words import printable

# By argument, where the two differ.
FLAGS = {"k_min": "min-k", "k_max": "max-k", "random_state": "seed", "sample_weight": "weights"}
_VALUE = r"""(?:'[^']*'|"[^"]*"|[\w-]|[.,](?=\w))+"""
# A flag in a sentence. The word after it is its value only where it cannot be the sentence's next.
_NAMING = "|".join(f"(?<={flag})" for flag in ("per", "text", "outcome", "ignore", "embedder"))
_FLAG = re.compile(
    rf"(?<![^\s(])--([a-z]+(?:-[a-z]+)*)\b(?:(?:{_NAMING}) ({_VALUE})"
    rf"| ((?=['\d]){_VALUE}|(?:standard|none|impute|skip|use|profile|round|stretched|connected|cosine)\b))?"
)
_SWITCHES = ("keep-strays", "transpose", "header", "members", "force")


def in_python(note: str) -> str:
    """The note with each command-line flag spelled as the argument of `choose_k`."""
    return _FLAG.sub(_argument, note)


def _argument(match: re.Match[str]) -> str:
    flag, value = match[1], match[2] or match[3]
    name = next((name for name, own in FLAGS.items() if own == flag), flag.replace("-", "_"))
    if flag.startswith("no-"):
        return f"{name[3:]}=False"
    if value and value.isdigit():
        return f"{name}={value}"
    if value:
        return f"{name}={list_literal(shlex.split(value))[1:-1]}"
    return f"{name}=True" if flag in _SWITCHES else f"{name}="


def list_literal(names: Sequence[str]) -> str:
    return printable(json.dumps(list(names), ensure_ascii=False))
