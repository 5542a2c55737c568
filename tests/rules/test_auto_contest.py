"""The contest between geometries: its measurements against slow twins, its promises, and its training."""

import json

import numpy as np
import pytest
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score

import whichk
from training import __main__ as training
from training import contests, lifelike
from whichk.geometry.graph import Graph, neighbours_of
from whichk.rules.auto.contest.candidates import Candidates, adjusted_rand
from whichk.rules.auto.contest.criteria import Cuts, _as_ellipses
from whichk.rules.auto.contest.entry import variants_of
from whichk.rules.auto.network import CONTEST_WEIGHTS

seeds = pytest.mark.parametrize("seed", range(4))


@seeds
def test_adjusted_rand(seed):
    labels = np.random.default_rng(seed).integers([[2], [3 + seed], [7]], size=(3, 80))
    expected = [[adjusted_rand_score(first, second) for second in labels] for first in labels]
    np.testing.assert_allclose(adjusted_rand(labels), expected, atol=1e-6)


@seeds
def test_cuts(seed):
    random = np.random.default_rng(seed)
    graph = Graph.plain(neighbours_of(random.normal(size=(90, 2)), 5)[0])
    labels = random.integers(2 + seed, size=90, dtype=np.int32)
    links, volumes = graph.links(labels, 2 + seed)
    across = links - np.diag(links.diagonal())
    leaving = across.sum(axis=1) / volumes
    expected = [
        across.sum(),
        volumes @ volumes,
        leaving.mean(),
        leaving.max(),
        (across / np.outer(volumes, volumes)).max(),
    ]
    np.testing.assert_allclose(np.ravel(Cuts.of(graph, labels[None])), expected)


def test_criteria_of_all_candidates_at_once():
    X = datasets.load_wine().data
    sweep = whichk.sweep(X / X.std(axis=0), 6)
    variants = variants_of(sweep)
    labels, places = Candidates.of(sweep, variants).labels, variants.sample.places
    criteria = _as_ellipses(labels, variants.sample)
    np.testing.assert_allclose(
        np.exp(criteria["calinski_harabasz"]), [calinski_harabasz_score(places, each) for each in labels]
    )
    np.testing.assert_allclose(np.exp(criteria["fewest_rows"]), [np.bincount(each).min() for each in labels])


@pytest.mark.parametrize("seed", range(16))
def test_the_verdict_the_confidence_and_the_levels_tell_one_story(seed):
    result = whichk.choose_k(lifelike.measurements(np.random.default_rng(seed))[0][::2])
    below_the_end = list(result.probabilities.values())[1:-1]
    assert sum(result.probabilities.values()) == pytest.approx(1)
    assert result.confidence == result.probabilities[result.k] and result.k in result.levels
    if result.k > 1:
        assert result.verdict == ("clear" if result.confidence >= 0.85 else "ambiguous")
        assert result.confidence >= max(below_the_end)
    else:
        assert result.verdict == "no_clusters" and 2 <= result.segments <= 10


@seeds
def test_a_filled_wedge_is_one_group(seed):
    x, y = np.random.default_rng(seed).random((2, 1000))
    assert whichk.choose_k(np.c_[x, x * y]).verdict == "no_clusters"


def test_iris_gets_its_species():
    iris = datasets.load_iris()
    result = whichk.choose_k(iris.data, scale="standard")
    assert (result.k, result.geometry) == (3, "stretched")
    assert adjusted_rand_score(iris.target, result.labels) > 0.85


def test_subtopics_do_not_widen_the_range_without_end():
    random = np.random.default_rng(0)
    subtopic = random.integers(240, size=1500)
    X = random.normal(size=(6, 200))[subtopic % 6] + 0.7 * random.normal(size=(240, 200))[subtopic]
    result = whichk.choose_k(X + 0.5 * random.normal(size=X.shape))
    assert result.k == 6 and result.sweep.ks[-1] <= 45


def test_many_clusters_in_many_columns_are_still_counted():
    assert whichk.choose_k(datasets.make_blobs(2400, 100, centers=70, random_state=0)[0]).k == 70


def test_training_makes_networks_of_the_shipped_form(tmp_path):
    trials = list(filter(None, (contests.make_trial((0, number)) for number in range(10))))
    training.save(contests.teach_contest(trials), tmp_path / "weights.json")

    def form(path):
        return {
            name: [(each["inputs"], list(map(np.shape, each["layers"]))) for each in group]
            for name, group in json.loads(path.read_text()).items()
        }

    assert form(tmp_path / "weights.json") == form(CONTEST_WEIGHTS)
