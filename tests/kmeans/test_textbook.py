"""Independent starts and the five stop criteria."""

import numpy as np
import pytest

import whichk
from tests.kmeans import naive
from whichk import Stop

X = naive.blobs(3000, 3, 5, width=3)


def textbook(X=X, k_max=6, **options):
    return whichk.sweep(X, k_max, search="independent", **options)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_fits_are_fixed_points_of_lloyd(init):
    weights = np.random.default_rng(0).uniform(0.5, 2, len(X))
    sweep = textbook(init=init, sample_weight=weights)
    assert set(sweep.stopped_by.values()) == {"moved"}
    np.testing.assert_allclose(sweep.centers(6), naive.means(X, sweep.centers(6), weights), atol=1e-2)
    np.testing.assert_allclose(sweep.inertia, whichk.sweep(X, 6, sample_weight=weights).inertia, rtol=0.01)
    assert sweep.inertia[-1] == pytest.approx(naive.inertia(X, sweep.centers(6), weights), rel=1e-9)


def test_one_more_iteration_is_one_step_of_lloyd():
    first, second = (textbook(n_init=1, stop=Stop(iterations=count)).centers(6) for count in (1, 2))
    expected = naive.means(X, first, np.ones(len(X)))
    np.testing.assert_allclose(np.sort(second, axis=0), np.sort(expected, axis=0), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "value"), [("shift", 0.5), ("moved", 0.05), ("iterations", 2), ("seconds", 0), ("inertia", 1e5)]
)
def test_each_criterion_ends_fits_early_and_is_recorded(name, value):
    stopped = textbook(n_init=1, stop=Stop(**{name: value}))
    assert stopped.stopped_by[6] == name
    assert stopped.inertia[-1] > textbook(n_init=1).inertia[-1]


def test_more_starts_never_do_worse_and_threads_change_nothing():
    assert (textbook(n_init=5).inertia <= textbook(n_init=1).inertia * (1 + 1e-6)).all()
    np.testing.assert_array_equal(textbook(n_jobs=1).inertia, textbook(n_jobs=4).inertia)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_coincident_rows(init):
    assert textbook(np.array([[1.0, 2.0], [3.0, 4.0]] * 20), 4, init=init).inertia[1:] == pytest.approx(
        0, abs=1e-9
    )


def test_a_wild_cell_brings_in_float64():
    wild = np.vstack([X, [0, 999999999, 0]])
    np.testing.assert_allclose(textbook(wild).inertia[1:], textbook().inertia[:-1], rtol=0.01)


@pytest.mark.parametrize("options", [{"shift": -1}, {"moved": 2}, {"iterations": 0}, {"seconds": "1"}])
def test_bad_criteria(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Stop(**options)
