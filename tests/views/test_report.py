import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import whichk
from whichk.cli import main
from whichk.io.formulas import defused
from whichk.rules.table import RULES
from whichk.views.terminal import result_screen
from whichk.words import figure

QUESTION = "Thinking of the last twelve months, and all things considered, how far do you agree with"
ARBITRARY = "The borders between these segments are arbitrary."
ON_TOP = """node => {
    const box = node.getBoundingClientRect();
    return node.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
}"""


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    def written(result, **options):
        path = tmp_path_factory.mktemp("report") / "report.html"
        result.report(path, **options)
        return path

    return written


@pytest.fixture(scope="module")
def report(write, result):
    return write(result)


@pytest.fixture(scope="module")
def crowd(write):
    """45 clusters in 13 columns."""
    random = np.random.default_rng(0)
    X = np.repeat(random.normal(0, 12, (45, 13)), 20, axis=0) + random.normal(size=(900, 13))
    return write(whichk.choose_k(X, k_max=50))


@pytest.fixture(scope="module")
def noise(write):
    return write(whichk.choose_k(np.random.default_rng(0).normal(size=(400, 2)) * [2, 1]), k=5)


@pytest.fixture(scope="module")
def survey(write):
    """Long questions, answered in words and with tick boxes."""
    random, group = np.random.default_rng(0), np.arange(300) % 2
    scale = np.array(
        ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]
    )
    answers = {
        f"{QUESTION} statement {i}?": scale[3 * group + random.integers(2, size=300)] for i in range(6)
    } | {
        f"Which of these do you ever eat? - {dish}": np.where(random.random(300) < 0.5, dish, None)
        for dish in ("Corn", "Squash", "Beans")
    }
    return write(whichk.choose_k(pd.DataFrame(answers).assign(RespondentID=range(1000, 1300))))


def shown_k(page):
    match = re.search(r"^k = (\d+)", page.locator(".detail").inner_text())
    return match and int(match[1])


def sizes(page):
    return [int(text.split()[0].replace(",", "")) for text in page.locator(".card .size").all_inner_texts()]


def votes(page):
    found = page.locator(".vote").evaluate_all(
        "lines => lines.map(line => [...line.querySelectorAll('dt, span')].map(each => each.textContent))"
    )
    return {rule: int(k[4:]) if k != "no answer" else None for k, *rules in found for rule in rules}


def cells(page, heading):
    """The line of the profile for all rows and then for each cluster."""
    return page.locator(".profile tbody tr", has=page.get_by_role("rowheader", name=heading)).locator(
        "td[data-n]"
    )


def run(command):
    with pytest.raises(SystemExit, match="0"):
        main(command)


def test_the_first_screen_says_what_the_groups_are(visit, report, result):
    page = visit(report)
    assert shown_k(page) == result.k == 4 and sizes(page) == result.sizes.tolist()
    assert [
        ", ".join(card.locator("dt").all_inner_texts()) for card in page.locator(".card").all()
    ] == result.profile().phrases
    heights = [page.locator(part).last.bounding_box()["y"] for part in ("h1", ".facts", ".controls")]
    assert heights == sorted(heights) and heights[-1] < page.viewport_size["height"]
    in_order = page.locator("h1, .cards, .controls").evaluate_all("nodes => nodes.map(node => node.tagName)")
    assert in_order == ["H1", "UL", "FORM"]
    assert "299 of 300 rows" in page.locator(".source").inner_text() and sum(sizes(page)) == 299
    assert page.locator(".lead").inner_text().startswith("The 299 rows")
    assert page.get_by_label("Elbow (Auto)").is_checked() and page.get_by_role("slider").count() == 0
    max_k = page.get_by_label("Max k")
    assert (max_k.get_attribute("min"), max_k.get_attribute("max")) == ("2", "50")
    assert int(max_k.input_value()) == result.sweep.ks[-1]
    firm = page.locator(".stability li").all_inner_texts()
    assert all(f"{value:.0%}" in line for value, line in zip(result.stability, firm, strict=True))
    text = page.locator("article").inner_text()
    assert all(
        each in text
        for each in [*set(result.shell_notes) - {result.left_out_note}, result.explanation, "not your table"]
    )


