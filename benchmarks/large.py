"""Data that outgrows memory: a streamed Parquet file, a sparse race, and what moves on a cluster.

python -m benchmarks.large [--quick] [files] [sparse] [cluster]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

import whichk
from benchmarks.timing import duration, print_header, print_row, timed

COLUMNS = ["age", "depth", "height", "length", "mass", "score", "speed", "width"]
K_MAX = 20
# Each runs in a process of its own, and prints k and the seconds that choosing it took.
TIMED = """
import sys, time, numpy, whichk
path = sys.argv[1]
data = {load}
whichk.choose_k(numpy.random.rand(60_000, 8), {method!r})
began = time.perf_counter()
print(whichk.choose_k(data, {method!r}).k, time.perf_counter() - began)
"""
FRAME = "__import__('pandas').read_parquet(path)"
LOADS = {"streamed": "path", "frame": FRAME, "array": f"numpy.ascontiguousarray({FRAME})"}


def topic_matrix(n_rows, n_words, n_topics=12, strength=0.3, length=60):
    """TF-IDF of documents that mix one topic with common words, both by Zipf's law, and their topics."""
    from sklearn.feature_extraction.text import TfidfTransformer

    random = np.random.default_rng(0)
    odds = np.cumsum(1 / np.arange(1, n_words + 1))
    ranks = np.searchsorted(odds, random.random((n_rows, length)) * odds[-1])
    topics = random.choice(n_topics, n_rows, p=random.dirichlet(np.full(n_topics, 6)))
    vocabularies = np.array([random.permutation(n_words) for _ in range(n_topics)])
    on_topic = random.random(ranks.shape) < strength * random.uniform(0.5, 1.5, (n_rows, 1))
    words = np.where(on_topic, vocabularies[topics[:, None], ranks], ranks).astype(np.int32)
    places = np.arange(n_rows, dtype=np.int32).repeat(length), words.ravel()
    counts = sparse.csr_array((np.ones(words.size), places), (n_rows, n_words))
    return TfidfTransformer().fit_transform(counts), topics


def noise_matrix(n_rows, n_columns, length=60):
    random = np.random.default_rng(0)
    return sparse.random_array((n_rows, n_columns), density=length / n_columns, format="csr", rng=random)


def write_parquet(path, n_rows):
    """Six Gaussian clusters, in row groups of a million as pandas writes them."""
    import pyarrow as pa
    from pyarrow import parquet

    random = np.random.default_rng(0)
    centers = random.normal(size=(6, len(COLUMNS))) * 6
    with parquet.ParquetWriter(path, pa.schema((name, pa.float64()) for name in COLUMNS)) as writer:
        for start in range(0, n_rows, 10**6):
            rows = random.normal(centers[random.integers(6, size=min(10**6, n_rows - start))])
            writer.write_table(pa.table(list(rows.T), COLUMNS))
    return path


def measured(*arguments):
    """What Python prints with these arguments, its seconds, and its peak resident megabytes."""
    # A child starts with its parent's peak, so a small process in between does the measuring.
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command, began = [sys.executable, "-c", launcher, sys.executable, *arguments], time.perf_counter()
    printed, peak = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return printed, time.perf_counter() - began, int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6


def files(folder, quick, method):
    print_header(
        "rows", "k", "streamed", "as a frame", "as an array", "command with labels", "its peak memory"
    )
    for n_rows in (200_000,) if quick else (2_000_000, 5_000_000, 20_000_000):
        path = write_parquet(folder / "rows.parquet", n_rows)
        runs = [
            measured("-c", TIMED.format(load=load, method=method), path)[0].split() for load in LOADS.values()
        ]
        options = "--method", method, "--json", "--labels", folder / "labels.parquet"
        printed, seconds, peak = measured("-m", "whichk", path, *options)
        ks = sorted({str(json.loads(printed)["k"]), *(k for k, _ in runs)})
        times = [duration(float(seconds)) for _, seconds in runs]
        print_row([f"{n_rows:,}", ", ".join(ks), *times, duration(seconds), f"{peak:.0f} MB"])


def race(folder, quick, method):
    from sklearn.cluster import KMeans

    shape = (5000, 2500) if quick else (100_000, 50_000)
    print_header("matrix", "whichk", "KMeans, one start", "times faster", "inertia ratio: mean, worst k")
    for name, X in {"topics": topic_matrix(*shape)[0], "noise": noise_matrix(*shape)}.items():
        whichk.sweep(X[:2000], 3)
        ours, sweep = timed(lambda X=X: whichk.sweep(X, K_MAX))
        theirs, inertia = timed(
            lambda X=X: [KMeans(k, n_init=1, random_state=0).fit(X).inertia_ for k in range(1, K_MAX + 1)], 1
        )
        ratios = (sweep.inertia / inertia)[1:]
        quality = f"{ratios.mean():.4f}, {ratios.max():.4f}"
        print_row([name, duration(ours), duration(theirs), f"{theirs / ours:.1f}", quality])


def loopback_bytes():
    import psutil

    counters = psutil.net_io_counters(pernic=True)
    return sum(counters[name].bytes_sent for name in ("lo", "lo0") if name in counters)


def cluster(folder, quick, method):
    """All traffic on the loopback interface counts, Dask's own included. Run nothing else meanwhile."""
    from distributed import Client, LocalCluster

    print_header("rows", "numbers", "parts", "passes", "bytes moved", "for the labels")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as workers, Client(workers) as client:
        for n_rows in (200_000,) if quick else (5_000_000, 20_000_000):
            path, passes = write_parquet(folder / "rows.parquet", n_rows), []

            def note(stage, done, total, passes=passes):
                if done == total and stage not in ("Searching", "Fitting all rows"):
                    passes.append(stage.split(",")[0].lower())

            began = loopback_bytes()
            result = whichk.choose_k(path, method, scheduler=client, progress=note)
            chosen, stages = loopback_bytes(), ", ".join(passes)
            assert len(result.labels) == n_rows
            sizes = n_rows * len(COLUMNS) * 8, chosen - began, loopback_bytes() - chosen
            numbers, moved, labels = (f"{size / 1e6:,.0f} MB" for size in sizes)
            print_row([f"{n_rows:,}", numbers, len(result.dataset.parts.sizes), stages, moved, labels])


def main():
    cases = {"files": files, "sparse": race, "cluster": cluster}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(cases))
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--method", default="auto")
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores")
    with TemporaryDirectory() as folder:
        for name in arguments.cases or cases:
            print()
            cases[name](Path(folder), arguments.quick, arguments.method)


if __name__ == "__main__":
    main()
