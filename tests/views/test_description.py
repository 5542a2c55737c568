import re
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering
from sklearn.decomposition import PCA

import whichk
from whichk.cli import main
from whichk.describe import edits
from whichk.describe.answers import by_rule_and_range
from whichk.describe.colours import colour, inherited
from whichk.describe.command import command_for
from whichk.describe.description import Description
from whichk.describe.flags import in_python
from whichk.describe.medians import grouped_medians
from whichk.describe.plane import purity
from whichk.describe.whole_profile import whole_profile
from whichk.geometry import layout
from whichk.io.embedding import Embedder
from whichk.views.figures import Figures
from whichk.views.pages import Page

RANDOM = np.random.default_rng(0)


def clusters_at(result, k):
    page = Page(result, None, False, lambda *_: None)
    return page.clusters(page.view, k, False)


def sizes_at(result, k):
    found = re.findall(r'class="size">([\d,]+) row', clusters_at(result, k)["slots"]["cards"])
    return [int(text.replace(",", "")) for text in found]


@pytest.mark.parametrize("options", [{}, {"gaps": "skip"}, {"sample_weight": RANDOM.uniform(0, 3, 300)}])
def test_sizes_and_phrases_are_those_of_the_labels(table, options):
    result = whichk.choose_k(table, "chord", **options)
    view = Description(result, [30])
    for k in (1, 4, 9, 30):
        counted = np.bincount(result.at(k).labels + 1, options.get("sample_weight"))[1:]
        np.testing.assert_allclose(view.profile(k).tally.weights, counted)
        assert view.profile(k).phrases == [each.phrase for each in result.at(k).profile()]


def test_a_large_array_is_sampled_but_its_sizes_are_exact():
    result = whichk.choose_k(RANDOM.normal(size=(20_000, 4)), "chord")
    view = Description(result)
    assert len(view.plane.points) <= 3000 and view.sampled.startswith("a sample")
    np.testing.assert_array_equal(view.profile(11).tally.weights, result.at(11).sizes)


@pytest.mark.parametrize("gaps", ["impute", "skip"])
def test_sizes_are_exact_in_a_large_table_with_gaps_and_a_stray(gaps):
    X = RANDOM.normal(size=(6000, 3))
    X[::50, 0], X[7], X[9, 1] = np.nan, np.nan, 1e5
    weights = RANDOM.uniform(1, 2, 6000)
    result = whichk.choose_k(X, "chord", gaps=gaps, sample_weight=weights)
    assert len(result.strays) == 1
    counted = np.bincount(result.at(11).labels + 1, weights)[1:]
    np.testing.assert_allclose(Description(result).profile(11).tally.weights, counted)


@pytest.mark.parametrize("gaps", ["impute", "skip"])
def test_sizes_that_are_estimates_say_so(gaps):
    X = RANDOM.normal(size=(12_000, 3))
    X[::5, 0] = np.nan
    result = whichk.choose_k(X, "chord", gaps=gaps)
    found = re.findall(r'class="size">about ([\d,]+) row', clusters_at(result, 2)["slots"]["cards"])
    assert [int(text.replace(",", "")) for text in found] == pytest.approx(result.at(2).sizes, rel=0.08)


def test_the_sample_shows_equal_clusters_alike_and_keeps_a_tiny_one():
    centers = 30 * np.array([*np.ndindex(5, 4), (20, 20)])
    X = centers.repeat([5000] * 20 + [12], axis=0) + RANDOM.normal(size=(100_012, 2))
    view = Description(whichk.choose_k(X, "chord", k_max=21, keep_strays=True))
    *large, tiny = np.bincount(view.labels(21))
    assert max(large) < 1.6 * min(large) and tiny >= 6
    assert view.sample.weights.sum() == pytest.approx(len(X), rel=0.05)


@pytest.mark.parametrize("width", [5, 200])
def test_the_plane_is_that_of_the_first_two_components(width):
    X = RANDOM.normal(size=(300, width)) * [30, 20, *[1] * (width - 2)] + 1e4
    points = Description(whichk.choose_k(X, "chord", k_max=4)).plane.points
    expected = PCA(2, svd_solver="full").fit_transform(X)
    assert all(abs(np.corrcoef(points[:, i], expected[:, i])[0, 1]) > 0.9999 for i in (0, 1))


