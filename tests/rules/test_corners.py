import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial import KDTree

from whichk import find_elbow
from whichk.rules.curves.slopes import Slopes, Windows, hinge
from whichk.rules.elbow import METHODS

pytestmark = pytest.mark.filterwarnings("error")

CORNERS = {"fourty_k80": 40, "fourty_log_k80": 40, "slow_start": 4, "uneven_x": 4, "bump_at_end": 3}
CORNERS |= {"sharp_convex_decreasing": 4, "sharp_concave_increasing": 4, "three_points": 2}
CORNERS |= {"sharp_convex_increasing": 7, "sharp_concave_decreasing": 7, "bump_inside": 6}


def test_reported_curves(reported):
    elbow = find_elbow(reported["x"], reported["y"])
    assert elbow.reason
    assert reported["accepted"] == "any" or elbow.x in reported["accepted"]
    assert ("rises at 6" in " ".join(elbow.notes)) == (reported["name"] == "rising_inertia")


def test_only_sharp_corners_are_decisive(known):
    elbow = find_elbow(known["x"], known["y"])
    assert (elbow.x if elbow.decisive else None) == CORNERS.get(known["name"])
    assert elbow.shape in (known["shape"], None)


@pytest.mark.parametrize("power", [0.2, 0.5, 1, 2])
def test_a_power_law_is_never_decisive(power):
    for n in [*range(3, 90), 1000, 100_000]:
        k = np.arange(1.0, n + 1)
        assert not find_elbow(k, k**-power).decisive, n


@pytest.mark.parametrize(
    ("curve", "answer"),
    [
        (lambda k: 1 / k, 3),
        (lambda k: k**-2, 2),
        (lambda k: np.exp(-k / 3), 8),
        (lambda k: 10 * np.maximum(6 - k, 0) - k / 2, 6),
        (lambda k: 10 * np.maximum(8 - k, 0) + 100 / k, 8),
    ],
)
def test_the_tail_does_not_move_the_answer(curve, answer):
    for n in (12, 20, 40, 80, 1000, 100_000):
        k = np.arange(1.0, n + 1)
        assert find_elbow(k, curve(k)).x == answer, n


@pytest.mark.parametrize(("n", "noise", "within"), [(31, 0.01, 0.04), (101, 0.03, 0.04), (5000, 0.08, 0.01)])
@pytest.mark.parametrize("even", [True, False])
def test_a_corner_in_noise(n, noise, within, even):
    random = np.random.default_rng(0)
    for _ in range(10):
        x = np.linspace(0, 1, n) + (0 if even else random.uniform(0, 0.9 / n, n))
        y = np.interp(x, [0, 0.3, 1], [1, 0.1, 0]) + noise * random.normal(size=n)
        assert find_elbow(x, y).x == pytest.approx(0.3, abs=within)


@pytest.mark.parametrize("slope", [0, 30])
def test_noise_makes_no_elbow(slope):
    random, x = np.random.default_rng(0), np.linspace(0, 1, 200)
    elbows = [find_elbow(x, slope * x + random.normal(size=200)) for _ in range(50)]
    assert sum(elbow.x is None for elbow in elbows) >= 45
    assert not any(elbow.decisive for elbow in elbows)


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("length", [80, 120, 200])
def test_an_s_is_read_where_it_levels_off(length, noise):
    x = np.arange(length)
    y = 1 / (1 + np.exp((50 - x) / 4)) + noise * np.random.default_rng(0).normal(size=length)
    for sign, shape in ((1, "concave_increasing"), (-1, "convex_decreasing")):
        elbow = find_elbow(x, sign * y)
        assert elbow.shape == shape and 56 <= elbow.x <= 63
        assert "S-shaped" in elbow.notes[0]
    assert 37 <= find_elbow(x, y, shape="convex_increasing").x <= 44


@pytest.mark.parametrize("rank", [3, 10])
def test_a_scree_plot_bends_at_the_first_noise_eigenvalue(rank):
    random = np.random.default_rng(0)
    factors = random.normal(size=(400, rank)) * np.geomspace(3, 0.7, rank)
    X = factors @ random.normal(size=(rank, 100)) + random.normal(size=(400, 100))
    elbow = find_elbow(np.arange(1, 101), np.linalg.eigvalsh(X.T @ X)[::-1])
    assert elbow.x == rank + 1 and elbow.decisive


def test_a_k_distance_plot_bends_where_the_background_begins():
    random = np.random.default_rng(0)
    X = np.vstack([random.normal(size=(1900, 2)) / 2, random.uniform(-12, 12, (100, 2))])
    elbow = find_elbow(np.arange(2000), np.sort(KDTree(X).query(X, 5)[0][:, -1]))
    assert elbow.shape == "convex_increasing" and 1860 <= elbow.x <= 1920


def test_the_second_corner_is_the_first_runner_up():
    x = np.arange(30)
    elbow = find_elbow(x, np.interp(x, [0, 4, 12, 29], [100, 30, 2, 0]))
    assert {elbow.x, elbow.runners_up[0]} == {4, 12}


