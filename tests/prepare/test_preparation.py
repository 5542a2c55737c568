import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import whichk
from whichk.prepare.encoding.steps import Log, Standardise
from whichk.prepare.gaps import nearest_on_present
from whichk.prepare.strays import find_strays, largest, squared_distances
from whichk.prepare.summary import Moments


def frame(values, names=("width", "mass", "speed")):
    return pd.DataFrame(values, columns=list(names))


def test_tables_are_standardised_and_arrays_are_not_even_copied(prepared, rng):
    values = rng.normal([5, 900, 0], [1, 80, 3], (200, 3))
    np.testing.assert_allclose(prepared(frame(values)).rows.X, (values - values.mean(0)) / values.std(0))
    np.testing.assert_array_equal(prepared(frame(values), scale="none").rows.X, values)
    np.testing.assert_allclose(prepared(values, scale="standard").rows.X, prepared(frame(values)).rows.X)
    for array in (values, np.tile(values, (300, 1)).astype(np.float32)):
        assert np.shares_memory(prepared(array).rows.X, array)
    assert "x1 holds 99" in prepared(values).notes[0]


def test_weights_equal_repeated_rows(prepared, rng):
    values, weights = rng.normal(size=(60, 3)), rng.integers(1, 5, 60)
    repeated = prepared(frame(values.repeat(weights, axis=0)))
    np.testing.assert_allclose(
        prepared(frame(values), weights).rows.X.repeat(weights, axis=0), repeated.rows.X
    )


def test_a_series_needs_both_numbered_names_and_comparable_ranges(prepared, rng):
    values = rng.normal(size=(200, 3))
    assert prepared(frame(values, ["x0", "x1", "x2"])).encoder.step(Standardise) is None
    assert prepared(frame(values)).encoder.step(Standardise)
    assert prepared(frame(values * [1, 100, 1], ["x0", "x1", "x2"])).encoder.step(Standardise)


def test_unit_vectors_and_principal_components_keep_their_scale(prepared, rng):
    values = rng.normal(size=(500, 10)) * np.geomspace(30, 1, 10)
    assert prepared(frame(values, [f"PC{i}" for i in range(10)])).encoder.step(Standardise) is None
    unit = values / np.linalg.norm(values, axis=1, keepdims=True)
    assert prepared(frame(unit, "abcdefghij")).encoder.step(Standardise) is None


def test_only_skewed_amounts_are_logged(prepared, rng):
    amounts = rng.lognormal(5, 1.2, 500)
    columns = {
        "spend": amounts,
        "mostly zero": amounts * (rng.random(500) < 0.3),
        "signed": rng.permutation(amounts) - 100,
        "far cluster": rng.normal(10, 1, 500) + 90 * (np.arange(500) < 30),
    }
    table = pd.DataFrame(columns)
    encoder = prepared(table).encoder
    assert (~np.isnan(encoder.step(Log).offsets)).tolist() == [True, False, False, False]
    np.testing.assert_allclose(encoder.restore(encoder.encode(table.to_numpy())), table, atol=1e-9)
    np.testing.assert_allclose(prepared(table * 1000.5).rows.X, prepared(table).rows.X, atol=1e-9)
    assert prepared(table, log=False).encoder.step(Log) is None
    assert prepared(table, scale="standard").encoder.step(Log) is None
    assert not np.isnan(prepared(table, log="far cluster").encoder.step(Log).offsets[3])
    with pytest.raises(ValueError, match="negative"):
        prepared(table, log="signed")


def test_chunks_are_prepared_like_the_whole(prepared, rng):
    values = rng.lognormal(size=(30_000, 3))
    encoder = prepared(frame(values)).encoder
    chunks = [encoder.encode(chunk) for chunk in np.array_split(values, 7)]
    np.testing.assert_array_equal(np.vstack(chunks), encoder.encode(values))


def test_gaps_are_filled_within_their_cluster(prepared, rng):
    values = rng.normal(size=(300, 3)) + 50 * (np.arange(300) % 2)[:, None]
    gappy = values.copy()
    gappy[:60, 0], gappy[299] = np.nan, np.nan
    dataset = prepared(frame(gappy), scale="none")
    assert np.abs(dataset.rows.X - values[:299]).max() < 10
    assert dataset.rows.n_rows == 299
    assert "Imputed 60 missing values in 60 rows from similar rows." in dataset.notes
    assert len(prepared(frame(gappy), gaps="skip").rows.X) == 239
    assert not np.isnan(prepared(gappy, gaps="impute").rows.X).any()
    assert np.isnan(gappy[0, 0])


