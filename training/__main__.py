"""Rebuild the default rule's networks from simulations: python -m training

It takes about an hour on two cores and 20 GB of memory. Seeds are fixed, but rounding differs between
processors, so another machine gives networks that are as good and not identical.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from training.cases import Case, make_case
from training.lessons import questions, teach_borders, teach_ranking
from training.streams import STREAMS
from whichk.rules.auto.network import WEIGHTS, Network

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    seeds = [(place, number) for place, stream in enumerate(STREAMS) for number in range(stream.sets)]
    threadpool_limits(1)
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        cases = list(filter(None, pool.map(make_case, seeds, chunksize=20)))
    print(f"{len(cases):,} of {len(seeds):,} data sets have a right answer. Learning from them.")
    save(teach(cases), options.out)


if __name__ == "__main__":
    main()
