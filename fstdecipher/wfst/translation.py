"""The machines of a translation: the small transducers of the edit cascade, and those of the phrase channel."""

from collections.abc import Iterable
from itertools import product

import numpy as np
import pynini

from fstdecipher.arrays import Floats, Ints
from fstdecipher.channel.edits import Edits
from fstdecipher.channel.phrases import LONGEST, Phrases
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.text.symbols import BOUNDARY
from fstdecipher.wfst.cascade import compose
from fstdecipher.wfst.flat import build_fst, check_size
from fstdecipher.wfst.machine import Arcs
from fstdecipher.wfst.machines import costs, explicit_lm_acceptor, explicit_states

SPAN_BASE = LONGEST + 1
"""A span's label is 1 + SPAN_BASE * its first position + its length."""


def bigram_acceptor(bigrams: Floats) -> pynini.Fst:
    """bigrams[v, w] is P(w | v). State w follows word w."""
    source, word = np.indices(bigrams[:, 1:].shape).reshape(2, -1)
    return build_fst(
        Arcs(source, word + 1, word + 1, costs(bigrams[:, 1:].ravel()), word + 1), costs(bigrams[:, 0]), "log64"
    )


def deletion_transducer(edits: Edits) -> pynini.Fst:
    """State 1 follows a deleted word, and keeps the next."""
    words = np.arange(1, len(edits.delete))
    keep, delete = costs(edits.delete[1:]).T
    loops = [(0, words, words, keep, 0), (0, words, 0, delete, 1), (1, words, words, 0, 0)]
    return _machine(loops, np.zeros(2))


def substitution_transducer(edits: Edits) -> pynini.Fst:
    foreign, english = np.indices(edits.substitute[1:, 1:].shape).reshape(2, -1) + 1
    return _machine([(0, english, foreign, costs(edits.substitute[foreign, english]), 0)], np.zeros(1))


def insertion_transducer(edits: Edits) -> pynini.Fst:
    words, (move_on, insert) = np.arange(1, len(edits.substitute)), costs(edits.insert)
    loops = [(0, words, words, move_on, 0), (0, 0, words, insert + costs(edits.substitute[1:, 0]), 0)]
    return _machine(loops, np.array([move_on]))


def swap_transducer(edits: Edits, words: Ints) -> pynini.Fst:
    """For these words alone, since each pair of words needs a state."""
    copy, swap = costs(edits.swap)
    held, written = (grid.ravel() for grid in np.meshgrid(np.arange(len(words)), np.arange(len(words))))
    # Reading v it writes w, and then reading w it writes v.
    ahead = 1 + np.arange(len(held))
    loops = [(0, words, words, copy, 0), (0, words[held], words[written], swap, ahead)]
    return _machine([*loops, (ahead, words[written], words[held], 0, 0)], np.r_[0, np.full(len(ahead), np.inf)])


def phrase_transducer(phrases: Phrases, mark: int) -> pynini.Fst:
    """A loop for each rule: its English words in, and its foreign words and then `mark` out."""
    foreign, english = np.pad(phrases.foreign, ((0, 0), (0, 1))), np.pad(phrases.english, ((0, 0), (0, 1)))
    lengths = np.maximum(np.count_nonzero(foreign, axis=1) + 1, np.count_nonzero(english, axis=1))
    foreign[np.arange(len(phrases)), lengths - 1] = mark
    rule, place = np.nonzero(np.arange(LONGEST + 1) < lengths[:, None])
    inner = np.cumsum(place > 0)
    source, target = np.where(place > 0, inner, 0), np.where(place < lengths[rule] - 1, inner + 1, 0)
    arcs = Arcs(source, english[rule, place], foreign[rule, place], -phrases.log_weights[rule] * (place == 0), target)
    return build_fst(arcs, np.r_[0, np.full(inner[-1], np.inf)], "standard").arcsort("olabel")


def reordering_transducer(line: Ints, mark: int, phrases: Phrases) -> pynini.Fst:
    """Reads the line as phrases, each closed by `mark`, with neighbours swapped or not, and writes their spans.

    State 2j has read j words. A lone mark, the empty phrase, may lead from it to state 2j + 1, which lacks that arc.
    """

    def phrase(begin: int, length: int) -> list[tuple[int, int]]:
        return [*((word, 0) for word in line[begin : begin + length]), (mark, 1 + begin * SPAN_BASE + length)]

    known, words = phrases.foreign_sides, tuple(line.tolist())
    arcs, states = [], 2 * len(line) + 2
    for at in range(len(line) + 1):
        arcs += [(2 * at, 0, 0, 0.0, 2 * at + 1), (2 * at, *phrase(at, 0)[0], 0.0, 2 * at + 1)]
        for near, far in product(range(1, LONGEST + 1), range(LONGEST + 1)):
            end = at + near + far
            sides = {words[at : at + near], words[at + near : end]}
            if end <= len(line) and sides <= known and not (far and sides & phrases.anchored_sides):
                labels = (phrase(at + near, far) if far else []) + phrase(at, near)
                chain = [2 * at + 1, *range(states, states + len(labels) - 1), 2 * end]
                weights = [-phrases.log_swap * (far > 0), *[0.0] * (len(labels) - 1)]
                arcs += [(chain[n], *labels[n], weights[n], chain[n + 1]) for n in range(len(labels))]
                states += len(labels) - 1
    finals = np.where(np.arange(states) == 2 * len(line) + 1, 0, np.inf)
    return build_fst(Arcs(*map(np.array, zip(*arcs, strict=True))), finals, "standard").arcsort()


def _machine(groups: Iterable[tuple[object, ...]], finals: Floats) -> pynini.Fst:
    """Each group is the five columns of some arcs, where a number stands for a column of equal values."""
    columns = zip(*(np.broadcast_arrays(*map(np.asarray, group)) for group in groups), strict=True)
    return build_fst(Arcs(*map(np.concatenate, columns)), finals, "log64").arcsort("olabel")


def line_lattice(lm: NgramModel, phrases: Phrases, line: Ints, mark: int) -> pynini.Fst:
    """From English to the spans of the line, for rules that are made of its words."""
    words = np.setdiff1d(phrases.english, [BOUNDARY])
    check_size(len(explicit_states(lm, words)) * len(words))
    channel = compose(phrase_transducer(phrases, mark), reordering_transducer(line, mark, phrases))
    return compose(explicit_lm_acceptor(lm, words, "standard"), channel)
