"""The three methods on a word cipher."""

import time

import numpy as np

from fstdecipher.arrays import Bools, Ints
from fstdecipher.channel.constraints import FREE, Constraints
from fstdecipher.channel.table import Channel
from fstdecipher.progress import log, task
from fstdecipher.text.symbols import FIRST, UNKNOWN
from fstdecipher.training.em import plain_em
from fstdecipher.training.homophones import Neighbours
from fstdecipher.training.iterative import iterative_em
from fstdecipher.training.problem import Outcome, Problem
from fstdecipher.training.refine import Refiner, complete_key
from fstdecipher.training.word_verdict import judge_words

_ITERATIVE_TOP = 3200
_ROUNDS = 8
_SETTLED = 0.002  # the share of tokens that a last round may still change


def solve_words(problem: Problem) -> Outcome:
    options, cipher, known = problem.options, problem.cipher, problem.known
    if options.method == "em":
        fit = plain_em(problem, restarts=1).likely_arcs()
    elif options.method == "iterative":
        fit = iterative_em(problem, options.max_top or _ITERATIVE_TOP, fix=True).likely_arcs()
    else:
        # Bigram counts say little about rarer codes, and refinement reads those better.
        largest = int(np.clip(np.count_nonzero(cipher.counts >= 5), 200, 800))
        fit = iterative_em(problem, options.max_top or largest, fix=False).likely_arcs()
    key = complete_key(known, fit.channel.best_words(fit.counts))

    neighbours = Neighbours(cipher)
    homophonic = options.homophones == "yes" or (options.homophones == "auto" and neighbours.show_homophones(key))
    if homophonic and options.homophones == "auto":
        log.info("Some words have several codes, so the key may be homophonic; --homophones no forbids that.")
    known = known.shared() if homophonic else known
    corpus = problem.corpus if options.method == "refine" and not problem.must_stop else None
    refiner, may_share = Refiner(problem.lm, cipher, known, corpus, options.seed), np.full(len(key), homophonic)

    if options.method == "refine":
        key = _refine(problem, refiner, neighbours, key, known, may_share)
        channel = Channel.from_key(key, cipher.counts, len(problem.lm.words))
    else:
        trained = np.flatnonzero(key != UNKNOWN)
        key = guess_rest(refiner, key, known.fixing(trained, key[trained], exclusive=not homophonic))
        channel = fit.completed(key, cipher.counts)
    return Outcome(channel, [key], judge_words(problem, refiner, key, known, may_share))


def guess_rest(refiner: Refiner, key: Ints, known: Constraints) -> Ints:
    """Read the free codes from their contexts."""
    key = key.copy()
    for _ in range(2 if (known.word_of[FIRST:] == FREE).any() else 0):
        ranking = refiner.rank(key, known, np.zeros(len(key), np.bool_))
        key[ranking.codes] = ranking.words[:, 0]
    return key


def _refine(
    problem: Problem, refiner: Refiner, neighbours: Neighbours, key: Ints, known: Constraints, may_share: Bools
) -> Ints:
    began, cipher = time.monotonic(), problem.cipher
    # While most rare codes are unread, contexts are lopsided, so the commonest codes wait a round.
    held = np.flatnonzero((key != UNKNOWN) & (np.arange(len(key)) < 100))
    rounds = 0
    with task("Refining", _ROUNDS) as advance:
        for rounds in range(1, _ROUNDS + 1):
            if may_share.any():
                may_share[neighbours.twins_and_strangers(key)[1]] = False
            settled = known.fixing(held, key[held], exclusive=not may_share.any()) if rounds == 1 else known
            ranking = refiner.rank(key, settled, may_share, memory=0.5 if rounds > 2 else 0)
            changed = cipher.counts[ranking.codes] @ (key[ranking.codes] != ranking.words[:, 0])
            key[ranking.codes] = ranking.words[:, 0]
            advance()
            if problem.must_stop or (rounds > 2 and changed <= _SETTLED * cipher.length):
                break
    channel = Channel.from_key(key, cipher.counts, len(problem.lm.words))
    log_likelihood = problem.lm.log_probs(key[cipher.tokens]).sum() + cipher.counts @ np.log(channel.probs)
    problem.report("Refinement", channel, known.fixed_count, rounds, float(log_likelihood), began)
    return key
