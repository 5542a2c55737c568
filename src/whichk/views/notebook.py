"""A result as a few lines of HTML. It needs no script, style sheet or picture, which a notebook may strip."""

from whichk.describe.description import Description
from whichk.describe.findings import Findings
from whichk.describe.flags import in_python
from whichk.views import headings, wording
from whichk.views.groups import cards
from whichk.views.markup import macros

_MOST_CLUSTERS = 12


def summary(result: Findings) -> str:
    view = Description(result)
    heading = headings.by_rule(view, result.method, view.answer, int(result.sweep.ks[-1]))
    return summary_at(view, heading, view.shown)


def summary_at(view: Description, heading: headings.Heading, k: int, names: list[str] | None = None) -> str:
    """`names` are those typed in a widget, where a blank one leaves a cluster its number."""
    result = view.result
    found = cards(view, view.profile(k), True) if k > 1 else []
    titles = [names[card.number] if names else card.name for card in found]
    notes = [note for note in result.shell_notes if note not in (*result.doubts, result.explanation)]
    html = macros("notebook.html").summary(
        heading,
        view.data,
        [*heading.cautions, *map(in_python, result.doubts)],
        list(zip(found, titles, strict=True))[:_MOST_CLUSTERS],
        wording.more(k - _MOST_CLUSTERS) if k > _MOST_CLUSTERS else "",
        [view.answer.explanation, *map(in_python, notes)],
    )
    # A dollar sign gets an element to itself, or the notebook would typeset what lies between two.
    return str(html).replace("$", "<span>$</span>")
