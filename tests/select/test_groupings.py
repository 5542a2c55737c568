"""The choice of the columns that hold the clusters."""

import pickle

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import whichk
from benchmarks.columns import IDLE, beside, named, one_population, scores
from whichk.select.trials import Trials

TRUTH = np.arange(600) % 3
each_kind = pytest.mark.parametrize("idle", IDLE, ids=lambda idle: idle.__name__)


def groups(truth=TRUTH, width=3, prefix="m", seed=0):
    noise = np.random.default_rng(seed).normal(size=(len(truth), width))
    return named(noise + 7 * (truth[:, None] == np.arange(width) % (truth.max() + 1)), prefix)


def cluttered(idle=IDLE[0]):
    return beside(groups(), idle, np.random.default_rng(1))


@each_kind
def test_idle_columns_cost_nothing(idle):
    clean, result = whichk.choose_k(groups()), whichk.choose_k(cluttered(idle))
    assert result.features == clean.features and result.confidence == clean.confidence
    assert np.array_equal(result.labels, clean.labels) and result.k == 3


@each_kind
def test_the_search_finds_no_clear_clusters_in_small_wide_tables_of_one_population(idle):
    results = [whichk.choose_k(one_population(np.random.default_rng([7, seed]), idle)) for seed in range(5)]
    assert sum(each.k > 1 for each in results) <= 1 and all(each.verdict != "clear" for each in results)


def test_the_plan_and_a_note_say_which_columns_and_why():
    result = whichk.choose_k(cluttered())
    assert result.notes[0] == "Clustered the 3 columns that hold the clusters: m_aa, m_ab, m_ac."
    assert (result.plan["idle_aa"].use, result.plan["idle_aa"].reason) == (
        "profile",
        "adds nothing to the groups",
    )
    assert pickle.loads(pickle.dumps(result)).notes == result.notes


def test_one_telling_column_is_named_with_the_option_that_leaves_it_out():
    X = np.random.default_rng(0).normal(size=(200, 30))
    X[:, 4] += 9 * (np.arange(200) % 2)
    result = whichk.choose_k(named(X))
    assert (result.k, result.features) == (2, ["m_ae"])
    assert "--ignore m_ae" in result.doubts[0]
    assert whichk.choose_k(named(X), ignore="m_ae").k == 1


def test_independent_columns_with_valleys_lay_out_a_grid():
    random = np.random.default_rng(0)
    X = random.normal(size=(900, 12))
    X[:, :2] += 9 * random.integers([2, 3], size=(900, 2))
    result = whichk.choose_k(named(X))
    assert (result.k, result.verdict, result.features) == (6, "clear", ["m_aa", "m_ab"])


def test_many_columns_that_each_tell_little_all_stay():
    random, truth = np.random.default_rng(0), np.arange(120) % 2
    X = random.normal(size=(120, 150)) + truth[:, None] * np.r_[[4, 4, 4], np.full(147, 0.45)]
    assert len(whichk.choose_k(named(X)).features) == 150


def test_unrelated_groupings_are_both_named_and_neither_is_clear():
    other = np.random.default_rng(1).integers(2, size=600)
    result = whichk.choose_k(groups(other, 2, "b", 2).join(groups(width=6)))
    assert (result.k, result.verdict) == (3, "ambiguous") and adjusted_rand_score(TRUTH, result.labels) == 1
    assert "2 unrelated groups by b_aa, b_ab" in result.doubts[0]
    assert result.plan["b_aa"].reason == "another grouping"


def test_without_clusters_every_column_stays():
    random = np.random.default_rng(0)
    table = beside(named(random.normal(size=(600, 1)) + random.normal(size=(600, 4))), IDLE[0], random)
    result = whichk.choose_k(table)
    assert (result.k, result.features) == (1, list(table))


def test_blended_classes_give_the_segments_beside_a_larger_battery_of_scores():
    random, ill = np.random.default_rng(0), np.arange(600) % 3 == 0
    signs = (random.normal(size=(600, 1)) + random.normal(size=(600, 8))) * np.where(ill, 1.5, 0.8)[:, None]
    table = named(signs + 3.2 * ill[:, None])
    result = whichk.choose_k(beside(table, scores, random))
    assert result.features == list(table)
    assert adjusted_rand_score(ill, result.at(result.segments).labels) > 0.45


