"""Iterative EM: train on the commonest symbols, fix the confident arcs, widen the vocabularies, repeat."""

import math
import time
from dataclasses import replace

import numpy as np
from scipy import sparse

from fstdecipher.arrays import Floats, Ints
from fstdecipher.channel.constraints import FREE, Constraints
from fstdecipher.channel.table import Channel
from fstdecipher.errors import DecipherError
from fstdecipher.lm.marginals import ranked_words
from fstdecipher.text.symbols import FIRST, UNKNOWN
from fstdecipher.training.em import MAX_PARAMETERS, Fit, Training
from fstdecipher.training.problem import Problem

SPARE_WORDS = 1.3  # words per code in a stage, since ranks differ between two texts
PRUNE_BELOW = 1e-6
DAMPING = 0.7
FRESH_SHARE = 0.02  # of a trained word's probability, spread again so that it can change its mind


def iterative_em(problem: Problem, largest: int, *, fix: bool) -> Fit:
    """The last stage's fit, with the model's word numbers. Without `fix`, trained arcs carry over but stay free."""
    options, known = problem.options, problem.known
    ranked, fit = ranked_words(problem.lm), None
    for size in stage_sizes(options.top, options.growth, min(largest, problem.cipher.types)):
        began, vocabulary = time.monotonic(), _vocabulary(ranked, known, size)
        fit = _train_stage(
            problem,
            size,
            vocabulary,
            known,
            fit,
            1 if fit else options.restarts or (8 if options.init == "random" else 1),
        )
        if fix:
            fit, known = _fix_confident(fit, known, vocabulary, options.threshold)
        problem.report(f"Top {size:,}", fit.channel, fit.iterations, fit.log_likelihood, began, known, vocabulary)
        fit = fit._replace(channel=replace(fit.channel, words=vocabulary[fit.channel.words], word_count=len(ranked)))
        if problem.must_stop:
            break
    assert fit is not None
    return fit


def stage_sizes(first: int, growth: float, last: int) -> list[int]:
    sizes = [min(first, last)]
    while sizes[-1] < last:
        sizes.append(min(math.ceil(sizes[-1] * growth), last))
    return sizes


def _vocabulary(ranked: Ints, known: Constraints, size: int) -> Ints:
    """The words of the stage's fixed codes, and the commonest of those that are still to be had."""
    chosen = np.isin(ranked, known.word_of[: FIRST + size])
    wanted = FIRST + math.ceil(size * SPARE_WORDS)
    chosen[:FIRST] = True
    chosen[np.flatnonzero(~chosen & ~known.taken[ranked])[: max(wanted - chosen.sum(), 0)]] = True
    return ranked[chosen]


def _train_stage(
    problem: Problem, size: int, vocabulary: Ints, known: Constraints, earlier: Fit | None, restarts: int
) -> Fit:
    known = known.within(FIRST + size, vocabulary)
    codes, words = known.free_codes, np.flatnonzero(~known.taken)
    if len(codes) * len(words) > MAX_PARAMETERS:
        raise DecipherError(f"A stage of {size:,} codes has over {MAX_PARAMETERS:,} parameters. Lower --max-top.")
    source, pairs = problem.pair_model.restricted(vocabulary), problem.cipher.top(size).pair_counts()
    count = problem.engine.pair_counter(source, _damped(pairs) if problem.options.method == "refine" else pairs)
    iterations = problem.options.iterations or int(np.clip(12_000 / size, 15, 200))

    def start(weights: Floats) -> Channel:
        weights = _with_unknowns(weights, pairs.sum(axis=1)[codes])
        if earlier:
            weights = _carried_over(weights, earlier.channel, codes, vocabulary[words])
        return known.channel(weights)

    starts = map(start, problem.starts(restarts, source, pairs, codes, words, vocabulary))
    training = Training.of(problem, f"Top {size:,}", iterations, PRUNE_BELOW)
    return training.likeliest(count, starts, restarts, problem.checkpoint)


def _damped(pairs: sparse.csr_array) -> sparse.csr_array:
    """A text repeats its own pet phrases, so the tenth occurrence of a pair says less than the first."""
    damped = pairs.tocoo(copy=True)
    ordinary = np.minimum(*damped.coords) >= FIRST
    counts = damped.data[ordinary]
    damped.data[ordinary] = counts**DAMPING * counts.sum() / max((counts**DAMPING).sum(), 1)
    return damped.tocsr()


def _with_unknowns(weights: Floats, code_counts: Floats) -> Floats:
    """Normalised weights in which any word may be a rare code, and any code a rare word. Those are row and column 0."""
    weights = weights.copy()
    weights[0] = weights.max(axis=0)
    weights[:, 0] = code_counts * 0.1 + 1e-3
    weights[0, 0] += code_counts.sum()
    weights /= weights.sum(axis=0)
    return weights


def _carried_over(fresh: Floats, earlier: Channel, codes: Ints, words: Ints) -> Floats:
    """Keep what the last stage learned. What a word gave to the UNKNOWN code is shared among the new codes."""
    row, column = np.full(max(earlier.shape[0], codes[-1] + 1), FREE), np.full(earlier.word_count, FREE)
    row[codes], column[words[1:]] = np.arange(len(codes)), np.arange(1, len(words))
    rows, columns = row[earlier.codes], column[earlier.words]
    carried = (rows > 0) & (columns > 0)
    rows, columns, probs = rows[carried], columns[carried], earlier.probs[carried] * (1 - FRESH_SHARE)

    fresh[1 : np.searchsorted(codes, earlier.shape[0])] *= 0.05  # the old codes have mostly found their words
    fresh *= (1 - np.bincount(columns, probs, len(words))) / fresh.sum(axis=0)
    fresh[rows, columns] += probs
    return fresh


def _fix_confident(fit: Fit, known: Constraints, vocabulary: Ints, threshold: float) -> tuple[Fit, Constraints]:
    """Fix arcs over the threshold at 1, and delete the other arcs of their words and codes.

    Several spare words can each give all their probability to one code, so the word must also explain most of it.
    """
    channel = fit.channel
    ordinary = (channel.codes > UNKNOWN) & (channel.words > UNKNOWN) & (known.word_of[channel.codes] == FREE)
    fixed = ordinary & (channel.probs > threshold) & (channel.posteriors(fit.counts) > 0.5)
    rival = ~fixed & (np.isin(channel.words, channel.words[fixed]) | np.isin(channel.codes, channel.codes[fixed]))
    rival &= known.word_of[channel.codes] == FREE
    counts = fit.counts[~rival]
    known = known.fixing(channel.codes[fixed], vocabulary[channel.words[fixed]])
    return fit._replace(channel=channel.keeping(~rival).reweighted(counts), counts=counts), known