def test_colours_follow_clusters_and_not_their_numbers(result):
    assert inherited([0, 1], np.array([[0, 0.35, 0.25], [0.4, 0, 0]])) == [1, 0, 2]
    short, long = Description(result), Description(result, range(1, 51))
    for k in (2, 4, 11):
        assert short.colours(k) == long.colours(k)
        assert sorted(short.colours(k)) == sorted(map(colour, range(k)))


def test_no_colour_repeats():
    assert len(set(map(colour, range(220)))) == 220


def test_a_cluster_of_under_five_rows_is_not_described(table):
    result = whichk.choose_k(table[::5], "chord")
    clusters, small = clusters_at(result, 12), result.at(12).sizes < 5
    cards = clusters["slots"]["cards"].split('<li class="card"')[1:]
    assert small.any() and ["too few rows" in card for card in cards] == small.tolist()
    assert not any("<dd>" in card for card, hidden in zip(cards, small, strict=True) if hidden)
    cells = re.findall(r'data-n="(\d+)" class="(.*?)">(.*?)<', clusters["slots"]["table"])
    assert {(tint, text) for number, tint, text in cells if small[int(number)]} == {("t0", "-")}


def test_an_estimator_is_not_fitted_past_its_range(table):
    result = whichk.choose_k(table, "chord", estimator=AgglomerativeClustering(), k_max=6)
    assert Page(result, None, False, lambda *_: None).ks[-1] == 6 and result.round.sweep_with(8).ks[-1] == 8
    assert sizes_at(result, 6) == result.at(6).sizes.tolist()


def test_streamed_data_has_its_sizes_described(table, tmp_path):
    for i, part in enumerate([table[:150], table[150:]]):
        part.to_csv(tmp_path / f"{i}.csv", index=False)
    result = whichk.choose_k(tmp_path, "calinski_harabasz")
    assert sizes_at(result, 4) == result.at(4).sizes.tolist()


def test_sparse_data_is_described_as_it_is():
    X = sparse.kron(sparse.eye(3), sparse.csr_array(RANDOM.random((15, 2000)) < 0.3), "csr")
    result = whichk.choose_k(X, "chord", k_max=6)
    assert sizes_at(result, 3) == result.at(3).sizes.tolist()


def test_figures_from_a_sample_say_so_and_have_no_download():
    result = whichk.choose_k(RANDOM.normal(size=(12_000, 3)), "chord")
    clusters = clusters_at(result, 2)
    assert clusters["download"] is None and "come from a sample" in clusters["slots"]["table"]


def test_the_leading_columns_agree_with_the_whole_profile(result):
    view = Description(result)
    figures, profile = Figures(view), view.profile(9)
    whole, few = (
        {(line.column, line.figure): (line.texts, line.tints) for line in figures.lines(columns)}
        for columns in (whole_profile(profile), figures.leading(profile, 12))
    )
    assert len(few) >= 7
    for key, (texts, tints) in few.items():
        assert texts == whole[key][0]
        np.testing.assert_allclose(tints, whole[key][1], atol=0.02)


def test_a_column_of_dates_shows_its_median_day(table):
    days = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(300), "D")
    result = whichk.choose_k(table.assign(joined=days), "calinski_harabasz")
    assert len(re.findall(r'class="t0">2024-\d\d-\d\d<', clusters_at(result, 4)["slots"]["table"])) == 4


def test_outliers_are_those_of_the_clustering():
    result = whichk.choose_k(RANDOM.standard_t(3, (500, 3)), "chord", keep_strays=True)
    found = Description(result).outliers(3)
    assert found.any() and found.tolist() == result.at(3).outliers.tolist()


def test_one_shell_within_another_is_drawn_apart():
    directions = np.random.default_rng(0).normal(size=(900, 3))
    X = directions / np.linalg.norm(directions, axis=1, keepdims=True) * np.repeat([[1], [0.6]], 450, axis=0)
    view = Description(whichk.choose_k(X, geometry="connected", k_min=2, k_max=2))
    truth = np.repeat([0, 1], 450)
    assert purity(X[:, :2], truth) < 0.85 and purity(view.plane.points, truth) > 0.97


