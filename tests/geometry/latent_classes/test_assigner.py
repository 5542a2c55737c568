import json
import pickle

import numpy as np
import pytest
from scipy import special, stats

from tests.geometry.latent_classes.simulated import classes, encoded, sample
from whichk.compute.threads import Run
from whichk.geometry.latent_classes import LatentClasses
from whichk.geometry.latent_classes.assigner import LikeliestClass
from whichk.stored import plain


def fit(answers):
    return LatentClasses(answers, answers.related, Run())


@pytest.fixture(scope="module", params=[0, 2], ids=["categories", "mixed"])
def fitted(request):
    rng, (codes, truth) = np.random.default_rng(0), classes(3, 900, loyalty=0.6, gaps=0.1)
    measures = rng.normal(1.5 * truth[:, None], size=(900, request.param))
    answers = sample(codes, np.where(rng.random(measures.shape) < 0.1, np.nan, measures))
    return answers, fit(answers)


def test_labels_and_strength_are_those_of_bayes_rule(fitted):
    answers, geometry = fitted
    model, rows, m = geometry.at(3), encoded(answers), answers.n_measures
    scores = np.tile(model.log_shares, (900, 1))
    for i, c in np.ndindex(900, 3):
        scores[i, c] += sum(
            model.log_profiles[c, 4 * j + x] for j, x in enumerate(answers.codes[i]) if x >= 0
        )
    densities = stats.norm.logpdf(rows[:, None, :m], model.means, np.sqrt(model.variances))
    scores += np.nansum(densities, axis=2)
    labels = model.assign(rows)
    assert np.array_equal(labels, scores.argmax(axis=1))
    assert np.array_equal(labels, model.assign(rows.astype(np.float32)))
    np.testing.assert_allclose(model.membership(rows, labels)[0], special.softmax(scores, axis=1).max(axis=1))


def test_a_label_does_not_depend_on_the_other_rows(fitted):
    model, rows = fitted[1].at(3), encoded(fitted[0])
    assert np.array_equal(model.assign(np.tile(rows, (9, 1))), np.tile(model.assign(rows), 9))
    assert model.assign(rows[:0]).shape == (0,)


def test_a_row_of_gaps_has_no_class(fitted):
    model = fitted[1].at(3)
    rows = np.full((1, model.centers.shape[1]), np.nan)
    labels = model.assign(rows)
    assert (labels[0], *np.ravel(model.membership(rows, labels))) == (-1, 0, False)


def test_outliers_are_the_rows_that_fit_no_class():
    codes = classes(3, 1500, 30, loyalty=0.85)[0]
    codes[:10] = np.random.default_rng(1).integers(4, size=(10, 30))
    model, rows = fit(sample(codes)).at(3), encoded(sample(codes))
    outliers = model.membership(rows, model.assign(rows))[1]
    assert outliers[:10].all()
    assert outliers[10:].sum() <= 2


@pytest.mark.parametrize("k", [1, 2, 3, 4, 9, 30])
def test_any_k_has_that_many_clusters_by_falling_size_around_their_means(fitted, k):
    model, rows = fitted[1].at(k), encoded(fitted[0])
    labels = model.assign(rows)
    sizes = np.bincount(labels, minlength=k)
    assert len(model.centers) == len(sizes) == k
    assert sizes[-1] > 0
    assert (np.diff(sizes) <= 0).all()
    np.testing.assert_allclose(model.centers[0], np.nanmean(rows[labels == 0], axis=0), atol=1e-4)


def test_the_order_of_asking_and_pickling_change_nothing(fitted):
    rising = fit(fitted[0])
    falling = pickle.loads(pickle.dumps(rising))
    wanted = {k: plain(rising.at(k).to_dict()) for k in (2, 5, 8, 12)}
    assert {k: plain(falling.at(k).to_dict()) for k in (12, 8, 5, 2)} == wanted


def test_more_clusters_than_distinct_rows_leaves_the_rest_empty():
    geometry = fit(sample(np.arange(60)[:, None] % 4))
    assert geometry.shares(6).tolist() == [0.25] * 4 + [0, 0]
    assert np.isfinite(geometry.at(6).centers).all()


def test_it_comes_back_from_json(fitted):
    model, rows = fitted[1].at(3), encoded(fitted[0])
    loaded = LikeliestClass.from_dict(json.loads(json.dumps(plain(model.to_dict()))), rows.shape[1])
    labels = model.assign(rows)
    assert np.array_equal(loaded.assign(rows), labels)
    assert np.array_equal(loaded.membership(rows, labels), model.membership(rows, labels))


@pytest.mark.parametrize(
    ("key", "value"),
    [("n_levels", [400]), ("n_levels", [0.5]), ("log_shares", [0]), ("log_profiles", [[1e300] * 40] * 3)],
)
def test_a_damaged_document_is_refused(fitted, key, value):
    model = fitted[1].at(3)
    with pytest.raises(ValueError, match=key):
        LikeliestClass.from_dict(plain(model.to_dict()) | {key: value}, model.centers.shape[1])
