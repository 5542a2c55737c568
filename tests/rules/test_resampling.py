from itertools import combinations

import numpy as np
import pytest

import whichk
from whichk.rules.reading import apply
from whichk.rules.resampling.gap import select
from whichk.rules.resampling.refits import _cross_table, _disputed_pairs, _weakest_cluster

QUICK = {
    "gap": {"references": 8},
    "prediction_strength": {"splits": 4},
    "stability": {"repeats": 4},
    "cross_validation": {"folds": 4},
}


@pytest.mark.parametrize(
    ("selection", "k"),
    [("Tibs2001SEmax", 2), ("firstmax", 4), ("globalmax", 8), ("firstSEmax", 3), ("globalSEmax", 7)],
)
def test_gap_selections(selection, k):
    gaps = np.array([0, 0.5, 0.58, 0.65, 0.6, 0.7, 0.95, 1, 0.9])
    assert select(gaps, np.full(9, 0.1), selection) + 1 == k


def test_gap_is_the_log_ratio_to_uniform_data():
    # A uniform line of length 1 has variance 1/12, and k equal pieces of it 1/(12 k²).
    X = np.random.default_rng(0).beta(2, 2, size=2000)
    sweep = whichk.sweep(X, k_max=3)
    expected = np.log(np.ptp(X) ** 2 / 12 / sweep.ks**2 / (sweep.inertia / 2000))
    assert list(apply("gap", sweep, references=20).scores.values()) == pytest.approx(expected, abs=0.02)


def test_the_principal_box_follows_a_diagonal():
    random = np.random.default_rng(0)
    sweep = whichk.sweep(random.random((300, 1)) + 0.01 * random.random((300, 3)), k_max=6)
    assert apply("gap", sweep, references=10).k == 1
    assert apply("gap", sweep, references=10, box="features").k > 1


@pytest.mark.parametrize("method", ["gap", "prediction_strength", "pham"])
def test_noise_is_one_cluster(noise, method):
    choice = apply(method, noise, **QUICK.get(method, {}))
    assert (choice.k, choice.verdict) == (1, "no_clusters")
    assert 1 < choice.segments < 10


def test_pair_counts_match_a_walk_over_all_pairs():
    one, other = np.random.default_rng(0).integers(0, 3, (2, 40))
    table, pairs = _cross_table(one, other, np.ones(40), 4), list(combinations(range(40), 2))
    assert _disputed_pairs(table) == 2 * sum((one[i] == one[j]) != (other[i] == other[j]) for i, j in pairs)
    kept = [np.mean([other[i] == other[j] for i, j in pairs if one[i] == one[j] == c]) for c in range(3)]
    assert _weakest_cluster(table, table.sum(axis=1)) == pytest.approx(min(kept))


@pytest.mark.parametrize("method", QUICK)
def test_threads_do_not_matter_and_the_seed_does(blobs, method):
    one, three, reseeded = (
        apply(method, whichk.sweep(blobs, k_max=6, **options), **QUICK[method]).scores
        for options in ({"n_jobs": 1}, {"n_jobs": 3}, {"random_state": 1})
    )
    assert one == three != reseeded


@pytest.mark.parametrize("method", QUICK)
@pytest.mark.parametrize("scale", [1, 0.37])
def test_rows_of_no_weight_make_no_cluster(blobs, method, scale):
    weights = scale * np.repeat([2, 3, 2, 0], 50)
    assert apply(method, whichk.sweep(blobs, k_max=6, sample_weight=weights), **QUICK[method]).k == 3


@pytest.mark.parametrize("method", QUICK)
def test_a_sample_is_announced(four, method):
    options = QUICK[method] | ({"selection": "globalSEmax"} if method == "gap" else {})
    choice = apply(method, four, sample_size=120, **options)
    assert choice.k == 4 and "of the 200 rows" in choice.notes[0]