def test_nearest_on_present_equals_the_obvious_way(rng):
    rows, points = rng.normal(1e9, 1, (200, 5)), rng.normal(1e9, 1, (7, 5))
    rows[:, 1:][rng.random((200, 4)) < 0.4] = np.nan
    expected = [np.nansum((points - row) ** 2, axis=1).argmin() for row in rows]
    assert nearest_on_present(rows, points).tolist() == expected


def test_a_repeated_placeholder_is_missing(prepared, rng):
    values = rng.normal(20, 3, (200, 3))
    values[:15, 1] = -999
    dataset = prepared(frame(values))
    assert np.abs(dataset.rows.X).max() < 4 and dataset.encoder.step(Standardise).means[1] == pytest.approx(
        20, abs=1
    )
    assert any("-999 in mass" in note for note in dataset.notes)


def test_cosine_gives_unit_rows_and_sparse_stays_sparse(prepared, rng):
    matrix = sparse.random_array((50, 30), density=0.3, rng=rng, format="csr")
    expected = matrix.toarray() / np.linalg.norm(matrix.toarray(), axis=1, keepdims=True)
    assert np.shares_memory(prepared(matrix).rows.X.data, matrix.data)
    np.testing.assert_allclose(prepared(matrix, metric="cosine").rows.X.toarray(), expected)
    np.testing.assert_allclose(prepared(matrix.toarray() * 1e200, metric="cosine").rows.X, expected)
    with pytest.raises(ValueError, match="dense"):
        _ = prepared(matrix, scale="standard").rows


