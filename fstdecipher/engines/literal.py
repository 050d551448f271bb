"""The `wfst` engine: compose the machines, and read the sums off the lattice."""

from collections import Counter as Tally
from collections.abc import Iterable

import numpy as np
import pynini
import pywrapfst
from scipy import sparse

from fstdecipher.arrays import Floats, Ints
from fstdecipher.channel.table import Channel
from fstdecipher.engines.interface import Counter, Engine, Expectation
from fstdecipher.errors import DecipherError
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.marginals import PairModel
from fstdecipher.progress import track
from fstdecipher.text.symbols import BOUNDARY, Text
from fstdecipher.wfst.flat import ArcType, read_arcs
from fstdecipher.wfst.machines import (
    channel_transducer,
    explicit_lm_acceptor,
    explicit_states,
    line_acceptor,
    pair_acceptor,
)

MAX_ARCS = 30_000_000  # in the language model or in one lattice: about 3 GB


def line_counter(lm: NgramModel, cipher: Text) -> Counter:
    lines = Tally(tuple(line) for line in cipher.lines())

    def count(channel: Channel) -> Expectation:
        source = _source(lm, channel, cipher, "log64")
        expectation = _expect(source, channel, lines.items(), shift=0)
        expectation.counts[channel.codes == BOUNDARY] = lines.total()
        return expectation

    return count


def pair_counter(source: PairModel, pairs: sparse.csr_array) -> Counter:
    _check_size(len(source.left) ** 2)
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
    _check_size((cipher.pair_counts().nnz if lm.order > 2 else cipher.types) * cipher.types)


def _source(lm: NgramModel, channel: Channel, cipher: Text, arc_type: ArcType) -> pynini.Fst:
    """The language model over the channel's words, once it and the largest lattice are known to fit."""
    words = np.setdiff1d(channel.words, [BOUNDARY])
    states = explicit_states(lm, words)
    states_of_word = np.bincount(lm.word[states], minlength=channel.word_count)
    states_of_code = np.bincount(channel.codes, states_of_word[channel.words], channel.shape[0])
    arcs = states_of_code[cipher.tokens[:-1]] * np.diff(channel.starts)[cipher.tokens[1:]]
    _check_size(max(len(states) * len(words), int(np.add.reduceat(arcs, cipher.boundaries[:-1]).max())))
    return explicit_lm_acceptor(lm, words, arc_type)


def _check_size(arcs: int) -> None:
    if arcs > MAX_ARCS:
        raise DecipherError(
            f"The wfst engine would build a machine of about {arcs:,} arcs, and its limit is {MAX_ARCS:,}. "
            "Use --engine fast, which gives the same sums without a lattice."
        )


def _lattice(source: pynini.Fst, transducer: pynini.Fst, line: Ints) -> pynini.Fst:
    # Channel and cipher first: that keeps only the words which the line allows.
    readings = pynini.compose(transducer, line_acceptor(line, transducer.arc_type())).arcsort("ilabel")
    return pynini.compose(source, readings, connect=False)


def _expect(
    source: pynini.Fst, channel: Channel, lines: Iterable[tuple[tuple[int, ...], float]], shift: int
) -> Expectation:
    """An arc of a lattice is used with probability alpha * weight * beta / Z."""
    transducer = channel_transducer(channel, "log64", shift=shift)
    counts, log_likelihood = np.zeros(channel.shape), 0.0
    for line, repeats in track(list(lines), "Composing lattices"):
        lattice = _lattice(source, transducer, np.array(line) + shift)
        alpha, beta = _distances(lattice, reverse=False), _distances(lattice, reverse=True)
        arcs, total = read_arcs(lattice), beta[lattice.start()]
        uses = np.exp(total - alpha[arcs.source] - arcs.weight - beta[arcs.target])
        # Distances come back with nine digits, so on long lines the uses drift from one per symbol.
        np.add.at(counts, (arcs.output - shift, arcs.input - shift), uses * (repeats * len(line) / uses.sum()))
        log_likelihood -= repeats * total
    return Expectation(counts[channel.codes, channel.words], float(log_likelihood))


def _distances(lattice: pynini.Fst, *, reverse: bool) -> Floats:
    found = [float(weight) for weight in pywrapfst.shortestdistance(lattice, delta=1e-12, reverse=reverse)]
    return np.pad(found, (0, lattice.num_states() - len(found)), constant_values=np.inf)


ENGINE = Engine(line_counter, pair_counter, best_paths, check_fit)
