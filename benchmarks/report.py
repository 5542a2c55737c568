"""The size of the report, and the time that it adds to `choose_k`.

python -m benchmarks.report [--quick]
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import whichk
from benchmarks.timing import duration, print_header, print_row


def blobs(n_rows, n_columns):
    rng = np.random.default_rng(0)
    centers = rng.normal(0, 4, (8, n_columns))
    return centers[rng.integers(len(centers), size=n_rows)] + rng.normal(size=(n_rows, n_columns))


def measure(X, path, **options):
    """A result keeps the further fits that its report needed, so each run starts from the data."""
    start = time.perf_counter()
    result = whichk.choose_k(X, **options)
    chosen = time.perf_counter()
    result.report(path)
    return chosen - start, time.perf_counter() - chosen


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="30,000 rows instead of 1,000,000")
    X = blobs(30_000 if parser.parse_args().quick else 1_000_000, 16)
    with_gaps = X.copy()
    with_gaps[::1000, 0] = np.nan
    stretched = blobs(20_000, 40) @ np.random.default_rng(1).normal(size=(40, 40))
    stretched[np.random.default_rng(2).random(stretched.shape) < 0.05] = np.nan
    cases = {
        "complete": (X, {}),
        "a gap in 1 row of 1,000": (with_gaps, {"gaps": "impute"}),
        "connected clusters": (X, {"geometry": "connected"}),
        "stretched clusters, 5% gaps": (stretched, {"geometry": "stretched", "gaps": "impute"}),
    }
    print_header("data", "choose_k", "the report adds", "size")
    with TemporaryDirectory() as folder:
        path = Path(folder) / "report.html"
        measure(X[:20_000], path)  # loads the kernels
        for name, (data, options) in cases.items():
            seconds = np.min([measure(data, path, **options) for _ in range(2)], axis=0)
            size = f"{path.stat().st_size / 1e6:.1f} MB"
            print_row([f"{len(data):,} x {data.shape[1]}, {name}", *map(duration, seconds), size])


if __name__ == "__main__":
    main()