def test_the_profile_is_whole_and_has_totals(visit, report, result, table, crowd):
    page = visit(report)
    medians = [table["visits"].median(), *(each.medians["visits"] for each in result.profile())]
    assert cells(page, "visits").all_inner_texts() == list(map(figure, medians))
    in_ayr = (table["town"] == "Ayr").groupby(result.labels).mean()[[0, 1, 2, 3]]
    assert cells(page, "Ayr").all_inner_texts() == ["40%", *(f"{share:.0%}" for share in in_ayr)]
    assert cells(page, "Rows").first.inner_text() == "299"
    assert visit(crowd).locator("tbody .column").count() == 13


@pytest.mark.parametrize("names", [["", "-20% off", "", ""], ['=A1, "b"', "it's $HOME", "all rows", "-Åsa"]])
def test_typed_names_reach_the_command_and_the_download(visit, report, file, names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(file.name).write_bytes(file.read_bytes())
    page = visit(report)
    for number, name in enumerate(names):
        page.get_by_label(f"Name of cluster {number}").press_sequentially(name)
    assert page.locator("thead [data-name='1']").inner_text() == names[1]
    page.get_by_role("button", name="Copy").click()
    page.get_by_role("button", name="Copied").wait_for()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    run([*shlex.split(page.evaluate("navigator.clipboard.readText()"))[1:], "--profile", "profile.csv"])
    assert download.value.path().read_bytes() == Path("profile.csv").read_bytes()
    written = pd.read_csv("labelled.csv").dropna(subset="cluster").groupby("cluster")["cluster_name"].first()
    assert list(written) == [defused(name) or str(i) for i, name in enumerate(names)]
    assert written[1] == names[1]


def test_names_from_python_open_the_page_and_two_can_be_one(visit, write, table):
    result = whichk.choose_k(table, "calinski_harabasz").named(["Ash", "Birch", 'C"d', "Elm"])
    path = write(result)
    page = visit(path)
    line = page.locator("code").inner_text()
    assert page.get_by_label("Name of cluster 1").input_value() == "Birch"
    assert line in path.read_text("utf-8").replace("&#34;", '"').replace("&#39;", "'")
    page.get_by_label("Name of cluster 1").fill("Ash")
    rows = eval(page.locator("code").inner_text(), {"whichk": whichk, "data": table})
    assert rows.groupby("cluster")["cluster_name"].first()[[0, 1]].tolist() == ["Ash", "Ash"]


def test_the_warning_of_arbitrary_borders_stays(visit, noise):
    page = visit(noise)
    warning = page.get_by_text(ARBITRARY)
    assert shown_k(page) == 5 and warning.is_visible()
    page.get_by_label("Elbow (Auto)").check()
    assert shown_k(page) == 1 and warning.is_visible()
    page.get_by_label("Rule").select_option("chord")
    assert shown_k(page) > 1 and warning.is_visible()
    page.get_by_label("Manual").check()
    assert warning.is_visible()


def test_a_named_rule_gives_an_opinion_and_not_the_verdict(visit, noise, crowd):
    page = visit(noise)
    page.get_by_label("Elbow (Auto)").check()
    for rule in page.get_by_label("Rule").locator("option").all_inner_texts()[1:]:
        page.get_by_label("Rule").select_option(rule)
        assert rule in page.locator("h1").inner_text() and page.locator(".detail.clear").count() == 0
    page = visit(crowd)
    page.get_by_label("Max k").fill("20")
    page.get_by_label("Rule").select_option("pham")
    assert page.locator("h1").inner_text().startswith("The rule pham")
    assert page.locator(".caution").inner_text() == "The default rule finds 45 clusters."


def test_a_rule_has_one_answer_on_the_page(visit, report, result):
    page, sweep = visit(report), result.round.sweep_with(50)
    quick = [name for name, rule in RULES.items() if rule.cheap or name == "auto"]
    assert page.get_by_label("Rule").locator("option").all_inner_texts() == quick
    for top in (int(result.sweep.ks[-1]), 2, 9, 50):
        page.get_by_label("Max k").fill(str(top))
        expected = {
            rule: whichk.choose_k(sweep, rule, k_min=2 if rule == "second_difference" else None, k_max=top).k
            for rule in quick
        }
        assert page.locator("[data-k]").count() == top
        for rule in ("autoelbow", "angle", "auto"):
            page.get_by_label("Rule").select_option(rule)
            assert shown_k(page) == expected[rule] and votes(page) == expected


def test_a_range_cut_short_is_not_called_sure(visit, crowd):
    page = visit(crowd)
    assert shown_k(page) == 45
    page.get_by_label("Max k").fill("20")
    assert int(re.search(r"(\d+)% confidence", page.locator(".detail").inner_text())[1]) < 10
    assert "The likeliest count is 45" in page.locator(".caution").inner_text()


def test_back_and_reload_keep_the_state(visit, report, noise):
    page = visit(report)
    page.get_by_label("Rule").select_option("bic")
    page.get_by_label("Max k").fill("9")
    page.get_by_label("Manual").check()
    page.get_by_role("slider").fill("6")
    page.get_by_label("Name of cluster 2").fill("R&D #1")
    page.goto(noise.as_uri())
    for move in (page.go_back, page.reload):
        move()
        assert page.get_by_label("Name of cluster 2").input_value() == "R&D #1"
        assert shown_k(page) == len(sizes(page)) == int(page.get_by_role("slider").input_value()) == 6
    page.get_by_label("Elbow (Auto)").check()
    assert "rule: bic · k up to 9" in page.locator(".detail").inner_text()
    page.goto(f"{report.as_uri()}#mode=manual&k=900&rule=toString&max_k=x&name4=a")
    page.get_by_role("heading", name="4 clusters").wait_for()
    assert shown_k(page) == 4


def test_many_clusters_can_be_told_apart(visit, crowd):
    page = visit(crowd)
    assert page.locator(".scatter-chart .number").all_text_contents() == list(map(str, range(45)))
    strokes = page.locator(".dots").evaluate_all("paths => paths.map(path => path.getAttribute('stroke'))")
    assert len(set(strokes)) == 45
    page.locator(".card[data-cluster='3']").hover()
    assert page.locator(".dots:not(.dim)").get_attribute("data-cluster") == "3"
    x, y = page.locator(".dots[data-cluster='7']").evaluate(
        "p => { const {x, y} = p.getPointAtLength(0).matrixTransform(p.getScreenCTM()); return [x, y]; }"
    )
    page.mouse.move(x, y)
    assert page.get_by_role("tooltip").inner_text().startswith("Cluster 7\n20 rows")


@pytest.mark.parametrize("scrolled", ["page", "table"])
def test_the_headings_of_the_profile_stay_in_sight(visit, report, crowd, scrolled):
    page = visit(report if scrolled == "page" else crowd)
    page.set_viewport_size({"width": 1200, "height": 300})
    last = page.locator(".profile td").last
    last.evaluate("cell => cell.scrollIntoView({block: 'end', inline: 'end'})")
    assert all(
        page.locator(part).last.evaluate(ON_TOP) for part in (".profile thead th", ".profile tbody th")
    )


def test_axes_have_values_tints_follow_the_figures_and_levels_are_whole(visit, write):
    random, group = np.random.default_rng(0), np.repeat(range(3), [150, 100, 50])
    levels = np.array(["Self-employed or freelance", "Self-employed with staff", "Retired from paid work"])
    table = pd.DataFrame(
        {"spend": random.lognormal(2 + 3 * group, 0.3), "age": random.normal(30 + 15 * group, 2)}
    )
    page = visit(
        write(whichk.choose_k(table.assign(work=levels[group]), log=["spend"], categories="profile"))
    )
    assert {"10", "100", "1,000", "40"} <= set(page.locator(".tick").all_text_contents())
    overall, *values = (float(text.replace(",", "")) for text in cells(page, "spend").all_inner_texts())
    tints = cells(page, "spend").evaluate_all("cells => cells.slice(1).map(cell => +cell.className.slice(1))")
    assert np.sign(tints).tolist() == np.sign(np.subtract(values, overall)).tolist() and tints[1] < tints[2]
    assert page.locator("th .level").all_inner_texts() == levels.tolist()


@pytest.mark.parametrize("geometry", ["stretched", "connected"])
def test_the_map_shows_shapes_apart_and_marks_outliers(visit, write, geometry):
    random, side = np.random.default_rng(0), np.arange(600) % 2
    X = random.normal(size=(600, 3))
    if geometry == "stretched":
        X = X * [8, 6, 0.1] + np.outer(side, [0, 0, 2])
    else:
        X *= (1 - 0.4 * side[:, None]) / np.linalg.norm(X, axis=1, keepdims=True)
    X[0] = [0, 0, -2.5]
    result = whichk.choose_k(X, geometry=geometry, k_min=2, k_max=2, keep_strays=True)
    page = visit(write(result))
    paths = page.locator(".dots").evaluate_all("paths => paths.map(path => path.getAttribute('d'))")
    first, second = (np.array(re.findall(r"M(\S+) (\S+?)h", path), float) for path in paths)
    gaps = np.linalg.norm(first[:, None] - second, axis=2).min(axis=1)
    assert np.mean(gaps > 10) > 0.9
    assert page.locator(".outlier").count() == result.outliers.sum() >= 1


@pytest.mark.parametrize("which", ["report", "crowd", "survey"])
def test_nothing_is_clipped_on_a_phone_or_in_print(visit, which, request):
    widest = "nodes => Math.max(...nodes.map(node => node.getBoundingClientRect().right))"
    for width, media in ((340, "screen"), (700, "print")):
        page = visit(request.getfixturevalue(which), width, media=media)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("td, th, .card, .card *").evaluate_all(widest) <= width
    visible = [page.locator(part).is_visible() for part in (".controls", ".curve", ".profile table", "code")]
    assert visible == [False, True, True, True]


def test_the_dark_theme_is_dark_but_prints_light(visit, report):
    def brightness(**media):
        colour = visit(report, **media).evaluate("getComputedStyle(document.body).backgroundColor")
        return sum(json.loads(colour[3:].replace("(", "[").replace(")", "]")))

    assert brightness(color_scheme="dark") < 150 and brightness(color_scheme="dark", media="print") == 765


def test_without_javascript_it_shows_the_k_that_was_asked_for(browser, noise):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(noise.as_uri())
        assert shown_k(page) == len(sizes(page)) == 5 and page.get_by_text(ARBITRARY).is_visible()
        assert page.locator(".profile table").is_visible() and ".at(5)" in page.locator("code").inner_text()
        assert page.get_by_role("button").count() == 0


@pytest.mark.parametrize(
    ("which", "width", "theme"), [("report", 1200, "light"), ("report", 360, "dark"), ("noise", 1200, "dark")]
)
def test_axe_finds_no_barrier(visit, barriers, which, width, theme, request):
    assert barriers(visit(request.getfixturevalue(which), width, color_scheme=theme)) == []


@pytest.mark.parametrize(("typed", "kept"), [("999", "50"), ("-4", "2"), ("6.2", "6"), ("", "20")])
def test_max_k_is_brought_into_range(visit, report, typed, kept):
    max_k = visit(report).get_by_label("Max k")
    max_k.fill(typed)
    max_k.press("Enter")
    assert max_k.input_value() == kept


def test_a_click_and_the_slider_pick_k(visit, report, result):
    page = visit(report)
    (column := page.locator("[data-k='7']")).scroll_into_view_if_needed()
    before = column.bounding_box()["y"]
    column.click()
    assert column.bounding_box()["y"] == pytest.approx(before, abs=1)
    assert page.get_by_label("Manual").is_checked() and not page.get_by_label("Max k").is_visible()
    assert shown_k(page) == 7 and sizes(page) == result.at(7).sizes.tolist()
    page.get_by_role("slider").fill("12")
    dots = page.locator(".dots").evaluate_all(
        "paths => paths.map(p => p.getAttribute('d').split('M').length - 1)"
    )
    assert dots == result.sweep.sizes(12).tolist()
    assert " -k 12 " in page.locator("code").inner_text()
    page.get_by_label("Elbow (Auto)").check()
    assert shown_k(page) == result.k


def test_a_far_k_has_its_command_and_a_range_that_was_set_has_its_groups(visit, write, report, file):
    page = visit(report)
    page.get_by_label("Manual").check()
    page.get_by_label("Exact number").fill("33")
    assert shown_k(page) == 33 and " -k 33 " in page.locator("code").inner_text()
    assert page.locator(".card, .profile, .dots").filter(visible=True).count() == 0
    assert "make the report with this k" in page.locator("[data-slot=cards]").inner_text()
    page.get_by_role("slider").press("Home")
    for _ in range(20):
        page.get_by_role("slider").press("ArrowRight")
        assert len(sizes(page)) == shown_k(page) == page.locator(".dots").filter(visible=True).count()
    wide = whichk.choose_k(file, k_max=35)
    page = visit(write(wide))
    page.get_by_label("Manual").check()
    page.get_by_role("slider").fill("33")
    assert sizes(page) == wide.at(33).sizes.tolist()


def test_it_works_by_keyboard(visit, report, result):
    page = visit(report)
    page.get_by_label("Name of cluster 3").focus()
    for key in ("Tab", "Tab", "Tab", "ArrowDown"):
        page.keyboard.press(key)
    assert f"k up to {result.sweep.ks[-1] - 1}," in page.locator("[data-slot=reasons]").inner_text()
    for key in (
        "Shift+Tab",
        "Shift+Tab",
        "ArrowRight",
        "Tab",
        "ArrowRight",
        "Shift+Tab",
        "Shift+Tab",
        "Z",
        "Enter",
    ):
        page.keyboard.press(key)
    assert shown_k(page) == result.k + 1 and "--names 0,1,2,3,Z " in page.locator("code").inner_text()
    page.get_by_role("button", name="4 clusters").press("Enter")
    assert page.locator("[type=range]:focus").input_value() == "4"
    plain = page.locator(".curve").get_attribute("points")
    page.get_by_label("Log scale").press("Space")
    assert page.locator(".curve").get_attribute("points") != plain


def test_names_and_cells_stay_text(visit, write, odd_result, odd_names):
    page = visit(write(odd_result.named(["<img src=x>", "</script>", "$&", "{number}"], k=4), k=4))
    assert set(page.locator("tbody .column").all_text_contents()) == {*odd_names.values(), "<i>town</i>"}
    assert {"<b>Ayr</b>", "</script>"} <= set(page.locator(".level").all_text_contents())
    assert page.locator("thead [data-name]").all_text_contents() == [
        "<img src=x>",
        "</script>",
        "$&",
        "{number}",
    ]
    page.get_by_role("slider").fill("5")
    assert page.locator("img, .level b").count() == 0 and page.locator("script").count() == 2


def test_a_slow_rule_a_range_with_gaps_and_a_series(visit, write):
    random = np.random.default_rng(0)
    X = np.repeat(random.normal(size=(3, 30)).cumsum(axis=1), 24, axis=0) + random.normal(0, 0.2, (72, 30))
    page = visit(write(whichk.choose_k(X, "silhouette", ks=[2, 3, 4, 60]), k=50))
    page.get_by_role("slider").press("ArrowRight")
    assert shown_k(page) == 60
    page.get_by_label("Elbow (Auto)").check()
    assert shown_k(page) == page.locator(".series").count() == 3 and page.get_by_label("Max k").is_disabled()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "X", [np.ones((6, 3)), [[1.0, 2.0]], [1.0, 2.0, 9.0]], ids=["same", "one row", "one column"]
)
def test_the_least_data_still_gives_a_page(visit, write, X):
    page = visit(write(whichk.choose_k(np.array(X))))
    page.get_by_label("Manual").check()
    assert sum(sizes(page)) == len(X) == int(page.get_by_role("slider").get_attribute("max"))


