"""How far the key of a letter cipher can be trusted."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from fstdecipher.arrays import Floats
from fstdecipher.channel.constraints import Constraints
from fstdecipher.presets import grammar
from fstdecipher.text.symbols import FIRST
from fstdecipher.training.letter_keys import Found, LetterKeys
from fstdecipher.training.problem import Judgement, Verdict

SOLVED, PARTIAL = 0.95, 0.6
"""How likely it must be that nine letters in ten are right."""
_TEMPERATURE = 2.5  # the models are surer than they should be
_REDUNDANCY = 0.9  # nats a letter that order saves in English, beyond the letters' frequencies
_RIVALS = 4


class Evidence(NamedTuple):
    """The columns that grammars/calibration.toml names."""

    constant: float
    evidence: float
    """The reading's log odds against symbols drawn independently, less the cost of choosing the key; squashed."""
    gain: float
    """The same for each symbol, before that cost."""
    doubt: float
    """The root of the share of letters that rival keys are expected to read otherwise."""


def judge_letters(keys: LetterKeys, pool: list[Found], known: Constraints) -> Judgement:
    """`pool` holds the chosen key, then its rivals."""
    best, movable = pool[0].key, keys.movable(known)
    posteriors = _posteriors(keys, pool)
    sure = posteriors[np.arange(len(best)), best]
    signs = evidence(keys, pool[0], sure, known)
    sound = float(expit(np.dot(signs, list(grammar("calibration")["letter"].values()))))
    sound = sound if movable.any() else float(signs.gain > 0)
    confidence = np.where(movable, sure * math.sqrt(sound), 1.0)
    posteriors[np.arange(len(best)), best] = 0
    rivals = np.argsort(-posteriors, axis=1)[:, :_RIVALS]

    verdict: Verdict = "solved" if sound >= SOLVED else "partial" if sound >= PARTIAL else "unsolved"
    length, symbols = len(keys.puzzle.tokens) - 2, int(movable.sum())
    if verdict == "solved":
        reason = "The reading fits the language far better than chance allows."
    elif verdict == "partial":
        reason = "The reading fits the language, but other keys fit nearly as well."
    elif length * _REDUNDANCY < 1.2 * _key_cost(keys, symbols):
        reason = f"{length} symbols are too short for an alphabet of {symbols}: many keys give text that looks right."
    else:
        reason = "No key makes it read as the language. It may be transposed, random, or in another language"
        reason += "." if keys.puzzle.homophonic else ", or need --kind homophonic."
    return Judgement(confidence, rivals, np.take_along_axis(posteriors, rivals, 1), verdict, reason)


def evidence(keys: LetterKeys, best: Found, sure: Floats, known: Constraints) -> Evidence:
    """`sure` is the posterior of each symbol's letter in the best key."""
    counts, gain = keys.puzzle.counts[FIRST:], keys.gain(best)
    doubt = math.sqrt(max(1 - float(np.average(sure[FIRST:], weights=counts)), 0))
    # A given symbol still costs half, since the letters of a crib read well whether or not it is right.
    surplus = gain - _key_cost(keys, (int(keys.movable(known).sum()) + len(counts) - keys.spaced) // 2)
    return Evidence(1.0, math.asinh(surplus / 30), min(gain / counts.sum(), 0.8), doubt)


def _key_cost(keys: LetterKeys, symbols: int) -> float:
    """The log of the number of keys."""
    letters = len(keys.puzzle.letters)
    return (
        symbols * math.log(letters) if keys.puzzle.homophonic else math.log(math.perm(letters, min(symbols, letters)))
    )


def _posteriors(keys: LetterKeys, pool: list[Found]) -> Floats:
    """P(letter | symbol) over the pool, shape (symbols, letters)."""
    posteriors = np.zeros((len(pool[0].key), keys.puzzle.table.size))
    for found, weight in zip(pool, softmax([found.score / _TEMPERATURE for found in pool]), strict=True):
        posteriors[np.arange(len(found.key)), found.key] += weight
    return posteriors
