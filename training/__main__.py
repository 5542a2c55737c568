"""Rebuild the default rule's networks from simulations: python -m training

The networks that weigh the fits of k-means take about an hour on two cores, and 20 GB of memory. Those of
the contest read what these say, and take a quarter of an hour more; `--contest` rebuilds only them. Seeds are
fixed, but rounding differs between processors, so another machine gives networks that are as good and not
identical.
"""

import argparse
import json
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from training.cases import Case, make_case
from training.contests import SEEDS, make_trial, teach_contest
from training.lessons import questions, teach_borders, teach_ranking
from training.streams import STREAMS
from whichk.rules.auto.network import CONTEST_WEIGHTS, WEIGHTS, Network

RANKERS = 2  # their mean is steadier than either; a third adds next to nothing


def teach(cases: list[Case]) -> dict[str, list[Network]]:
    random = np.random.default_rng(0)
    borders = teach_borders(cases, random)
    asked = [question for case in cases for question in questions(case, borders, random)]
    with ThreadPoolExecutor(2) as pool:
        rankers = list(pool.map(partial(teach_ranking, asked), random.spawn(RANKERS)))
    return {"borders": [borders], "ranking": rankers}


def save(networks: dict[str, list[Network]], path: Path) -> None:
    def plain(values: np.ndarray) -> list:
        return values.astype(float).round(3).tolist()

    stored = {
        name: [
            {
                "inputs": each.inputs,
                "low": plain(each.low),
                "high": plain(each.high),
                "layers": list(map(plain, each.layers)),
            }
            for each in group
        ]
        for name, group in networks.items()
    }
    path.write_text(json.dumps(stored, separators=(",", ":")) + "\n")


def simulated(make: Callable[[tuple[int, int]], Any], seeds: list[tuple[int, int]]) -> list:
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        made = list(filter(None, pool.map(make, seeds, chunksize=20)))
    print(f"Learning from {len(made):,} of {len(seeds):,} data sets.")
    return made


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--contest", action="store_true", help="rebuild only the networks of the contest")
    threadpool_limits(1)
    if not parser.parse_args().contest:
        seeds = [(place, number) for place, stream in enumerate(STREAMS) for number in range(stream.sets)]
        save(teach(simulated(make_case, seeds)), WEIGHTS)
    save(teach_contest(simulated(make_trial, SEEDS)), CONTEST_WEIGHTS)


if __name__ == "__main__":
    main()
