"""What `auto` says of categories, alone and beside measures."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

import whichk
from benchmarks.columns import named
from benchmarks.surveys import FAMILIES
from tests.geometry.latent_classes.simulated import classes, items, sample
from whichk.compute.threads import Run
from whichk.select.classes import weigh_classes


def table(codes, measures=None):
    words = pd.DataFrame(np.where(codes < 0, None, np.char.add("w", codes.astype(str)))).add_prefix("q")
    return words if measures is None else words.join(named(measures))


def result(codes, measures=None, **options):
    return whichk.choose_k(table(codes, measures), **options)


def choose(codes, weights=None, **options):
    return result(codes, sample_weight=weights, plan={"q*": {"role": "category"}}, **options).choice


def agreement(codes, truth):
    return adjusted_rand_score(truth, result(codes).labels)


def normal(*shape):
    return np.random.default_rng(7).normal(size=shape)


def idle(n, *levels):
    return np.random.default_rng(8).integers(levels, size=(n, len(levels)))


@pytest.mark.parametrize("k", [2, 4, 10])
def test_it_counts_classes(k):
    codes, truth = classes(k, 1200, 14, gaps=0.1)
    choice = choose(codes)
    assert (choice.k, choice.segments, choice.verdict, choice.notes) == (k, k, "clear", ())
    assert agreement(codes, truth) > 0.85
    assert f"from {k - 1} to {k} classes" in choice.explanation


def test_the_range_grows_with_the_classes():
    assert choose(classes(24, 1200, 14)[0]).k == 24


@pytest.mark.parametrize(
    ("family", "fewest"),
    [
        ("latent classes", 6),
        ("classes beside restated columns", 6),
        ("unrelated columns", 8),
        ("restated columns", 8),
        ("one trait", 8),
        ("two traits", 8),
        ("three to five traits", 8),
    ],
)
def test_simulated_families_get_their_count_and_a_coherent_answer(family, fewest):
    right = 0
    for seed in range(8):
        survey = FAMILIES[family](np.random.default_rng([99, seed]))
        choice = choose(survey.codes[:1500])
        right += choice.k == survey.k
        assert sum(choice.probabilities.values()) == pytest.approx(1)
        assert choice.confidence == choice.probabilities[choice.k]
        assert choice.k in choice.levels
        if choice.k == 1:
            assert choice.verdict == "no_clusters"
            assert 2 <= choice.segments <= 10
        else:
            assert (choice.verdict == "clear") == (choice.confidence >= 0.85)
            assert choice.verdict == "clear" or "runner-up" in choice.notes[0]
    assert right >= fewest


def test_one_trait_is_named():
    choice = choose(items(normal(1500)))
    assert (choice.k, choice.segments) == (1, 2)
    assert "one smooth trait" in choice.explanation


@pytest.mark.parametrize("side", [1, -1])
def test_a_skewed_trait_is_no_clusters(side):
    assert choose(items(side * (2 * np.exp(0.45 * normal(4000)) - 3), questions=12)).k == 1


def test_a_trait_with_two_modes_is_two_groups():
    side = np.arange(800) % 2
    codes = items(0.6 * normal(800) + 2.8 * side - 1.4)
    choice = choose(codes)
    assert choice.k == 2
    assert agreement(codes, side) > 0.8


def test_columns_that_restate_one_are_no_clusters():
    city = idle(900, 24)
    choice = choose(np.hstack([city, 23 - city, city % 6, city % 2, city % 3]))
    assert choice.verdict == "no_clusters"
    assert "restate" in choice.explanation


def test_idle_columns_split_no_class():
    (codes, truth), others = classes(3, 1500, 8), idle(1500, 30, 2, 12)
    codes = np.column_stack([codes, others, others[:, 0] % 5])
    choice = choose(codes)
    assert choice.k == 3
    assert agreement(codes, truth) > 0.9


def test_nested_classes_give_both_levels():
    coarse, fine = classes(2, 1800, 16, loyalty=0.8)[0], classes(6, 1800, 8, seed=1)[0]
    assert choose(np.hstack([coarse, fine])).levels == (2, 6)


def test_a_frequency_table_is_read_as_its_rows():
    codes = classes(3, 2000, 6, 3, 0.6)[0]
    counted, rows = choose(*np.unique(codes, axis=0, return_counts=True)), choose(codes)
    assert counted.k == 3
    assert counted.probabilities == pytest.approx(rows.probabilities, abs=1e-3)


def test_rows_without_weight_make_no_class():
    codes, truth = classes(4, 1200)
    assert choose(codes, np.where(truth == 3, 0, 0.37)).k == 3


def test_the_range_is_kept():
    codes = classes(5)[0]
    low, high, none = choose(codes, k_max=3), choose(codes, k_min=20), choose(idle(500, 3, 3, 3), k_min=2)
    assert (low.k in (2, 3), max(low.probabilities), high.k, choose(codes, k_max=1).k) == (True, 3, 20, 1)
    for choice in low, high:
        assert choice.verdict == "ambiguous"
        assert "likeliest count is 5" in choice.notes[0]
    assert (none.k, none.segments, none.verdict) == (2, 2, "no_clusters")


@pytest.mark.parametrize("codes", [[[0, 1, 2]], [[1, 1, 1]] * 9, [[0, -1], [1, -1], [-1, -1]], [[0], [1]]])
def test_next_to_no_data_is_no_clusters(codes):
    evidence = weigh_classes(sample(np.array(codes)), Run())
    assert evidence.k == 1 and len(evidence.geometries["classes"].at(2).centers) == 2


def test_the_order_of_the_questions_changes_nothing():
    answers = table(classes(5, 700, 12, loyalty=0.4)[0])
    one, other = whichk.choose_k(answers), whichk.choose_k(answers.iloc[:, ::-1])
    assert one.probabilities == other.probabilities


def test_threads_and_the_order_of_rows_change_nothing():
    codes = classes(6, 4000, 20, loyalty=0.3, gaps=0.1)[0]
    with threadpool_limits(1):
        alone = choose(codes)
    with threadpool_limits(2):
        shared = choose(codes[::-1])
    assert alone.probabilities == shared.probabilities
    assert np.array_equal(alone.geometry.at(6).log_profiles, shared.geometry.at(6).log_profiles)


@pytest.mark.parametrize("categories", ["auto", "use"])
def test_idle_categories_leave_the_measures_clusters_alone(categories):
    measures = normal(600, 3) + 8 * np.eye(3)[np.arange(600) % 3]
    found = result(idle(600, 2, 4, 3, 5), measures, categories=categories)
    assert (found.geometry != "classes", len(found.features)) == (True, 7 if categories == "use" else 3)
    assert adjusted_rand_score(np.arange(600) % 3, found.labels) == 1


def test_many_measures_with_clusters_win_unless_categories_are_asked_for():
    codes, truth = classes(3, questions=4)
    measures = normal(600, 5) + 5 * np.eye(5)[truth] + truth[:, None]
    assert result(codes, measures).features == list(named(measures))
    asked = result(codes, measures, categories="use")
    assert (asked.k, asked.geometry, len(asked.features)) == (3, "classes", 9)


@pytest.mark.parametrize("n_measures", [3, 15])
def test_categories_that_agree_win_over_a_stretched_cloud(n_measures):
    codes, truth = classes(3, questions=8, seed=1)
    found = result(codes, normal(600, n_measures).cumsum(axis=1))
    assert (found.k, found.features) == (3, list(table(codes)))
    assert adjusted_rand_score(truth, found.labels) > 0.9


def test_a_few_measures_help_the_categories():
    codes, truth = classes(3, 1500, 6, loyalty=0.45)
    found = result(codes, normal(1500, 2) + 2.5 * np.eye(3)[truth, :2])
    assert (found.k, len(found.features)) == (3, 8)
    assert adjusted_rand_score(truth, found.labels) > agreement(codes, truth) + 0.15


def test_categories_part_what_the_measures_cannot():
    codes, truth = classes(3, 900, 5, loyalty=0.9, seed=2)
    found = result(codes, normal(900, 7) + 6 * (truth == 0)[:, None])
    assert (found.k, found.geometry) == (3, "classes") and set(named(normal(900, 7))) < set(found.features)
    assert adjusted_rand_score(truth, found.labels) > 0.9


def test_without_clusters_the_segments_come_from_the_larger_side():
    codes = items(normal(800), questions=10)
    few, many = (result(codes, np.random.default_rng(1).normal(size=(800, m))) for m in (1, 12))
    assert (few.verdict, few.geometry, many.verdict, many.geometry) == (
        "no_clusters",
        "classes",
        "no_clusters",
        "round",
    )


def test_blocs_that_never_differ_are_classes():
    side = np.arange(300) % 2
    assert agreement(side[:, None] ^ np.arange(8) % 2, side) == 1


def test_classes_can_be_asked_for():
    measures = normal(600, 12) + 8 * (np.arange(600) % 2)[:, None]
    found = result(classes(3, questions=6)[0], measures, geometry="classes")
    assert (found.k, found.geometry) == (3, "classes")
    for data in (measures, named(measures), whichk.sweep(measures)):
        with pytest.raises(ValueError, match="need a table with categories"):
            whichk.choose_k(data, geometry="classes")


def test_a_weight_makes_a_question_count_for_more():
    codes = classes(2, 800, 6, 2, loyalty=0.6)[0]
    plain, heavy = (result(codes, plan={"q*": {"use": "cluster"}, "q3": {"weight": w}}).at(2) for w in (1, 6))
    assert (
        adjusted_rand_score(codes[:, 3], plain.labels) < 0.9 < adjusted_rand_score(codes[:, 3], heavy.labels)
    )


def test_too_many_levels_are_clustered_as_indicators(monkeypatch):
    monkeypatch.setattr("whichk.select.trials.MOST_LEVELS", 50)
    random, kind = np.random.default_rng(0), np.arange(300) % 3
    flags = random.random((300, 60)) < np.where(np.arange(60) % 3 == kind[:, None], 0.8, 0.1)
    result = whichk.choose_k(pd.DataFrame(flags).add_prefix("bought "))
    assert result.geometry != "classes" and result.sizes.tolist() == [100, 100, 100]


def test_the_search_goes_past_twelve_classes_only_where_traits_do_not_win():
    many = weigh_classes(sample(classes(18, 2700, 30, loyalty=0.7)[0]), Run())
    assert many.k == 18
    rng = np.random.default_rng(0)
    codes = np.hstack([items(rng.normal(size=4000), 20, seed=seed) for seed in range(3)])
    traits = weigh_classes(sample(codes), Run())
    assert (traits.k, len(traits.probabilities)) == (1, 12)
    assert traits.geometries["classes"].shares(15).all()
