import re

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex, to_rgb
from matplotlib.text import Text
from sklearn.metrics import silhouette_samples

import whichk
from whichk.cli import main
from whichk.compute.threads import Run
from whichk.rules.indices.separation import silhouette_widths
from whichk.views.plots import KINDS
from whichk.views.terminal import result_screen


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def test_the_curve_is_the_sweeps_with_the_choice_marked(result):
    ax = plt.figure().add_subplot()
    assert result.plot(ax=ax, log=True) is ax and ax.get_yscale() == "log"
    np.testing.assert_array_equal(ax.lines[0].get_xydata().T, [result.sweep.ks, result.sweep.inertia])
    assert f"k = {result.k}" in texts(ax)
    assert [bar.get_height() for bar in result.plot("probabilities").patches] == list(
        result.probabilities.values()
    )


def test_each_rule_stands_at_its_vote(result):
    ax = result.plot("votes")
    names = [label.get_text() for label in ax.get_yticklabels()]
    drawn = {names[int(y)]: x for line in ax.lines if line.get_marker() == "o" for x, y in line.get_xydata()}
    assert drawn == {rule: k for rule, k in result.votes.items() if k}


def test_a_cluster_has_one_colour_in_every_plot(result):
    dots = result.plot("scatter", k=6).collections[0].get_facecolors()
    expected = [to_hex(dots[result.sweep.labels(6) == i][0]) for i in range(6)]
    drawn = {kind: result.plot(kind, k=6).patches for kind in ("silhouette", "profiles", "splits")}
    drawn["splits"] = drawn["splits"][sum(range(6)) : sum(range(7))]
    assert len(set(expected)) == 6
    assert all([to_hex(patch.get_facecolor()) for patch in patches] == expected for patches in drawn.values())


def test_silhouettes_match_scikit_learn_and_weights_count_as_repeats():
    random = np.random.default_rng(0)
    X, weights = random.normal(size=(60, 3)), random.integers(1, 4, 60)
    sample = whichk.sweep(X, 25, sample_weight=weights).sample(100)
    for k in (2, 25):
        labels = sample.labels(k)
        expected = silhouette_samples(X.repeat(weights, axis=0), labels.repeat(weights))
        [widths] = silhouette_widths(sample, [labels], Run())
        np.testing.assert_allclose(widths.repeat(weights), expected, atol=1e-6)


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")])
def test_a_file_leaves_matplotlib_as_it_was(result, tmp_path, suffix, start):
    settings = dict(mpl.rcParams)
    result.plot("scatter", path=tmp_path / f"p.{suffix}")
    assert (tmp_path / f"p.{suffix}").read_bytes().startswith(start)
    assert dict(mpl.rcParams) == settings and not plt.get_fignums()


