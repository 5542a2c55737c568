import json
import os
import subprocess
import sys
from functools import partial
from itertools import pairwise

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import whichk
from whichk.cli import main

RULE = {"method": "calinski_harabasz", "k_max": 6}
CUTS = [0, 0, 5, 21_000, 21_000, 22_000, 40_000, 41_000, 50_000, 59_000, 60_000, 60_000]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def held(customers):
    return whichk.choose_k(customers, **RULE)


def uneven(array):
    return da.from_array(array, chunks=(tuple(np.diff(CUTS)), *array.shape[1:]))


def test_an_array_with_empty_and_uneven_chunks(client, groups, monkeypatch):
    monkeypatch.setattr("whichk.rows.dask_parts._RIDING_BYTES", 2000)
    X, weights = groups[0], np.arange(60_000) % 3
    expected = whichk.choose_k(X, sample_weight=weights, **RULE)
    result = whichk.choose_k(uneven(X), sample_weight=da.from_array(weights, 7000), **RULE)
    assert result.k == expected.k == 4
    np.testing.assert_allclose(result.sweep.inertia, expected.sweep.inertia, rtol=0.005)
    for labels in (result.labels, result.sweep.labels(4), result.predict(uneven(X))):
        assert labels.chunks == uneven(X).chunks[:1]
        np.testing.assert_array_equal(labels.compute(), expected.labels)
    np.testing.assert_array_equal(result.sizes, expected.sizes)


def test_a_frame(client, customers, held):
    frame = dd.from_map(lambda span: customers.iloc[slice(*span)], list(pairwise(CUTS)))
    result = whichk.choose_k(frame, **RULE)
    assert (result.k, result.left_out, result.dataset.notes) == (held.k, held.left_out, held.dataset.notes)
    np.testing.assert_allclose(result.sweep.inertia, held.sweep.inertia, rtol=0.005)
    assert frame.assign(cluster=result.labels)["cluster"].compute().tolist() == held.labels.tolist()
    assert [each.categories for each in result.profile()] == [each.categories for each in held.profile()]


def test_files_on_a_scheduler(client, customers, held, stream, tmp_path, capsys):
    stream()
    customers.to_parquet(path := tmp_path / "t.parquet", row_group_size=16_000)
    options = f"--method calinski_harabasz --max-k 6 --json --scheduler {client.scheduler.address}".split()
    with pytest.raises(SystemExit, match="0"):
        main([str(path), *options, "--labels", str(tmp_path / "out.csv")])
    np.testing.assert_allclose(json.loads(capsys.readouterr().out)["inertia"], held.sweep.inertia, rtol=0.005)
    np.testing.assert_array_equal(pd.read_csv(tmp_path / "out.csv")["cluster"].fillna(-1), held.labels)


def test_a_worker_killed_midway(client, customers, held, stream, tmp_path):
    stream()
    customers.to_csv(path := tmp_path / "t.csv", index=False)
    processes, killed, later = client.run(os.getpid), [], set()

    def kill_a_holder_of_parts(stage, done, total):
        if killed:
            later.add(stage)
        elif stage == "Fitting, pass 1":
            holdings = client.has_what().items()
            killed.append(next(worker for worker, keys in holdings if any("read-" in key for key in keys)))
            os.kill(processes[killed[0]], 9)

    result = whichk.choose_k(path, scheduler=client, progress=kill_a_holder_of_parts, **RULE)
    # A whole pass needs the lost parts, so it cannot end before the scheduler has dropped their worker.
    assert "Fitting, pass 2" in later
    assert killed[0] not in client.has_what()
    client.wait_for_workers(2, timeout=120)  # the other tests share the cluster
    assert result.k == held.k
    np.testing.assert_allclose(result.sweep.inertia, held.sweep.inertia, rtol=0.005)
    np.testing.assert_array_equal(result.labels, held.labels)


def test_without_a_cluster(groups):
    X = (groups[0] * 10).astype(np.int16)
    lazy = da.from_array(X, chunks=(25_000, 2))
    with dask.config.set(scheduler="threads"):
        sweep = whichk.sweep(lazy[lazy[:, 0] > -1000], 6)  # chunks of unknown size
        np.testing.assert_allclose(sweep.inertia, whichk.sweep(X, 6).inertia, rtol=0.005)
        np.testing.assert_array_equal(whichk.choose_k(sweep, "calinski_harabasz").labels.compute(), groups[1])


def test_refusals(groups):
    choose = partial(whichk.choose_k, **RULE)
    with dask.config.set(scheduler="threads"):
        with pytest.raises(ValueError, match="not negative"):
            choose(uneven(groups[0]), sample_weight=-da.ones(60_000))
        with pytest.raises(ValueError, match="no rows"):
            choose(dd.from_pandas(pd.DataFrame({"a": np.ones(0)})))
    with pytest.raises(ValueError, match="for files and folders"):
        choose(groups[0], scheduler="unused")


def test_without_the_extra_the_message_says_how_to_install_it(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b\n1,2\n3,5\n")
    code = "import sys; sys.modules['dask'] = None; from whichk.cli import main; main()"
    command = [sys.executable, "-c", code, path, "--scheduler", "unused"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "pip install 'whichk[dask]'" in done.stderr


@pytest.mark.parametrize("method", ["disk", "p2p"])
def test_after_a_shuffle_rows_carry_their_own_labels(method, client, groups):
    X, truth = groups[0][::20], groups[1][::20]
    table = pd.DataFrame(X, columns=list("abc")).assign(truth=truth, key=np.arange(len(X)) % 50)
    with dask.config.set(scheduler="threads" if method == "disk" else client):
        frame = dd.from_pandas(table, npartitions=6).merge(
            dd.from_pandas(table[:50][["key"]], 5), on="key", broadcast=False, shuffle_method=method
        )
        result = whichk.choose_k(frame, columns=list("abc"), **RULE)
        rows = result.labelled().compute()
        assert len(rows) == len(table) and (rows.cluster == rows.truth).all()
        with pytest.raises(ValueError, match=r"labelled\(\)"):
            result.labels  # noqa: B018
        assert result.sizes.tolist() == np.bincount(truth).tolist()


def test_labels_are_cut_like_a_filtered_parquet_frame(tmp_path, rng):
    table = pd.DataFrame(rng.random((1200, 10))).add_prefix("x").assign(x0=lambda t: t.x0 + 9 * (t.index % 3))
    dd.from_pandas(table, 12).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    frame = frame[frame.x9 > 0.3][["x0", "x1"]]
    labels = whichk.choose_k(frame, **RULE, scale="none").at(3).labels
    assert labels.chunks == (tuple((table.x9 > 0.3).groupby(table.index // 100).sum()),)
    assert (frame.compute().groupby(labels.compute()).x0.std() < 1).all()
