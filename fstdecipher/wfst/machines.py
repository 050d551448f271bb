"""The three machines of the cascade. A label is a symbol's number; BOUNDARY's, 0, is epsilon."""

import numpy as np
import pynini

from fstdecipher.arrays import Floats, Ints
from fstdecipher.channel.table import Channel
from fstdecipher.lm.backoff import ROOT, NgramModel, follow_all
from fstdecipher.lm.lexicon import NONE, Lexicon
from fstdecipher.lm.marginals import PairModel
from fstdecipher.text.symbols import BOUNDARY
from fstdecipher.wfst.flat import ArcType, build_fst
from fstdecipher.wfst.machine import Arcs, Machine, Names, acceptor


def explicit_states(lm: NgramModel, words: Ints) -> Ints:
    """The histories that lines made of `words` can reach."""
    reachable = np.isin(lm.word[: lm.state_count], words)
    for level in lm.levels[1:-1]:
        reachable[level] &= reachable[lm.history[level]] | (lm.history[level] == BOUNDARY)
    reachable[BOUNDARY] = True
    return np.flatnonzero(reachable).astype(np.int32)


def explicit_lm_acceptor(lm: NgramModel, words: Ints, arc_type: ArcType) -> pynini.Fst:
    """An arc for each history and each of `words`, so that a line has one path and sums are exact."""
    states = explicit_states(lm, words)
    source, labels = np.repeat(np.arange(len(states)), len(words)), np.tile(words, len(states))
    log_probs, targets = follow_all(lm.trie, states[source], labels.astype(np.int32))
    finals, _ = follow_all(lm.trie, states, np.full(len(states), BOUNDARY, np.int32))
    return build_fst(Arcs(source, labels, labels, -log_probs, np.searchsorted(states, targets)), -finals, arc_type)


def backoff_states(lm: NgramModel) -> Ints:
    """The n-grams that are the states of `backoff_acceptor`, before the root."""
    continued = np.bincount(lm.history[len(lm.words) :], minlength=len(lm.word)).astype(bool)
    return np.flatnonzero(continued | (lm.log_backoff != 0))


def backoff_acceptor(lm: NgramModel) -> Machine:
    """OpenGrm's compact form: epsilon arcs back off, and </s> is a final weight.

    It is exact only where epsilon is read as a failure label; as a plain epsilon it adds paths.
    """
    states = backoff_states(lm)
    number = np.full(len(lm.word) + 1, -1)
    number[np.r_[states, ROOT]] = np.arange(len(states) + 1)
    for level in lm.levels:
        number[level] = np.where(number[level] >= 0, number[level], number[lm.suffix[level]])

    ends = lm.word == BOUNDARY
    finals = np.full(number[ROOT] + 1, np.inf)
    finals[number[lm.history[ends]]] = -lm.log_prob[ends]
    labels = np.concatenate([np.zeros(len(states), np.int32), lm.word[~ends]])
    arcs = Arcs(
        np.concatenate([number[states], number[lm.history[~ends]]]),
        labels,
        labels,
        -np.concatenate([lm.log_backoff[states], lm.log_prob[~ends]]),
        np.concatenate([number[lm.suffix[states]], number[:-1][~ends]]),
    )
    return acceptor(arcs, finals, int(number[BOUNDARY]), lm.words)


def pair_acceptor(source: PairModel) -> pynini.Fst:
    """Accepts any two words with their joint probability. BOUNDARY is a word here, so labels are one higher."""
    size = len(source.left)
    words, first, second = np.arange(size), *np.indices((size, size)).reshape(2, -1)
    labels = np.concatenate([words, second]) + 1
    arcs = Arcs(
        np.concatenate([np.zeros(size, int), first + 1]),
        labels,
        labels,
        np.concatenate([np.zeros(size), costs(source.dense().ravel())]),
        np.concatenate([words + 1, np.full(size * size, size + 1)]),
    )
    return build_fst(arcs, np.r_[np.full(size + 1, np.inf), 0], "log64")


def channel_arcs(channel: Channel, exponent: float = 1, shift: int = 0) -> Arcs:
    """One state with a loop word:code for each arc. `shift` raises the labels, to make room for BOUNDARY."""
    kept = channel.codes + shift != 0
    state = np.zeros(kept.sum(), int)
    weights = exponent * costs(channel.probs[kept])
    return Arcs(state, channel.words[kept] + shift, channel.codes[kept] + shift, weights, state)


def channel_transducer(channel: Channel, arc_type: ArcType, exponent: float = 1, shift: int = 0) -> pynini.Fst:
    return build_fst(channel_arcs(channel, exponent, shift), np.zeros(1), arc_type).arcsort("olabel")


def line_machine(labels: Ints, names: Names) -> Machine:
    states, finals = np.arange(len(labels)), np.r_[np.full(len(labels), np.inf), 0]
    return Machine(Arcs(states, labels, labels, np.zeros(len(labels)), states + 1), finals, 0, names, names)


def line_acceptor(labels: Ints, arc_type: ArcType) -> pynini.Fst:
    line = line_machine(labels, {})
    return build_fst(line.arcs, line.finals, arc_type)


def costs(probs: Floats) -> Floats:
    return -np.log(np.maximum(probs, 1e-300))


def spelling_transducer(lexicon: Lexicon) -> pynini.Fst:
    """Words to their letters, each followed by a word break if the alphabet has one."""
    words = np.flatnonzero(np.diff(lexicon.starts))
    letters, ends = lexicon.letters, lexicon.starts[words + 1]
    if lexicon.space != NONE:
        letters, ends = np.insert(letters, ends, lexicon.space), ends + np.arange(1, len(words) + 1)
    # Arc i leads to state i + 1, but each word leaves from state 0 and comes back to it.
    begins, source, inputs = np.r_[0, ends[:-1]], np.arange(len(letters)), np.zeros(len(letters), int)
    target = source + 1
    source[begins], target[ends - 1], inputs[begins] = 0, 0, words
    finals = np.r_[0, np.full(len(letters), np.inf)]
    return build_fst(Arcs(source, inputs, letters, np.zeros(len(letters)), target), finals, "standard").connect()
