"""The three methods on a letter cipher."""

import time

from fstdecipher.channel.constraints import Constraints
from fstdecipher.channel.table import Channel
from fstdecipher.errors import OptionError
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.text.symbols import FIRST
from fstdecipher.training.em import plain_em
from fstdecipher.training.iterative import iterative_em
from fstdecipher.training.key_search import search_keys
from fstdecipher.training.letter_keys import Found, LetterKeys
from fstdecipher.training.letter_verdict import judge_letters
from fstdecipher.training.problem import Outcome, Problem
from fstdecipher.training.refine import complete_key


def solve_letters(problem: Problem, words: NgramModel | None, placements: list[Constraints]) -> Outcome:
    options, cipher = problem.options, problem.cipher
    keys = LetterKeys(problem.lm, words, cipher, homophonic=options.kind == "homophonic")
    if options.method == "refine":
        began = time.monotonic()
        found, runs = search_keys(problem, keys, placements)
        channel = Channel.from_key(found[0].key, cipher.counts, len(problem.lm.words))
        log_likelihood = found[0].score * len(cipher.tokens) / len(keys.puzzle.tokens)
        problem.report("Key search", channel, runs, log_likelihood, began)
    else:
        if len(placements) > 1:
            raise OptionError(f"--method {options.method} needs a position for each crib, as in --crib dear@1.")
        fit = plain_em(problem, restarts=4) if options.method == "em" else iterative_em(problem, cipher.types, fix=True)
        fit = fit.likely_arcs()
        found = [keys.scored(complete_key(problem.known, fit.channel.best_words(fit.counts)))]
        channel = fit.completed(found[0].key, cipher.counts)

    best = found[0]
    obeyed = next(known for known in placements if ((known.word_of == best.key) | keys.movable(known))[FIRST:].all())
    pool = _distinct([best, *sorted(found + keys.neighbours(best.key, obeyed), key=lambda other: -other.score)])
    return Outcome(channel, [other.key for other in pool[: options.best]], judge_letters(keys, pool, obeyed))


def _distinct(pool: list[Found]) -> list[Found]:
    return list({found.key.tobytes(): found for found in pool}.values())
