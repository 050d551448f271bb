"""Expected counts of the edit cascade, summed over all English sentences and alignments with matrix products.

Lines of one length run together. The swaps make a line a small lattice: node j has read j words, and node j'
has read word j + 1 ahead of word j. At each node an insertion may follow; a deletion only precedes a kept word
or the end, which gives each alignment one path.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Floats, Ints
from fstdecipher.channel.edits import Edits
from fstdecipher.text.bitext import Bitext
from fstdecipher.text.symbols import BOUNDARY, Text

_BATCH_CELLS = 3_000_000


class _Source(NamedTuple):
    """An acceptor for each line, in which state s is entered by the word words[line, s], and 0 is the start."""

    words: Ints
    forward: Callable[[Floats], Floats]
    backward: Callable[[Floats], Floats]
    finals: Floats


def count_unpaired(bigrams: Floats, foreign: Text, edits: Edits) -> tuple[Edits, float]:
    """With bigrams[v, w] = P(w | v) as the source. Gives the counts and the log likelihood."""
    moves = bigrams * (np.arange(len(bigrams)) != BOUNDARY)
    source = _Source(np.arange(len(bigrams))[None], lambda x: x @ moves, lambda x: x @ moves.T, bigrams[:, BOUNDARY])
    counts = edits.zeros()
    return counts, sum(_count(source, lines, edits, counts) for _, lines in _batches(foreign, len(bigrams)))


def count_paired(pairs: Bitext, edits: Edits) -> tuple[Edits, float]:
    """With each line's own English sentence as the source."""
    counts, log_likelihood, english = edits.zeros(), 0.0, pairs.english
    for numbers, lines in _batches(pairs.foreign, int(english.line_lengths.max(initial=0))):
        lengths = english.line_lengths[numbers, None]
        states = np.arange(lengths.max() + 1)
        words = english.tokens[english.boundaries[numbers, None] + states * (states <= lengths)]
        source = _Source(
            words,
            lambda x: np.pad(x[:, :-1], ((0, 0), (1, 0))),
            lambda x: np.pad(x[:, 1:], ((0, 0), (0, 1))),
            (states == lengths).astype(float),
        )
        log_likelihood += _count(source, lines, edits, counts)
    return counts, log_likelihood


def _batches(text: Text, states: int) -> Iterator[tuple[Ints, Ints]]:
    for length in np.unique(text.line_lengths):
        numbers = np.flatnonzero(text.line_lengths == length)
        for batch in np.array_split(numbers, min(len(numbers), len(numbers) * length * states // _BATCH_CELLS + 1)):
            yield batch, text.tokens[text.boundaries[batch, None] + 1 + np.arange(length)]


def _swap_lattice(length: int, swap: Floats) -> Iterator[tuple[int, int, int, float, int | None]]:
    """Its arcs in order: from, to, the position read, the weight, and the index in `swap`. Node j' is 2j + 1."""
    for at in range(length):
        yield 2 * at, 2 * at + 2, at, swap[0], 0
        if at + 1 < length:
            yield 2 * at, 2 * at + 1, at + 1, swap[1], 1
            yield 2 * at + 1, 2 * at + 4, at, 1.0, None


def _count(source: _Source, lines: Ints, edits: Edits, counts: Edits) -> float:
    """Add the lines' counts, and give their log likelihood. A line that the source cannot give adds nothing."""
    keep, delete = np.moveaxis(edits.delete[source.words], -1, 0)
    # Every path reads each word once, so dividing by a word's best weight changes no posterior, and stops underflow.
    inserted = edits.insert[1] * edits.substitute[lines, 0]
    emitted = edits.substitute[lines[:, :, None], source.words[:, None, :]] * (source.words[:, None, :] != BOUNDARY)
    scales = np.maximum(emitted.max(axis=2), inserted)
    inserted, emitted = inserted / scales, emitted * (edits.insert[0] / scales[:, :, None])
    arcs, last = list(_swap_lattice(lines.shape[1], edits.swap)), 2 * lines.shape[1]

    alpha, beta, next_word, word_after, kept_beta = np.zeros((5, last + 1, *emitted[:, 0].shape))
    alpha[0, :, 0] = 1
    for node in range(last + 1):
        next_word[node] = source.forward(alpha[node])
        word_after[node] = source.forward(next_word[node] * delete)
        kept = next_word[node] * keep + word_after[node]
        for _, target, at, weight, _ in (arc for arc in arcs if arc[0] == node):
            alpha[target] += weight * (kept * emitted[:, at] + alpha[node] * inserted[:, at, None])

    totals = ((alpha[last] + next_word[last] * delete) * source.finals).sum(axis=1)
    possible = totals > 1e-290
    ending = source.finals * (possible / np.where(possible, totals, 1))[:, None]
    uses, choices = np.zeros((*emitted.shape,)), np.zeros((2, *ending.shape))
    beta[last], choices[1] = ending + source.backward(delete * ending), next_word[last] * delete * ending
    for node in range(last - 1, -1, -1):
        kept = next_word[node] * keep + word_after[node]
        for _, target, at, weight, choice in (arc for arc in arcs if arc[0] == node):
            by_word, by_null = weight * emitted[:, at] * beta[target], weight * inserted[:, at, None] * beta[target]
            kept_beta[node] += by_word
            beta[node] += by_null
            used = kept * by_word
            used[:, 0] = (alpha[node] * by_null).sum(axis=1)  # no word enters the start state, so NULL has its place
            uses[:, at] += used
            if choice is not None:
                counts.swap[choice] += used.sum()
        onward = np.array([keep * kept_beta[node], delete * source.backward(kept_beta[node])])
        choices += next_word[node] * onward
        beta[node] += source.backward(onward.sum(axis=0))

    np.add.at(counts.substitute, (lines[:, :, None], source.words[:, None, :]), uses)
    np.add.at(counts.delete, np.broadcast_to(source.words, ending.shape), np.moveaxis(choices, 0, -1))
    counts.insert[:] += uses[:, :, 1:].sum() + possible.sum(), uses[:, :, 0].sum()
    return float((np.log(totals[possible] * edits.insert[0]) + np.log(scales[possible]).sum(axis=1)).sum())
