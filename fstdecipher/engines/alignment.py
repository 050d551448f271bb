"""Word alignment of sentence pairs: a hidden Markov model in each direction, and the links on which they agree.

A word comes from a word of the other sentence, reached by a jump from the last one used, or else from NULL.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fstdecipher.arrays import Floats, Ints
from fstdecipher.channel.links import Links
from fstdecipher.compiled import bare_kernel, kernel
from fstdecipher.lm.backoff import ROOT, find_child
from fstdecipher.text.bitext import Bitext
from fstdecipher.workers import spread

REACH = 7  # longer jumps share the weight of this one
_BATCH = 5000


class Side(NamedTuple):
    """One language's part in the model. Word w of it comes from a word v of the other with the probability
    joint[w, v] * other.per_link[v] + other.spare[v] * frequency[w], and from NULL with null[w].
    """

    per_link: Floats
    spare: Floats
    frequency: Floats
    null: Floats
    jumps: Floats

    @classmethod
    def of(cls, totals: Floats, lone: Floats, counts: Ints, jumps: Floats, noise: float) -> "Side":
        """`noise` is the share of links to words drawn by frequency alone. Each word has one such link more."""
        frequency = (counts + 0.5) / (counts + 0.5).sum()
        per_link = (1 - noise) / (totals - lone + 1)
        null = (lone + 100 * frequency) / (totals.sum() + 1000)
        return cls(per_link, noise + per_link, frequency, null, jumps / jumps.sum())


class Aligner(NamedTuple):
    starts: Ints
    columns: Ints
    joint: Floats
    foreign: Side
    english: Side

    @classmethod
    def of(cls, links: Links, counts: tuple[Ints, Ints], jumps: Floats, noise: float = 0) -> "Aligner":
        """`counts` are those of each language's words, and `jumps` has a row for each language."""
        joint = links.joint.sorted_indices()
        return cls(
            joint.indptr.astype(np.int32),
            joint.indices.astype(np.int32),
            joint.data.astype(float),
            Side.of(links.foreign_totals, links.lone_foreign, counts[0], jumps[0], noise),
            Side.of(links.english_totals, links.lone_english, counts[1], jumps[1], noise),
        )


class Alignment(NamedTuple):
    """The likely links, in the order of their foreign positions."""

    foreign_at: Ints
    english_at: Ints
    probs: Floats
    jumps: Floats
    gains: Floats
    """For each pair and direction: log P(sentence | the other) - log P(its words by frequency alone)."""

    def counted(self, pairs: Bitext, shape: tuple[int, int]) -> Links:
        foreign_weights, english_weights = pairs.foreign.spread(pairs.weights), pairs.english.spread(pairs.weights)
        words = pairs.foreign.tokens[self.foreign_at], pairs.english.tokens[self.english_at]
        joint = sparse.csr_array((self.probs * foreign_weights[self.foreign_at], words), shape)
        foreign = np.bincount(pairs.foreign.tokens, foreign_weights, shape[0]) - joint.sum(axis=1)
        english = np.bincount(pairs.english.tokens, english_weights, shape[1]) - joint.sum(axis=0)
        return Links(joint, foreign.clip(min=0), english.clip(min=0))