def test_one_block_of_nearly_all_the_columns_needs_no_trial(monkeypatch):
    monkeypatch.setattr(Trials, "of", None)
    table = groups(np.arange(3000) % 3, 12).assign(noise=np.random.default_rng(1).normal(size=3000))
    assert whichk.choose_k(table).k == 3


def test_columns_that_the_user_names_are_always_used():
    table = cluttered()
    assert whichk.choose_k(table, columns=list(table)[:8]).features == list(table)[:8]
    assert whichk.choose_k(table, plan={"idle_ab": {"use": "cluster"}}).features == [*groups(), "idle_ab"]


def test_named_rules_and_the_estimator_do_not_select():
    table = cluttered()
    assert whichk.choose_k(table, "silhouette").features == list(table)
    X = np.hstack([groups(), np.random.default_rng(1).normal(0, 4, (600, 12))])
    assert len(whichk.AutoKMeans().fit(X).result_.features) == 15


@pytest.mark.parametrize("n_rows", [600, 6000])
def test_a_saved_plan_gives_the_same_answer(n_rows, tmp_path):
    table = beside(groups(np.arange(n_rows) % 3), IDLE[0], np.random.default_rng(1))
    first = whichk.choose_k(table)
    first.save_plan(tmp_path / "plan.csv")
    again = whichk.choose_k(table, plan=tmp_path / "plan.csv")
    assert (again.k, again.geometry, again.features) == (first.k, first.geometry, first.features)
    assert np.array_equal(again.labels, first.labels)


def test_an_array_keeps_every_column_in_its_centres_and_its_model(tmp_path):
    X = np.hstack([np.random.default_rng(1).normal(50, 6, (600, 12)), groups()])
    result = whichk.choose_k(X)
    assert len(result.features) == 3 and adjusted_rand_score(TRUTH, result.labels) == 1
    np.testing.assert_allclose(result.centers, [X[result.labels == j].mean(axis=0) for j in range(3)])
    result.save(tmp_path / "m.json")
    model = whichk.load(tmp_path / "m.json")
    assert np.array_equal(model.predict(X), result.labels) and model.centers.shape == (3, 15)
    rows = result.labelled()
    queried = duckdb.connect().register("t", rows.drop(columns="cluster")).sql(result.to_sql("t")).df()
    assert queried.cluster.tolist() == rows.cluster.tolist()
    result.report(tmp_path / "report.html")
    assert len(result.to_dict()["left_out"]) == 12 and result.profile_table()
    X[400, 2] = np.nan
    with pytest.raises(ValueError, match="NaN in row 400, column 2"):
        whichk.choose_k(X)


def test_an_arrays_columns_stay_where_they_are_harmless_or_an_embedding():
    X = np.hstack([groups(), np.random.default_rng(1).normal(0, 0.5, (600, 12))])
    assert len(whichk.choose_k(X).features) == 15
    X[:, 3:] *= 12
    assert len(whichk.choose_k(X / np.linalg.norm(X, axis=1, keepdims=True)).features) == 15


def test_one_hot_columns_in_an_array_are_no_grouping():
    dummies = pd.get_dummies(np.random.default_rng(1).integers(6, size=600))
    table = groups().join(dummies).to_numpy(float)
    assert adjusted_rand_score(TRUTH, whichk.choose_k(table, scale="standard").labels) == 1


def test_a_sample_without_weight_is_not_searched():
    weights = np.zeros(200_000)
    weights[1000:1060] = 1
    table = groups(np.arange(200_000) % 3).assign(spend=np.random.default_rng(0).lognormal(size=200_000))
    assert whichk.choose_k(table, sample_weight=weights).features == list(table)


@pytest.mark.parametrize("seed", range(3))
def test_smooth_traits_do_not_swamp_classes_that_blend(seed):
    random, ill = np.random.default_rng(seed), np.arange(900)[:, None] % 3 == 0
    hidden = random.normal(size=(900, 3)) * np.where(ill, [1.5, 1.6, 0.6], 1) + ill * [2, 0, 0]
    table = named(hidden @ np.eye(3)[:, np.arange(8) % 3] + hidden[:, :1] + random.normal(0, 0.3, (900, 8)))
    clean, result = whichk.choose_k(table), whichk.choose_k(beside(table, scores, random))
    assert clean.k == result.k == 1 and set(table) <= set(result.features) and len(result.features) <= 9
    two_batteries = beside(named(scores(random, 900, 8)), scores, random)
    assert whichk.choose_k(two_batteries).features == list(two_batteries)