def test_the_file_holds_no_row_of_the_table(visit, report):
    text = visit(report).evaluate(
        """async () => {
            const packed = await fetch(`data:;base64,${document.getElementById("data").textContent}`);
            const data = packed.body.pipeThrough(new DecompressionStream("deflate"));
            return document.body.innerText + await new Response(data).text();
        }"""
    )
    assert "Ayr" in text and "secret-" not in text and "5,000" not in text


def test_the_command_line_writes_both_pictures_and_spares_the_input(file, tmp_path):
    run(["demo", "-k", "5", "--report", str(tmp_path / "r.html"), "--plot", str(tmp_path / "p.svg")])
    assert "<code>whichk demo " in (tmp_path / "r.html").read_text("utf-8")
    assert "5 clusters, chosen by hand" in (tmp_path / "p.svg").read_text("utf-8")
    before = file.read_bytes()
    with pytest.raises(SystemExit, match="2"):
        main([str(file), "--report", str(file)])
    with pytest.raises(ValueError, match="is an input"):
        whichk.choose_k(file, "chord").report(file)
    assert file.read_bytes() == before


def test_a_survey_is_shown_in_its_own_words_with_its_plan(visit, survey):
    page = visit(survey)
    assert re.fullmatch(
        QUESTION + r" statement \d\?\s+.*gree\s+\d+% vs \d+%", page.locator(".facts div").first.inner_text()
    )
    assert page.locator(".profile").get_by_text("= Strongly agree").count() == 6
    assert page.locator(".tree p").count() == 2 * page.locator(".tree .question").count() == 2
    lines = [" ".join(text.split()) for text in page.locator(".plan tbody tr").all_inner_texts()]
    assert lines[0].count(QUESTION) == 6 and "clustered rating" in lines[0] and "“Strongly agree”" in lines[0]
    assert any(line.startswith("Which of these do you ever eat? Corn · Squash · Beans") for line in lines)
    assert lines[-1].startswith("RespondentID left out id")


