"""The verdict is worded by its strength."""

from dataclasses import replace

import numpy as np
import pytest

import whichk
from whichk.describe.answers import worded
from whichk.describe.description import Description
from whichk.rules.choice import Choice
from whichk.views.headings import by_rule, headline, likely_counts


def answer(k, verdict, chances):
    probabilities = dict.fromkeys(range(1, 31), 0.0) | chances
    return worded(
        Choice(k, verdict, confidence=chances[k], probabilities=probabilities, segments=max(k, 2)), "auto"
    )


@pytest.mark.parametrize(
    ("k", "verdict", "chances", "title", "line"),
    [
        (1, "no_clusters", {1: 0.97, 2: 0.03}, "No natural clusters", "no clusters (auto, confidence 97%)"),
        (1, "no_clusters", {1: 0.7, 2: 0.3}, "Probably no natural clusters", "probably no clusters"),
        (
            1,
            "no_clusters",
            {1: 0.51, 2: 0.49},
            "No clear clusters",
            "perhaps no clusters (auto, confidence 51%)",
        ),
        (3, "clear", {3: 0.999}, "3 clusters", "clear (auto, confidence 99%)"),
        (3, "ambiguous", {3: 0.82, 4: 0.18}, "Probably 3 clusters", "probable (auto, confidence 82%)"),
        (
            3,
            "ambiguous",
            {3: 0.5, 9: 0.4, 1: 0.1},
            "About 3 clusters",
            "k = 3: uncertain (auto, confidence 50%; 90% that the count is 3 or 9)",
        ),
        (3, "ambiguous", {3: 0.6, 1: 0.4}, "Perhaps 3 clusters", "doubtful (auto, confidence 60%)"),
        (
            19,
            "ambiguous",
            dict.fromkeys(range(14, 25), 0.09),
            "About 19 clusters",
            "k = 19: uncertain (auto, confidence 9%; 81% that the count is 14 to 22)",
        ),
        (28, "ambiguous", {28: 0.4, 29: 0.2, 30: 0.4}, "About 28 clusters", "the count is 28 or more"),
    ],
)
def test_the_words_follow_the_probabilities(result, k, verdict, chances, title, line):
    said = answer(k, verdict, chances)
    heading = by_rule(Description(result), "auto", said, 30)
    assert heading.title == title and line in headline("auto", said)
    own = f"{min(chances[k], 0.99):.0%}"
    assert f"confidence {own}" in headline("auto", said) and f" {own} confidence" in heading.detail
    assert ("are arbitrary" in " ".join(heading.cautions)) == (title == "No natural clusters")


@pytest.mark.parametrize("seed", range(20))
def test_the_likely_counts_hold_k_and_the_probability_that_is_stated(seed):
    chances = np.random.default_rng(seed).dirichlet(np.full(12, 0.4))
    probabilities, k = dict(enumerate([0.0, *chances, 0.0], 1)), int(chances.argmax()) + 2
    words, stated = likely_counts(probabilities, k)
    ends = [int(word) for word in words.split()[::2]]
    counts = range(ends[0], ends[1] + 1) if " to " in words else ends
    assert (
        k in counts and stated == pytest.approx(sum(probabilities[each] for each in counts)) and stated >= 0.8
    )


def test_only_the_default_rule_makes_a_count_clear(result):
    view, own = Description(result), worded(Choice(3, "clear"), "chord")
    agreeing, none = answer(3, "clear", {3: 0.9}), answer(1, "no_clusters", {1: 0.9})
    assert [by_rule(view, "chord", own, 20, each).tone for each in (agreeing, none, None)] == [
        "clear",
        "",
        "",
    ]
    heading = by_rule(view, "pham", replace(own, k=1, shown=1, one_group=True), 20, agreeing)
    assert (heading.title, heading.cautions) == (
        "The rule pham finds no clusters",
        ["The default rule finds 3 clusters."],
    )


@pytest.mark.parametrize("limits", [{"k_min": 7}, {"k_max": 1}, {"k_max": 2}])
def test_a_count_that_the_limits_force_is_not_called_likely(table, limits):
    view = Description(whichk.choose_k(table, **limits))
    heading = by_rule(view, "auto", view.answer, 20)
    assert (
        "the best within the" in headline("auto", view.answer)
        and "likeliest count is 4" in heading.cautions[0]
    )
