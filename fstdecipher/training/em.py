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
from fstdecipher.progress import log
from fstdecipher.text.symbols import UNKNOWN
from fstdecipher.training.checkpoint import Checkpoint
from fstdecipher.training.problem import Deadline, Problem
from fstdecipher.workers import on_a_cluster, spread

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
    gain: float

    @classmethod
    def before(cls, start: Channel) -> "Fit":
        return cls(start, start.probs, -np.inf, 0, False, 0.0)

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


class Training(NamedTuple):
    """One EM stage, in a form that a cluster's worker can run too."""

    name: str
    iterations: int
    tolerance: float
    """The least gain in log likelihood that is worth another iteration."""
    prune_below: float
    deadline: Deadline

    @classmethod
    def of(cls, problem: Problem, name: str, iterations: int, prune_below: float = _UNDERFLOW) -> "Training":
        tolerance = problem.options.tolerance * len(problem.cipher.tokens)
        return cls(name, iterations, tolerance, prune_below, problem.deadline)

    def run(self, count: Counter, start: Channel, checkpoint: Checkpoint | None = None) -> Fit:
        def step(fit: Fit, done: int) -> Fit:
            counts, log_likelihood = count(fit.channel)
            kept = fit.channel.posteriors(counts) >= self.prune_below
            channel, counts = fit.channel.keeping(kept), counts[kept]
            gain = log_likelihood - fit.log_likelihood
            converged = done > 1 and has_converged(gain, fit.gain, self.tolerance)
            return Fit(channel.reweighted(counts), counts, log_likelihood, done + 1, converged, gain)

        checkpoint = checkpoint or Checkpoint(stopping=self.deadline)
        return checkpoint.loop(self.name, Fit.before(start), step, self.iterations, lambda fit: fit.converged)

    def likeliest(self, count: Counter, starts: Iterable[Channel], restarts: int, checkpoint: Checkpoint) -> Fit:
        """On a cluster each start is a job, and a lone start's jobs are the shards of its lines."""
        if restarts > 1 and on_a_cluster():
            channels = list(starts)
            return checkpoint.once(
                f"{self.name} all starts",
                Fit.before(channels[0]),
                lambda: max(spread(self.run, (count,), channels), key=lambda fit: fit.log_likelihood),
            )
        best = None
        for number, start in enumerate(starts, 1):
            fit = self._replace(name=f"{self.name} start {number}").run(count, start, checkpoint)
            best = fit if best is None or fit.log_likelihood > best.log_likelihood else best
            if self.deadline():
                break
        assert best is not None
        return best


def has_converged(gain: float, last_gain: float, tolerance: float) -> bool:
    """A flat start is a saddle: its gains are small, but growing."""
    return bool(tolerance > 0 and gain < tolerance and gain <= last_gain)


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
    restarts = options.restarts or restarts
    starts = problem.starts(restarts, problem.pair_model, problem.cipher.pair_counts(), codes, words, vocabulary)
    training = Training.of(problem, "EM", options.iterations or 200)
    fit = training.likeliest(count, map(known.channel, starts), restarts, problem.checkpoint)
    problem.report("EM", fit.channel, fit.iterations, fit.log_likelihood, began)
    if options.tolerance and not fit.converged:
        log.info("EM had not converged when it stopped; more --iterations may help.")
    return fit
