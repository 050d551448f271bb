"""Expectation maximisation, and the traditional method: EM over whole lines and the full channel."""

import time
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Floats, Ints
from fstdecipher.channel.table import Channel
from fstdecipher.engines.interface import Counter
from fstdecipher.errors import DecipherError
from fstdecipher.lm.marginals import with_order
from fstdecipher.progress import log, task
from fstdecipher.text.symbols import UNKNOWN
from fstdecipher.training.problem import Problem

MAX_PARAMETERS = 60_000_000  # about 4 GB while training
_DECODED_ARCS = 30  # for each code
_UNDERFLOW = 1e-100  # an arc with a lower posterior has no effect but to bring slow denormal numbers


class Fit(NamedTuple):
    channel: Channel
    counts: Floats
    log_likelihood: float
    """Of the channel before the last re-weighting."""
    iterations: int
    converged: bool

    def likely_arcs(self) -> "Fit":
        """Without UNKNOWN, and without the arcs that no best path would take."""
        channel, posteriors = self.channel, self.channel.posteriors(self.counts)
        tops = np.maximum.reduceat(np.append(posteriors, 0), channel.starts[:-1])
        kept = (posteriors >= 1e-4 * tops[channel.codes]) & (channel.words != UNKNOWN) & (channel.codes != UNKNOWN)
        channel, counts = channel.keeping(kept), self.counts[kept]
        kept = channel.ranks(counts) < _DECODED_ARCS
        return self._replace(channel=channel.keeping(kept), counts=counts[kept])

    def completed(self, key: Ints, counts: Ints) -> Channel:
        """The channel for all codes of `key`: one that has no arc gets an arc from its word there."""
        channel, missing = self.channel, np.setdiff1d(np.arange(len(key)), self.channel.codes)
        return Channel.from_arcs(
            np.concatenate([channel.codes, missing]),
            np.concatenate([channel.words, key[missing]]),
            np.concatenate([channel.probs, Channel.from_key(key, counts, channel.word_count).probs[missing]]),
            (len(key), channel.word_count),
        )


def run_em(problem: Problem, count: Counter, channel: Channel, iterations: int, prune_below: float = _UNDERFLOW) -> Fit:
    """Re-weight until the gain in log likelihood per symbol is under the tolerance."""
    tolerance = problem.options.tolerance * len(problem.cipher.tokens)
    fit, last_gain = Fit(channel, channel.probs, -np.inf, 0, False), 0.0
    with task("EM", iterations) as advance:
        for iteration in range(1, iterations + 1):
            counts, log_likelihood = count(channel)
            kept = channel.posteriors(counts) >= prune_below
            channel, counts = channel.keeping(kept), counts[kept]
            channel = channel.reweighted(counts)
            # A flat start is a saddle: its gains are small, but growing.
            gain = log_likelihood - fit.log_likelihood
            converged = tolerance > 0 and iteration > 2 and gain < tolerance and gain <= last_gain
            fit, last_gain = Fit(channel, counts, log_likelihood, iteration, converged), gain
            advance()
            if converged or problem.must_stop:
                break
    return fit


def likeliest(problem: Problem, fits: Iterable[Fit]) -> Fit:
    best = next(fits := iter(fits))
    while not problem.must_stop and (fit := next(fits, None)):
        best = fit if fit.log_likelihood > best.log_likelihood else best
    return best


def plain_em(problem: Problem, restarts: int) -> Fit:
    began, options, known = time.monotonic(), problem.options, problem.known
    codes, words = known.free_codes, np.flatnonzero(~known.taken)
    if len(codes) * len(words) > MAX_PARAMETERS:
        raise DecipherError(
            f"--method em would have {len(codes) * len(words):,} parameters, and its limit is {MAX_PARAMETERS:,}. "
            "Use --method iterative or the default method, or a smaller --corpus."
        )
    count = problem.engine.line_counter(with_order(problem.lm, options.train_order or 2), problem.cipher)
    vocabulary = np.arange(len(problem.lm.words))
    starts = problem.starts(
        options.restarts or restarts, problem.pair_model, problem.cipher.pair_counts(), codes, words, vocabulary
    )
    fit = likeliest(
        problem, (run_em(problem, count, known.channel(start), options.iterations or 200) for start in starts)
    )
    problem.report("EM", fit.channel, known.fixed_count, fit.iterations, fit.log_likelihood, began)
    if options.tolerance and not fit.converged:
        log.info("EM had not converged when it stopped; more --iterations may help.")
    return fit
