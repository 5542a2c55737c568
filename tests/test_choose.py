import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import whichk

RULE = "calinski_harabasz"
RANDOM = np.random.default_rng(0)
TRUTH = np.repeat([0, 1, 2], [120, 80, 40])
POINTS = np.array([[0, 0], [12, 0], [0, 12]])[TRUTH] + RANDOM.normal(size=(240, 2))


@pytest.fixture
def people():
    return pd.DataFrame(
        {
            "name": [f"p{i}" for i in range(240)],
            "age": 30 + POINTS[:, 0],
            "income": 50_000 + 1000 * POINTS[:, 1],
            "town": np.array(["Ayr", "Bath", "Cork"])[TRUTH],
            "member": np.arange(240) % 2,
            "joined": 1990 + np.arange(240) % 30,
        }
    )


def test_the_default_rule_on_an_array():
    result = whichk.choose_k(POINTS)
    assert (result.k, result.verdict, result.segments, result.votes["auto"]) == (3, "clear", 3, 3)
    assert result.confidence == result.probabilities[3] > 0.5
    assert result.labels.tolist() == TRUTH.tolist()
    np.testing.assert_allclose(result.centers, [POINTS[c == TRUTH].mean(axis=0) for c in range(3)], atol=1e-5)
    assert pickle.loads(pickle.dumps(result)).k == 3


def test_without_clusters_labels_follow_k_and_segments_remain():
    result = whichk.choose_k(np.random.default_rng(1).normal(size=(500, 4)))
    assert (result.k, result.verdict) == (1, "no_clusters")
    assert not result.labels.any() and result.at(result.segments).labels.max() == result.segments - 1 > 0


def test_auto_sweeps_from_one_whatever_the_smallest_k():
    for k_max in (None, 8):
        result = whichk.choose_k(POINTS, k_min=4, k_max=k_max)
        assert result.sweep.ks[0] == 1 and result.k >= 4
    assert result.options == {"k_min": 4, "k_max": 8}


def test_a_frame_is_prepared_and_answered_in_its_own_units(people):
    result = whichk.choose_k(people, RULE)
    assert (result.k, result.features, result.standardised) == (3, ["age", "income"], True)
    np.testing.assert_allclose(result.centers, people.groupby(TRUTH)[result.features].mean())
    assert result.notes[0] == "Left out name (id); town (category); member (two-valued flag); joined (year)."


def test_profile_equals_a_group_by(people, tmp_path):
    people.to_csv(tmp_path / "people.csv", index=False)
    for data in (people, tmp_path / "people.csv"):
        profile = whichk.choose_k(data, RULE).profile()
        assert [each.phrase for each in profile[1:]] == ["high age, low income", "high income, low age"]
        for each, (_, group) in zip(profile, people.groupby(TRUTH), strict=True):
            assert (each.size, each.share) == (len(group), len(group) / 240)
            assert each.medians == pytest.approx(group[["age", "income"]].median().to_dict())
            assert each.categories["town"] == group.town.value_counts().to_dict()
            assert each.categories["member"] == {"0": len(group) / 2, "1": len(group) / 2}
            assert each.other_medians == {"joined": group.joined.median()}
            assert each.examples == group.name[:3].tolist()
        assert pd.DataFrame(profile.records())["size"].tolist() == [120, 80, 40]


def test_a_result_from_a_file_can_be_pickled(people, tmp_path):
    people.to_csv(tmp_path / "people.csv")
    result = pickle.loads(pickle.dumps(whichk.choose_k(tmp_path / "people.csv", RULE)))
    assert [each.size for each in result.profile()] == [120, 80, 40]


def test_weights_equal_repeated_rows(people):
    weights = np.where(TRUTH == 2, 5, RANDOM.integers(1, 3, 240))
    weighted = whichk.choose_k(people.assign(n=weights), RULE, sample_weight="n")
    repeated = whichk.choose_k(people.loc[people.index.repeat(weights)], RULE)
    np.testing.assert_allclose(weighted.centers, repeated.centers)
    for one, other in zip(weighted.profile(), repeated.profile(), strict=True):
        assert (one.share, one.medians) == (other.share, other.medians)


def test_every_row_gets_its_label_in_place(people):
    people.loc[5, ["age", "income"]] = np.nan
    people.loc[130, "income"] = np.nan
    people.loc[230, "income"] = 999_999_999
    result = whichk.choose_k(people, RULE)
    assert result.labels.tolist() == np.where(np.arange(240) == 5, -1, TRUTH).tolist()
    assert result.strays.tolist() == [230] and result.sizes.tolist() == [119, 80, 40]
    assert result.predict(people).tolist() == result.labels.tolist()


def test_a_stray_in_an_array_is_labelled_and_listed():
    points = POINTS.copy()
    points[130, 0] = 999_999_999
    result = whichk.choose_k(points, RULE)
    assert result.labels.tolist() == TRUTH.tolist() and "row 131" in result.notes[0]
    assert whichk.choose_k(points, RULE, keep_strays=True).at(2).sizes.tolist() == [239, 1]


