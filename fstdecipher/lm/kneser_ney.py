"""Interpolated modified Kneser-Ney smoothing."""

from functools import partial
from itertools import pairwise

import numpy as np

from fstdecipher.arrays import Floats, Ints
from fstdecipher.lm.backoff import ROOT, NgramModel, Unit, index_ngrams
from fstdecipher.progress import task
from fstdecipher.text.symbols import BOUNDARY, Text
from fstdecipher.workers import SHARDS, spread

_Level = tuple[Ints, Ints, Ints]
_LEAST_SHARD = 200_000  # tokens
_PLAIN_DISCOUNTS = np.array([0.0, 0.5, 1.0, 1.5])


def estimate(text: Text, order: int, unit: Unit) -> NgramModel:
    """The model of a text. Its order is lower than asked only if no line is long enough."""
    model, counts = _count(text, order, unit)
    counts = _continuation_counts(model, counts)
    probs = np.empty(len(counts))
    for shorter, level in pairwise([slice(ROOT, 0), *model.levels]):
        taken = discounts(counts[level])[np.minimum(counts[level], 3)]
        siblings = model.history[level] - shorter.start
        totals = np.maximum(np.bincount(siblings, counts[level]), 1)
        spare = np.bincount(siblings, taken) / totals
        probs[level] = probs[model.suffix[level]] if level.start else 1 / len(model.words)
        probs[level] *= spare[siblings]
        probs[level] += np.subtract(counts[level], taken, out=taken) / totals[siblings]
        if level.start:
            model.log_backoff[shorter.start + np.flatnonzero(spare)] = np.log(spare[spare > 0])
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
    # Each job counts the n-grams that begin with a range of words, so its nodes of one order are a run of the model's.
    size, shares = len(text.symbols), min(SHARDS, len(text.tokens) // _LEAST_SHARD + 1)
    cuts = np.unique([0, *np.searchsorted(np.cumsum(text.counts), np.arange(1, shares) * text.length / shares), size])
    parts = []
    with task("Counting n-grams", len(cuts) - 1) as advance:
        for part in spread(
            partial(_count_range, size, order), (text.tokens, _room(text, order)), pairwise(cuts.tolist())
        ):
            parts.append(part)
            advance()

    levels: list[_Level] = [(np.full(size, ROOT, np.int32), np.arange(size, dtype=np.int32), text.counts)]
    first, ahead = size, np.zeros(len(parts), int)  # how far each part's histories lie behind the model's numbers
    own_first = np.full(len(parts), size)
    for length in range(order - 1):
        levels += [(part[length][0] + int(shift), *part[length][1:]) for part, shift in zip(parts, ahead, strict=True)]
        sizes = np.array([len(part[length][1]) for part in parts])
        ahead = first + np.cumsum(sizes) - sizes - own_first
        first, own_first = first + sizes.sum(), own_first + sizes
    history, word, counts = (np.concatenate(column) for column in zip(*levels, strict=True))
    return NgramModel(unit, text.symbols, history, word, *np.zeros((2, len(word)), np.float32)), counts


def _room(text: Text, order: int) -> Ints:
    """The length of the longest n-gram at each position. Only its ends may be boundaries."""
    room, unbroken = np.ones(len(text.tokens), np.int8), np.ones(len(text.tokens), np.bool_)
    for distance in range(1, order):
        room[:-distance] += unbroken[:-distance]
        unbroken[:-distance] &= text.tokens[distance:] != BOUNDARY
    return room


def _count_range(size: int, order: int, tokens: Ints, room: Ints, words: tuple[int, int]) -> list[_Level]:
    """For each order from 2: the n-grams' histories, in the range's own numbers, their last words and their counts."""
    positions, levels, first = np.flatnonzero((tokens >= words[0]) & (tokens < words[1])), list[_Level](), 0
    for history, word, _, nodes in index_ngrams(tokens, room, positions, size, order):
        levels.append((history, word, np.bincount(nodes - first, minlength=len(word)).astype(np.uint32)))
        first += len(word)
    return levels[1:]


def _continuation_counts(model: NgramModel, counts: Ints) -> Ints:
    """Count an n-gram by the words that precede it. The longest, and those that open a line, have none."""
    preceding = np.bincount(model.suffix[model.suffix != ROOT], minlength=len(counts))
    return np.where(preceding > 0, preceding, counts)
