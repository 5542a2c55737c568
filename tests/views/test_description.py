import shlex

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering
from sklearn.decomposition import PCA

import whichk
from whichk.cli import main
from whichk.describe.colours import colour, inherited
from whichk.describe.command import around_k
from whichk.describe.description import Description
from whichk.describe.profile import grouped_medians
from whichk.views.report import page_data

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("options", [{}, {"gaps": "skip"}, {"sample_weight": RANDOM.uniform(0, 3, 300)}])
def test_sizes_and_phrases_are_those_of_the_labels(table, options):
    result = whichk.choose_k(table, "chord", **options)
    view = Description(result, [30])
    for k in (1, 4, 9, 30):
        counted = np.bincount(result.at(k).labels + 1, options.get("sample_weight"))[1:]
        np.testing.assert_allclose(view.profile(k).tally.weights, counted)
        assert view.profile(k).phrases == [each.phrase for each in result.at(k).profile()]


def test_a_large_array_is_sampled_but_its_sizes_are_exact():
    result = whichk.choose_k(RANDOM.normal(size=(20_000, 4)), "chord")
    view = Description(result)
    assert len(view.plane.points) <= 3000 and view.sampled.startswith("a sample")
    np.testing.assert_array_equal(view.profile(11).tally.weights, result.at(11).sizes)


def test_the_sample_shows_equal_clusters_alike_and_keeps_a_tiny_one():
    centers = 30 * np.array([*np.ndindex(5, 4), (20, 20)])
    X = centers.repeat([5000] * 20 + [12], axis=0) + RANDOM.normal(size=(100_012, 2))
    view = Description(whichk.choose_k(X, "chord", k_max=21, keep_strays=True))
    *large, tiny = np.bincount(view.labels(21))
    assert max(large) < 1.6 * min(large) and tiny >= 6
    assert view.sample.weights.sum() == pytest.approx(len(X), rel=0.05)


@pytest.mark.parametrize("width", [5, 200])
def test_the_plane_is_that_of_the_first_two_components(width):
    X = RANDOM.normal(size=(300, width)) * [30, 20, *[1] * (width - 2)] + 1e4
    points = Description(whichk.choose_k(X, "chord", k_max=4)).plane.points
    expected = PCA(2, svd_solver="full").fit_transform(X)
    assert all(abs(np.corrcoef(points[:, i], expected[:, i])[0, 1]) > 0.9999 for i in (0, 1))


def test_colours_follow_clusters_and_not_their_numbers(result):
    assert inherited([0, 1], np.array([[0, 0.35, 0.25], [0.4, 0, 0]])) == [1, 0, 2]
    short, long = Description(result), Description(result, range(1, 51))
    for k in (2, 4, 11):
        assert short.colours(k) == long.colours(k)
        assert sorted(short.colours(k)) == sorted(map(colour, range(k)))


def test_a_cluster_of_under_five_rows_is_not_described(table):
    rows = page_data(whichk.choose_k(table[::5], "chord"))["clusters"][12]["rows"]
    assert {("values" in row, int(row["size"]) > 4) for row in rows} == {(True, True), (False, False)}


def test_an_estimator_is_not_fitted_past_its_range(table):
    result = whichk.choose_k(table, "chord", estimator=AgglomerativeClustering(), k_max=6)
    page = page_data(result)
    assert page["ks"][-1] == 6 and result.round.sweep_with(8).ks[-1] == 8
    assert [int(row["size"]) for row in page["clusters"][6]["rows"]] == result.at(6).sizes.tolist()


def test_streamed_data_has_its_sizes_described(table, tmp_path):
    for i, part in enumerate([table[:150], table[150:]]):
        part.to_csv(tmp_path / f"{i}.csv", index=False)
    result = whichk.choose_k(tmp_path, "calinski_harabasz")
    page = page_data(result)
    assert [int(row["size"]) for row in page["clusters"][4]["rows"]] == result.at(4).sizes.tolist()


def test_sparse_data_is_described_as_it_is():
    X = sparse.kron(sparse.eye(3), sparse.csr_array(RANDOM.random((15, 2000)) < 0.3), "csr")
    result = whichk.choose_k(X, "chord", k_max=6)
    rows = page_data(result)["clusters"][3]["rows"]
    assert [int(row["size"]) for row in rows] == result.at(3).sizes.tolist()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k_max": 8, "k_min": 3, "random_state": 7, "gaps": "skip"},
        {"method": "second_difference", "columns": ["age", "visits"], "scale": "none", "keep_strays": True},
        {"method": "kneedle", "S": 2, "online": True, "measure": "log_inertia", "log": False, "header": True},
    ],
)
@pytest.mark.parametrize("rows", [slice(None), slice(None, None, 7)], ids=["all", "few"])
def test_the_command_gives_the_same_labels(table, options, rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table[rows].to_csv("it's a table.csv", index=False)
    result = whichk.choose_k("it's a table.csv", **options)
    view = Description(result, range(1, 41))
    for k in (6, 27):
        with pytest.raises(SystemExit, match="0"):
            main(shlex.split(str(k).join(around_k(result)))[1:])
        labels = pd.read_csv("labelled.csv")["cluster"].fillna(-1).astype(int)
        np.testing.assert_array_equal(labels, result.at(k).labels)
        np.testing.assert_array_equal(np.bincount(labels + 1)[1:], view.profile(k).tally.weights)


def test_data_in_memory_gets_a_line_of_python_without_the_data(table):
    weights = RANDOM.uniform(1, 2, 300).tolist()
    result = whichk.choose_k(table, "chord", sample_weight=weights, random_state=3)
    line = "25".join(around_k(result))
    assert "sample_weight=sample_weight" in line
    labels = eval(line, {"whichk": whichk, "data": table, "sample_weight": weights})
    np.testing.assert_array_equal(labels, result.at(25).labels)


@pytest.mark.parametrize("seed", range(10))
def test_grouped_medians_equal_those_of_repeated_rows(seed):
    random = np.random.default_rng(seed)
    values, labels, weights = (
        random.normal(size=(60, 3)).round(1),
        random.integers(4, size=60),
        random.integers(4, size=60),
    )
    values[random.random(values.shape) < 0.2] = np.nan
    expected = (
        pd.DataFrame(values.repeat(weights, axis=0))
        .groupby(labels.repeat(weights))
        .median()
        .reindex(range(5))
    )
    np.testing.assert_allclose(grouped_medians(values, labels, weights, 5), expected)
