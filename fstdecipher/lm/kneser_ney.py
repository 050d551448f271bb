"""Interpolated modified Kneser-Ney smoothing."""

import numpy as np

from fstdecipher.arrays import Floats, Ints
from fstdecipher.lm.backoff import ROOT, NgramModel, Unit, index_ngrams
from fstdecipher.progress import task
from fstdecipher.text.symbols import BOUNDARY, Text

_PLAIN_DISCOUNTS = np.array([0.0, 0.5, 1.0, 1.5])


def estimate(text: Text, order: int, unit: Unit) -> NgramModel:
    """The model of a text. Its order is lower than asked only if no line is long enough."""
    model, counts = _count(text, order, unit)
    counts = _continuation_counts(model, counts)
    probs = np.empty(len(counts))
    for level in model.levels:
        taken = discounts(counts[level])[np.minimum(counts[level], 3)]
        histories, siblings = np.unique(model.history[level], return_inverse=True)
        totals = np.bincount(siblings, counts[level])
        spare = np.bincount(siblings, taken) / totals
        lower = probs[model.suffix[level]] if level.start else 1 / len(model.words)
        probs[level] = (counts[level] - taken) / totals[siblings] + spare[siblings] * lower
        if level.start:
            model.log_backoff[histories] = np.log(spare)
    model.log_prob[:] = np.log(probs)
    return model


def discounts(counts: Ints) -> Floats:
    """What is taken from a count of 0, 1, 2, and 3 or more. A tiny corpus or alphabet gets fixed values."""
    seen = np.bincount(np.minimum(counts, 5), minlength=5)[1:5]
    if seen.min() == 0:
        return _PLAIN_DISCOUNTS
    count = np.arange(1, 4)
    estimates = count - (count + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
    return np.concatenate([[0.0], estimates]) if estimates.min() > 0 else _PLAIN_DISCOUNTS


def _count(text: Text, order: int, unit: Unit) -> tuple[NgramModel, Ints]:
    """The text's n-grams, as a model with no weights yet, and how often each occurs."""
    room = np.ones(len(text.tokens), np.int32)
    room[:-1] += np.repeat(text.boundaries[1:], np.diff(text.boundaries)) - np.arange(len(text.tokens) - 1)
    levels, first = [], 0
    with task("Counting n-grams", order) as advance:
        for history, word, _, nodes in index_ngrams(text.tokens, room, len(text.symbols), order):
            levels.append((history, word, np.bincount(nodes - first, minlength=len(word))))
            first += len(word)
            advance()
    history, word, counts = (np.concatenate(column) for column in zip(*levels, strict=True))
    counts[BOUNDARY] -= 1  # nothing predicts the opening boundary
    return NgramModel(unit, text.symbols, history, word, *np.zeros((2, len(word)), np.float32)), counts


def _continuation_counts(model: NgramModel, counts: Ints) -> Ints:
    """Count an n-gram by the words that precede it. The longest, and those that open a line, have none."""
    preceding = np.bincount(model.suffix[model.suffix != ROOT], minlength=len(counts))
    return np.where(preceding > 0, preceding, counts)
