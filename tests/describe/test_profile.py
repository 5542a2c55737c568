"""Profiles, phrases, names, stability and the smallest share."""

import csv
import pickle

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs, make_circles

import whichk
from whichk.cli.choose import choose
from whichk.cli.predict import predict
from whichk.geometry.stability import jaccard
from whichk.views.terminal import result_screen


def test_the_whole_profile_agrees_with_pandas(customers):
    customers.loc[::13, "age"] = np.nan
    result = whichk.choose_k(customers, categories="profile")
    table = pd.DataFrame(result.profile_table()).set_index(["column", "figure"])
    groups, clusters = customers.groupby(result.labels), [f"cluster {i}" for i in range(3)]
    for name in ("age", "visits", "spend"):
        for figure in ("mean", "median"):
            line, expected, overall = (
                table.loc[name, figure],
                groups[name].agg(figure),
                customers[name].agg(figure),
            )
            np.testing.assert_allclose(
                line[[*clusters, "all rows"]].astype(float), [*expected, overall], rtol=1e-4
            )
            assert line["index of cluster 1"] == pytest.approx(100 * expected[1] / overall, abs=0.51)
    shares = pd.crosstab(customers.region, result.labels, normalize="columns")
    np.testing.assert_allclose(
        table.loc["region"].loc[shares.index, clusters].astype(float), shares, atol=1e-5
    )
    ranked = list(dict.fromkeys(table.index.get_level_values(0)))
    assert ranked[-3:] == ["region", "plan", "customer_id"]


def test_rare_levels_are_pooled_and_texts_stay_texts(customers, tmp_path):
    customers.loc[:2, "plan"], customers.loc[3:30, "plan"] = "secret", "=1+1"
    result = whichk.choose_k(customers).named(["@young", "+1+1", "old"])
    result.save_profile(tmp_path / "p.csv")
    result.save_profile(tmp_path / "p.xlsx")
    cells = [
        cell for line in csv.reader((tmp_path / "p.csv").read_text("utf-8-sig").splitlines()) for cell in line
    ]
    assert "(other)" in cells and "secret" not in cells
    assert not any(cell.startswith(("=", "@", "+")) for cell in cells)
    book = [cell for line in openpyxl.load_workbook(tmp_path / "p.xlsx").active for cell in line]
    assert [cell.data_type for cell in book if cell.value == "=1+1"] == ["s"]


@pytest.mark.parametrize("seed", range(4))
def test_no_two_clusters_share_a_phrase(seed):
    X = np.random.default_rng(seed).normal(size=(400, 1 + seed))
    phrases = whichk.choose_k(X, k_max=4).at(15).profile().phrases
    assert len(set(phrases)) == 15


def test_series_are_described_by_their_shapes():
    steps = np.linspace(0, 1, 24)
    shapes = np.repeat([np.minimum(steps * 3, 1), 1 - steps], [60, 40], axis=0)
    noise = np.random.default_rng(0).normal(0, 0.03, shapes.shape)
    result = whichk.choose_k(pd.DataFrame(shapes + noise, columns=map(str, range(1990, 2014))))
    first, second = result.profile().phrases
    assert first.endswith("rising, then flat") and second.endswith("falling")


def test_a_vocabulary_names_the_topics():
    random = np.random.default_rng(0)
    counts = random.poisson(np.kron(np.eye(2), np.full((80, 3), 5.0)) + 0.05)
    words = ["goal", "match", "team", "vote", "law", "party"]
    result = whichk.choose_k(sparse.csr_array(counts.astype(float)), feature_names=words)
    assert sorted(sorted(each.split(", ")) for each in result.profile().phrases) == [
        sorted(words[:3]),
        sorted(words[3:]),
    ]


def test_breaks_part_one_column_in_order_of_value():
    values = np.random.default_rng(0).normal(np.repeat([50, 10, 90], [300, 200, 100]), 3)
    result = whichk.choose_k(pd.DataFrame({"price": values}))
    assert result.profile().order == [1, 0, 2]
    assert (np.array([1, 0, 2])[np.digitize(values, result.breaks)] == result.labels).all()
    with pytest.raises(ValueError, match="one column"):
        _ = whichk.choose_k(np.c_[values, values]).breaks


def test_names_reach_frames_models_and_the_screen(customers, tmp_path):
    plain = whichk.choose_k(customers)
    named = plain.named({0: "young", 2: "old"})
    assert named.labelled().cluster_name.tolist() == [["young", "1", "old"][i] for i in plain.labels]
    assert "cluster_name" not in plain.labelled() and "young" in result_screen(named, 100)
    named.save(tmp_path / "m.json")
    assert whichk.load(tmp_path / "m.json").names == pickle.loads(pickle.dumps(named)).names
    for wrong in (["a", "b"], ["a", "", "b"], {7: "x"}):
        with pytest.raises(ValueError, match="names"):
            plain.named(wrong)


def test_jaccard_agrees_with_sets():
    first, second = np.random.default_rng(0).integers(0, 4, (2, 60))
    sets = [[set(np.flatnonzero(labels == i)) for i in range(4)] for labels in (first, second)]
    expected = [max(len(a & b) / len(a | b) for b in sets[1]) for a in sets[0]]
    np.testing.assert_allclose(jaccard(first, second, np.ones(60), 4), expected)