def test_the_layouts_kernel_equals_plain_python():
    points, near, far = RANDOM.normal(size=(20, 2)), *RANDOM.integers(20, size=(2, 20, 3))
    expected = points.copy()
    for place, i in np.ndindex(3, 20):
        step = expected[near[i, place]] - expected[i]
        expected[i] += 0.25 * step / (1 + step @ step)
        expected[near[i, place]] -= 0.25 * step / (1 + step @ step)
        for other in (far[i, place], (far[i, place] - i) % 20):
            step = expected[other] - expected[i]
            expected[i] -= 0.5 * step / ((0.05 + step @ step) * (1 + step @ step))
    layout.settle(points, near, far, 0.5)
    np.testing.assert_allclose(points, expected, atol=1e-5)


def test_a_logged_axis_has_ticks_in_the_columns_units():
    amounts = np.random.default_rng(0).lognormal(5, 2, 300)
    plane = Description(whichk.choose_k(pd.DataFrame({"spend": amounts}), "chord", log=["spend"])).plane
    places, values = np.transpose(plane.ticks(0))
    assert {100, 1000} <= set(values)
    assert [(plane.points[:, 0] < at).sum() for at in places] == [(amounts < value).sum() for value in values]


@pytest.mark.parametrize("options", [{"k_max": 8}, {"geometry": "round"}, {"min_share": 0.01}])
def test_a_range_that_stops_too_soon_is_never_sure(options):
    random = np.random.default_rng(0)
    X = np.repeat(random.normal(0, 40, (4, 1, 3)) + random.normal(0, 6, (4, 3, 3)), 30, axis=1).reshape(-1, 3)
    result = whichk.choose_k(X + random.normal(0, 0.3, X.shape), **options)
    answers = by_rule_and_range(result, Description(result, range(1, 51)).sweep)["auto"]
    assert answers[20].k == 12
    for top in range(2, 12):
        assert answers[top].k <= top and answers[top].verdict != "clear" and answers[top].cut_short
        assert answers[top].evidence[answers[top].k] < 0.5


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"geometry": "stretched", "missing": [98, -9, 97, 96, 95, "n/a"], "min_share": np.float64(0.02)},
        {"categories": "use"},
        {"k_max": 8, "k_min": 3, "random_state": 7, "gaps": "skip"},
        {"method": "second_difference", "columns": ["age", "visits"], "scale": "none", "keep_strays": True},
        {"method": "kneedle", "S": 2, "online": True, "measure": "log_inertia", "log": False, "header": True},
    ],
)
@pytest.mark.parametrize("rows", [slice(None), slice(None, None, 7)], ids=["all", "few"])
def test_the_command_gives_the_same_labels(table, options, rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table[rows].to_csv("it's a table.csv", index=False)
    result = whichk.choose_k("it's a table.csv", **options)
    view = Description(result, range(1, 41))
    for k in (6, 27):
        with pytest.raises(SystemExit, match="0"):
            main(shlex.split(command_for(result, k).text())[1:])
        labels = pd.read_csv("labelled.csv")["cluster"].fillna(-1).astype(int)
        np.testing.assert_array_equal(labels, whichk.Clustering(result, k).labels)
        np.testing.assert_array_equal(np.bincount(labels + 1)[1:], view.profile(k).tally.weights)


def test_data_in_memory_gets_a_line_of_python_without_the_data(table):
    weights = RANDOM.uniform(1, 2, 300).tolist()
    result = whichk.choose_k(table, "chord", sample_weight=weights, random_state=3)
    line = command_for(result, 25).text()
    assert "sample_weight=sample_weight" in line
    labels = eval(line, {"whichk": whichk, "data": table, "sample_weight": weights})["cluster"]
    np.testing.assert_array_equal(labels, result.at(25).labels)


def test_the_command_holds_no_path_address_or_vocabulary(result, file, monkeypatch):
    monkeypatch.chdir(file.anchor)
    options = {"text": "body", "per": "id", "feature_names": ["secret"], "scheduler": "tcp://secret:1"}
    encoder = replace(result.dataset.encoder, embedder=Embedder("body", str(file.parent)))
    dataset = replace(result.dataset)
    dataset.fitted = replace(result.dataset.fitted, encoder=encoder)
    other = replace(result, dataset=dataset, options=options | {"embedder": file.parent})
    assert command_for(other, 3).text() == (
        "whichk 'my table.csv' --text body --per id --feature-names NAMES.txt --scheduler ADDRESS "
        f"--embedder {file.parent.name} --seed 0 -k 3 --labels labelled.csv"
    )
    line = command_for(replace(other, options=other.options | {"n_init": 2}), 3).text()
    assert "feature_names=feature_names" in line and "secret" not in line and "/" not in line


@pytest.mark.parametrize("seed", range(10))
def test_grouped_medians_equal_those_of_repeated_rows(seed):
    random = np.random.default_rng(seed)
    values, labels, weights = (
        random.normal(size=(60, 3)).round(1),
        random.integers(4, size=60),
        random.integers(4, size=60),
    )
    values[random.random(values.shape) < 0.2] = np.nan
    expected = (
        pd.DataFrame(values.repeat(weights, axis=0))
        .groupby(labels.repeat(weights))
        .median()
        .reindex(range(5))
    )
    enough = pd.DataFrame(values).groupby(labels).count().reindex(range(5)) >= 5
    np.testing.assert_allclose(grouped_medians(values, labels, weights, 5), expected.where(enough))


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("Set 2 aside; --keep-strays does not.", "Set 2 aside; keep_strays=True does not."),
        ("If not, use --scale standard.", 'If not, use scale="standard".'),
        (
            "Add --per 'Customer ID'. Or --per id, or --text a.b.",
            'Add per="Customer ID". Or per="id", or text="a.b".',
        ),
        ("If not, use --decimal ','.", 'If not, use decimal=",".'),
        (
            "So; --no-header makes it data, and --sheet picks another.",
            "So; header=False makes it data, and sheet= picks another.",
        ),
        ("Add --ignore m_ae. Or --force.", 'Add ignore="m_ae". Or force=True.'),
        ("Try --max-k 40, --weights or a--b.", "Try k_max=40, sample_weight= or a--b."),
    ],
)
def test_flags_become_arguments(note, expected):
    assert in_python(note) == expected


