"""How far the key of a word cipher can be trusted."""

import numpy as np
from scipy.special import expit, logit

from fstdecipher.arrays import Bools, Floats, Ints
from fstdecipher.channel.constraints import Constraints
from fstdecipher.presets import grammar
from fstdecipher.text.symbols import BOUNDARY, FIRST, UNKNOWN, Text
from fstdecipher.training.problem import Judgement, Problem, Verdict
from fstdecipher.training.refine import Ranking, Refiner

SOLVED, PARTIAL = 0.9, 0.35
"""The share of tokens that must be expected to be right."""
_COMMON_CODES = 50
_RIVALS = 4


def judge_words(problem: Problem, refiner: Refiner, key: Ints, known: Constraints, may_share: Bools) -> Judgement:
    cipher = problem.cipher
    ranking = refiner.rank(key, known, may_share, memory=0.5)
    signs = evidence(problem, refiner, ranking, key)
    confidence = np.ones(len(key))
    confidence[ranking.codes] = expit(signs @ np.array(list(grammar("calibration")["word"].values())))
    scrambled = cipher.length >= 1000 and word_order_evidence(cipher) < 3
    if scrambled:
        confidence[ranking.codes] *= 0.1

    # The others share what is left in the proportions of their posteriors.
    others = ranking.posteriors(np.sqrt(cipher.counts[ranking.codes]))
    others[ranking.words == key[ranking.codes, None]] = 0
    rivals, rival_probs = np.zeros((len(key), _RIVALS), np.int32), np.zeros((len(key), _RIVALS))
    shown = min(_RIVALS, others.shape[1])
    rivals[ranking.codes, :shown] = ranking.words[:, :shown]
    rival_probs[ranking.codes, :shown] = np.minimum(others[:, :shown], 1 - confidence[ranking.codes, None])

    expected = float(cipher.counts[FIRST:] @ confidence[FIRST:]) / cipher.length
    verdict: Verdict = "solved" if expected >= SOLVED else "partial" if expected >= PARTIAL else "unsolved"
    reason = f"About {expected:.0%} of the words are expected to be right"
    reason += ", if the given ones are." if known.fixed_count else "."
    if known.fixed_count and _gain_from_order(problem, refiner, key) < -0.5:
        verdict = "unsolved"
    if verdict == "unsolved" and scrambled:
        reason = "Neighbouring codes are unrelated, as if shuffled, so this is not text under a word substitution."
    elif verdict == "unsolved" and expected >= PARTIAL:
        reason = "Under the given key the text does not read as the language. Check the key."
    elif verdict == "unsolved" and cipher.length < 2000:
        reason = f"{cipher.length:,} tokens are too short for {cipher.types:,} codes; it takes about 2,000, or a --key."
    elif verdict == "unsolved":
        reason = "No key that was found reads as the language. Try a --corpus that is closer to the plaintext."
    return Judgement(confidence, rivals, rival_probs, verdict, reason)


def _gain_from_order(problem: Problem, refiner: Refiner, key: Ints) -> float:
    """The nats a word by which its context makes it likelier. Under a wrong key, that is well below 0."""
    words = key[problem.cipher.tokens]
    gains = problem.lm.log_probs(words) - np.log(refiner.expected_counts[words[1:]] / len(words))
    return float(gains[words[1:] != UNKNOWN].mean())


def evidence(problem: Problem, refiner: Refiner, ranking: Ranking, key: Ints) -> Floats:
    """A row for each ranked code, with the columns that grammars/calibration.toml names."""
    counts, words = problem.cipher.counts[ranking.codes], key[ranking.codes]
    posterior = (ranking.posteriors(np.sqrt(counts)) * (ranking.words == words[:, None])).sum(axis=1)
    surprise = np.abs(
        np.log((np.bincount(key, problem.cipher.counts)[words] + 2) / (refiner.expected_counts[words] + 2))
    )
    typical_surprise = float(np.average(surprise, weights=counts)) if len(counts) else 0.0
    length = np.log(min(problem.cipher.length + 20 * problem.known.fixed_count, 20_000) / 20_000)
    columns = (
        1,
        logit(np.clip(posterior, 0.01, 0.9999)),
        np.log(np.minimum(counts, 100)),
        surprise,
        typical_surprise,
        length,
    )
    return np.column_stack(np.broadcast_arrays(*columns))


def word_order_evidence(cipher: Text) -> float:
    """By how many standard deviations pairs of common codes repeat more than they do once the tokens are shuffled."""
    tokens = cipher.top(_COMMON_CODES).tokens[:100_000]
    inside, rng = tokens != BOUNDARY, np.random.default_rng(0)

    def repetition(tokens: Ints) -> float:
        ordinary = (tokens[:-1] >= FIRST) & (tokens[1:] >= FIRST)
        counts = np.bincount((tokens[:-1] * (FIRST + _COMMON_CODES) + tokens[1:])[ordinary], minlength=1)
        return float(counts @ np.log(np.maximum(counts, 1))) / max(counts.sum(), 1)

    shuffled, by_chance = tokens.copy(), []
    for _ in range(20):
        shuffled[inside] = rng.permutation(tokens[inside])
        by_chance.append(repetition(shuffled))
    return float((repetition(tokens) - np.mean(by_chance)) / (np.std(by_chance) + 0.01))
