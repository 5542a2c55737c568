"""What users are promised of the default rule."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import whichk
from training import lifelike
from whichk.describe.answers import by_rule_and_range, worded
from whichk.kmeans.walk import Walk
from whichk.views.headings import headline

seeds = pytest.mark.parametrize("seed", range(4))


def blobs(n, d, k, seed=0, width=1.0, box=10):
    return datasets.make_blobs(n, d, centers=k, cluster_std=width, center_box=(-box, box), random_state=seed)[
        0
    ]


def grid(side, each=30, width=0.12):
    centers = np.indices((side, side)).reshape(2, -1).T.repeat(each, axis=0)
    return centers + np.random.default_rng(0).normal(0, width, centers.shape)


THREE = np.random.default_rng(0).normal(size=(300, 2)) + np.repeat([[0, 0], [9, 0], [4, 8]], 100, axis=0)


@pytest.mark.parametrize("seed", range(50))
def test_eight_blobs_in_twelve_dimensions(seed):
    assert whichk.choose_k(blobs(800, 12, 8, seed)).k == 8


def test_a_clear_answer_is_whole():
    result = whichk.choose_k(THREE)
    assert (result.k, result.verdict, result.segments) == (3, "clear", 3)
    assert result.confidence == result.probabilities[3] > 0.9
    assert sum(result.probabilities.values()) == pytest.approx(1)
    assert max(result.scores, key=result.scores.get) == 3
    cut = 1 - result.sweep.inertia[2] / result.sweep.inertia[1]
    assert f"from 2 to 3 clusters cuts the inertia by {cut:.0%}" in result.explanation
    assert 2 <= result.explanation.count(". ") + 1 <= 3


@pytest.mark.parametrize("seed", range(6))
def test_a_false_border_is_never_shown_with_a_deeper_valley_than_the_true_one(seed):
    explanation = whichk.choose_k(
        datasets.load_wine().data, scale="standard", geometry="round", random_state=seed
    ).explanation
    valleys = list(map(int, re.findall(r"thin out to (\d+)%", explanation)))
    assert valleys and valleys == sorted(valleys)


NO_CLUSTERS = {
    "normal": lambda random: random.normal(size=(800, 5)),
    "uniform": lambda random: random.random((800, 2)),
    "elongated": lambda random: random.normal(size=(800, 3)) * [20, 2, 1],
    "skewed": lambda random: random.lognormal(size=(800, 4)),
    "heavy-tailed": lambda random: random.standard_t(3, size=(800, 3)),
    "ratings": lambda random: random.integers(1, 6, size=(800, 2)),
    "one rating": lambda random: random.binomial(4, 0.6, size=(800, 1)),
    "flags": lambda random: random.random((800, 6)) < 0.4,
    "counts": lambda random: random.poisson(2, size=(800, 3)),
    "copies": lambda random: random.normal(size=(100, 3)).repeat(8, axis=0),
    "wide": lambda random: random.normal(size=(120, 500)),
    "one column": lambda random: random.normal(size=(500, 1)),
    "large": lambda random: random.normal(size=(60_000, 3)),
}


@pytest.mark.parametrize("kind", NO_CLUSTERS)
def test_no_clusters(kind):
    result = whichk.choose_k(NO_CLUSTERS[kind](np.random.default_rng(1)))
    assert (result.k, result.verdict) == (1, "no_clusters")
    assert 2 <= result.segments <= 8


@pytest.mark.parametrize("n_rows", [300, 800, 2000])
def test_an_evenly_filled_square_is_rarely_taken_for_shapes(n_rows):
    squares = (np.random.default_rng(seed).random((n_rows, 2)) for seed in range(1000, 1030))
    assert sum(whichk.choose_k(X).verdict == "no_clusters" for X in squares) >= 25


def test_k_min_turns_segments_into_k():
    X = NO_CLUSTERS["normal"](np.random.default_rng(1))
    forced = whichk.choose_k(X, k_min=2)
    assert (forced.k, forced.segments, forced.verdict) == (
        whichk.choose_k(X).segments,
        forced.k,
        "no_clusters",
    )
    assert forced.confidence == forced.probabilities[1] > 0.9
    assert headline("auto", worded(forced.choice, "auto")).startswith("No clusters (auto, confidence 9")


def test_a_range_that_leaves_out_the_answer_is_never_clear():
    above = whichk.choose_k(THREE, k_min=5)
    assert above.k >= 5
    assert above.verdict == "ambiguous"
    assert "likeliest count is 3" in " ".join(above.notes)
    for k_max in (1, 2, 3, 6):
        pressed = whichk.choose_k(blobs(800, 12, 8), k_max=k_max)
        assert pressed.verdict == "ambiguous" and pressed.confidence < 0.1
        assert "larger k_max" in " ".join(pressed.notes)


@pytest.mark.parametrize("side", [6, 9, 14])
def test_the_range_follows_the_evidence(side):
    assert whichk.choose_k(grid(side)).k == side**2


def test_the_range_stays_short_when_it_can():
    assert whichk.choose_k(THREE).sweep.ks[-1] == 20


def test_copies_of_prices_are_not_taken_for_a_crowd_of_clusters():
    random = np.random.default_rng(0)
    X = np.log([random.geometric(0.25, 30_000), random.choice(random.lognormal(1, 1, 150), 30_000)]).T
    assert whichk.choose_k(X).sweep.ks[-1] <= 45


def test_iris_is_two_or_three():
    result = whichk.choose_k(datasets.load_iris().data)
    assert set(sorted(result.probabilities, key=result.probabilities.get)[-2:]) == {2, 3}


@pytest.mark.parametrize("geometry", ["auto", "round"])
def test_nested_clusters_show_both_levels(geometry):
    result = whichk.choose_k(np.vstack([THREE, THREE + 200]), geometry=geometry)
    assert (result.k, result.levels) == (6, [2, 6])
    assert "2 is also a fair answer" in " ".join(result.notes)


def test_levels_where_every_border_is_sure():
    fine = np.arange(900) % 9
    X = (
        60 * np.eye(6)[fine // 3]
        + 9 * np.eye(6)[3 + fine % 3]
        + np.random.default_rng(0).normal(size=(900, 6))
    )
    assert whichk.choose_k(X).levels == [3, 9]
    assert whichk.choose_k(X, k_min=4).levels == [9]


SHAPES = {
    "rings": datasets.make_circles(800, noise=0.04, factor=0.5, random_state=0)[0],
    "moons": datasets.make_moons(800, noise=0.05, random_state=0)[0],
    "stripes": np.random.default_rng(0).random((900, 2)) * [12, 0.3] + np.arange(900)[:, None] % 3 * [0, 1],
}


@pytest.mark.parametrize("kind", SHAPES)
def test_other_shapes_are_named_where_the_geometry_is_held_to_round(kind):
    result = whichk.choose_k(SHAPES[kind], geometry="round")
    assert (result.verdict, result.geometry) == ("other_shapes", "round")
    assert result.k > 1
    assert "geometry" in " ".join(result.notes)
    assert whichk.choose_k(SHAPES[kind]).verdict == "clear"


def test_weights_decide_what_is_there():
    assert whichk.choose_k(THREE, sample_weight=np.arange(300) < 200).k == 2
    cells = np.indices((24, 24)).reshape(2, -1).T.astype(float)
    counts = sum(np.exp(-((cells - peak) ** 2).sum(axis=1) / 8) for peak in ([5, 5], [18, 6], [11, 18]))
    assert whichk.choose_k(cells).k == 1
    assert whichk.choose_k(cells, sample_weight=np.round(40 * counts)).k == 3
    assert whichk.choose_k(cells, sample_weight=counts).k == 3


def test_strays_are_no_cluster():
    assert whichk.choose_k(np.vstack([THREE, [[500, 500], [-900, 0]]])).k == 3


def test_a_far_dozen_in_large_data_is_a_cluster():
    X = blobs(50_000, 4, 3, seed=1)
    X[:12] = np.random.default_rng(0).normal(300, 1, (12, 4))
    assert whichk.choose_k(X).k == 4


@pytest.mark.parametrize(
    ("X", "k"),
    [
        ([[1.0, 2.0]], 1),
        (np.ones((50, 3)), 1),
        (np.r_[np.arange(5) / 7, 20 + np.arange(5) / 9], 2),
        (np.repeat([[0, 0], [10, 1], [3, 17]], 40, axis=0), 3),
        (np.repeat([[0, 0], [10, 10], [20, 0]], 40, axis=0), 3),
        (np.repeat([[0, 0], [1, 1]], 40, axis=0), 2),
        (THREE[:, 0] + THREE[:, 1] * 2, 3),
        (blobs(200, 500, 4, width=4), 4),
        (THREE + np.repeat([[0, 0], [1e6, 0], [0, 1e6]], 100, axis=0), 3),
    ],
    ids=[
        "one row",
        "constant",
        "ten rows",
        "three points",
        "three even points",
        "two points",
        "one column",
        "wide",
        "tight",
    ],
)
def test_odd_shapes_of_table(X, k):
    assert whichk.choose_k(X).k == k


@pytest.mark.parametrize("n", range(2, 8))
@pytest.mark.parametrize("d", [1, 3, 100])
def test_a_handful_of_rows_gets_an_answer(n, d):
    result = whichk.choose_k(np.random.default_rng(n).normal(size=(n, d)))
    assert 1 <= result.k < n
    assert result.verdict != "clear"
    assert sum(result.probabilities.values()) == pytest.approx(1)


def test_seed_order_units_and_range_change_nothing():
    X = blobs(1200, 4, 6, seed=3)
    results = [
        whichk.choose_k(X, random_state=5),
        whichk.choose_k(X[::-1]),
        whichk.choose_k(X * 1e-20),
        whichk.choose_k(X * 1e3 + 1e9),
    ]
    assert {result.k for result in [*results, *(whichk.choose_k(X, k_max=top) for top in (10, 17, 60))]} == {
        6
    }


def test_any_sweep_can_be_read():
    assert whichk.choose_k(whichk.sweep(THREE, ks=[2, 3, 5, 9])).k == 3
    assert whichk.choose_k(whichk.sweep(THREE, 8, k_min=2, search="independent")).k == 3
    assert whichk.choose_k(THREE, estimator=GaussianMixture(), k_max=7).k == 3


def test_five_rows_at_two_points():
    assert whichk.choose_k(np.array([[1.0, 1], [1, 1], [1, 1], [9, 9], [9, 9]])).k == 2


def test_a_lone_far_point_in_a_tiny_table_is_an_outlier():
    random = np.random.default_rng(0)
    result = whichk.choose_k(np.r_[random.normal(0, 1, (12, 2)), random.normal(15, 1, (12, 2)), [[-25, 35]]])
    assert (result.k, result.strays.tolist(), np.flatnonzero(result.outliers).tolist()) == (2, [24], [24])


@pytest.mark.parametrize("step", [0.1, 1])
def test_a_table_appended_to_itself_has_no_more_clusters(step):
    X = np.round(np.random.default_rng(0).normal(size=(400, 9)) / step)
    assert whichk.choose_k(np.vstack([X, X])).k == 1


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


def test_reading_a_result_fits_nothing_more(monkeypatch):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"a": THREE[:, 0], "b": THREE[:, 1], "built": random.integers(1950, 2020, 300)})
    result = whichk.choose_k(table)
    monkeypatch.setattr(Walk, "fit", None)
    assert result.notes and result.explanation and len(result.labels) == 300
    assert by_rule_and_range(result, result.sweep)["auto"][2].cut_short


def test_all_rows_of_a_table_are_swept_once(monkeypatch):
    random, swept, fit = np.random.default_rng(0), [], Walk.fit
    table = pd.DataFrame(random.lognormal(size=(20_000, 4)), columns=["spend", "visits", "basket", "calls"])

    def counted(self, rows, ks, *rest):
        swept.append((rows.n_rows, ks[0]))
        return fit(self, rows, ks, *rest)

    monkeypatch.setattr(Walk, "fit", counted)
    assert whichk.choose_k(table).k == 1
    assert [first for n_rows, first in swept if n_rows > 19_000] == [1]


def test_a_limit_gives_what_the_report_shows_for_it():
    X = datasets.load_wine().data
    free, limited = (whichk.choose_k(X, scale="standard", k_max=top) for top in (None, 2))
    shown = free.choice.up_to(2)
    assert (shown.k, shown.verdict, shown.confidence) == (limited.k, limited.verdict, limited.confidence)


@seeds
def test_segments_are_not_loose_unless_two_are(seed):
    result = whichk.choose_k(np.random.default_rng(seed).normal(size=(500, 8)))
    assert result.segments == 2 or result.at(result.segments).stability.min() >= 0.65


def orders(random):
    quantity, price = 1 + random.poisson(1.5, 1200), random.lognormal(3, 0.25, 1200).round(2)
    return pd.DataFrame({"items": quantity, "price": price, "bill": quantity * price})


def often_zero(random):
    amounts = random.lognormal(4, 0.7, (1000, 3)) * (random.random((1000, 3)) < [1, 1, 0.6])
    return pd.DataFrame(amounts.round(2), columns=["food", "rent", "travel"])


@pytest.mark.parametrize("table", [orders, often_zero])
def test_stripes_and_heaps_are_no_clusters(table):
    verdicts = [whichk.choose_k(table(np.random.default_rng(seed))).verdict for seed in range(6)]
    assert "clear" not in verdicts and verdicts.count("no_clusters") >= 5


@seeds
def test_random_walks_are_one_group(seed):
    walks = np.random.default_rng(seed).normal(size=(300, 30)).cumsum(axis=1)
    assert whichk.choose_k(walks, metric="correlation").k == 1


@seeds
def test_ten_far_rows_are_a_cluster(seed):
    X = np.random.default_rng(seed).normal(size=(800, 4))
    X[:10] += 9
    assert whichk.choose_k(X).sizes.tolist() == [790, 10]


@pytest.mark.parametrize("width", [1, 3])
def test_many_rows_show_a_shallow_valley(width):
    random = np.random.default_rng(0)
    X = random.normal(size=(40_000, width))
    X[:, 0] += 2.7 * random.integers(2, size=40_000)
    assert whichk.choose_k(X).k == 2


def test_the_order_of_the_columns_changes_nothing():
    digits = datasets.load_digits(as_frame=True)
    table = digits.data[digits.target.isin([0, 4, 7])].iloc[:, 10:54]
    one, other = whichk.choose_k(table), whichk.choose_k(table.iloc[:, ::-1])
    assert one.k == other.k and adjusted_rand_score(one.labels, other.labels) > 0.99


@pytest.mark.parametrize("seed", range(4))
def test_segments_of_one_cloud_follow_its_long_axis_and_not_a_chance_ellipse(seed):
    X = np.random.default_rng(seed).normal(size=(2000, 3)) * [1, 5, 1]
    result = whichk.choose_k(X)
    assert result.k == 1 and adjusted_rand_score(result.at(2).labels, X[:, 1] > 0) > 0.8
