"""Codes compete for words: posteriors of a one-to-one key, by belief propagation."""

from itertools import pairwise

import numpy as np

from fstdecipher.arrays import Floats, Ints, group_starts
from fstdecipher.compiled import kernel
from fstdecipher.workers import cores, on_all_cores

_SWEEPS = 12


def competing_scores(words: Ints, scores: Floats, unmatched: Floats, sharing: Floats) -> Floats:
    """Lower each score by what the other codes would lose in giving up its word.

    `words` and `scores` have the shape (codes, candidates). A code may take none of them, for the score
    `unmatched`, or share one with another code, for the log odds `sharing`. A softmax over a row of the
    result and `unmatched` gives that code's posteriors.
    """
    codes, length = words.shape
    by_code = np.arange(words.size), np.arange(codes + 1) * length, unmatched
    word_starts = group_starts(words.ravel(), 0)
    by_word = np.argsort(words.ravel(), kind="stable"), word_starts, np.zeros(len(word_starts) - 1)
    flat, prices = scores.ravel(), np.zeros(words.size)
    for _ in range(_SWEEPS):
        bids = flat - _rivals(flat - prices, *by_code)
        prices = (prices + np.minimum(_rivals(bids, *by_word), -sharing.ravel())) / 2
    return scores - prices.reshape(words.shape)


def _rivals(values: Floats, members: Ints, starts: Ints, outsider: Floats) -> Floats:
    """For each value, the log-sum-exp of the others in its group and of the group's outsider."""
    rivals, cuts = np.empty(len(values)), np.searchsorted(starts, np.linspace(0, starts[-1], cores() + 1))
    on_all_cores(
        lambda groups: _fill_rivals(values, members, starts, outsider, groups, rivals), pairwise(cuts.tolist())
    )
    return rivals


@kernel
def _fill_rivals(
    values: Floats, members: Ints, starts: Ints, outsider: Floats, groups: tuple[int, int], rivals: Floats
) -> None:
    for group in range(groups[0], groups[1]):
        # The leader is summed apart, since subtracting it from the total would leave only rounding error.
        leader, second = -1, outsider[group]
        for member in members[starts[group] : starts[group + 1]]:
            if leader < 0:
                leader = member
            else:
                second = max(second, min(values[member], values[leader]))
                leader = member if values[member] > values[leader] else leader
        if leader < 0:
            continue
        rest = np.exp(outsider[group] - second)
        for member in members[starts[group] : starts[group + 1]]:
            if member != leader:
                rivals[member] = np.exp(values[member] - second)
                rest += rivals[member]
        top = max(values[leader], second)
        lead, scale = np.exp(values[leader] - top), np.exp(second - top)
        for member in members[starts[group] : starts[group + 1]]:
            if member != leader:
                rivals[member] = top + np.log(lead + max(rest - rivals[member], 0.0) * scale)
        rivals[leader] = second + np.log(rest)
