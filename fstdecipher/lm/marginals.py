"""What a model implies about long text: how often each n-gram occurs, and the shorter models that follow."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fstdecipher.arrays import Floats, Ints
from fstdecipher.compiled import kernel
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.text.symbols import FIRST, UNKNOWN

_POWER_STEPS = 16


class SignedArcs(NamedTuple):
    """The model with back-off as an ordinary move, and arcs that take back what that move counts twice.

    Mass at a history passes on to its suffix, and may then read a word that the history has its own arc for.
    A negative arc cancels that path, so sums are exact. Arcs from the root are the unigrams, and are not listed.
    """

    source: Ints
    target: Ints
    weight: Floats

    @classmethod
    def of(cls, lm: NgramModel) -> "SignedArcs":
        size, states = len(lm.words), lm.state_count
        prob, backoff = np.exp(lm.log_prob, dtype=np.float64), np.exp(lm.log_backoff[:states], dtype=np.float64)
        weight = -backoff[lm.history[size:]] * prob[lm.suffix[size:]]
        weight[states - size :] += prob[states:]  # the longest n-grams end where their negative arcs do
        return cls(
            np.concatenate([lm.history[size:], lm.history[size:states]]),
            np.concatenate([lm.suffix[size:], np.arange(size, states, dtype=np.int32)]),
            np.concatenate([weight, prob[size:states]]),
        )


@lru_cache(maxsize=1)
def frequencies(lm: NgramModel) -> Floats:
    """The share of positions in endless text at which each state's n-gram ends.

    A Kneser-Ney model's own lower orders will not do: they count contexts, not occurrences.
    """
    unigram = np.exp(lm.log_prob[: len(lm.words)], dtype=np.float64)
    backoff = np.exp(lm.log_backoff[: lm.state_count], dtype=np.float64)
    return _stationary(SignedArcs.of(lm), lm.suffix, unigram, backoff)


@kernel
def _stationary(arcs: SignedArcs, suffix: Ints, unigram: Floats, backoff: Floats) -> Floats:
    size, states = len(unigram), len(backoff)
    resting, passing = np.zeros(states), np.zeros(states)
    for word in range(size):
        resting[word] = unigram[word]
    for _ in range(_POWER_STEPS):
        scale, at_root = 1 / resting.sum(), 0.0
        for state in range(states):
            passing[state] = resting[state] * scale
            resting[state] *= 0.25 * scale  # standing still at times damps the rhythm of equally long sentences
        for state in range(states - 1, size - 1, -1):
            passing[suffix[state]] += passing[state] * backoff[state]
        for word in range(size):
            at_root += passing[word] * backoff[word]
        for word in range(size):
            resting[word] += at_root * unigram[word]
        for arc in range(len(arcs.weight)):
            resting[arcs.target[arc]] += passing[arcs.source[arc]] * arcs.weight[arc]
    scale = 1 / resting.sum()
    for state in range(states - 1, -1, -1):
        if state >= size:
            resting[suffix[state]] += resting[state]
        resting[state] = max(resting[state] * scale, 1e-30)
    return resting


def word_frequencies(lm: NgramModel) -> Floats:
    return frequencies(lm)[: len(lm.words)]


def ranked_words(lm: NgramModel) -> Ints:
    """The reserved symbols, then the words from the commonest down."""
    return np.concatenate(
        [np.arange(FIRST), FIRST + np.argsort(-word_frequencies(lm)[FIRST:], kind="stable")], dtype=np.int32
    )


def with_order(lm: NgramModel, order: int) -> NgramModel:
    """The model of a lower order that predicts this one's text best."""
    if order >= lm.order:
        return lm
    top, frequency = lm.levels[order - 1], frequencies(lm)
    log_prob, log_backoff = lm.log_prob[: top.stop].copy(), lm.log_backoff[: top.stop].copy()
    log_backoff[top] = 0
    if order == 1:
        log_prob[:] = np.log(frequency[top])
    else:
        histories, siblings = np.unique(lm.history[top], return_inverse=True)
        probs = frequency[top] / frequency[lm.history[top]]
        # What the listed words leave, here and one order down. The floor covers histories that list every word.
        left = np.maximum(1 - np.bincount(siblings, probs), 1e-9)
        left_below = np.maximum(1 - np.bincount(siblings, np.exp(lm.log_prob[lm.suffix[top]], dtype=float)), 1e-9)
        totals = np.bincount(siblings, probs) + left
        log_prob[top] = np.log(probs / totals[siblings])
        log_backoff[histories] = np.log(np.minimum(left / totals / left_below, 1e3))
    return NgramModel(lm.unit, lm.words, lm.history[: top.stop], lm.word[: top.stop], log_prob, log_backoff)


@dataclass(frozen=True)
class PairModel:
    """The joint distribution of two neighbouring words: P(v, w) = listed[v, w] + left[v] * right[w]."""

    listed: sparse.csr_array
    left: Floats
    right: Floats

    @classmethod
    def of(cls, lm: NgramModel) -> "PairModel":
        bigram, size = with_order(lm, 2), len(lm.words)
        frequency = word_frequencies(lm)
        probs = np.exp(bigram.log_prob, dtype=np.float64)
        left, right = frequency * np.exp(bigram.log_backoff[:size]), probs[:size]
        first, second = bigram.history[size:], bigram.word[size:]
        excess = frequency[first] * probs[size:] - left[first] * right[second]
        return cls(sparse.csr_array((excess, (first, second)), shape=(size, size)), left, right)

    @property
    def frequencies(self) -> Floats:
        return np.asarray(self.listed.sum(axis=1) + self.left * self.right.sum()).clip(min=1e-30)

    def dense(self) -> Floats:
        return np.asarray(self.listed.toarray() + np.outer(self.left, self.right)).clip(min=0)

    def restricted(self, words: Ints) -> "PairModel":
        """The model over `words`, numbered in that order, with all others pooled as UNKNOWN."""
        size = len(self.left)
        new = np.full(size, UNKNOWN)
        new[words] = np.arange(len(words))
        pool = sparse.csr_array((np.ones(size), (new, np.arange(size))), shape=(len(words), size))
        return PairModel((pool @ self.listed @ pool.T).tocsr(), pool @ self.left, pool @ self.right)
