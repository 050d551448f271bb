"""The user's own machines, fitted together: a grammar or an n-gram model, a channel of any shape, and a line."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pynini

from fstdecipher.arrays import Ints
from fstdecipher.errors import TooLargeError
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.marginals import with_order
from fstdecipher.wfst.cascade import acyclic, bare_fst, compose, named
from fstdecipher.wfst.flat import MAX_ARCS, check_size, read_arcs
from fstdecipher.wfst.machine import Machine
from fstdecipher.wfst.machines import line_acceptor
from fstdecipher.wfst.rescoring import with_ngrams

_QUICK_ARCS = 3_000_000


@dataclass(frozen=True, eq=False)
class OwnCascade:
    """The channel reads the language model's word numbers. A grammar, if there is one, takes the model's place."""

    lm: NgramModel
    grammar: Machine | None
    channel: Machine
    _shorter: dict[int, NgramModel] = field(default_factory=dict)

    def lattice(self, line: Ints, exponent: float, order: int | None = None) -> Machine | None:
        """From words to 1 + the channel's arcs, whose weights are raised to `exponent`. None if it has no path.

        With no `order`, the language model has the highest that keeps the lattice small.
        """
        check_size(int(self._arcs_writing[line].sum()), "Use shorter lines, or a smaller channel.")
        used = compose(self._numbered, line_acceptor(line, "standard"))
        if not used.num_states():
            return None
        readings = named(used, self.channel.inputs, {})
        numbers = readings.arcs.input
        words, weights = (np.r_[0, column][numbers] for column in (self.channel.arcs.input, self.channel.arcs.weight))
        readings = readings.with_arcs(input=words, output=numbers, weight=exponent * weights)
        if self.grammar:
            choices = np.bincount(self.grammar.arcs.input, minlength=len(self.lm.words))[words[words > 0]]
            check_size(int(choices.sum()) // 10, "Use shorter lines, or a smaller grammar.")  # most are never reached
            lattice = acyclic(compose(self._grammar, bare_fst(readings)))
            return named(lattice, self.channel.inputs, {}) if lattice.num_states() else None
        acyclic(used)
        for higher in range(0 if order else self.lm.order, 2, -1):
            with suppress(TooLargeError):
                return with_ngrams(self._with_order(higher), readings, _QUICK_ARCS)
        return with_ngrams(self._with_order(order or 2), readings, MAX_ARCS)

    def best_arcs(self, line: Ints, exponent: float) -> Ints | None:
        """The channel's arcs on the best path."""
        if (lattice := self.lattice(line, exponent)) is None:
            return None
        numbers = read_arcs(pynini.shortestpath(bare_fst(lattice)).topsort()).output
        return np.asarray(numbers[numbers > 0] - 1)

    def _with_order(self, order: int) -> NgramModel:
        return self._shorter.get(order) or self._shorter.setdefault(order, with_order(self.lm, order))

    @cached_property
    def _grammar(self) -> pynini.Fst:
        assert self.grammar
        return bare_fst(self.grammar).arcsort("olabel")

    @cached_property
    def _numbered(self) -> pynini.Fst:
        """The channel with 1 + each arc's number for its input, and no weights on its arcs."""
        numbers = np.arange(1, self.channel.size + 1)
        return bare_fst(self.channel.with_arcs(input=numbers, weight=0.0 * numbers)).arcsort("olabel")

    @cached_property
    def _arcs_writing(self) -> Ints:
        return np.bincount(self.channel.arcs.output, minlength=max(self.channel.outputs) + 1)


def whole_lattice(
    language: NgramModel | Machine, channel: Machine, line: Machine, unfinished: bool, limit: int
) -> Machine | None:
    """From plaintext to cipher, or None if there is no path. An `unfinished` line may stop in any state."""

    def opened(machine: Machine) -> pynini.Fst:
        return bare_fst(replace(machine, finals=np.zeros(len(machine.finals))) if unfinished else machine)

    arcs = int(
        np.bincount(channel.arcs.output, minlength=max(line.inputs) + 1)[line.arcs.input[line.arcs.input > 0]].sum()
    )
    if arcs > limit:
        raise TooLargeError(f"The lattice would have over {limit:,} arcs. Use a smaller channel.")
    readings = compose(opened(channel).arcsort("olabel"), bare_fst(line))
    if isinstance(language, Machine):
        readings = compose(opened(language).arcsort("olabel"), readings)
    if not acyclic(readings).num_states():
        return None
    lattice = named(readings, channel.inputs, channel.outputs)
    if isinstance(language, NgramModel):
        lattice = with_ngrams(language, lattice, limit)
    return replace(lattice, finals=np.where(np.isfinite(lattice.finals), 0, np.inf)) if unfinished else lattice
