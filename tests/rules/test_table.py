import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import whichk
from whichk.rules.choice import Choice
from whichk.rules.reading import apply, votes
from whichk.rules.table import RULES, default_range

PUBLISHED = [name for name in RULES if name != "auto"]
CHEAP = [name for name, rule in RULES.items() if rule.cheap]
FEW = {"references": 5, "splits": 3, "repeats": 3, "folds": 3}

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def quickly(method, sweep):
    return apply(method, sweep, **{name: n for name, n in FEW.items() if name in RULES[method].options})


def by_itself(method, X, **bounds):
    k_min, k_max = default_range(method, len(X), **bounds)
    return apply(method, whichk.sweep(X, k_max=k_max, k_min=k_min))


def test_the_table_imports_nothing_heavy():
    code = "import sys, whichk.rules.table; print(*{'numpy', 'numba', 'scipy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_the_docs_describe_every_rule():
    page = (Path(__file__).parents[2] / "docs" / "rules.md").read_text(encoding="utf-8")
    sections = dict(re.findall(r"^### `(\w+)`\n(.*?)(?=^#|\Z)", page, re.M | re.S))
    assert list(sections) == PUBLISHED
    for name, text in sections.items():
        text = " ".join(text.split())
        assert RULES[name].source in text and "It misleads" in text, name
        assert all(f"`{option}" in text for option in set(RULES[name].options) - {"sample_size"}), name


@pytest.mark.parametrize(
    "method", sorted(set(PUBLISHED) - {"second_difference", "l_method", "hartigan", "aic"})
)
def test_four_plain_clusters(four, method):
    choice = quickly(method, four)
    assert (choice.k, choice.verdict, choice.notes) == (4, "clear", ())
    assert 4 in choice.scores and "4" in choice.explanation


@pytest.mark.parametrize("method", PUBLISHED)
def test_noise_is_never_clearly_clustered(noise, method):
    choice = quickly(method, noise)
    assert choice.verdict == "no_clusters" or (choice.verdict == "ambiguous" and choice.notes)


@pytest.mark.parametrize(
    ("X", "options"),
    [
        (np.ones((30, 2)), {"k_max": 5}),
        (np.repeat([0.0, 1, 5], 10), {"k_max": 6}),
        (np.array([[1.0, 2]]), {"k_max": 1}),
        (np.array([0.0, 1]), {"k_max": 2}),
        (np.array([0.0, 1, 5, 7]), {"k_max": 4}),
        (np.arange(60.0) ** 2, {"ks": [2, 4, 8, 9, 16]}),
        (np.arange(60.0) ** 2, {"ks": [7]}),
        (np.arange(60.0) ** 2, {"k_min": 5, "k_max": 9}),
    ],
)
def test_every_rule_answers_within_the_sweep_or_says_why_not(X, options):
    sweep = whichk.sweep(X, **options)
    for method in PUBLISHED:
        choice = quickly(method, sweep)
        assert choice.k in sweep.ks.tolist() or (choice.k is None and choice.verdict == "ambiguous"), method
        assert choice.explanation and (choice.notes or choice.verdict != "ambiguous"), method
        assert not np.isnan(list(choice.scores.values())).any(), method
    assert list(votes(sweep)) == CHEAP


@pytest.mark.parametrize(
    "method", ["calinski_harabasz", "hartigan", "jump", "bic", "gap", "silhouette", "dunn"]
)
def test_a_perfect_fit_wins(method):
    assert apply(method, whichk.sweep(np.repeat([0.1, 1, 5], 10) + 1e9, k_max=6)).k == 3


@pytest.mark.parametrize("method", ["second_difference", "elbow_strength", "hartigan", "jump", "bic_angle"])
def test_rules_that_need_neighbours_refuse_gaps(blobs, method):
    choice = apply(method, whichk.sweep(blobs, ks=[3, 5, 8, 12]))
    assert choice.k is None and choice.notes[0].startswith(f"{method} needs")


