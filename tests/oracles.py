"""Slow, plain versions of the sums, written from the definitions."""

import itertools
import math
from collections import Counter

import numpy as np

from fstdecipher.channel.table import Channel
from fstdecipher.lm.kneser_ney import estimate
from fstdecipher.text.symbols import BOUNDARY, Text


def random_text(rng, symbols, lines, longest):
    weights = rng.dirichlet(np.ones(len(symbols)) * 2)
    return Text.from_lines(
        rng.choice(list(symbols), rng.integers(1, longest + 1), p=weights).tolist() for _ in range(lines)
    )


def random_lm(seed, order, symbols="abcd"):
    return estimate(random_text(np.random.default_rng(seed), symbols, 14, 6), order, "word")


def random_channel(rng, codes, words, density):
    table = rng.random((codes, words)) * (rng.random((codes, words)) < density)
    table[np.arange(codes), rng.integers(1, words, codes)] += 0.1
    table[BOUNDARY], table[:, BOUNDARY] = 0, 0
    table[BOUNDARY, BOUNDARY] = 1
    return Channel.from_dense(table / np.maximum(table.sum(axis=0), 1e-9))


class Backoff:
    """A model as two dictionaries."""

    def __init__(self, lm):
        ngrams = [tuple(row) for order in range(1, lm.order + 1) for row in lm.spelled(order).tolist()]
        self.order = lm.order
        self.probs = dict(zip(ngrams, np.exp(lm.log_prob.astype(float)), strict=True))
        self.backoffs = dict(zip(ngrams, np.exp(lm.log_backoff.astype(float)), strict=True))

    def prob(self, history, word):
        if (*history, word) in self.probs:
            return self.probs[(*history, word)]
        return self.backoffs.get(history, 1) * self.prob(history[1:], word)

    def line_prob(self, words):
        line = (BOUNDARY, *words, BOUNDARY)
        return math.prod(self.prob(line[max(0, at - self.order + 1) : at], line[at]) for at in range(1, len(line)))


def readings(model, table, line, exponent=1):
    """Every plaintext of a line with its weight."""
    for words in itertools.product(*(np.flatnonzero(table[code]).tolist() for code in line)):
        yield words, model.line_prob(words) * math.prod(table[line, list(words)]) ** exponent


def line_expectation(lm, channel, cipher):
    model, table = Backoff(lm), channel.dense()
    counts, log_likelihood = np.zeros(channel.shape), 0
    for line in cipher.lines():
        weighted = list(readings(model, table, line))
        total = sum(weight for _, weight in weighted)
        log_likelihood += math.log(total)
        counts[BOUNDARY, BOUNDARY] += 1
        for words, weight in weighted:
            np.add.at(counts, (line, list(words)), weight / total)
    return counts[channel.codes, channel.words], log_likelihood


def pair_expectation(joint, channel, cipher):
    table, counts, log_likelihood = channel.dense(), np.zeros(channel.shape), 0
    for (first, second), repeats in Counter(itertools.pairwise(cipher.tokens.tolist())).items():
        weights = joint * np.outer(table[first], table[second])
        log_likelihood += repeats * math.log(weights.sum())
        counts[first] += repeats * weights.sum(axis=1) / weights.sum()
        counts[second] += repeats * weights.sum(axis=0) / weights.sum()
    return counts[channel.codes, channel.words], log_likelihood
