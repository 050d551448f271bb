"""The `wfst` engine: compose the machines, and read the sums off the lattice."""

from collections import Counter as Tally
from collections.abc import Iterable

import numpy as np
import pynini
from scipy import sparse

from fstdecipher.arrays import Ints
from fstdecipher.channel.table import Channel
from fstdecipher.engines import literal_translation
from fstdecipher.engines.interface import Counter, Engine, Expectation
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.marginals import PairModel
from fstdecipher.progress import track
from fstdecipher.text.symbols import BOUNDARY, Text
from fstdecipher.wfst.flat import ArcType, arc_posteriors, check_size, read_arcs
from fstdecipher.wfst.machines import (
    channel_transducer,
    explicit_lm_acceptor,
    explicit_states,
    line_acceptor,
    pair_acceptor,
)


def line_counter(lm: NgramModel, cipher: Text) -> Counter:
    lines = Tally(tuple(line) for line in cipher.lines())

    def count(channel: Channel) -> Expectation:
        source = _source(lm, channel, cipher, "log64")
        expectation = _expect(source, channel, lines.items(), shift=0)
        expectation.counts[channel.codes == BOUNDARY] = lines.total()
        return expectation

    return count


def pair_counter(source: PairModel, pairs: sparse.csr_array) -> Counter:
    check_size(len(source.left) ** 2)
    acceptor, listed = pair_acceptor(source), pairs.tocoo()
    lines = list(zip(zip(*listed.coords, strict=True), listed.data, strict=True))
    return lambda channel: _expect(acceptor, channel, lines, shift=1)


def best_paths(lm: NgramModel, channel: Channel, cipher: Text, exponent: float) -> Ints:
    source = _source(lm, channel, cipher, "standard")
    transducer = channel_transducer(channel, "standard", exponent)
    tokens = [BOUNDARY]
    for line in track(cipher.lines(), "Decoding"):
        path = pynini.shortestpath(_lattice(source, transducer, line)).topsort()
        tokens += [*read_arcs(path).input, BOUNDARY]
    return np.array(tokens, np.int32)


def check_fit(lm: NgramModel, cipher: Text) -> None:
    """Even under a perfect key, decoding needs a history for about each pair of codes, with an arc for each word."""
    check_size((cipher.pair_counts().nnz if lm.order > 2 else cipher.types) * cipher.types)


def _source(lm: NgramModel, channel: Channel, cipher: Text, arc_type: ArcType) -> pynini.Fst:
    """The language model over the channel's words, once it and the largest lattice are known to fit."""
    words = np.setdiff1d(channel.words, [BOUNDARY])
    states = explicit_states(lm, words)
    states_of_word = np.bincount(lm.word[states], minlength=channel.word_count)
    states_of_code = np.bincount(channel.codes, states_of_word[channel.words], channel.shape[0])
    arcs = states_of_code[cipher.tokens[:-1]] * np.diff(channel.starts)[cipher.tokens[1:]]
    check_size(max(len(states) * len(words), int(np.add.reduceat(arcs, cipher.boundaries[:-1]).max())))
    return explicit_lm_acceptor(lm, words, arc_type)


def _lattice(source: pynini.Fst, transducer: pynini.Fst, line: Ints) -> pynini.Fst:
    # Channel and cipher first: that keeps only the words which the line allows.
    readings = pynini.compose(transducer, line_acceptor(line, transducer.arc_type())).arcsort("ilabel")
    return pynini.compose(source, readings, connect=False)


def _expect(
    source: pynini.Fst, channel: Channel, lines: Iterable[tuple[tuple[int, ...], float]], shift: int
) -> Expectation:
    transducer = channel_transducer(channel, "log64", shift=shift)
    counts, log_likelihood = np.zeros(channel.shape), 0.0
    for line, repeats in track(list(lines), "Composing lattices"):
        arcs, uses, log_total = arc_posteriors(_lattice(source, transducer, np.array(line) + shift))
        # Distances come back with nine digits, so on long lines the uses drift from one per symbol.
        np.add.at(counts, (arcs.output - shift, arcs.input - shift), uses * (repeats * len(line) / uses.sum()))
        log_likelihood += repeats * log_total
    return Expectation(counts[channel.codes, channel.words], float(log_likelihood))


ENGINE = Engine(
    line_counter,
    pair_counter,
    best_paths,
    literal_translation.count_unpaired,
    literal_translation.count_paired,
    literal_translation.best_translations,
    check_fit,
)
