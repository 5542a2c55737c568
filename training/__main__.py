"""Rebuild the default rule's networks from simulations: python -m training [--cache FOLDER]

Seeds are fixed, but rounding differs between processors, so another machine gives networks that are as good
and not identical.
"""

import argparse
import json
import subprocess
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from training.cases import Case, make_case
from training.lessons import questions, teach_borders, teach_counts
from training.measuring import measured
from training.streams import STREAMS
from training.trials import FAMILIES, make_trial, teach_partitions
from whichk.select.network import WEIGHTS, Network, Networks

_NETWORKS = 2  # of counts; their mean is steadier than either, and a third adds next to nothing


def teach_k_means(cases: list[Case]) -> dict[str, list[Network]]:
    """The cases are used up, to make room."""
    random = np.random.default_rng(0)
    borders, asked = teach_borders(cases, random), []
    while cases:
        asked += questions(cases.pop(), borders, random)
    with ThreadPoolExecutor(_NETWORKS) as pool:
        counts = list(pool.map(partial(teach_counts, asked), random.spawn(_NETWORKS)))
    return {"borders": [borders], "counts": counts}


def save(networks: Networks, path: Path, record: dict[str, object]) -> None:
    def stored(network: Network) -> dict[str, object]:
        arrays = [network.low, network.high, *network.layers]
        packed = [(each.shape, b64encode(each.astype("<f2").tobytes()).decode()) for each in arrays]
        return {"inputs": network.inputs, "arrays": packed}

    document = record | {"networks": {name: list(map(stored, each)) for name, each in networks.items()}}
    path.write_text(json.dumps(document, separators=(",", ":")) + "\n")


def current_commit() -> str:
    """With "-dirty" if a tracked file has changed since."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    return subprocess.check_output(command, cwd=Path(__file__).parent, text=True).strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="keep the measured simulations in this folder")
    cache, commit = parser.parse_args().cache, current_commit()
    if cache:
        cache.mkdir(parents=True, exist_ok=True)
    threadpool_limits(1)
    cases = measured(make_case, [stream.sets for stream in STREAMS], cache)
    sets = {"counts": len(cases)}
    networks = teach_k_means(cases)
    trials = measured(partial(make_trial, networks=networks), list(FAMILIES.values()), cache)
    record = {"commit": commit, "sets": sets | {"partitions": len(trials)}}
    save(networks | teach_partitions(trials), WEIGHTS, record)


if __name__ == "__main__":
    main()