def test_names_stay_text_in_plots_the_notebook_and_the_terminal(odd_result, odd_names):
    figure = odd_result.plot()
    figure.draw_without_rendering()  # mathtext would refuse one of the names
    assert set(odd_names.values()) <= set(texts(figure))
    screen = result_screen(odd_result, 120)
    assert all(shown in screen for shown in odd_names.values()) and "\x1b[2J" not in screen
    summary = odd_result._repr_html_()
    assert "&lt;/script&gt;" in summary and not any(raw in summary for raw in ("<img", "<script", "\x1b"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("X", "method"),
    [(np.ones((6, 3)), "chord"), ([[1.0, 2.0]], "auto"), ([1.0, 2.0, 9.0, 9.5], "auto")],
    ids=["no answer", "one row", "one column"],
)
def test_the_least_data_can_be_drawn(X, method):
    result = whichk.choose_k(np.array(X), method)
    figure, axes = plt.subplots(len(KINDS) - 1)
    for kind, ax in zip(KINDS[1:], axes, strict=True):
        assert result.plot(kind, ax=ax).get_title("left")
    figure.draw_without_rendering()


def test_mistakes_name_their_cure(result, tmp_path):
    with pytest.raises(ValueError, match="Did you mean 'scatter'"):
        result.plot("scater")
    with pytest.raises(ValueError, match=r"\.png, \.svg or \.pdf"):
        result.plot(path=tmp_path / "p.txt")
    with pytest.raises(ValueError, match="k must be from 1"):
        result.plot(k=0)
    assert not list(tmp_path.iterdir())


def test_any_curve(tmp_path):
    xs, ys = range(1, 9), [100, 60, 20, 18, 16, 14, 12, 10]
    ax = whichk.find_elbow(xs, ys, "chord").plot(names=("workers", "seconds"))
    assert "workers = 3" in texts(ax) and ax.lines[0].get_ydata().tolist() == ys
    assert whichk.find_elbow(xs, xs).plot().get_title("left").startswith("No elbow")
    (tmp_path / "c.csv").write_text(
        "\n".join(["$n$,cost", *(f"{x},{y}" for x, y in zip(xs, ys, strict=True))])
    )
    with pytest.raises(SystemExit, match="0"):
        main(["curve", str(tmp_path / "c.csv"), "--plot", str(tmp_path / "c.svg")])
    assert "Elbow at $n$ = 3" in (tmp_path / "c.svg").read_text("utf-8")


@pytest.mark.parametrize("style", ["default", "dark_background"])
def test_every_text_stands_out_from_its_background(result, style):
    with plt.style.context(style):
        figure = result.plot()
        figure.draw_without_rendering()
    backgrounds = {to_hex(each.get_facecolor()) for each in (figure, *figure.axes)}
    paper = np.mean(to_rgb(backgrounds.pop()))
    inks = [np.mean(to_rgb(text.get_color())) for text in figure.findobj(Text) if text.get_text()]
    assert not backgrounds and min(abs(ink - paper) for ink in inks) > 0.3


def test_plots_and_the_summary_use_names_and_go_by_value():
    values = np.repeat([50.0, 10, 90], [60, 40, 20]) + np.random.default_rng(0).normal(size=120)
    result = whichk.choose_k(values).named(["mid", r"$\low$", "high"])
    titles = [r"1 $\low$", "0 mid", "2 high"]
    assert [each.get_text().split("\n")[0] for each in result.plot("profiles").get_xticklabels()] == titles
    assert [each.get_text() for each in result.plot("silhouette").get_yticklabels()] == titles
    result.plot().draw_without_rendering()
    assert set(titles) <= set(texts(result.plot("scatter")))
    assert re.findall("low|mid|high", result._repr_html_())[:3] == ["low", "mid", "high"]


def test_the_summary_has_whole_sentences():
    one = whichk.choose_k(np.array([1.0, 2, 3, 50]), "chord", keep_strays=True)._repr_html_()
    assert ">1 row<" in one and "1 rows" not in one and ". The array: 4 rows" in one
    refused = whichk.choose_k(np.array([1.0, 2]), "silhouette")._repr_html_()
    assert not re.search(r"<(p|li)>[a-z]", refused)


def test_a_cluster_without_a_name_has_its_number_once(result):
    named = result.named({1: "Birch"})
    titles = [each.get_text().split("\n")[0] for each in named.plot("profiles").get_xticklabels()]
    assert titles == ["0", "1 Birch", "2", "3"]
    assert not any(re.search(r"\b2 2\b", text) for text in (named._repr_html_(), result_screen(named, 100)))


def test_the_profiles_of_categories_show_the_answers_of_every_cluster():
    random, group = np.random.default_rng(0), np.repeat(range(3), [300, 200, 60])
    answers = {
        f"q{i}": np.array(["red", "green", "blue"])[
            np.where(random.random(560) < 0.9, group, random.integers(3, size=560))
        ]
        for i in range(8)
    }
    lines = whichk.choose_k(pd.DataFrame(answers)).plot("profiles", k=3).get_yticklabels()
    counts = pd.Series([line.get_text().split(": ")[1] for line in lines]).value_counts()
    assert len(counts) == 3 and counts.min() >= 5


def test_the_summary_names_arguments_and_not_flags(result):
    assert "keep_strays=True" in result._repr_html_() and "--keep" not in result._repr_html_()
