import kneed
import numpy as np
import pytest

from whichk import find_elbow
from whichk.rules.curves.curve import SHAPES
from whichk.rules.elbow import METHODS

PUBLISHED = [name for name in METHODS if name != "auto"]
SHARP = np.array([100, 70, 42, 16, 14, 12.4, 11.1, 10.1, 9.3, 8.7])


def random_curve(seed, shape="convex_decreasing"):
    random = np.random.default_rng(seed)
    n = random.integers(5, 60)
    x = np.arange(n) if seed % 2 else np.cumsum(random.uniform(0.2, 2, n))
    y = 100 / np.arange(1, n + 1) ** random.uniform(0.3, 2) + random.normal(size=n) * random.choice([0, 1, 5])
    y = y.round() if seed % 3 == 0 else y
    y = y[::-1] if shape in ("convex_increasing", "concave_decreasing") else y
    return x, -y if shape.startswith("concave") else y


def misses(x, y):
    return y - np.polyval(np.polyfit(x, y, 1), x)


def test_known_answers(known):
    for method in PUBLISHED:
        if method in known["answers"]:
            elbow = find_elbow(known["x"], known["y"], method, known["shape"])
            assert elbow.x == known["answers"][method], method
            assert elbow.reason
        else:
            with pytest.raises(ValueError, match=f"{method} needs"):
                find_elbow(known["x"], known["y"], method, known["shape"])


def test_shape_is_inferred_and_chord_reports_its_margin(known):
    elbow, margin = find_elbow(known["x"], known["y"], "chord"), known["chord_margin"]
    assert elbow.shape == (None if margin is None else known["shape"])
    assert elbow.decisive == (margin is not None and margin >= 0.5)
    assert margin is None or f"{margin:.4f}" in elbow.reason


@pytest.mark.parametrize("shape", SHAPES)
def test_kneedle_matches_kneed(shape):
    curve, direction = shape.split("_")
    for seed in range(150):
        x, y = random_curve(seed, shape)
        options = {"S": (0, 0.5, 1, 1, 3)[seed % 5], "online": seed % 7 < 3}
        theirs = kneed.KneeLocator(x, y, curve=curve, direction=direction, **options)
        assert find_elbow(x, y, "kneedle", shape, **options).x == theirs.knee, seed


@pytest.mark.parametrize("seed", range(10))
def test_two_line_rules_match_separate_fits(seed):
    x, y = random_curve(seed)
    n, v = len(x), y / np.ptp(y)
    norm = np.linalg.norm
    disjoint = [(misses(x[:c], v[:c]), misses(x[c:], v[c:])) for c in range(2, n - 1)]
    shared = [(misses(x[: i + 1], v[: i + 1]), misses(x[i:], v[i:])) for i in range(1, n - 1)]

    def scores(method, **options):
        return pytest.approx(list(find_elbow(x, y, method, SHAPES[0], **options).scores.values()))

    assert [sum(len(m) * m.std() for m in pair) / n for pair in disjoint] == scores("l_method", refine=False)
    assert [norm(a, 1) + norm(b, 1) for a, b in shared] == scores("knee_point")
    assert [norm(a) + norm(b) for a, b in shared] == scores("knee_point", error="euclidean")


@pytest.mark.parametrize("method", METHODS)
def test_order_scale_and_offset_do_not_matter(method):
    x, order = np.arange(1, 11), np.random.default_rng(0).permutation(10)
    expected = find_elbow(x, SHARP, method).x
    for y in (SHARP * 1e-25, SHARP * 1e25, SHARP + 1e9):
        assert find_elbow(x[order], y[order], method).x == expected
    assert find_elbow(x, 1e9 + 0.1 * x, method).x is None


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"autoelbow", "elbow_strength"}))
def test_a_very_long_curve(method):
    x = np.arange(100_000)
    options = {"shape": SHAPES[0]}
    if method == "second_difference":
        x = x[:10_000]  # beyond this the bend is under the tolerance
    assert find_elbow(x, np.interp(x, [0, 3000, 100_000], [1, 0.1, 0]), method, **options).x == 3000


def test_runners_up_are_ranked():
    elbow = find_elbow(range(1, 11), SHARP, "chord")
    assert (elbow.x, elbow.y, elbow.runners_up) == (4, 16, (5, 3, 6))
    assert isinstance(elbow.x, int)


def test_an_end_point_is_flagged():
    elbow = find_elbow([1, 2, 3, 4], [0, 5, 9, 10], "autoelbow", SHAPES[0])
    assert elbow.x in (1, 4) and not elbow.decisive
    assert any("edge" in note for note in elbow.notes)


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        (([1, 2], [2, 1]), {}, ValueError, "at least 3 points"),
        (([], []), {}, ValueError, "at least 3 points"),
        (([1, 2, 3], [2, 1]), {}, ValueError, "same length"),
        (([1, 2, 2], [3, 2, 1]), {}, ValueError, "repeats the value 2"),
        (([1, 2, 3], [3, None, 1]), {}, ValueError, "position 1"),
        (([1, 2, 3], ["a", "b", "c"]), {}, TypeError, "numbers"),
        (([1, 2, 3], np.ones((3, 2))), {}, ValueError, "shape"),
        (([1, 2, 3], [9, 2, 1], "needle"), {}, ValueError, "Did you mean 'kneedle'"),
        (([1, 2, 3], [9, 2, 1], "silhouette"), {}, ValueError, "needs data"),
        (([1, 2, 3], [9, 2, 1]), {"shape": "convex decreasing"}, ValueError, "convex_decreasing"),
        (([1, 2, 3], [9, 2, 1], "kneedle"), {"s": 2}, TypeError, "Did you mean 'S'"),
        (([1, 2, 3], [9, 2, 1], "kneedle"), {"S": -1}, ValueError, "0 or more"),
    ],
)
def test_bad_input(arguments, options, error, message):
    with pytest.raises(error, match=message):
        find_elbow(*arguments, **options)
