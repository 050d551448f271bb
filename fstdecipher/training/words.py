"""The three methods on a word cipher."""

import numpy as np

from fstdecipher.arrays import Ints
from fstdecipher.channel.constraints import FREE, Constraints
from fstdecipher.channel.table import Channel
from fstdecipher.progress import log
from fstdecipher.text.symbols import FIRST, UNKNOWN
from fstdecipher.training.em import plain_em
from fstdecipher.training.homophones import Neighbours
from fstdecipher.training.iterative import iterative_em
from fstdecipher.training.problem import Outcome, Problem
from fstdecipher.training.refine import Refiner, complete_key
from fstdecipher.training.rounds import KeyRefinement
from fstdecipher.training.word_verdict import judge_words

_ITERATIVE_TOP = 3200


def solve_words(problem: Problem) -> Outcome:
    options, cipher, known = problem.options, problem.cipher, problem.known
    if options.method == "em":
        fit = plain_em(problem, restarts=1).likely_arcs()
    elif options.method == "iterative":
        fit = iterative_em(problem, options.max_top or _ITERATIVE_TOP, fix=True).likely_arcs()
    else:
        # Bigram counts say little about rarer codes, and refinement reads those better.
        largest = int(np.clip(np.count_nonzero(cipher.counts >= 5), 200, 600))
        fit = iterative_em(problem, options.max_top or largest, fix=False).likely_arcs()
    key = complete_key(known, fit.channel.best_words(fit.counts))

    neighbours = Neighbours(cipher)
    homophonic = options.homophones == "yes" or (options.homophones == "auto" and neighbours.show_homophones(key))
    if homophonic and options.homophones == "auto":
        log.info("Some words have several codes, so the key may be homophonic; --homophones no forbids that.")
    known = known.shared() if homophonic else known
    may_share = np.full(len(key), homophonic)
    corpus = problem.corpus if options.method == "refine" and not problem.must_stop else None
    refiner = Refiner(problem.lm, cipher, known, corpus, options.seed)

    if options.method == "refine":
        refinement = KeyRefinement(problem, refiner, neighbours, known, may_share)
        key, may_share = refinement.run(key), refinement.may_share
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
