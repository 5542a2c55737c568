"""What it costs to describe clusters, and to embed texts: python -m benchmarks.describing"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import whichk
from benchmarks.timing import duration, print_header, print_row, timed
from benchmarks.workloads import blobs
from whichk.compute.threads import Run
from whichk.io.embedding import DEFAULT_MODEL, SentenceModel

WORDS = [
    "my",
    "card",
    "payment",
    "was",
    "declined",
    "at",
    "the",
    "shop",
    "and",
    "I",
    "need",
    "a",
    "refund",
    "for",
    "the",
    "late",
    "transfer",
    "fee",
    "since",
    "last",
    "week",
]


def described(data: object) -> tuple[float, float]:
    """The seconds that `choose_k` takes, and then the whole profile with stability."""
    began = time.perf_counter()
    result = whichk.choose_k(data)
    chosen = time.perf_counter()
    result.profile_table()
    return chosen - began, time.perf_counter() - chosen


def profiles() -> None:
    X = blobs(1_000_000, 16, 8)
    frame = pd.DataFrame(X).add_prefix("m").assign(region=pd.Categorical(np.arange(len(X)) % 5))
    print_header("1,000,000×16", "choose_k", "profile and stability", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        frame.to_parquet(path := Path(folder) / "rows.parquet")
        for name, data in {"array": X, "frame": frame, "Parquet file": path}.items():
            choosing, describing = np.min([described(data) for _ in range(3)], axis=0)
            print_row([name, duration(choosing), duration(describing), f"{describing / choosing:.2f}"])


def texts() -> None:
    os.environ["WHICHK_CACHE_DIR"] = ""
    random, run = np.random.default_rng(0), Run.of()
    rows = [" ".join(random.choice(WORDS, length)) for length in random.integers(6, 18, 20_000)]
    alone = timed(lambda: SentenceModel(DEFAULT_MODEL, True).embed(rows, run), runs=1)[0]
    whole = timed(lambda: whichk.choose_k(pd.DataFrame({"body": rows}), text="body").profile(), runs=1)[0]
    print_header("texts", "the embedder alone", "choose_k and the profile", "ratio")
    print_row([f"{len(rows):,}", duration(alone), duration(whole), f"{whole / alone:.2f}"])


if __name__ == "__main__":
    profiles()
    print()
    texts()