def test_notes_name_flags_only_beside_a_shell_command(visit, write, report, table):
    assert "--keep-strays does not" in visit(report).locator("article").inner_text()
    text = visit(write(whichk.choose_k(table, "chord"))).locator("article").inner_text()
    assert "keep_strays=True does not" in text and "--" not in text


def test_printing_right_after_typing_shows_every_group_and_no_field(visit, report):
    page = visit(report)
    page.get_by_label("Name of cluster 1").press_sequentially("Birch")
    opacities = "paths => paths.map(path => +getComputedStyle(path).opacity)"
    assert len(set(page.locator(".dots").evaluate_all(opacities))) == 2
    page.emulate_media(media="print")
    assert len(set(page.locator(".dots").evaluate_all(opacities))) == 1
    assert (
        page.get_by_role("textbox").count() == 0 and page.locator(".card").get_by_text("Birch").is_visible()
    )


def test_on_a_phone_names_are_whole_and_k_is_exact(visit, report):
    page, name = visit(report, 360), "Loyal customers who spend a lot at weekends"
    field = page.get_by_label("Name of cluster 1")
    field.fill(name)
    assert field.evaluate("f => f.scrollHeight <= f.clientHeight && f.scrollWidth <= f.clientWidth")
    assert name in cells(page, "visits").nth(2).evaluate("cell => getComputedStyle(cell, '::before').content")
    page.get_by_label("Manual").check()
    page.get_by_role("button", name="One more").click()
    assert shown_k(page) == 5
    page.get_by_label("Exact number").fill("37")
    page.get_by_role("button", name="One fewer").click()
    assert shown_k(page) == 36 and page.get_by_label("Exact number").input_value() == "36"
    assert page.locator("td[data-title]").count() == 0