def test_a_noisy_tail_does_not_lead_the_answer():
    """From stackoverflow.com/q/4471993."""
    y = [65, 39, 30, 24, 23, 22, 19, 18.5, 18.7, 16, 15, 16, 13.5, 13, 12.5, 12, 11.7, 11.5, 11.2, 13]
    elbow = find_elbow(range(1, 21), y)
    assert elbow.x in (3, 4) and not elbow.decisive


TAILS = {
    "last point jumps": lambda y, random: y + np.eye(len(y))[-1] * random.uniform(0.02, 0.08),
    "rounded": lambda y, random: y.round(2),
    "clipped": lambda y, random: np.maximum(y, y[random.integers(11, len(y) - 2)]),
    "one step down": lambda y, random: y - 0.015 * (np.arange(len(y)) > random.integers(15, len(y) - 3)),
}


@pytest.mark.parametrize("tail", TAILS)
def test_an_accident_in_the_tail_is_no_corner(tail):
    random = np.random.default_rng(0)
    for _ in range(30):
        k = np.arange(1.0, random.integers(20, 40))
        y = k ** -random.uniform(1, 1.5)
        assert find_elbow(k, TAILS[tail](y, random)).x <= 4


@pytest.mark.parametrize("n", [12, 30, 500])
def test_a_curve_that_runs_or_drops_into_a_flat_tail_has_its_corner_there(n):
    k = np.arange(1, n + 1)
    for corner in (3, n // 3, 3 * n // 4):
        for y in (np.maximum(corner - k, 0), (k < corner) * (3 - k / corner)):
            elbow = find_elbow(k, y)
            assert elbow.x == corner and elbow.decisive
    eigenvalues = np.pad([100, 50, 25, 12, 7, 4.6, 3.5, 2.9], (0, n - 8))
    assert find_elbow(k, eigenvalues).x == 9


POWERS = [2 ** np.arange(11), np.array([1, 2, 5, 10, 20, 50, 100, 200, 500]), np.geomspace(1e-4, 1, 30)]


@pytest.mark.parametrize("x", [*POWERS, np.append(0, POWERS[0]), np.logspace(-20, 0, 21)], ids=len)
def test_a_corner_on_a_log_scale(x):
    steps = np.arange(len(x))
    for corner in range(3, len(x) - 3):
        for y in (np.maximum(steps - corner, 0), np.minimum(steps, corner)):
            for sign in (1, -1):
                elbow = find_elbow(x, sign * y)
                assert elbow.x == x[corner] and elbow.decisive


@pytest.mark.parametrize("x", POWERS, ids=len)
def test_powers_keep_the_answers_of_a_plain_scale(x):
    assert find_elbow(x, 3 * x + 1).x is None
    for corner in x[3:-3]:
        assert find_elbow(x, np.minimum(x, corner)).x == corner
        smooth = find_elbow(x, x / (x + corner))
        assert corner <= smooth.x <= 20 * corner and not smooth.decisive
    assert find_elbow(x, np.maximum(x, x[-4])).x == x[-4]


def test_an_elbow_can_be_pickled_before_it_is_read():
    for method in METHODS:
        elbow = find_elbow(range(1, 9), [100, 70, 42, 16, 14, 15, 11, 10], method)
        copy = pickle.loads(pickle.dumps(elbow))
        assert (repr(copy), copy.scores) == (repr(elbow), elbow.scores)


def test_numba_is_not_imported():
    code = "import sys, whichk; whichk.find_elbow([1, 2, 3], [9, 2, 1]).scores; exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_slopes_match_the_means_of_each_windows_halves():
    random = np.random.default_rng(0)
    u, v = np.sort(random.random(12)), random.random(12)
    starts, ends = np.triu_indices(12)
    slopes, doubts = Slopes(u, v, 0).over(Windows.of(starts, ends, 12), 0.1)
    for start, end, slope, doubt in zip(starts, ends, slopes, doubts, strict=True):
        if half := (end - start + 1) // 2:
            run, rise = (a[end + 1 - half : end + 1].mean() - a[start : start + half].mean() for a in (u, v))
            assert (slope, doubt) == pytest.approx((-rise / run, 0.1 * np.sqrt(2 / half) / run))
        else:
            assert np.isnan(slope)


def test_any_points_give_an_answer_or_a_reason():
    random = np.random.default_rng(0)
    for trial in range(200):
        n = random.integers(4, 40)
        y = random.integers(0, 4, n) if trial % 2 else random.standard_cauchy(n).cumsum()
        for method in METHODS:
            elbow = find_elbow(np.arange(n), y, method)
            assert elbow.reason and (elbow.x is None or 0 <= elbow.x < n)
            assert elbow.x not in elbow.runners_up


def test_hinge_matches_one_regression_per_point():
    random = np.random.default_rng(0)
    for _ in range(10):
        u = np.sort(random.random(30))
        v = np.maximum(0.5 - u, 0) + 0.05 * random.normal(size=30)
        designs = [np.column_stack([np.ones(30), u, np.maximum(joint - u, 0)]) for joint in u[1:-1]]
        assert hinge(u, v) == 1 + np.argmin([np.linalg.lstsq(each, v)[1][0] for each in designs])
