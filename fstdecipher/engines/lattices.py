"""Expected counts for machines of any shape. pynini composes each lattice once, and EM then only re-weights it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Bools, Floats, Ints, group_starts
from fstdecipher.channel.table import Channel
from fstdecipher.compiled import kernel
from fstdecipher.engines.interface import Expectation
from fstdecipher.wfst.machine import Machine
from fstdecipher.workers import SHARDS, spread


class Lattice(NamedTuple):
    """An acyclic machine whose states, and so arcs, are ordered by how many cipher symbols they have read."""

    source: Ints
    target: Ints
    fixed: Floats
    """The language model's part of each arc's probability."""
    parameter: Ints
    """1 + the arc of the channel that each arc uses, or 0."""
    finals: Floats
    layers: Ints
    """The first state of each position."""
    arc_layers: Ints
    repeats: int

    @classmethod
    def of(cls, machine: Machine, reads: Bools, repeats: int) -> "Lattice":
        """From a machine in topological order whose outputs are parameters. `reads` says which take a symbol."""
        arcs = machine.arcs
        positions = _positions(arcs.source, arcs.target, reads[arcs.output], len(machine.finals))
        order, number = np.argsort(positions, kind="stable"), np.empty(len(positions), np.uint32)
        number[order] = np.arange(len(order))
        arcs, count = arcs.taking(np.argsort(number[arcs.source], kind="stable")), int(positions.max()) + 1
        return cls(
            number[arcs.source],
            number[arcs.target],
            np.exp(-arcs.weight, dtype=float),
            arcs.output.astype(np.uint32),
            np.exp(-machine.finals[order], dtype=float),
            group_starts(positions, count),
            group_starts(positions[arcs.source], count),
            repeats,
        )


class LatticeCounter:
    """Takes the parameters as a Channel: code c has arc c of the transducer, or nothing once that is deleted."""

    def __init__(self, lattices: Sequence[Lattice]) -> None:
        self._shards = [lattices[first::SHARDS] for first in range(min(SHARDS, len(lattices)))]

    def __call__(self, parameters: Channel) -> Expectation:
        probs = np.r_[1.0, np.zeros(parameters.shape[0])]
        probs[1 + parameters.codes] = parameters.probs
        counts, log_likelihoods = zip(
            *spread(_count_shard, (self._shards, probs), range(len(self._shards))), strict=True
        )
        return Expectation(np.sum(counts, axis=0)[1 + parameters.codes], sum(log_likelihoods))


def _count_shard(shards: list[Sequence[Lattice]], probs: Floats, shard: int) -> tuple[Floats, float]:
    counts = np.zeros(len(probs))
    return counts, sum(_count(lattice, probs, counts) for lattice in shards[shard])


@kernel
def _positions(source: Ints, target: Ints, reads: Bools, states: int) -> Ints:
    positions = np.zeros(states, np.int64)
    for arc in range(len(source)):
        positions[target[arc]] = positions[source[arc]] + reads[arc]
    return positions


@kernel
def _count(lattice: Lattice, probs: Floats, counts: Floats) -> float:
    """Forward and backward, with each position's weights scaled to a sum of one as they arrive."""
    source, target, fixed, parameter, finals, layers, arc_layers, repeats = lattice
    alpha, beta, scales = np.zeros(len(finals)), np.empty(len(finals)), np.ones(len(layers))
    alpha[0], log_total, total = 1.0, 0.0, 1e-300
    for layer in range(len(layers) - 1):
        scales[layer] = max(alpha[layers[layer] : layers[layer + 1]].sum(), 1e-300)
        log_total += np.log(scales[layer])
        for state in range(layers[layer], layers[layer + 1]):
            alpha[state] /= scales[layer]
        for arc in range(arc_layers[layer], arc_layers[layer + 1]):
            alpha[target[arc]] += alpha[source[arc]] * fixed[arc] * probs[parameter[arc]]
    for state in range(len(finals)):
        total += alpha[state] * finals[state]
    for state in range(len(finals)):
        beta[state] = finals[state] / total
    for layer in range(len(layers) - 2, -1, -1):
        for arc in range(arc_layers[layer + 1] - 1, arc_layers[layer] - 1, -1):
            onward = fixed[arc] * probs[parameter[arc]] * beta[target[arc]]
            beta[source[arc]] += onward
            counts[parameter[arc]] += repeats * alpha[source[arc]] * onward
        for state in range(layers[layer], layers[layer + 1]):
            beta[state] /= scales[layer]
    return float(repeats * (log_total + np.log(total)))