def test_notes_name_arguments_in_python_and_flags_in_the_json(result):
    assert "keep_strays=True does not" in " ".join(result.notes) and "--" not in " ".join(result.notes)
    assert "--keep-strays does not" in " ".join(result.to_dict()["notes"])


def test_identical_rows_are_drawn_apart_around_their_place():
    places = np.array([[0.0, 0, 0], [9, 0, 9], [0, 9, 9]]).repeat([200, 100, 30], axis=0)
    view = Description(whichk.choose_k(places))
    dots, points = view.dots / view.plane.spans, view.plane.points / view.plane.spans
    assert len(np.unique(dots.round(3), axis=0)) == 330 and np.abs(dots - points).max() < 0.15
    widths = [np.ptp(dots[view.labels(3) == i, 0]) for i in range(3)]
    assert widths == sorted(widths, reverse=True) and widths[-1] > 0.06


@pytest.mark.parametrize("middle", [180, 0])
def test_places_across_the_date_line_stay_together(middle):
    random = np.random.default_rng(0)
    east = (middle + np.repeat([-9, 0, 9], 60) + random.normal(0, 1, 180) + 180) % 360 - 180
    places = pd.DataFrame({"latitude": random.normal(-17, 1, 180), "longitude": east})
    plane = Description(whichk.choose_k(places)).plane
    assert np.ptp(plane.points[:, 0]) < 30
    assert all(abs(value) <= 180 and (at - value) % 360 == 0 for at, value in plane.ticks(0))


def test_edits_leave_the_other_clusters_their_colours_and_the_map_as_it_was(result):
    view, once = Description(result, k=6), edits.merged(result, 6, 0, 1)
    for findings in (once, edits.divided(once, 5, 4, 2)):
        k = findings.edited.k
        edited, alone = view.after(findings), Description(findings, k=k)
        before, after = (
            np.array(each.colours(each.shown))[each.labels(each.shown)] for each in (view, edited)
        )
        assert (before == after)[np.isin(view.labels(6), [2, 3, 4])].all() and len(set(after)) == k
        assert alone.colours(k) == edited.colours(k) and (alone.dots == view.dots).all()