@pytest.mark.parametrize("width", [1200, 360])
def test_the_controls_never_hide_the_focus(visit, crowd, width):
    page = visit(crowd, width)
    page.get_by_label("Name of cluster 0").focus()
    for key in ["Tab"] * 44 + ["Shift+Tab"] * 44:
        page.keyboard.press(key)
        assert page.evaluate(f"({ON_TOP})(document.activeElement)")


@pytest.mark.parametrize("k", [8, 30])
def test_a_series_keeps_its_order_and_its_lines_are_told_apart(visit, write, k):
    random, years = np.random.default_rng(0), [str(year) for year in range(1990, 2020)]
    fading = np.outer(random.uniform(0, 9, 200), np.sin(np.linspace(0.2, np.pi, 30)))
    result = whichk.choose_k(pd.DataFrame(fading + random.normal(0, 0.05, (200, 30)), columns=years), "chord")
    page = visit(write(result, k=k))
    assert page.locator("tbody .column").all_text_contents() == years
    assert list(dict.fromkeys(row["column"] for row in result.profile_table()))[1:] == years
    ends = page.locator(".end circle").evaluate_all(
        "all => all.map(c => "
        "[c.parentNode.dataset.cluster, c.getAttribute('fill'), c.getBBox().x, c.getBBox().y])"
    )
    lines = page.locator(".series").evaluate_all(
        "all => all.map(l => [l.dataset.cluster, l.getAttribute('stroke')])"
    )
    assert sorted(end[:2] for end in ends) == sorted(lines) and len(ends) > k / 2
    assert pdist([end[2:] for end in ends]).min() >= 18


