import gc
import pickle
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.mixture import GaussianMixture

import whichk
from tests.kmeans import naive
from whichk.cli import main
from whichk.describe.description import Description
from whichk.io.writers import write_labels
from whichk.kmeans import sampling
from whichk.prepare.summary import Moments
from whichk.rows import parts, sources

RULE = {"method": "calinski_harabasz", "k_max": 6}


def save(table, folder, form):
    path = folder / form
    if form.endswith(".parquet"):
        table.to_parquet(path, row_group_size=25_000)
    elif form.endswith(".jsonl"):
        table.to_json(path, orient="records", lines=True)
    elif "." in form:
        table.to_csv(path, index=False)
    else:
        path.mkdir()
        (path / "_SUCCESS").touch()
        for number, (start, stop) in {1: (0, 0), 2: (0, 9000), 9: (9000, 9003), 10: (9003, None)}.items():
            columns = table.columns[:: -1 if number == 9 else 1]
            save(table[columns].iloc[start:stop].reset_index(drop=True), path, f"part-{number}.{form}")
    return path


def written(result, path):
    write_labels(result.dataset.table, result.at(result.k).label_chunks(), path)
    return pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)


@pytest.fixture(scope="module")
def held(customers):
    return whichk.choose_k(customers, **RULE)


@pytest.mark.parametrize("form", ["t.parquet", "t.csv", "t.jsonl", "parquet", "csv"])
def test_a_streamed_table_agrees_with_one_in_memory(form, customers, held, stream, tmp_path):
    stream()
    result = whichk.choose_k(save(customers, tmp_path, form), **RULE)
    assert len(result.dataset.parts.sizes) > 2
    assert (result.k, result.n_rows, result.sweep.n_rows) == (4, 60_000, held.sweep.n_rows)
    assert (result.features, result.left_out) == (held.features, held.left_out)
    assert result.dataset.notes == held.dataset.notes
    assert result.strays.tolist() == [55_555]
    for ours, theirs in zip(result.dataset.encoder.steps, held.dataset.encoder.steps, strict=True):
        np.testing.assert_allclose([*vars(ours).values()], [*vars(theirs).values()], 1e-9)
    np.testing.assert_allclose(result.sweep.inertia, held.sweep.inertia, rtol=0.005)
    np.testing.assert_array_equal(result.labels, held.labels)
    for ours, theirs in zip(result.profile(), held.profile(), strict=True):
        assert (ours.size, ours.share, ours.categories) == (theirs.size, theirs.share, theirs.categories)
        assert ours.medians == pytest.approx(theirs.medians, rel=0.02, abs=50)
    out = written(result, tmp_path / ("out.csv" if "csv" in form else "out.parquet"))
    pd.testing.assert_frame_equal(out.drop(columns="cluster"), customers, check_dtype=False)
    np.testing.assert_array_equal(out["cluster"].fillna(-1), held.labels)


@pytest.mark.parametrize(
    "options",
    [
        {"gaps": "skip", "sample_weight": "region"},
        {"columns": ["score", "height"], "sample_weight": np.arange(60_000) % 3, "scale": "none"},
        {"metric": "cosine", "ignore": "income"},
        {"estimator": GaussianMixture(max_iter=5, tol=1), "k_min": 4, "k_max": 5},
    ],
)
def test_options_agree_too(options, customers, stream, tmp_path):
    expected = whichk.choose_k(customers, **RULE | options)
    stream()
    result = whichk.choose_k(path := save(customers, tmp_path, "t.parquet"), **RULE | options)
    assert (result.k, result.sweep.n_rows) == (expected.k, expected.sweep.n_rows)
    assert result.dataset.notes == expected.dataset.notes
    assert np.mean(result.labels == expected.labels) > 0.99
    np.testing.assert_array_equal(result.sizes, np.bincount(result.labels + 1)[1:])
    if "estimator" not in options:
        np.testing.assert_array_equal(result.predict(path), result.labels)


def test_pictures_take_the_fits_sizes(customers, held, stream, tmp_path):
    stream()
    result = whichk.choose_k(save(customers, tmp_path, "t.parquet"), **RULE)
    view = Description(result, [])
    assert not view.is_counted(5)
    np.testing.assert_allclose(view.profile(5).tally.weights, result.at(5).sizes, atol=30)