def test_cosine_goes_by_direction(tmp_path):
    vectors = (np.eye(3)[TRUTH] + RANDOM.normal(0, 0.05, (240, 3))) * RANDOM.lognormal(0, 2, (240, 1))
    result = whichk.choose_k(vectors, RULE, metric="cosine")
    result.save(tmp_path / "m.json")
    assert (
        result.labels.tolist()
        == whichk.load(tmp_path / "m.json").predict(vectors * 7).tolist()
        == TRUTH.tolist()
    )


def test_a_sweep_is_read_without_refitting():
    sweep = whichk.sweep(POINTS, k_max=10)
    result = whichk.choose_k(sweep, RULE)
    assert (
        result.sweep is sweep and result.labels.tolist() == result.predict(POINTS).tolist() == TRUTH.tolist()
    )
    assert whichk.choose_k(sweep, RULE, k_min=2, k_max=6).sweep.ks.tolist() == [2, 3, 4, 5, 6]
    with pytest.raises(ValueError, match="already fitted"):
        whichk.choose_k(sweep, scale="standard")


def test_at_fits_a_k_that_the_sweep_lacks():
    result = whichk.choose_k(POINTS, RULE, k_min=3, k_max=5)
    assert [len(np.unique(result.at(k).labels)) for k in (1, 2, 4, 9)] == [1, 2, 4, 9]
    with pytest.raises(ValueError, match="number of rows"):
        result.at(241)


def test_a_rule_with_no_answer_points_to_at():
    result = whichk.choose_k(POINTS, lambda sweep: None)
    assert (result.k, result.verdict, result.segments) == (None, "ambiguous", None)
    with pytest.raises(ValueError, match=r"result\.at"):
        result.labels  # noqa: B018
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["clusters"] == []


@pytest.mark.parametrize("estimator", [GaussianMixture(), AgglomerativeClustering()])
def test_other_estimators(estimator, people, tmp_path):
    people.loc[230, "income"] = 999_999_999
    result = whichk.choose_k(people, RULE, k_max=4, estimator=estimator)
    assert result.labels.tolist() == TRUTH.tolist()
    with pytest.raises(ValueError, match="nearest centre"):
        result.save(tmp_path / "m.json")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.vstack([POINTS, [np.nan, 1e9]]), {}, "NaN"),
        (np.vstack([POINTS, [np.inf, 0]]), {}, "infinity"),
        (np.empty((0, 2)), {}, "empty"),
        (np.zeros((2, 2, 2)), {}, "Reshape"),
        ([["a", "b"]], {}, "real numbers"),
        (None, {}, "real numbers"),
        (POINTS, {"method": "silouette"}, "Did you mean 'silhouette'"),
        (POINTS, {"kmax": 5}, "Did you mean 'k_max'"),
        (POINTS, {"scale": "standardise"}, "Did you mean 'standard'"),
        (POINTS, {"k_min": 5, "k_max": 3}, "Swap"),
        (POINTS, {"k_max": 2.5}, "whole number"),
        (POINTS, {"sample_weight": -np.ones(240)}, "weight of row 1"),
        (POINTS, {"sample_weight": [1, 2]}, "one weight for each"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        whichk.choose_k(data, **{"method": RULE} | options)


def test_a_column_left_out_on_a_guess_is_named_where_it_would_change_the_answer():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(300, 2)), columns=["age", "score"])
    split = whichk.choose_k(table.assign(built=random.normal(np.tile([1910, 2005], 150), 5).round()))
    assert split.k == 1 and "built was left out" in split.notes[0] and "k = 2" in split.notes[0]
    assert pickle.loads(pickle.dumps(split)).notes == split.notes
    assert whichk.choose_k(table.assign(built=random.integers(1950, 2020, 300))).doubts == ()


def test_a_logarithm_that_hides_a_group_is_left_out():
    random, kind = np.random.default_rng(1), np.repeat(range(4), [1400, 220, 350, 60])
    distance = random.normal(np.array([50, 50, 180, 178])[kind], np.array([10, 10, 20, 20])[kind])
    speeding = np.abs(random.normal(np.array([5, 34, 10, 75])[kind], np.array([3, 6, 5, 10])[kind])).round()
    table = pd.DataFrame({"distance": distance, "speeding": speeding})
    assert "logarithm" in " ".join(whichk.choose_k(table, "chord").notes)
    assert adjusted_rand_score(kind, whichk.choose_k(table).labels) > 0.9


def test_labelled_rows_come_as_the_kind_of_frame_that_came_in(people, tmp_path):
    people.to_csv(tmp_path / "t.csv", index=False)
    people.index = people.index[::-1]
    inputs = [
        people,
        pl.from_pandas(people),
        pl.from_pandas(people).lazy(),
        pa.table(people),
        tmp_path / "t.csv",
        POINTS,
    ]
    for data, kind in zip(inputs, [*map(type, inputs[:4]), pd.DataFrame, pd.DataFrame], strict=True):
        rows = whichk.choose_k(data, RULE).labelled()
        assert type(rows) is kind
        assert (
            np.asarray((rows.collect() if kind is pl.LazyFrame else rows)["cluster"]).tolist()
            == TRUTH.tolist()
        )
    again = whichk.choose_k(people.assign(cluster="old"), RULE).labelled()
    pd.testing.assert_frame_equal(again, people.assign(cluster="old", cluster_2=TRUTH.astype(np.int32)))