def test_distances_equal_the_obvious_way(rng):
    rows, middle, factors = rng.normal(size=(40_000, 5)), rng.normal(size=5), rng.random(5)
    rows[30_000, 2] = np.nan
    expected = np.nansum(((rows - middle) * factors) ** 2, axis=1)
    np.testing.assert_allclose(squared_distances(rows, middle, factors), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("unit", [1e-25, 1, 1e25])
@pytest.mark.parametrize("n", [8, 150, 50_000])
def test_a_wild_cell_is_a_stray(n, unit, dtype, rng):
    rows = rng.normal(size=(n, 4))
    rows[3, 1] = 999_999_999
    assert find_strays((rows * unit).astype(dtype)).tolist() == [3]


def test_a_typo_is_set_aside_and_does_not_stretch_the_scale(prepared, rng):
    values = rng.normal([5, 900, 0], [1, 80, 3], (200, 3))
    values[7, 0] *= 10
    dataset = prepared(frame(values))
    assert dataset.row_filter.strays.tolist() == [7] and len(dataset.rows.X) == 199
    np.testing.assert_allclose(dataset.rows.X.std(axis=0), 1)
    assert len(prepared(frame(values), keep_strays=True).rows.X) == 200


@pytest.mark.parametrize(("n", "size"), [(40, 3), (1000, 5), (123_456, 12)])
def test_a_small_far_cluster_is_no_stray_even_beside_one(n, size, rng):
    rows = rng.normal(size=(n, 3))
    rows[:size] += 500
    assert find_strays(rows).tolist() == []
    rows[20, 0] = -1e9
    assert find_strays(rows).tolist() == [20]


def test_a_heavy_row_is_no_stray(rng):
    rows, weights = rng.normal(size=(500, 2)), np.ones(500)
    rows[0] = 1000
    assert find_strays(rows, weights).tolist() == [0]
    weights[0] = 30
    assert find_strays(rows, weights).tolist() == find_strays(rows, weights / 7).tolist() == []


@pytest.mark.parametrize("n", [12, 60, 2000])
@pytest.mark.parametrize("width", [1, 4])
def test_heavy_tails_seldom_have_strays(n, width, rng):
    draws = [lambda: rng.standard_t(2, (n, width)), lambda: rng.lognormal(0, 1.5, (n, width))]
    assert sum(len(find_strays(draw())) > 0 for draw in draws for _ in range(100)) <= 8


def test_tiny_and_repetitive_tables_have_no_strays():
    assert find_strays(np.array([[1.0], [2], [3], [10], [11], [100]])).tolist() == []
    assert find_strays(np.vstack([np.zeros((98, 2)), np.eye(2)])).tolist() == []


def test_wild_values_of_very_different_sizes_are_all_strays(prepared, rng):
    table = pd.DataFrame({"level": rng.normal(np.tile([16, 60], 32), 2), "age": rng.normal(40, 9, 64)})
    table.loc[:2, "level"] = [3e9, -2e20, 7e65]
    dataset = prepared(table)
    assert dataset.row_filter.strays.tolist() == [0, 1, 2]
    np.testing.assert_allclose(dataset.even.X.std(axis=0), 1)


def test_a_near_constant_column_does_not_become_huge(prepared, rng):
    errors = np.where(np.arange(2000) % 100 == 0, rng.uniform(4, 6, 2000), 0)
    table = pd.DataFrame({"errors": errors, "age": rng.normal(40, 9, 2000)})
    rows = prepared(table, keep_strays=True).even.X
    assert rows[errors > 0, 0].mean() == pytest.approx(10**0.5, rel=0.03)
    assert rows[:, 1].std() == pytest.approx(1)


@pytest.mark.parametrize("is_array", [False, True])
@pytest.mark.parametrize("levels", [2, 5, 1000])
def test_the_sample_of_a_small_table_ignores_the_order_of_rows_and_columns(levels, is_array, prepared, rng):
    # Every column holds the same values, so only their rows tell the columns apart.
    values = rng.permuted(np.tile(np.arange(4000.0) % levels * 0.37, (8, 1)), axis=1).T
    table, shuffled = frame(values, "abcdefgh"), frame(values, "abcdefgh").sample(frac=1, random_state=0)
    one, other = (
        prepared(each.to_numpy() if is_array else each).refit(rows=1500).sample.features
        for each in (table, shuffled.iloc[:, ::-1])
    )
    np.testing.assert_array_equal(one, other[:, ::-1])
    assert len(one) == 1500
    np.testing.assert_allclose(one.mean(axis=0), values.mean(axis=0), rtol=0.08)


def test_a_transposed_array_keeps_its_scale(prepared, rng):
    values = rng.normal([[5], [900], [0]], [[1], [80], [3]], (3, 200))
    np.testing.assert_array_equal(prepared(values, transpose=True).rows.X, values.T)


@pytest.mark.parametrize("shape", [(70_000, 3), (50, 900)])
def test_moments_equal_the_obvious_way(shape, rng):
    values, weights = rng.normal(1e6, 3, shape), rng.random(shape[0])
    values[rng.random(shape) < 0.1], values[:, 0], values[7] = np.nan, 0.1, 1e130
    moments = Moments.of(values, weights, without=np.array([7]))
    rest, weights = np.ma.masked_invalid(np.delete(values, 7, axis=0)), np.delete(weights, 7)
    means = np.ma.average(rest, axis=0, weights=weights)
    np.testing.assert_allclose(moments.means, means)
    spreads = np.sqrt(np.ma.average((rest - means) ** 2, axis=0, weights=weights))
    np.testing.assert_allclose(moments.scales, [1, *spreads[1:]])


@pytest.mark.parametrize("n_rows", [10, 65, 30_000])
def test_the_largest_are_those_of_a_full_sort(n_rows, rng):
    squares = rng.exponential(size=n_rows)
    np.testing.assert_array_equal(largest(squares, 64), np.sort(np.argsort(squares)[-64:]))


@pytest.mark.parametrize("dtype", [int, np.float32, np.float64])
@pytest.mark.parametrize("call", [whichk.sweep, whichk.choose_k])
def test_what_a_mask_hides_is_never_used(call, dtype, rng):
    values = rng.integers(1, 50, (40, 2)).astype(dtype)
    values[7, 0] = 999
    masked = np.ma.masked_equal(values, 999)
    with pytest.raises(ValueError, match="NaN in row 7"):
        call(masked)
    with pytest.raises(ValueError, match="weight of row 8 is nan"):
        call(values, sample_weight=masked[:, 0])
