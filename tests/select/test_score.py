"""The shipped networks are right, and as sure as they should be, on simulations that they never saw."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

import whichk
from training import lifelike, validation
from whichk.select import measures
from whichk.select.network import WEIGHTS, Inputs, shipped


@pytest.fixture(scope="module")
def sets():
    """Plain mixtures and single groups, then lifelike tables, on which the geometries must compete."""
    plain = [
        (X[:: len(X) // 1000 + 1], k) for name, X, k in validation.cases(50) if name != "digits" and k <= 14
    ]
    tables = (lifelike.cigars(np.random.default_rng([2030, seed])) for seed in range(12))
    tables = [*tables, *(lifelike.one_population(np.random.default_rng([2031, seed])) for seed in range(8))]
    return plain + [(X[:: len(X) // 700 + 1], labels.max() + 1) for X, labels in tables]


def passes(sets):
    results = [(whichk.choose_k(X), k) for X, k in sets]
    right = np.array([result.k == k for result, k in results])
    confidence = np.array([result.confidence for result, _ in results])
    return (
        right.mean() >= 0.85
        and abs(confidence.mean() - right.mean()) < 0.08
        and right[confidence > 0.85].mean() > 0.93
    )


def test_accuracy_and_calibration(sets):
    assert passes(sets)


@pytest.mark.parametrize("name", ["borders", "counts", "partitions", "calibration"])
def test_that_check_fails_if_a_networks_inputs_are_scrambled(sets, name, monkeypatch):
    def scrambled(network):
        first = network.layers[0]
        order = np.r_[np.random.default_rng(0).permutation(len(first) - 1), -1]
        return replace(network, layers=[first[order], *network.layers[1:]])

    networks = {**shipped(), name: list(map(scrambled, shipped()[name]))}
    monkeypatch.setattr(measures, "shipped", lambda: networks)
    assert not passes(sets[::2])


def test_a_network_refuses_inputs_in_another_order():
    network = shipped()["counts"][0]
    first, second, *rest = network.inputs
    assert network(Inputs.of(dict.fromkeys(network.inputs, 0), 2)).shape == (2, 3)
    with pytest.raises(RuntimeError, match="other inputs"):
        network(Inputs.of(dict.fromkeys([second, first, *rest], 0), 2))


def test_the_weights_record_the_commit_that_made_them():
    assert re.fullmatch("[0-9a-f]{12}", json.loads(WEIGHTS.read_text())["commit"])