def test_an_answer_at_the_edge_is_flagged(four):
    for method, part, cure in [
        ("silhouette", four.cut(4), "k_max"),
        ("krzanowski_lai", four.cut(5), "k_max"),
        ("calinski_harabasz", four.cut(10, 4), "k_min"),
    ]:
        choice = apply(method, part)
        assert (choice.k, choice.verdict) == (4, "ambiguous")
        assert "edge" in choice.notes[-1] and cure in choice.notes[-1]


@pytest.mark.parametrize(
    ("method", "n_rows", "bounds", "expected"),
    [
        ("auto", 30, {}, (1, 20)),
        ("auto", 7, {}, (1, 7)),
        ("auto", 500, {"k_min": 30}, (30, 49)),
        ("second_difference", 150, {}, (2, 10)),
        ("autoelbow", 150, {}, (1, 10)),
        ("chord", 150, {}, (1, 12)),
        ("angle", 272, {}, (1, 17)),
        ("angle", 10**6, {}, (1, 101)),
        ("silhouette", 16, {}, (1, 8)),
        (len, 500, {"k_max": 7}, (1, 7)),
    ],
)
def test_default_ranges(method, n_rows, bounds, expected):
    assert default_range(method, n_rows, **bounds) == expected


def test_second_difference_on_tiny_ranges(blobs):
    assert [by_itself("second_difference", blobs, k_max=k).k for k in (0, 1, 2, 3, 4)] == [2, 2, 2, 3, 3]
    assert [by_itself("second_difference", blobs[:n]).k for n in (2, 3)] == [2, 3]
    with pytest.raises(ValueError, match="2 rows"):
        default_range("second_difference", 1)


@pytest.mark.parametrize("bounds", [{}, {"k_max": 20}, {"k_min": 3}])
def test_a_vote_is_the_rules_own_answer(bounds):
    X = np.random.default_rng(0).lognormal(size=(150, 2))
    sweep = whichk.sweep(X, k_max=20)
    expected = {name: apply(name, sweep.cut(*default_range(name, 150, **bounds)[::-1])).k for name in CHEAP}
    assert votes(sweep, **bounds) == expected


def test_everything_votes(blobs):
    assert list(votes(whichk.sweep(blobs[::5], k_max=3), everything=True)) == PUBLISHED


@pytest.mark.parametrize(
    "measure", ["log_inertia", "mean_distance", "bic", "silhouette", lambda sweep: np.sqrt(sweep.inertia)]
)
def test_a_curve_rule_on_another_measure(four, measure):
    choice = apply("chord", four, measure=measure)
    assert choice.k == 4 and choice.scores != apply("chord", four).scores


@pytest.mark.parametrize(
    ("returned", "k", "verdict"),
    [
        (np.int64(3), 3, "clear"),
        (1, 1, "no_clusters"),
        (10, 10, "ambiguous"),
        (None, None, "ambiguous"),
        ({2: 0.1, 5: 0.7, 6: np.nan, 10: 0.2}, 5, "clear"),
        (Choice(2, "other_shapes"), 2, "other_shapes"),
    ],
)
def test_a_users_own_rule(four, returned, k, verdict):
    choice = apply(lambda sweep, given: given, four, given=returned)
    assert (choice.k, choice.verdict) == (k, verdict)


@pytest.mark.parametrize(
    ("method", "options", "error", "message"),
    [
        ("silouette", {}, ValueError, "Did you mean 'silhouette'"),
        (3, {}, TypeError, "name or a function"),
        ("gap", {"reference": 5}, TypeError, "Did you mean 'references'"),
        ("gap", {"references": 1}, ValueError, "2 or more"),
        ("gap", {"selection": "firstsemax"}, ValueError, "firstSEmax"),
        ("bic", {"S": 1}, TypeError, "takes none"),
        ("chord", {"measure": "loginertia"}, ValueError, "log_inertia"),
        ("bic", {"measure": "inertia"}, ValueError, "curve rule"),
        (lambda sweep: 11, {}, ValueError, "k = 11"),
        (lambda sweep: 2.5, {}, TypeError, "whole k"),
    ],
)
def test_mistakes_are_named(four, method, options, error, message):
    with pytest.raises(error, match=message):
        apply(method, four, **options)
