import re
import shlex

import numpy as np
import pandas as pd
import pytest

import whichk
from whichk.cli import main
from whichk.rules.table import RULES
from whichk.words import figure


@pytest.fixture(scope="module")
def report(result, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    result.report(path)
    return path


def shown_k(page):
    match = re.search(r"^k = (\d+)", page.get_by_role("status").locator(".detail").inner_text())
    return match and int(match[1])


def sizes(page):
    return [int(text.replace(",", "")) for text in page.locator("td.size").all_inner_texts()]


def votes(page):
    found = page.locator(".vote").evaluate_all(
        "lines => lines.map(line => [...line.querySelectorAll('dt, span')].map(each => each.textContent))"
    )
    return {rule: int(k[4:]) if k != "no answer" else None for k, *rules in found for rule in rules}


def test_it_opens_with_the_printed_answer(visit, report, result):
    page = visit(report)
    assert shown_k(page) == result.k == 4
    assert result.explanation in page.get_by_role("status").inner_text()
    assert page.get_by_label("Elbow (Auto)").is_checked() and page.get_by_role("slider").count() == 0
    max_k = page.get_by_label("Max k")
    assert (max_k.get_attribute("min"), max_k.get_attribute("max")) == ("2", "50")
    assert int(max_k.input_value()) == result.sweep.ks[-1]
    assert sizes(page) == result.sizes.tolist() and votes(page) == result.votes
    assert page.locator("td.value").all_inner_texts() == [
        figure(value) for each in result.profile() for value in each.medians.values()
    ]
    assert page.locator("td.category").first.inner_text() == "Ayr 100%"
    text = page.locator("article").inner_text()
    assert all(note in text for note in result.notes) and "not your table" in text


def test_every_quick_rule_follows_max_k(visit, report, result):
    page, sweep = visit(report), result.round.sweep_with(50)
    quick = [name for name, rule in RULES.items() if rule.cheap or name == "auto"]
    assert page.get_by_label("Rule").locator("option").all_inner_texts() == quick
    for top in (2, 3, 9, 50):
        page.get_by_label("Max k").fill(str(top))
        expected = {
            rule: whichk.choose_k(sweep, rule, k_min=2 if rule == "second_difference" else None, k_max=top).k
            for rule in quick
        }
        assert votes(page) == expected and page.locator("[data-k]").count() == top
        for rule in ("kneedle", "bic", "auto"):
            page.get_by_label("Rule").select_option(rule)
            assert shown_k(page) == expected[rule]


@pytest.mark.parametrize(("typed", "kept"), [("999", "50"), ("-4", "2"), ("6.2", "6"), ("", "20")])
def test_max_k_is_brought_into_range(visit, report, typed, kept):
    max_k = visit(report).get_by_label("Max k")
    max_k.fill(typed)
    max_k.press("Enter")
    assert max_k.input_value() == kept


def test_a_click_and_the_slider_pick_k_and_the_command_gives_its_labels(
    visit, report, result, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    page = visit(report)
    page.locator("[data-k='7']").click()
    assert page.get_by_label("Manual").is_checked() and not page.get_by_label("Max k").is_visible()
    assert shown_k(page) == 7 and sizes(page) == result.at(7).sizes.tolist()
    page.get_by_role("slider").fill("33")
    dots = page.locator("path.dots").evaluate_all(
        "paths => paths.map(p => p.getAttribute('d').split('M').length - 1)"
    )
    assert dots == result.round.sweep_with(33).sizes(33).tolist()
    with pytest.raises(SystemExit, match="0"):
        main(shlex.split(page.locator("code").inner_text())[1:])
    assert np.bincount(pd.read_csv("labelled.csv")["cluster"].dropna().astype(int)).tolist() == sizes(page)
    page.get_by_label("Elbow (Auto)").check()
    assert shown_k(page) == result.k


def test_it_works_by_keyboard(visit, report, result):
    page = visit(report)
    for key in ("Tab", "Tab", "Tab", "ArrowDown"):
        page.keyboard.press(key)
    assert f"k up to {result.sweep.ks[-1] - 1}" in page.get_by_role("status").inner_text()
    for key in ("Shift+Tab", "Shift+Tab", "ArrowRight", "Tab", "ArrowRight"):
        page.keyboard.press(key)
    assert shown_k(page) == result.k + 1
    plain = page.locator(".curve").get_attribute("points")
    for key in ("Tab", "Space"):
        page.keyboard.press(key)
    assert page.locator(".curve").get_attribute("points") != plain


def test_it_fits_a_phone_and_prints_without_controls(visit, report):
    page = visit(report, width=340)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    page.emulate_media(media="print")
    visible = [page.locator(part).is_visible() for part in (".controls", ".curve", "table", "code")]
    page.emulate_media(media="screen")
    assert visible == [False, True, True, True]


def test_names_and_cells_stay_text(visit, odd_result, odd_names, tmp_path):
    odd_result.report(tmp_path / "odd.html")
    page = visit(tmp_path / "odd.html")
    heads = page.locator("thead th").all_text_contents()
    assert heads[4:] == [*odd_names.values(), "<i>town</i>"]
    cells = page.locator("td.category").all_inner_texts()
    assert [cell.split()[0] for cell in cells[:2]] == ["<b>Ayr</b>", "</script>"]
    assert page.locator("img, td b").count() == 0 and page.locator("script").count() == 2


def test_a_slow_rule_a_range_with_gaps_a_series_and_packed_data(visit, tmp_path, monkeypatch):
    monkeypatch.setattr("whichk.views.report._PLAIN_BYTES", 0)
    random = np.random.default_rng(0)
    X = np.repeat(random.normal(size=(3, 30)).cumsum(axis=1), 24, axis=0) + random.normal(0, 0.2, (72, 30))
    whichk.choose_k(X, "silhouette", ks=[2, 3, 4, 60]).report(tmp_path / "r.html", k=50)
    page = visit(tmp_path / "r.html")
    page.get_by_role("slider").press("ArrowRight")
    assert shown_k(page) == 60
    page.get_by_label("Elbow (Auto)").check()
    assert shown_k(page) == page.locator(".series").count() == 3 and page.get_by_label("Max k").is_disabled()


@pytest.mark.parametrize(
    "X", [np.ones((6, 3)), [[1.0, 2.0]], [1.0, 2.0, 9.0]], ids=["same", "one row", "one column"]
)
def test_the_least_data_still_gives_a_page(visit, X, tmp_path):
    whichk.choose_k(np.array(X)).report(tmp_path / "r.html")
    page = visit(tmp_path / "r.html")
    page.get_by_label("Manual").check()
    assert sum(sizes(page)) == len(X) == int(page.get_by_role("slider").get_attribute("max"))


def test_the_file_holds_no_row_of_the_table(report):
    text = report.read_text("utf-8")
    assert "secret-" not in text and "5,000" not in text


def test_the_command_line_writes_both_pictures_and_spares_the_input(file, tmp_path):
    with pytest.raises(SystemExit, match="0"):
        main(["demo", "-k", "5", "--report", str(tmp_path / "r.html"), "--plot", str(tmp_path / "p.svg")])
    assert '"command":["whichk demo ' in (tmp_path / "r.html").read_text("utf-8")
    assert "5 clusters, chosen by hand" in (tmp_path / "p.svg").read_text("utf-8")
    before = file.read_bytes()
    with pytest.raises(SystemExit, match="2"):
        main([str(file), "--report", str(file)])
    with pytest.raises(ValueError, match="is an input"):
        whichk.choose_k(file, "chord").report(file)
    assert file.read_bytes() == before
