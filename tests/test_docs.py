"""The manual's Python examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

import whichk

ROOT = Path(__file__).parent.parent
pages = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in pages.args[1] if examples(page)], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    """An example fails by raising, as its own assertions do."""
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), names)


@pages
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("name", whichk.__all__)
def test_each_public_name_has_a_numpydoc_docstring_and_is_in_the_reference(name):
    assert re.search(r"(Parameters|Attributes)\n *-{10}", getattr(whichk, name).__doc__)
    assert (
        f"`{name}" in (ROOT / "docs/api.md").read_text()
        or f"whichk.{name}" in (ROOT / "docs/api.md").read_text()
    )
