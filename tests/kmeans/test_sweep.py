"""What the default search guarantees."""

import multiprocessing
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_iris

import whichk
from tests.kmeans import naive


def check(X, k_max=8, weights=None):
    before = X.copy()
    sweep = whichk.sweep(X, k_max, sample_weight=weights)
    np.testing.assert_array_equal(X, before)
    assert (np.diff(sweep.inertia) <= 0).all()
    weights = np.ones(len(X)) if weights is None else weights
    for k, inertia in zip(sweep.ks, sweep.inertia, strict=True):
        centers = sweep.centers(k)
        assert inertia == pytest.approx(naive.inertia(X, centers, weights), rel=1e-9, abs=0)
        np.testing.assert_array_equal(sweep.labels(k), naive.labels(X, centers))
        assert sweep.sizes(k).sum() == pytest.approx(weights.sum())
        assert (np.diff(sweep.sizes(k)) <= 0).all()
    return sweep


sizes = pytest.mark.parametrize("n", [90, 3000, 60_000])


@sizes
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e9, 1), (0, 1e-25), (0, 1e25)])
def test_offsets_and_scales(n, dtype, offset, scale):
    X = naive.blobs(n, 3, 4)
    offset = offset if dtype == np.float64 else offset / 1e6
    sweep = check((X * scale + offset).astype(dtype), 5)
    np.testing.assert_allclose(sweep.inertia[:4] / scale**2, whichk.sweep(X, 5).inertia[:4], rtol=1e-3)


@sizes
@pytest.mark.parametrize("wild", [999999999, 9.97e36, -1e100])
def test_one_wild_cell_costs_one_cluster(n, wild):
    X = naive.blobs(n, 3, 4)
    clean = whichk.sweep(np.delete(X, 17, axis=0), 4)
    X[17, 1] = wild
    np.testing.assert_allclose(check(X, 6).inertia[1:5], clean.inertia, rtol=2e-3)


@sizes
@pytest.mark.parametrize("apart", [1e6, 1e10])
def test_tight_clusters_far_apart_are_still_split_well(n, apart):
    X = naive.blobs(n, 2, 2, width=0.2)
    X = np.concatenate([X, X + apart, X - [apart, 0]])
    assert check(X, 7).inertia[5] == pytest.approx(3 * whichk.sweep(X[:n], 2).inertia[1], rel=1e-4)


@pytest.mark.parametrize("n", [12, 4000, 70_000])
@pytest.mark.parametrize("distinct", [1, 2, 5])
def test_fewer_distinct_rows_than_k(n, distinct):
    X = np.random.default_rng(0).normal(size=(distinct, 3))[np.arange(n) % distinct]
    inertia = check(X).inertia
    assert (inertia[distinct - 1 :] == 0).all()
    assert (inertia[: distinct - 1] > 0).all()


@pytest.mark.parametrize("seed", range(6))
def test_a_far_cluster_of_twelve_rows_is_found_and_sampled(seed):
    X = naive.blobs(123_456, 4, 5, seed)
    X[-12:] += 150
    sweep = whichk.sweep(X, 8, random_state=seed)
    assert sweep.sizes(7)[-1] == 12
    sample = sweep.sample(1000)
    assert (sample.rows.min(axis=1) > 100).sum() == 12
    assert sample.weights.sum() == pytest.approx(len(X), rel=0.02)


@sizes
def test_weights_count_as_repeated_rows(n):
    X, weights = naive.blobs(n, 2, 4), np.random.default_rng(1).integers(4, size=n)
    X[weights == 0] *= 50
    repeated = whichk.sweep(np.repeat(X, weights, axis=0), 4)
    np.testing.assert_allclose(check(X, 4, weights).inertia, repeated.inertia, rtol=1e-3)


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_the_unit_of_weight_does_not_matter(unit):
    X = naive.blobs(9000, 2, 4)
    np.testing.assert_allclose(
        check(X, 4, np.full(9000, unit)).inertia / unit, whichk.sweep(X, 4).inertia, rtol=1e-3
    )


