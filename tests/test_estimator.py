import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from whichk import AutoKMeans

X = make_blobs([90, 60, 30], centers=[[0, 0], [12, 0], [0, 12]], random_state=0)[0]
# The two checks from which scikit-learn exempts KMeans.
EXEMPT = {f"check_sample_weight_equivalence_on_{kind}_data": "as KMeans" for kind in ("dense", "sparse")}


@parametrize_with_checks([AutoKMeans()], expected_failed_checks=lambda _: EXEMPT)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_it_agrees_with_kmeans_at_the_same_k():
    weights = np.arange(180) % 3 + 1.0
    ours = AutoKMeans().fit(X, sample_weight=weights)
    theirs = KMeans(3, init=ours.cluster_centers_, n_init=1).fit(X, sample_weight=weights)
    assert ours.n_clusters_ == ours.result_.k == 3
    assert ours.labels_.tolist() == ours.predict(X).tolist() == theirs.labels_.tolist()
    assert ours.inertia_ == pytest.approx(theirs.inertia_) == -ours.score(X, sample_weight=weights)
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-5)


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_it_through_a_pipeline(routing):
    weights = np.arange(180) % 3 + 1.0
    with config_context(enable_metadata_routing=routing):
        last = AutoKMeans().set_fit_request(sample_weight=True) if routing else AutoKMeans()
        name = "sample_weight" if routing else "autokmeans__sample_weight"
        make_pipeline("passthrough", last).fit_predict(X, **{name: weights})
    assert last.inertia_ == AutoKMeans().fit(X, sample_weight=weights).inertia_


def test_inertia_counts_strays_too():
    rows = np.vstack([X, [5000, 0]])
    model = AutoKMeans("calinski_harabasz").fit(rows)
    assert model.n_clusters_ == 3 and model.inertia_ == pytest.approx(-model.score(rows))


def test_in_a_pipeline_with_frames():
    frame = pd.DataFrame(X, columns=["a", "b"])
    pipeline = make_pipeline(StandardScaler(), AutoKMeans("silhouette")).set_output(transform="pandas")
    assert list(pipeline.fit_transform(frame)) == ["autokmeans0", "autokmeans1", "autokmeans2"]
    assert pipeline[-1].feature_names_in_.tolist() == ["a", "b"]
