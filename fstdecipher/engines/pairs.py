"""Expected counts over the cipher's bigram counts, at a cost that does not grow with its length.

Each distinct pair of codes is a two-symbol acceptor weighted by its count N. With the joint distribution B of
plaintext pairs and T[code, word] = P(code | word), the pairs' probabilities are Z = T B T', and with R = N / Z
the expected counts are T * (R T B' + R' T B).
"""

import numpy as np
from scipy import sparse

from fstdecipher.arrays import Floats
from fstdecipher.channel.table import Channel
from fstdecipher.compiled import kernel
from fstdecipher.engines.interface import Expectation
from fstdecipher.engines.rows import Rows, add_row, row_dot
from fstdecipher.lm.marginals import PairModel
from fstdecipher.workers import cores, on_all_cores

_BLAS_ADVANTAGE = 25  # multiplications that a dense product does in the time of one sparse one
_TINY = 1e-200


class PairCounter:
    """Uses matrix products while the channel is dense, and walks its arcs once pruning has thinned it."""

    def __init__(self, source: PairModel, pairs: sparse.csr_array) -> None:
        self._source, self._pairs = source, pairs.tocoo()
        self._joint: Floats | None = None
        self._sides = [
            (Rows.of(pairs), Rows.of(source.listed), source.left, source.right),
            (Rows.of(pairs.T), Rows.of(source.listed.T), source.right, source.left),
        ]
        self._word_cost = np.sum([np.diff(side[1].starts) for side in self._sides], axis=0)
        self._code_cost = np.sum([np.diff(side[0].starts) for side in self._sides], axis=0)

    def __call__(self, channel: Channel) -> Expectation:
        codes, words = channel.shape
        sparse_cost = 2 * (self._word_cost[channel.words].sum() + self._code_cost @ np.diff(channel.starts))
        dense_cost = codes * words * (2 * words + 3 * codes) / _BLAS_ADVANTAGE
        return self.by_products(channel) if dense_cost < sparse_cost else self.by_arcs(channel)

    def by_products(self, channel: Channel) -> Expectation:
        if self._joint is None:
            self._joint = self._source.dense()
        table, pairs = channel.dense(), self._pairs
        then = table @ self._joint
        probs = np.maximum((then @ table.T)[pairs.coords], _TINY)
        ratios = np.zeros(pairs.shape)
        ratios[pairs.coords] = pairs.data / probs
        gradient = (ratios @ table) @ self._joint.T + ratios.T @ then
        return Expectation(channel.probs * gradient[channel.codes, channel.words], float(pairs.data @ np.log(probs)))

    def by_arcs(self, channel: Channel) -> Expectation:
        arcs = Rows(channel.starts, channel.words.view(np.uint32), channel.probs)
        counts, log_likelihoods = np.zeros(len(channel.probs)), np.zeros(channel.shape[0])

        shares = cores()

        def count_share(core: int) -> None:
            for side in self._sides:
                _count_one_side(arcs, *side, core, shares, counts, log_likelihoods)

        on_all_cores(count_share, range(shares))
        return Expectation(counts, float(log_likelihoods.sum()) / 2)


@kernel
def _count_one_side(
    arcs: Rows,
    pairs: Rows,
    listed: Rows,
    own: Floats,
    other: Floats,
    first: int,
    step: int,
    counts: Floats,
    log_likelihoods: Floats,
) -> None:
    """Add what each code's arcs earn from its neighbours on one side. A code writes only to its own arcs."""
    beside, pull = np.empty(len(own)), np.empty(len(own))
    for code in range(first, len(arcs.starts) - 1, step):
        # beside[w] = P(this code, and the word w next to it)
        backed_off = row_dot(arcs, code, own)
        for word in range(len(own)):
            beside[word], pull[word] = backed_off * other[word], 0.0
        for arc in range(arcs.starts[code], arcs.starts[code + 1]):
            add_row(listed, arcs.columns[arc], arcs.values[arc], beside)

        for pair in range(pairs.starts[code], pairs.starts[code + 1]):
            prob = max(row_dot(arcs, pairs.columns[pair], beside), _TINY)
            log_likelihoods[code] += pairs.values[pair] * np.log(prob)
            add_row(arcs, pairs.columns[pair], pairs.values[pair] / prob, pull)

        pulled = 0.0
        for word in range(len(own)):
            pulled += pull[word] * other[word]
        for arc in range(arcs.starts[code], arcs.starts[code + 1]):
            word = arcs.columns[arc]
            counts[arc] += arcs.values[arc] * max(row_dot(listed, word, pull) + own[word] * pulled, 0.0)