def test_stability_tells_real_clusters_from_cuts(customers):
    rings = make_circles(900, factor=0.4, noise=0.04, random_state=0)[0]
    assert whichk.choose_k(customers).stability.min() > 0.95
    assert whichk.choose_k(rings).stability.min() > 0.9
    noise = np.random.default_rng(0).normal(size=(600, 6))
    result = whichk.choose_k(noise)
    assert result.at(4).stability.mean() < 0.65 and "loose" in result_screen(result, 100, k=4)
    assert (whichk.choose_k(noise, n_jobs=1).at(4).stability == result.at(4).stability).all()


def test_the_split_names_the_cluster_and_the_column():
    centers = np.repeat([[0, 0], [30, 0], [30, 9]], [300, 120, 80], axis=0)
    table = pd.DataFrame(centers + np.random.default_rng(0).normal(size=centers.shape), columns=["a", "b"])
    split = whichk.choose_k(table, scale="none", geometry="round").at(2).split
    assert str(split) == "At k = 3, cluster 1 splits by b into parts of 60% and 40%."


@pytest.mark.parametrize("geometry", ["round", "stretched", "connected"])
def test_small_clusters_join_their_nearest(geometry, tmp_path):
    X, truth = make_blobs([400, 300, 280, 20], centers=[[0, 0], [14, 0], [0, 14], [32, 0]], random_state=0)
    result = whichk.choose_k(X, min_share=0.05, geometry=geometry)
    assert (result.k, result.sizes.tolist()) == (3, [400, 320, 280])
    assert (result.labels == np.array([0, 1, 2, 1])[truth]).all()
    np.testing.assert_allclose(result.centers[1], X[result.labels == 1].mean(axis=0), atol=1e-3)
    assert result.stability.min() > 0.9 and result.at(5).sizes.min() >= 50
    result.save(tmp_path / "m.json")
    assert (whichk.load(tmp_path / "m.json").predict(X) == result.labels).all()
    with pytest.raises(ValueError, match="Lower k or min_share"):
        result.at(21)


@pytest.mark.parametrize("share", [-0.1, 5, "5%"])
def test_a_share_must_be_one(share):
    with pytest.raises(ValueError, match="min_share"):
        whichk.choose_k(np.eye(5), min_share=share)


def test_a_town_on_the_date_line_is_one_town():
    random = np.random.default_rng(0)
    towns = np.repeat([[-17, 180], [-18, 177], [-14, -172]], [200, 150, 100], axis=0) + random.normal(
        0, 0.1, (450, 2)
    )
    result = whichk.choose_k(
        pd.DataFrame({"Latitude": towns[:, 0], "Longitude": (towns[:, 1] + 180) % 360 - 180})
    )
    assert result.sizes.tolist() == [200, 150, 100] and not result.standardised
    np.testing.assert_allclose(np.abs(result.centers[0]), [17, 180], atol=0.05)


def test_correlation_ignores_level_and_size():
    random, steps = np.random.default_rng(0), np.linspace(0, 6, 12)
    shapes = np.repeat([np.sin(steps), np.cos(steps), steps / 3], 70, axis=0) + random.normal(
        0, 0.1, (210, 12)
    )
    result = whichk.choose_k(
        shapes * random.uniform(1, 30, (210, 1)) + random.uniform(0, 90, (210, 1)), metric="correlation"
    )
    assert result.sizes.tolist() == [70, 70, 70]


def test_new_rows_are_scored_and_their_drift_is_reported(customers):
    model = whichk.choose_k(customers, categories="profile").at(3).model
    same = model.score(customers.sample(300, random_state=0))
    assert not same.drift and same.outliers.mean() < 0.02 and same.strength.mean() > 0.7
    assert set(model.score(customers.assign(visits=customers.visits + 9)).drift) >= {"visits", "outliers"}
    assert "cluster 0 has 100%" in model.score(customers[:200]).drift["cluster"]


def test_the_command_names_profiles_and_scores(customers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    customers.to_csv("people.csv", index=False)
    outputs = ["--labels", "l.csv", "--strength", "--profile", "p.csv", "--sql", "q.sql", "--save", "m.json"]
    choose.main(["people.csv", "--names", 'young,"rich, busy",old', *outputs], standalone_mode=False)
    predict.main(["m.json", "people.csv", "--labels", "again.csv", "--strength"], standalone_mode=False)
    labelled, people = pd.read_csv("l.csv"), customers
    pd.testing.assert_frame_equal(labelled, pd.read_csv("again.csv"))
    assert list(labelled) == [*people, "cluster", "cluster_name", "strength", "outlier"]
    assert (
        duckdb.sql((tmp_path / "q.sql").read_text()).df().cluster_name.tolist()
        == labelled.cluster_name.tolist()
    )
    assert "rich, busy" in (tmp_path / "p.csv").read_text()


@pytest.mark.parametrize("size", [1, 5, 30, 300])
def test_ordinary_batches_show_no_drift(customers, size):
    model = whichk.choose_k(customers, categories="use").at(3).model
    assert not any(model.score(customers.sample(size, random_state=seed)).drift for seed in range(8))


def test_rings_and_long_questions_read_well():
    X, inner = make_circles((500, 300), factor=0.4, noise=0.04, random_state=0)
    assert whichk.choose_k(X).profile().phrases == ["outermost", "innermost"]
    answers = pd.DataFrame({"I trust known brands": X[:, 0] + 9 * inner, "age": X[:, 1]})
    assert (
        whichk.choose_k(answers, geometry="round", scale="none").at(2).profile().phrases[1]
        == 'high on "I trust known brands"'
    )
