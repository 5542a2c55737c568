"""The one rule for text in a CSV file that a spreadsheet would run as a formula."""

import re

from whichk.io.spelling import literal

_SPACE = r"\x00-\x20"
_NUMBER = r"[$€£]?[0-9.,]+([eE][-+]?[0-9]+)?"
# A sign opens a formula if a name or a bracket follows it, or a number and then an operator, or a call of
# another program. "-20% off" and "+44 20 7946 0000" are no formulas, and a spreadsheet leaves them alone.
_AFTER_SIGN = rf"[^-+/$€£0-9.,{_SPACE}]|\$[A-Za-z]|{_NUMBER}[%{_SPACE}]*[-+*/^&=<>:]|[^|]*\|"
# Python, DuckDB and JavaScript read this alike. A formula behind apostrophes matches too, so that a
# reader can tell the user's apostrophe from ours.
FORMULA = rf"^'*[{_SPACE}]*([=@]|[-+][-+{_SPACE}]*({_AFTER_SIGN}))"


def defused(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would run it."""
    return f"'{text}" if re.match(FORMULA, text) else text


def defused_sql(cell: str) -> str:
    """`defused`, for an SQL expression."""
    return f"(CASE WHEN regexp_matches({cell}, {literal(FORMULA)}) THEN '''' || {cell} ELSE {cell} END)"
