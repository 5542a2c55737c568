"""Merged and divided clusters can do all that any others can."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

import whichk
from tests.geometry.latent_classes.simulated import classes

FINE = np.array([0, 1, 2, 3, 3, 4, 4, 4, 4])[np.arange(900) % 9]  # the first three lie close together
COARSE = np.maximum(FINE - 2, 0)


def nested(seed=0):
    centers = np.array([[0, 0, 0], [7, 0, 0], [0, 7, 0], [60, 60, 0], [0, 60, 60]])
    return centers[FINE] + np.random.default_rng(seed).normal(size=(900, 3))


def frame(seed=0):
    table = pd.DataFrame(nested(seed), columns=list("abc"))
    table.loc[::37, "c"] = np.nan
    return table


@pytest.fixture(params=["round", "stretched", "connected", "sparse", "streamed", "estimator", "weighted"])
def given(request, tmp_path, monkeypatch):
    """The data, and its three coarse clusters."""
    kind, data, options = request.param, frame(), {"scale": "none"}
    if kind in ("round", "stretched", "connected"):
        options["geometry"] = kind
    elif kind == "sparse":
        data = sparse.csr_array(nested())
    elif kind == "streamed":
        data = pytest.importorskip("dask.array").from_array(nested(), chunks=(200, 3))
    elif kind == "estimator":
        data, options = nested(), {"estimator": AgglomerativeClustering(), "k_max": 6}
    else:
        options["sample_weight"] = 1 + np.arange(900) % 2
    return data, whichk.choose_k(data, **options).at(3)


def test_a_merge_relabels_and_nothing_else(given):
    _, coarse = given
    before, merged = np.asarray(coarse.labels), coarse.merged(2, 1)
    assert np.asarray(merged.labels).tolist() == np.array([1, 0, 0])[before].tolist()
    assert merged.sizes.tolist() == [500, 400] and merged.split is None
    assert merged.stability.min() > 0.9
    assert (np.asarray(merged.strength) >= np.asarray(coarse.strength) - 1e-9).all()
    assert np.asarray(merged.outliers).tolist() == np.asarray(coarse.outliers).tolist()


def test_a_broad_cluster_opens_into_its_parts(given, tmp_path):
    data, coarse = given
    fine = coarse.divided(int(np.asarray(coarse.labels)[0]))
    labels = np.asarray(fine.labels)
    assert fine.k == 5 and adjusted_rand_score(FINE, labels) > 0.99
    assert adjusted_rand_score(COARSE[FINE > 2], labels[FINE > 2]) == 1
    assert (np.diff(fine.profile().shares) <= 0).all() and fine.stability.min() > 0.9
    assert np.asarray(pickle.loads(pickle.dumps(fine)).labels).tolist() == labels.tolist()
    again = fine.merged(0, 4).divided(1, k=2)
    assert again.k == 5 and len(set(again.profile().phrases)) == 5
    if again.model.assigner.kind:
        again.save(tmp_path / "m.json")
        scored = whichk.load(tmp_path / "m.json").score(data)
        assert np.asarray(scored.labels).tolist() == np.asarray(again.labels).tolist()
        np.testing.assert_allclose(scored.strength, again.strength, atol=1e-5)


def test_centres_and_strength_of_a_merge_are_the_plain_ones():
    X = nested()
    result = whichk.choose_k(X, geometry="round").at(5)
    merged = result.merged(3, 4)
    means = [X[merged.labels == each].mean(axis=0) for each in range(4)]
    np.testing.assert_allclose(merged.centers, means, atol=1e-3)
    distances = np.linalg.norm(X[:, None] - result.centers, axis=2)
    owners = np.array([merged.labels[result.labels == part][0] for part in range(5)])
    other = np.where(owners == merged.labels[:, None], np.inf, distances).min(axis=1)
    np.testing.assert_allclose(merged.strength, 1 - distances.min(axis=1) / other, atol=1e-4)


def test_latent_classes_are_merged_and_divided_again(tmp_path):
    codes, truth = classes(4, 1200)
    table = pd.DataFrame(np.array(list("abcd"))[codes]).add_prefix("q")
    result = whichk.choose_k(table)
    assert (result.geometry, result.k) == ("classes", 4)
    restored = result.merged(0, 1).divided(0)
    assert restored.k == 4 and adjusted_rand_score(result.labels, restored.labels) > 0.97
    assert restored.stability.min() > 0.85 and adjusted_rand_score(truth, restored.labels) > 0.9
    restored.save(tmp_path / "m.json")
    assert whichk.load(tmp_path / "m.json").predict(table).tolist() == restored.labels.tolist()


def test_without_clusters_the_segments_are_edited_and_one_group_is_halved():
    result = whichk.choose_k(np.random.default_rng(0).normal(size=(600, 2)) * [3, 1])
    assert result.k == 1 and result.divided(0).k == result.segments + 1
    assert result.merged(0, 1).k == result.segments - 1
    with pytest.raises(ValueError, match=r"at\(result.segments\)"):
        result.to_sql("t")


def test_names_follow_their_clusters():
    named = whichk.choose_k(nested()).at(3).named(["big", "broad", "small"])
    assert named.merged(1, 2).names == ["broad + small", "big"]
    assert named.divided(1).names == ["big", "small", "broad 1", "broad 2", "broad 3"]
    assert named.named({2: "small"}).divided(1, 2).names[1:] in (["small", "2", "3"], ["1", "small", "3"])
    assert named.named(["same", "same", "small"]).merged(0, 1).names == ["same", "small"]


def test_a_result_gives_the_clusters_that_were_named():
    named = whichk.choose_k(nested()).named(list("wxyz"), k=4)
    assert set(named.labelled().cluster_name) == set("wxyz") and named.to_dict()["segments"] == 4


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda c: c.merged(0, 0), "different clusters"),
        (lambda c: c.merged(0, 3), "from 0 to 2"),
        (lambda c: c.merged(-1, 0), "no cluster -1"),
        (lambda c: c.divided("big"), "no cluster 'big'"),
        (lambda c: c.divided(0, k=1), "from 2 up"),
        (lambda c: c.divided(0, k=21), "too few rows"),
        (lambda c: c.divided(0), "too much alike"),
    ],
)
def test_edits_that_cannot_be_made(edit, message):
    with pytest.raises(ValueError, match=message):
        edit(whichk.choose_k(np.repeat([[0.0, 0], [5, 5], [9, 0]], 20, axis=0)).at(3))


@pytest.mark.parametrize("damage", [{"cut": 7}, {"owners": [0, 1]}, {"pieces": None}, {"centers": [[1]]}])
def test_a_damaged_edit_is_refused(damage, tmp_path):
    whichk.choose_k(nested()).at(3).divided(1).save(path := tmp_path / "m.json")
    document = json.loads(path.read_text())
    document["edits"][0] |= damage
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match="damaged"):
        whichk.load(path)
