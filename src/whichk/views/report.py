"""The report: one HTML file with every answer that its controls can ask for."""

from functools import partial

from whichk.compute.blas import one_blas_thread
from whichk.describe.command import command_for
from whichk.describe.findings import Findings
from whichk.io.output import PathLike, atomically, check_output
from whichk.views import wording
from whichk.views.markup import macros, script, style
from whichk.views.pages import Page


@one_blas_thread()
def write_report(
    result: Findings,
    path: PathLike,
    k: int | None = None,
    program: str | None = None,
    *,
    members: bool = False,
) -> None:
    check_output(path, result.dataset.inputs)
    page = Page(result, k, members, partial(command_for, program=program))
    text = macros("page.html").document(
        wording.title(page.view), style(), page.article(), page.packed(), script("report.js")
    )
    with atomically(path, result.dataset.inputs) as draft:
        draft.write_text(text, encoding="utf-8")