def test_each_trait_stands_beside_a_figure_that_bears_it_out(visit, write):
    random, group = np.random.default_rng(0), np.repeat(range(3), [300, 100, 60])
    count = np.where(group == 0, 510 + (random.random(460) < 0.7), random.integers(40, size=460))
    table = pd.DataFrame({"count": count, "rate": random.normal(9 * (group == 2), 1)})
    page = visit(write(whichk.choose_k(table, "chord", log=False), k=3))
    facts = [text.split() for text in page.locator(".facts div").all_inner_texts()]
    assert ["high", "count", "mean"] in [fact[:3] for fact in facts]
    for height, _, _, own, _, overall in facts:
        assert (float(own) > float(overall)) == (height == "high") and abs(
            float(own) / float(overall) - 1
        ) > 0.1


def test_the_counts_stand_side_by_side_with_the_outcome(visit, write, table):
    churned = np.where(
        np.random.default_rng(0).random(300) < np.where(table["town"] == "Bath", 0.8, 0.1), "yes", "no"
    )
    result = whichk.choose_k(table.assign(churned=churned), outcome="churned", categories="profile")
    page = visit(write(result))
    lines = [text.split() for text in page.locator(".counts tbody tr").all_inner_texts()]
    assert [[line[0], line[2], line[4]] for line in lines] == [
        [str(each["k"]), f"{each['least_stability']:.0%}", f"{each['separation']:.2f}"]
        for each in result.compare()
    ]
    assert lines[2][-1] == f"{result.compare()[2]['outcome']:.0%}"
    share = np.mean(churned[result.labels == 1] == "yes")
    assert page.locator(".outcome").nth(1).inner_text().split()[:3] == ["churned:", "yes", f"{share:.0%}"]
    page.set_viewport_size({"width": 340, "height": 800})
    assert page.locator(".counts").bounding_box()["width"] < 340
    (button := page.locator(".counts").get_by_role("button", name="6")).scroll_into_view_if_needed()
    before = button.bounding_box()["y"]
    button.click()
    assert shown_k(page) == 6 == page.locator(".card .firmness").count()
    assert page.locator(".counts [aria-current] button").inner_text() == "6"
    assert button.bounding_box()["y"] == pytest.approx(before, abs=1)


