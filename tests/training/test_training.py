"""The training, end to end on a few simulations, and its cache."""

import multiprocessing
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

from training.__main__ import save, teach_k_means
from training.cases import make_case
from training.measuring import measured
from training.trials import make_trial, teach_partitions
from whichk.select.network import read_networks, shipped


def test_it_makes_networks_of_the_shipped_form(tmp_path):
    networks = teach_k_means(list(filter(None, (make_case((0, number)) for number in range(12)))))
    trials = list(filter(None, (make_trial((0, number), shipped()) for number in range(10))))
    save(networks | teach_partitions(trials), tmp_path / "weights.json", {})

    def form(networks):
        return {
            name: [(each.inputs, list(map(np.shape, each.layers))) for each in group]
            for name, group in networks.items()
        }

    assert form(read_networks(tmp_path / "weights.json")) == form(shipped())


@dataclass
class Made:
    value: int


def make(seed, first, rest):
    return Made(first if seed[1] % 100 == 0 else rest)


@pytest.mark.skipif(
    multiprocessing.get_start_method() != "fork", reason="workers cannot import a test module"
)
def test_the_cache_is_used_until_a_set_comes_out_otherwise(tmp_path):
    def total(first, rest):
        return sum(each.value for each in measured(partial(make, first=first, rest=rest), [200], tmp_path))

    assert [total(0, 1), total(0, 2), total(1, 2)] == [198, 198, 398]
