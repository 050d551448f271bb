"""EM over the weights of a channel of any shape."""

import time
from collections import Counter
from dataclasses import replace

import numpy as np

from fstdecipher.arrays import Floats, Ints
from fstdecipher.channel.starts import shaken
from fstdecipher.channel.table import Channel
from fstdecipher.engines.lattices import Lattice, LatticeCounter
from fstdecipher.errors import DecipherError
from fstdecipher.progress import log, track
from fstdecipher.training.em import Training
from fstdecipher.training.problem import Problem, Stage
from fstdecipher.wfst.flat import check_size
from fstdecipher.wfst.machine import Machine
from fstdecipher.wfst.own import OwnCascade

RARELY_USED = 1e-3
"""An arc with a lower expected count is left out of the next stage, and is a last resort in decoding."""
FLOOR = 1e-9
_RESTARTS = 12


def train_channel(problem: Problem, cascade: OwnCascade, places: list[str]) -> list[Machine]:
    """The channel after each stage. The arcs that leave a state with one input share a probability of 1.

    Many starts are tried under bigrams, where lattices are small, and the best goes on under letter trigrams.
    `places` name the cipher's lines.
    """
    options, arcs = problem.options, cascade.channel.arcs
    groups = np.unique(np.column_stack([arcs.source, arcs.input]), axis=0, return_inverse=True)[1].ravel()
    probs, used, trained = _shares(np.exp(-arcs.weight), groups), np.arange(len(groups)), []
    orders = [options.train_order] if options.train_order else [2, 3] if cascade.lm.unit == "letter" else [2]
    for stage, order in enumerate(orders[:1] if cascade.grammar else orders):
        began, name = time.monotonic(), "EM" if cascade.grammar else f"EM with {order}-grams"
        count = _counter(problem, replace(cascade, channel=cascade.channel.keeping(used)), order, places)
        restarts = 1 if stage else options.restarts or _RESTARTS
        noisy = (shaken(probs[used], np.random.default_rng([options.seed, start])) for start in range(1, restarts))
        starts = (_parameters(weights, groups[used]) for weights in [probs[used], *noisy])
        training = Training.of(problem, name, options.iterations or 200)
        fit = training.likeliest(count, starts, restarts, problem.checkpoint)

        counts = np.zeros(len(groups))
        counts[used[fit.channel.codes]] = fit.counts
        probs, used = _shares(counts + FLOOR, groups), np.flatnonzero(counts > RARELY_USED)
        kept = np.where(counts > RARELY_USED, probs, np.minimum(probs, FLOOR))
        trained.append(cascade.channel.with_arcs(weight=-np.log(kept)))
        fixed, log_likelihood = (
            int((np.bincount(groups) == 1).sum()),
            fit.log_likelihood / (len(problem.cipher.tokens) - 1),
        )
        sizes = len(cascade.channel.output_symbols()), len(cascade.channel.input_symbols())
        free = int((np.bincount(groups)[groups[used]] > 1).sum())
        problem.stages.append(
            Stage(name, *sizes, free, fixed, fit.iterations, log_likelihood, time.monotonic() - began)
        )
        log.info("%s", problem.stages[-1])
        if problem.must_stop:
            break
    return trained


def _shares(weights: Floats, groups: Ints) -> Floats:
    return weights / np.maximum(np.bincount(groups, weights), 1e-300)[groups]


def _parameters(weights: Floats, groups: Ints) -> Channel:
    return Channel(np.arange(len(groups) + 1), groups, _shares(weights, groups), int(groups.max()) + 1)


def _counter(problem: Problem, cascade: OwnCascade, order: int, places: list[str]) -> LatticeCounter:
    lines = [tuple(line.tolist()) for line in problem.cipher.lines()]
    reads, lattices, size = np.r_[False, cascade.channel.arcs.output > 0], [], 0
    for line, repeats in track(list(Counter(lines).items()), "Composing lattices"):
        if (machine := cascade.lattice(np.array(line), 0, order)) is None:
            raise no_path(places[lines.index(line)])
        lattices.append(Lattice.of(machine, reads, repeats))
        check_size(size := size + machine.size // 2, "Train on less of the cipher, or use a lower --train-order.")
    return LatticeCounter(lattices)


def no_path(place: str) -> DecipherError:
    return DecipherError(
        f"{place} has no reading: no text that the language model accepts can become it through the channel, so their "
        "composition is empty. Check the line, and that the machines have symbol tables, final states "
        "and a way to repeat, as closure() gives."
    )