def align(aligner: Aligner, pairs: Bitext, least: float) -> Alignment:
    """Keeps the links with a probability over `least`."""
    batches = np.array_split(np.arange(len(pairs)), len(pairs) // _BATCH + 1)
    found = spread(partial(_align_batch, least), (aligner,), map(pairs.taking, batches))
    foreign_at, english_at, probs, jumps, gains = zip(*found, strict=True)
    firsts, sizes = [batch[0] for batch in batches], list(map(len, probs))
    return Alignment(
        np.concatenate(foreign_at) + np.repeat(pairs.foreign.boundaries[firsts], sizes),
        np.concatenate(english_at) + np.repeat(pairs.english.boundaries[firsts], sizes),
        np.concatenate(probs),
        np.sum(jumps, axis=0),
        np.concatenate(gains),
    )


def _align_batch(least: float, aligner: Aligner, pairs: Bitext) -> tuple[Ints, Ints, Floats, Floats, Floats]:
    foreign, english = pairs.foreign, pairs.english
    return _align(aligner, foreign.tokens, foreign.boundaries, english.tokens, english.boundaries, least)


def diagonal_jumps(sharpness: float) -> Floats:
    """Weights for both directions that fall by `sharpness` nats with each step away from the next word."""
    return np.tile(np.exp(-sharpness * np.abs(np.arange(-REACH, REACH + 1) - 1)), (2, 1))


@kernel
def _align(
    aligner: Aligner, foreign: Ints, foreign_ends: Ints, english: Ints, english_ends: Ints, least: float
) -> tuple[Ints, Ints, Floats, Floats, Floats]:
    cells, size = 0, 0
    for pair in range(len(foreign_ends) - 1):
        rows, columns = foreign_ends[pair + 1] - foreign_ends[pair], english_ends[pair + 1] - english_ends[pair]
        cells, size = cells + rows * columns, max(size, rows + 1, columns + 1)
    foreign_at, english_at, probs = np.empty(cells, np.int32), np.empty(cells, np.int32), np.empty(cells, np.float32)
    jumps, gains = np.zeros((2, 2 * REACH + 1)), np.zeros((len(foreign_ends) - 1, 2))
    to_foreign, to_english, work, found = np.empty((size, size)), np.empty((size, size)), np.empty((4, size, size)), 0
    theirs, ours = aligner.foreign, aligner.english
    for pair in range(len(gains)):
        line = foreign[foreign_ends[pair] + 1 : foreign_ends[pair + 1]]
        other = english[english_ends[pair] + 1 : english_ends[pair + 1]]
        for j, f in enumerate(line):
            to_foreign[j, 0] = theirs.null[f] / theirs.frequency[f]
            for i, e in enumerate(other):
                entry = find_child(aligner.starts, aligner.columns, f, e)
                count = 0.0 if entry == ROOT else aligner.joint[entry]
                to_foreign[j, i + 1] = count * ours.per_link[e] / theirs.frequency[f] + ours.spare[e]
                to_english[i, j + 1] = count * theirs.per_link[f] / ours.frequency[e] + theirs.spare[f]
        for i, e in enumerate(other):
            to_english[i, 0] = ours.null[e] / ours.frequency[e]
        gains[pair, 0] = _posteriors(to_foreign, len(line), len(other), theirs.jumps, jumps[0], work)
        gains[pair, 1] = _posteriors(to_english, len(other), len(line), ours.jumps, jumps[1], work)
        for j in range(len(line)):
            for i in range(len(other)):
                agreed = np.sqrt(to_foreign[j, i + 1] * to_english[i, j + 1])
                if agreed > least:
                    foreign_at[found], english_at[found] = foreign_ends[pair] + 1 + j, english_ends[pair] + 1 + i
                    probs[found], found = agreed, found + 1
    return foreign_at[:found].copy(), english_at[:found].copy(), probs[:found].copy(), jumps, gains


@bare_kernel
def _posteriors(table: Floats, length: int, sources: int, jumps: Floats, jump_counts: Floats, work: Floats) -> float:
    """Turn table[word, 1 + source] from emission weights into posteriors, and give the log likelihood.

    Column 0 is NULL's. The state is the last source used, 0 at first, and a last jump leaves the sentence.
    """
    moves, alpha, beta, scales = work[0], work[1], work[2], work[3, 0]
    for state in range(sources + 1):
        total = 0.0
        for target in range(1, sources + 2):
            moves[state, target] = jumps[min(max(target - state, -REACH), REACH) + REACH]
            total += moves[state, target]
        for target in range(1, sources + 2):
            moves[state, target] /= total
        alpha[0, state], beta[length, state] = state == 0, moves[state, sources + 1]

    log_likelihood = 0.0
    for at in range(length):
        scales[at] = 0.0
        for target in range(sources + 1):
            arriving = 0.0
            for state in range(sources + 1 if target else 0):
                arriving += alpha[at, state] * moves[state, target]
            alpha[at + 1, target] = arriving * table[at, target] + alpha[at, target] * table[at, 0]
            scales[at] += alpha[at + 1, target]
        for target in range(sources + 1):
            alpha[at + 1, target] /= scales[at]
        log_likelihood += np.log(scales[at])
    ending = 0.0
    for state in range(sources + 1):
        ending += alpha[length, state] * beta[length, state]

    for at in range(length - 1, -1, -1):
        for state in range(sources + 1):
            beta[at, state] = table[at, 0] * beta[at + 1, state] / scales[at]
        for target in range(1, sources + 1):
            onward, table[at, target] = table[at, target] * beta[at + 1, target] / scales[at], 0.0
            for state in range(sources + 1):
                beta[at, state] += moves[state, target] * onward
                used = alpha[at, state] * moves[state, target] * onward / ending
                table[at, target] += used
                jump_counts[min(max(target - state, -REACH), REACH) + REACH] += used
    return float(log_likelihood + np.log(ending))