def test_late_cells_count(groups, stream, tmp_path):
    table = pd.DataFrame(groups[0].round(2), columns=["a", "b", "c"]).astype(str).assign(rare="0")
    table.loc[[31_000, 59_990], "a"] = "broken"
    table.loc[58_001, ["b", "rare"]] = "$1.50", "1"
    path = save(table, tmp_path, "t.csv")
    expected = whichk.choose_k(path, **RULE)
    stream()
    result = whichk.choose_k(path, **RULE)
    assert "(row 31001, 59991)" in " ".join(result.notes)
    assert (result.dataset.notes, result.left_out) == (expected.dataset.notes, {"rare": "two-valued flag"})
    assert written(result, tmp_path / "out.csv")["cluster"].tolist() == expected.labels.tolist()
    lines = path.read_text().splitlines()
    path.write_text("\n".join([*lines[:50_000], "1,2,3,4,5,6", *lines[50_000:]]))
    with pytest.raises(ValueError, match="Line 50001 of"):
        whichk.choose_k(path)


def test_order_does_not_matter_and_a_rare_last_cluster_is_found(groups, stream, tmp_path):
    stream()
    X = np.vstack([np.tile(groups[0], (3, 1))[np.argsort(np.tile(groups[1], 3))], groups[0][:12] + 300])
    np.save(tmp_path / "sorted.npy", X)
    np.save(tmp_path / "shuffled.npy", np.random.default_rng(0).permutation(X))
    first, second = (whichk.choose_k(tmp_path / f"{name}.npy", **RULE) for name in ("sorted", "shuffled"))
    assert first.k == second.k
    assert first.at(5).sizes.tolist() == second.at(5).sizes.tolist() == [72_000, 54_000, 36_000, 18_000, 12]
    np.testing.assert_allclose(first.sweep.inertia, second.sweep.inertia, rtol=0.005)
    assert first.at(5).profile()[-1].medians["x0"] == pytest.approx(300, abs=1)
    assert written(first, tmp_path / "out.csv").to_numpy() == pytest.approx(np.c_[X, first.labels])


@pytest.mark.parametrize("dtype", ["int16", ">f8", "float32"])
def test_memory_maps(dtype, groups, stream, tmp_path):
    X, weights = np.asfortranarray(groups[0] * 10).astype(dtype), np.arange(60_000) % 3
    np.save(tmp_path / "x.npy", X)
    expected = whichk.sweep(X, 6, sample_weight=weights)
    stream()
    sweep = whichk.sweep(mapped := np.load(tmp_path / "x.npy", mmap_mode="r"), 6, sample_weight=weights)
    assert sweep.rows.passes <= 4
    np.testing.assert_allclose(sweep.inertia, expected.inertia, rtol=0.005)
    np.testing.assert_array_equal(
        sweep.inertia, whichk.sweep(mapped, 6, sample_weight=weights, n_jobs=1).inertia
    )
    np.testing.assert_array_equal(sweep.labels(4), groups[1])
    result = whichk.choose_k(sweep, "calinski_harabasz")
    assert result.sizes.tolist() == [24_000, 18_000, 12_000, 6000]
    assert result.profile()[0].share == pytest.approx(0.4)


def test_options_that_need_all_rows_load_them_or_refuse(groups, stream, tmp_path, monkeypatch):
    stream()
    np.save(tmp_path / "x.npy", groups[0])
    mapped, options = np.load(tmp_path / "x.npy", mmap_mode="r"), {"search": "independent", "n_init": 1}
    assert whichk.sweep(mapped, 2, **options).inertia[1] == whichk.sweep(groups[0], 2, **options).inertia[1]
    monkeypatch.setattr(sources, "_MOST_LOADED", 1000)
    with pytest.raises(ValueError, match="needs all rows in memory"):
        whichk.sweep(mapped, 2, **options)


def test_a_bad_value_is_named_by_its_row(groups, stream, tmp_path):
    stream()
    np.save(tmp_path / "x.npy", np.where(np.arange(60_000)[:, None] == 51_234, np.nan, groups[0]))
    with pytest.raises(ValueError, match="NaN in row 51234"):
        whichk.choose_k(tmp_path / "x.npy", **RULE)


def test_an_overflowing_pool_is_cut_back(groups, monkeypatch):
    monkeypatch.setattr(sampling, "POOL_ROWS", 2000)
    monkeypatch.setattr(sampling, "_threshold", lambda *_: 0.0)
    sweep = whichk.sweep(groups[0], 4)
    assert all(len(pool.index) <= 2 * size for (size, _), pool in sweep.rows.pools.items())
    sample = sweep.sample(2000)
    np.testing.assert_allclose(np.bincount(sample.labels(4), sample.weights), sweep.sizes(4), rtol=0.02)


