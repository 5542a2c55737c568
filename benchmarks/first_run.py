"""The first run, with no kernel compiled yet: python -m benchmarks.first_run

Each figure is one whole process on a small table, with an empty cache folder of its own.
"""

import os
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import duration, print_header, print_row, python, timed
from benchmarks.workloads import blobs

_USUAL = """import sys, pandas, sklearn.cluster
X = pandas.read_csv(sys.argv[1])
[sklearn.cluster.KMeans(k).fit((X - X.mean()) / X.std()) for k in range(1, 21)]"""


def main() -> None:
    print_header("300×6", "first run", "second run")
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table.csv")
        np.savetxt(table, blobs(300, 6, 4), "%.4f", ",", header="a,b,c,d,e,f", comments="")
        runs = {
            "`whichk FILE`": python("-m", "whichk", table),
            "`whichk.choose_k`": python("-c", "import sys, whichk; whichk.choose_k(sys.argv[1])", table),
            "pandas and KMeans": python("-c", _USUAL, table),
        }
        for name, run in runs.items():
            os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=folder)
            print_row([name, *(duration(timed(run, 1)[0]) for _ in range(2))])


if __name__ == "__main__":
    main()
