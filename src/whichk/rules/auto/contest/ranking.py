"""From the candidates' criteria to a winner, and to the probability of each k."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whichk.rules.auto.contest.candidates import ROUND, Candidates
from whichk.rules.auto.network import Inputs, Network

NONE, RIGHT, WRONG = range(3)  # the outputs of the network that judges the winner
_SAME_K = 0.5  # what the right count is worth, beside an adjusted Rand index of 1
# The simulations hold many more close calls than real tables do. This power of the odds was set on real ones.
_SHARPNESS = 1.4
# A plainer kind of cluster wins unless another is expected to be this much better.
_HEAD_STARTS = {
    ROUND: 0.03,
    "shared": 0.015,
    "narrowed": 0.015,
    "plain": 0.01,
    "mutual": 0.01,
    "whitened": 0.005,
}


@dataclass(frozen=True)
class Ranking:
    """Each array has one item for each candidate."""

    ks: np.ndarray
    odds: np.ndarray  # that it is the true partition, if there are clusters
    agreement: np.ndarray  # its expected adjusted Rand index with the true partition
    merit: np.ndarray

    @classmethod
    def of(
        cls, candidates: Candidates, inputs: Inputs, networks: Sequence[Network], entered: np.ndarray
    ) -> "Ranking":
        """Only the `entered` candidates compete."""
        scores = np.mean([network(inputs)[:, 0] for network in networks], axis=0)
        odds = _softmax(np.where(entered, scores, -np.inf))
        ks, agreement = candidates.ks, np.einsum("ij,j->i", candidates.agreement, odds)
        merit = (
            agreement
            + _SAME_K * np.bincount(ks, odds)[ks]
            + [_HEAD_STARTS.get(name, 0) for name in candidates.variants]
        )
        return cls(ks, odds, agreement, np.where(entered, merit, -np.inf))

    @property
    def winner(self) -> int:
        return int(self.merit.argmax())

    def winner_inputs(self, inputs: Inputs) -> Inputs:
        """The winner's own criteria, and how clearly it won."""
        winner, by_k = self.winner, np.bincount(self.ks, self.odds)
        own = by_k[self.ks[winner]]
        columns = dict(zip(inputs.names, inputs.rows[winner], strict=True)) | {
            "odds_of_k": np.log((own + 1e-3) / (1 - own + 1e-3)),
            "spread_of_k": -by_k @ np.log(by_k + 1e-12),
            "expected_disagreement": np.log(1.01 - self.agreement[winner]),
        }
        return Inputs.of(columns, 1)

    def probabilities(self, inputs: Inputs, networks: Sequence[Network]) -> np.ndarray:
        """Of each k from 1. The winner's k is the likeliest of those above 1."""
        judged = np.mean([_softmax(network(self.winner_inputs(inputs))[0]) for network in networks], axis=0)
        right, wrong = judged[[RIGHT, WRONG]] ** _SHARPNESS + 1e-300
        judged[[RIGHT, WRONG]] = judged[[RIGHT, WRONG]].sum() * np.array([right, wrong]) / (right + wrong)
        k, by_k = self.ks[self.winner], np.bincount(self.ks, self.odds + 1e-9, minlength=4)
        by_k[k] = 0
        by_k[k + 1 if k == 2 else k - 1] += 1e-9
        by_k *= judged[WRONG] / by_k.sum()
        by_k[1], by_k[k] = judged[NONE], judged[RIGHT]
        # A k that now looks likelier than the one that beat it cannot be told from it, so they share alike.
        tied = [k]
        for rival in np.argsort(-by_k):
            if rival > 1 and rival != k and by_k[rival] > by_k[tied].mean():
                tied.append(rival)
        by_k[tied] = by_k[tied].mean()
        return by_k[1:]


def _softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max())
    return odds / odds.sum()
