"""From criteria to each partition's merit, and through one calibration to the probability of each k."""

from dataclasses import dataclass

import numpy as np

from whichk.select.network import Inputs, Network, log_odds, mean_output, sigmoid, softmax

NONE, SHARPNESS, PROMISE = range(3)  # the outputs of the calibration: log odds, a logarithm, log odds
_SAME_K = 0.5  # what the right count is worth, beside an adjusted Rand index of 1


@dataclass(frozen=True)
class Ranking:
    """Each array has one item for each partition."""

    ks: np.ndarray
    inputs: Inputs
    odds: np.ndarray  # that it is the true partition, if there are clusters
    merit: np.ndarray  # how well it is expected to agree with the true partition, and with its count

    @classmethod
    def of(
        cls,
        ks: np.ndarray,
        agreement: np.ndarray,
        inputs: Inputs,
        networks: list[Network],
        entered: np.ndarray,
    ) -> "Ranking":
        """Only the `entered` partitions compete."""
        odds = softmax(np.where(entered, mean_output(networks, inputs)[:, 0], -np.inf))
        merit = np.einsum("ij,j->i", agreement, odds) + _SAME_K * np.bincount(ks, odds)[ks]
        return cls(ks, inputs, odds, np.where(entered, merit, -np.inf))

    @property
    def merit_by_k(self) -> np.ndarray:
        """That of the best partition at each k from 1."""
        best = np.full(self.ks.max(), -np.inf)
        np.maximum.at(best, self.ks - 1, self.merit)
        return best

    @property
    def calibration_inputs(self) -> Inputs:
        """The best partition's own criteria, and how clearly it is the best."""
        best, by_k = self.merit.argmax(), np.bincount(self.ks, self.odds)
        columns = dict(zip(self.inputs.names, self.inputs.rows[best], strict=True)) | {
            "odds_of_k": log_odds(by_k[self.ks[best]], 1e-3),
            "spread_of_k": -by_k @ np.log(by_k + 1e-12),
            "shortfall": np.log(1.01 + _SAME_K - self.merit[best]),
        }
        return Inputs.of(columns, 1)

    def calibrated(self, networks: list[Network]) -> tuple[np.ndarray, float]:
        """The probability of each k from 1, and the promise of the best partition."""
        [outputs] = mean_output(networks, self.calibration_inputs)
        none, counts = sigmoid(outputs[NONE]), softmax(np.exp(outputs[SHARPNESS]) * self.merit_by_k[1:])
        return np.r_[none, (1 - none) * counts], float(sigmoid(outputs[PROMISE]))
