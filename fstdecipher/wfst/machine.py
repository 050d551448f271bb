"""Any weighted transducer, in arrays, with the names of its labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Bools, Floats, Ints
from fstdecipher.limits import LABEL

EPSILON = "<epsilon>"
Names = Mapping[int, str]


class Arcs(NamedTuple):
    """One entry per arc. A weight is a negative log probability."""

    source: Ints
    input: Ints
    output: Ints
    weight: Floats
    target: Ints

    def taking(self, arcs: Ints | Bools) -> "Arcs":
        return Arcs._make(column[arcs] for column in self)


@dataclass(frozen=True, eq=False)
class Machine:
    """Label 0 is epsilon, and every label in use has a name."""

    arcs: Arcs
    finals: Floats
    """A weight for each state; infinity where it is not final."""
    start: int
    inputs: Names
    outputs: Names

    @property
    def size(self) -> int:
        return len(self.arcs.source)

    @property
    def is_acceptor(self) -> bool:
        return bool((self.arcs.input == self.arcs.output).all()) and self.input_symbols() == self.output_symbols()

    def input_symbols(self) -> dict[int, str]:
        """The labels that its arcs read, epsilon aside."""
        return {label: self.inputs[label] for label in np.unique(self.arcs.input).tolist() if label}

    def output_symbols(self) -> dict[int, str]:
        return {label: self.outputs[label] for label in np.unique(self.arcs.output).tolist() if label}

    def with_arcs(self, **columns: Ints | Floats) -> "Machine":
        return replace(self, arcs=self.arcs._replace(**columns))  # type: ignore[arg-type]

    def keeping(self, arcs: Ints | Bools) -> "Machine":
        return replace(self, arcs=self.arcs.taking(arcs))

    def is_sound(self) -> bool:
        """Whether OpenFst and the kernels can take it. They check no bounds."""
        arcs, states = self.arcs, len(self.finals)
        return bool(
            len({len(column) for column in arcs}) == 1
            and 0 <= self.start < states
            and all(((column >= 0) & (column < states)).all() for column in (arcs.source, arcs.target))
            and all((weights > -1e4).all() for weights in (arcs.weight, self.finals))  # NaN fails too
            and all(0 <= min(names) <= max(names) < LABEL for names in (self.inputs, self.outputs))
            and set(np.unique(arcs.input).tolist()) <= self.inputs.keys()
            and set(np.unique(arcs.output).tolist()) <= self.outputs.keys()
        )


class OwnMachines(NamedTuple):
    """The user's. Both read the numbers of a language model's words."""

    channel: Machine
    grammar: Machine | None
    stage_weights: tuple[Floats, ...]


def acceptor(arcs: Arcs, finals: Floats, start: int, symbols: Sequence[str]) -> Machine:
    return Machine(arcs, finals, start, names := names_of(symbols), names)


def names_of(symbols: Sequence[str]) -> dict[int, str]:
    """For a vocabulary, whose first symbol gives way to epsilon. The names are distinct, and have no blanks."""
    names, taken = dict[int, str](), set[str]()
    for label, symbol in enumerate([EPSILON, *symbols[1:]]):
        symbol = symbol.replace(" ", "<space>")
        while symbol in taken:  # a user's symbol may be spelt like a reserved one
            symbol = "\\" + symbol
        taken.add(names.setdefault(label, symbol))
    return names


def mapped(labels: Ints, numbers: Mapping[int, int], missing: int = 0) -> Ints:
    distinct, places = np.unique(labels, return_inverse=True)
    return np.array([numbers.get(label, missing) if label else 0 for label in distinct.tolist()], np.int32)[places]
