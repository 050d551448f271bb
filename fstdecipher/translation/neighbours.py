"""The first lexicon: Iterative EM on the counts of words that stand near each other, in each language."""

import time
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from fstdecipher.arrays import Floats
from fstdecipher.channel.links import Links
from fstdecipher.channel.starts import shaken
from fstdecipher.channel.table import Channel
from fstdecipher.errors import DecipherError
from fstdecipher.lm.marginals import PairModel
from fstdecipher.text.symbols import BOUNDARY, FIRST, UNKNOWN, Text
from fstdecipher.training.em import MAX_PARAMETERS
from fstdecipher.training.iterative import stage_sizes
from fstdecipher.training.problem import Problem
from fstdecipher.translation.material import Material

# The weights of pairs at each distance. Translation adds, drops and swaps words, so neighbours are loose.
ENGLISH_REACH, FOREIGN_REACH, REVERSED = (1, 0.4, 0.15), (1, 0.3), 0.1
DAMPING = 0.6
HINT_SHARE = 0.03
_SMOOTHING = 0.02
_LONE_SHARE = 0.06
_TOP = 1600


def links_from_neighbours(problem: Problem, material: Material, known: Links) -> Links:
    """`known` are the links of the pairs and the dictionary. They and look-alike spellings serve as hints."""
    options, foreign, english = problem.options, material.all_foreign, material.english
    largest = min(options.max_top or _TOP, max(material.shape) - FIRST)
    if largest**2 > MAX_PARAMETERS:
        raise DecipherError(f"A stage of {largest:,} words has over {MAX_PARAMETERS:,} parameters. Lower --max-top.")
    trusted = sparse.csr_array(known.joint / (known.foreign_totals[:, None] + 1))
    joint: Floats = np.zeros((FIRST, FIRST))
    for size in stage_sizes(options.top, options.growth, largest):
        joint = _train_stage(problem, foreign.top(size), english.top(size), material.alike + 10 * trusted, joint)
        if problem.must_stop:
            break
    links = _as_links(joint * len(foreign.tokens), material.shape)
    lone_english = _LONE_SHARE * english.counts * len(foreign.tokens) / len(english.tokens)
    return Links(links, _LONE_SHARE * foreign.counts, lone_english)


def _train_stage(
    problem: Problem, foreign: Text, english: Text, all_hints: sparse.csr_array, earlier: Floats
) -> Floats:
    """The joint distribution of a foreign word and its English one."""
    began, size = time.monotonic(), max(foreign.types, english.types)
    pairs, listed = _loose_pairs(foreign, FOREIGN_REACH, 0), _loose_pairs(english, ENGLISH_REACH, REVERSED)
    theirs, ours = ((side.sum(axis=0) + side.sum(axis=1)) / 2 + 1e-12 for side in (pairs, listed))
    count = problem.engine.pair_counter(PairModel((1 - _SMOOTHING) * listed, _SMOOTHING * ours, ours), pairs)
    hints = all_hints[: len(theirs), : len(ours)].toarray()
    prior = HINT_SHARE * hints * np.minimum(theirs[:, None], ours)

    def balanced(joint: Floats, passes: int) -> Floats:
        """Scaled toward both languages' frequencies, so that no word takes more than its share."""
        joint = np.maximum(joint, 1e-14)
        joint[BOUNDARY, 1:] = joint[1:, BOUNDARY] = 0
        for _ in range(passes):
            joint *= ours / joint.sum(axis=0)
            joint *= (theirs / joint.sum(axis=1))[:, None]
        return joint

    def step(state: tuple[Floats, float], _: int) -> tuple[Floats, float]:
        channel, joint = Channel.from_dense(state[0] / state[0].sum(axis=0)), prior.copy()
        counts, log_likelihood = count(channel)
        joint[channel.codes, channel.words] += counts / 2
        return balanced(joint, 1), log_likelihood

    start = (np.exp(-np.abs(np.log(theirs[:, None] / ours))) + 0.01) * (1 + 30 * hints)
    start[UNKNOWN] = start[:, UNKNOWN] = 0.3
    if problem.options.init == "random":
        start = shaken(start, np.random.default_rng(problem.options.seed))
    start, old = balanced(start, 3), np.s_[FIRST : earlier.shape[0], FIRST : earlier.shape[1]]
    start[old] = 0.05 * start[old] + earlier[old]
    iterations = problem.options.iterations or int(np.clip(12_000 / size, 20, 200))
    joint, log_likelihood = problem.checkpoint.loop(name := f"Top {size:,}", (start, 0.0), step, iterations)
    channel = Links.of(_as_links(joint, joint.shape)).channel()
    log_likelihood *= len(problem.cipher.tokens) / 2
    problem.report(name, channel, iterations, log_likelihood, began, vocabulary=np.arange(joint.shape[1]))
    return joint


def _loose_pairs(text: Text, weights: Sequence[float], reversed_weight: float) -> sparse.csr_array:
    """The shares of the pairs within a line. Damping keeps pet phrases from outvoting the rest."""
    tokens, line, shape = text.tokens, np.cumsum(text.tokens == BOUNDARY), (len(text.symbols),) * 2
    pairs = sparse.csr_array(shape)
    for distance, weight in enumerate(weights, 1):
        together = line[distance - 1 : -1] == line[:-distance]
        first, second = tokens[:-distance][together], tokens[distance:][together]
        pairs += sparse.csr_array((np.full(len(first), float(weight)), (first, second)), shape)
        if distance == 1 and reversed_weight:
            pairs += sparse.csr_array(
                (reversed_weight * (np.minimum(first, second) > BOUNDARY), (second, first)), shape
            )
    pairs = pairs.power(DAMPING)
    return pairs / pairs.sum()


def _as_links(joint: Floats, shape: tuple[int, int]) -> sparse.csr_array:
    ordinary = np.pad(joint[FIRST:, FIRST:], (FIRST, 0))
    links = sparse.csr_array(ordinary * (ordinary > 0.03 * ordinary.sum(axis=1, keepdims=True)))
    links.resize(shape)
    return links