def test_a_few_weighted_rows_among_many_weightless_ones():
    X, weights = naive.blobs(100_000, 2, 3), np.zeros(100_000)
    weights[[5, 50_001, 99_999]] = 1
    assert check(X, 4, weights).inertia[2] == 0


@pytest.mark.parametrize(("n", "d"), [(1, 1), (2, 3), (40, 900), (700, 200), (9000, 130), (9000, 1)])
def test_shapes(n, d):
    X = naive.blobs(n, d, 3)
    truth = sum(X[j::3].var(axis=0).sum() * len(X[j::3]) for j in range(min(n, 3)))
    assert check(X, 4).inertia[min(n, 3) - 1] <= truth * (1 + 1e-4)


@pytest.mark.parametrize("convert", [np.asfortranarray, np.ndarray.tolist, lambda X: X.astype(np.uint8)])
def test_other_array_forms(convert):
    X = np.random.default_rng(0).integers(200, size=(300, 3)).astype(float)
    np.testing.assert_array_equal(whichk.sweep(convert(X), 5).inertia, whichk.sweep(X, 5).inertia)


def test_iris_is_within_a_thousandth_of_the_best_known_fits():
    best = [
        681.3706,
        152.34795,
        78.851441,
        57.228473,
        46.446182,
        39.039987,
        34.29823,
        29.988944,
        27.787262,
        25.835225,
    ]
    np.testing.assert_allclose(whichk.sweep(load_iris().data, 10).inertia, best, rtol=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_one_column_comes_close_to_the_optimum(seed):
    values = np.random.default_rng(seed).gamma(2, size=120)
    np.testing.assert_allclose(whichk.sweep(values, 6).inertia, naive.optimal_1d(values, 6), rtol=5e-3)


def test_fits_are_as_good_as_ten_starts():
    X = load_digits().data[:600]
    ratios = whichk.sweep(X, 10).inertia / [
        KMeans(k, n_init=10, random_state=0).fit(X).inertia_ for k in range(1, 11)
    ]
    assert ratios.mean() <= 1
    assert ratios.max() < 1.005


@pytest.mark.parametrize("n", [600, 7000])
@pytest.mark.parametrize(("offset", "scale", "unit"), [(0, 1, 1), (1e7, 1, 1e-60), (0, 1e-60, 1e60)])
def test_wide_rows_with_weights_offsets_and_scales(n, offset, scale, unit):
    X, weights = naive.blobs(n, 100, 3, width=8), np.arange(n) % 4 * unit
    means = np.array([np.average(X[j::3], axis=0, weights=weights[j::3]) for j in range(3)])
    inertia = check(X * scale + offset, 4, weights).inertia[2] / scale**2
    assert inertia == pytest.approx(naive.inertia(X, means, weights), rel=1e-6)


def test_wide_rows_that_repeat_are_fitted_perfectly():
    inertia = check(np.random.default_rng(0).normal(size=(3, 200))[np.arange(900) % 3], 5).inertia
    assert (inertia[2:] == 0).all() and inertia[1] > 0


@pytest.mark.parametrize("seed", range(4))
def test_the_passes_end_once_each_centre_is_its_mean(seed):
    stages = []
    whichk.sweep(naive.blobs(178, 13, 3, seed, width=5), 12, progress=lambda stage, *_: stages.append(stage))
    assert stages.count("Fitting all rows") < 6


def test_lists_ranges_cuts_and_extension():
    X = naive.blobs(2000, 2, 9)
    assert whichk.sweep(X, ks=[9, 3, 40, 3]).ks.tolist() == [3, 9, 40]
    short = whichk.sweep(X, 6, k_min=3)
    assert short.total_inertia == pytest.approx(X.var(axis=0).sum() * len(X))
    longer = short.extend(12)
    assert longer.ks.tolist() == list(range(3, 13))
    assert all(longer.fits[k] is short.fits[k] for k in short.ks)
    np.testing.assert_allclose(longer.inertia, whichk.sweep(X, 12, k_min=3).inertia, rtol=0.01)
    assert longer.cut(5, 4).ks.tolist() == [4, 5]
    with pytest.raises(ValueError, match="no fit at k = 13"):
        longer.centers(13)


def test_k_max_is_lowered_to_the_rows_with_a_note():
    sweep = whichk.sweep(np.arange(5.0), 10**9)
    assert sweep.ks.tolist() == [1, 2, 3, 4, 5]
    assert "only 5 rows" in sweep.notes[0]


@pytest.mark.parametrize("n", [50, 20_000, 90_000])
@pytest.mark.parametrize(
    ("value", "message"), [(np.nan, "NaN"), (-np.inf, "infinity"), (1e200, "too large"), (1e145, "too large")]
)
def test_bad_values_are_named_with_their_place(n, value, message):
    X = naive.blobs(n, 2, 3)
    X[n - 3, 1] = value
    with pytest.raises(ValueError, match=message) as error:
        whichk.sweep(X)
    assert f"row {n - 3}, column 1" in str(error.value)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.empty((0, 3)), {}, "empty"),
        (np.ones((3, 3, 3)), {}, "rows and columns"),
        ([["a", "b"]], {}, "numbers"),
        (np.eye(4), {"k_max": 0}, "at least 1"),
        (np.eye(4), {"k_max": 2.5}, "whole number"),
        (np.eye(4), {"k_min": 3, "k_max": 2}, "above"),
        (np.eye(4), {"k_min": 5}, "only 4"),
        (np.eye(4), {"ks": []}, "empty"),
        (np.eye(4), {"ks": 3}, "a list"),
        (np.ones(5000), {"k_max": 4000}, "at most 2,000"),
        (np.eye(4), {"sample_weight": [1, 2]}, "one weight for each"),
        (np.eye(4), {"sample_weight": [1, -1, 1, 1]}, "not negative"),
        (np.eye(4), {"sample_weight": np.zeros(4)}, "zero"),
        (np.eye(4), {"n_jobs": 0}, "jobs"),
        (np.eye(4), {"n_init": 3}, "independent"),
    ],
)
def test_bad_arguments(X, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        whichk.sweep(X, **options)


def test_a_few_distinct_wide_rows_of_which_one_is_far_out():
    distinct = np.random.default_rng(0).normal(size=(8, 40))
    distinct[0] *= 1e6
    sweep = whichk.sweep(np.repeat(distinct, 500, axis=0), 20)
    assert sweep.inertia[6] > 0
    np.testing.assert_allclose(sweep.inertia[7:], 0, atol=1e-9)


def test_the_order_of_the_columns_breaks_no_tie():
    X = load_digits().data[:600, 10:40]
    sweep, mirrored = whichk.sweep(X, 20), whichk.sweep(X[:, ::-1], 20)
    for k in sweep.ks:
        np.testing.assert_allclose(sweep.centers(k), mirrored.centers(k)[:, ::-1], atol=1e-9)


def fingerprint(n_jobs=None):
    sweep = whichk.sweep(naive.blobs(70_000, 5, 6, width=3), 9, n_jobs=n_jobs)
    return sweep.inertia.tobytes() + sweep.centers(9).tobytes()


def test_wide_rows_give_the_same_result_on_any_threads():
    X = naive.blobs(9000, 120, 6, width=30).astype(np.float32)
    assert len({whichk.sweep(X, 12, n_jobs=n_jobs).inertia.tobytes() for n_jobs in (1, 2, 5)}) == 1


def test_the_result_is_the_same_on_any_threads_and_from_several_at_once():
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(fingerprint, [1, 2, 3, 8]))) == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_sweep():
    expected = fingerprint()
    context = multiprocessing.get_context("fork")
    child = context.Process(target=lambda: os._exit(fingerprint() != expected))
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_an_interrupt_ends_the_sweep():
    def interrupt(stage, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        whichk.sweep(naive.blobs(5000, 5, 6), progress=interrupt)


def test_a_sweep_can_be_pickled():
    sweep = whichk.sweep(naive.blobs(100, 2, 3), 4)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(sweep)).labels(3), sweep.labels(3))