def test_moments_merge(groups):
    X, weights = groups[0][:1000] + 1e9, np.arange(1000.0)
    merged = Moments.of(X[:0], weights[:0])
    for part in (slice(0, 1), slice(1, 700), slice(700, None)):
        merged = merged.merged(Moments.of(X[part], weights[part]))
    np.testing.assert_allclose(merged.means, np.average(X, 0, weights), rtol=1e-14)
    np.testing.assert_allclose(merged.scales**2, np.cov(X.T, aweights=weights, ddof=0).diagonal(), rtol=1e-6)


def test_a_full_disk_only_costs_time_and_results_pickle(customers, held, stream, tmp_path, monkeypatch):
    stream()
    usage = parts.shutil.disk_usage(tmp_path)
    monkeypatch.setattr(parts.shutil, "disk_usage", lambda _: usage._replace(free=2_000_000))
    result = pickle.loads(pickle.dumps(whichk.choose_k(save(customers, tmp_path, "t.parquet"), **RULE)))
    np.testing.assert_array_equal(result.labels, held.labels)


def test_folders_that_cannot_be_one_table(customers, tmp_path, capsys):
    folder = save(customers[:9100], tmp_path, "parquet")
    with pytest.raises(SystemExit, match="2"):
        main([str(folder), "--labels", str(folder / "part-2.parquet")])
    assert "in the input folder" in capsys.readouterr().err
    with pytest.raises(ValueError, match="transposed"):
        whichk.choose_k(folder, transpose=True)
    save(customers[:50].drop(columns="score"), folder, "part-11.parquet")
    with pytest.raises(ValueError, match=r"part-11\.parquet lacks score"):
        whichk.choose_k(folder)
    save(customers[:50], folder, "other.csv")
    with pytest.raises(ValueError, match="both CSV and Parquet"):
        whichk.choose_k(folder)


@pytest.mark.parametrize("stage", ["Reading", "Fitting, pass 1", "Labelling"])
def test_an_interruption_leaves_nothing(stage, customers, stream, scratch, tmp_path):
    stream()
    path, out = save(customers, tmp_path, "t.csv"), tmp_path / "out.csv"

    def interrupt(now, done, total):
        if now == stage and done < total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        written(whichk.choose_k(path, progress=interrupt, **RULE), out)
    gc.collect()
    assert sorted(tmp_path.rglob("*")) == [scratch, path]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("number", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_while_writing_keeps_the_old_output(number, groups, scratch, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(scratch))
    (folder := tmp_path / "in").mkdir()
    for name in ("a.parquet", "b.parquet"):
        save(pd.DataFrame(np.tile(groups[0], (5, 1)), columns=list("abc")), folder, name)
    (out := tmp_path / "out.csv.gz").write_text("old")
    command = [sys.executable, "-m", "whichk", folder, "--method", "calinski_harabasz", "--labels", out]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(getattr(signal, number), signal.SIG_DFL)
    ) as process:
        while not list(tmp_path.glob(".whichk-*/*")):
            assert process.poll() is None
            time.sleep(0.005)
        process.send_signal(getattr(signal, number))
    assert process.returncode > 0
    assert out.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [folder, out, scratch]
    assert not list(scratch.iterdir())


def test_wide_rows_in_a_memory_map_fit_as_they_do_in_memory(tmp_path):
    X = naive.blobs(36_000, 120, 4, width=8).astype(np.float32)
    np.save(tmp_path / "wide.npy", X)
    sweep = whichk.sweep(np.load(tmp_path / "wide.npy", mmap_mode="r"), 4)
    assert sweep.rows.streamed
    assert sweep.inertia[3] == pytest.approx(whichk.sweep(X, 4).inertia[3], rel=1e-6)


@pytest.mark.parametrize("name", ["t.xlsx", "t.csv"])
def test_a_loaded_file_of_many_cells_is_streamed_whole(name, prepared, rng, tmp_path, monkeypatch):
    table, path = pd.DataFrame({"a": rng.normal(size=300).round(2), "b": "x\ny\nz"}), tmp_path / name
    if name == "t.xlsx":
        table.to_excel(path, index=False)
    else:
        path.write_text(table.to_csv(index=False).replace('"x\ny\nz"', '5" nail', 1))
    monkeypatch.setattr("whichk.io.sql.HELD_VALUES", 100)
    monkeypatch.setattr("whichk.io.splitting._PART_VALUES", 50)
    dataset = prepared(path)
    assert dataset.parts.streamed and dataset.sample.features[:, 0].tolist() == table.a.tolist()