def test_the_tree_is_that_of_the_clustering_and_takes_the_names(visit, report, result):
    page, tree = visit(report), result.tree()
    page.get_by_label("Name of cluster 3").fill("Elm")
    conditions = [line.strip("├└─│ ").partition(" →")[0] for line in str(tree).splitlines()[1:]]
    assert page.locator(".tree p").evaluate_all("all => all.map(p => p.firstChild.data.trim())") == conditions
    text = page.locator("[data-slot=tree]").inner_text()
    assert "Elm" in text and f"{tree.fidelity:.0%}" in text


def test_a_report_of_edits_opens_on_them_and_gives_their_command(visit, file, result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(file.name).write_bytes(file.read_bytes())
    run(
        [
            file.name,
            "--merge",
            "0,1",
            "--divide",
            "2",
            "--names",
            "a,b,c,d",
            "--report",
            "r.html",
            "--plot",
            "p.svg",
        ]
    )
    page, edited = visit(tmp_path / "r.html"), result.merged(0, 1).divided(2)
    assert (
        sizes(page) == edited.sizes.tolist() and "0 and 1 were merged" in page.locator(".lead").inner_text()
    )
    assert "edited by hand" in Path("p.svg").read_text("utf-8") and page.locator(".undo, .tools").count() == 0
    page.get_by_label("Name of cluster 1").fill("Yew")
    page.reload()
    page.get_by_label("Name of cluster 1").wait_for()
    run(shlex.split(page.locator("code").inner_text())[1:])
    written = pd.read_csv("labelled.csv")
    np.testing.assert_array_equal(written["cluster"].fillna(-1), edited.labels)
    assert set(written["cluster_name"].dropna()) == {"a", "Yew", "c", "d"}
    page.get_by_label("Elbow (Auto)").check()
    assert sizes(page) == result.sizes.tolist() and page.get_by_label("Name of cluster 1").input_value() == ""


def test_a_log_is_shown_as_its_customers(visit, write):
    random = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(365, size=1500), "D")
    log = pd.DataFrame(
        {
            "customer_id": np.arange(1500) % random.integers(50, 300, 1500),
            "date": days,
            "amount": random.lognormal(3, 1, 1500).round(2),
        }
    )
    result = whichk.choose_k(log, per="customer_id")
    customers, page = f"{log['customer_id'].nunique()} customers", visit(write(result))
    first = " ".join(page.locator("header, .overview").all_inner_texts())
    assert customers in first and not re.search(r"\brows?\b", first)
    assert customers in result_screen(result, 100) and "cluster  customers" in result_screen(result, 100)
