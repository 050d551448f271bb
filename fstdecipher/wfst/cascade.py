"""Composing machines, and what their lattices say: posteriors and best paths."""

from typing import NamedTuple

import numpy as np
import pynini
import pywrapfst

from fstdecipher.arrays import Floats, Ints, group_sums
from fstdecipher.errors import DecipherError
from fstdecipher.wfst.flat import ArcType, arc_posteriors, build_fst, distances, read_arcs, read_finals
from fstdecipher.wfst.machine import Arcs, Machine, Names
from fstdecipher.wfst.machines import line_acceptor

_RIVAL_NATS = 20  # a path that is further behind the best is not listed


def bare_fst(machine: Machine, arc_type: ArcType = "standard") -> pynini.Fst:
    return build_fst(machine.arcs, machine.finals, arc_type, machine.start)


def named(fst: pynini.Fst, inputs: Names, outputs: Names) -> Machine:
    return Machine(read_arcs(fst), read_finals(fst), fst.start(), inputs, outputs)


def compose(first: pynini.Fst, second: pynini.Fst) -> pynini.Fst:
    """With only the states that lie on a path, and in topological order if there is one."""
    lattice = pynini.compose(first, second.arcsort("ilabel"))
    return lattice if is_cyclic(lattice) else lattice.topsort()


def is_cyclic(fst: pynini.Fst) -> bool:
    return bool(fst.properties(pywrapfst.CYCLIC, True) == pywrapfst.CYCLIC)


def acyclic(lattice: pynini.Fst) -> pynini.Fst:
    """For a composition with one line."""
    if is_cyclic(lattice):
        raise DecipherError(
            "The machines have a cycle that reads no symbol of the line (an epsilon cycle), so it has endlessly many "
            "readings. Bound it: for instance, let a deleted symbol lead to a state that cannot delete."
        )
    return lattice


def posteriors(lattice: Machine) -> Floats:
    """Of each arc of an acyclic machine whose arcs are in the order of their states."""
    return arc_posteriors(bare_fst(lattice, "log64"))[1]


def best_costs(lattice: Machine) -> Floats:
    """The cost of the best path through each arc."""
    fst, arcs = bare_fst(lattice), lattice.arcs
    return distances(fst, reverse=False)[arcs.source] + arcs.weight + distances(fst, reverse=True)[arcs.target]


class Reading(NamedTuple):
    labels: Ints
    log_prob: float
    """Summed over all paths with that input."""
    posterior: float


def best_readings(lattice: Machine, count: int) -> tuple[list[Reading], float]:
    """The inputs of the best paths of an acyclic machine, each once, and the log of the sum over all paths."""
    inputs = bare_fst(lattice).prune(weight=_RIVAL_NATS).project("input").rmepsilon()
    exact = bare_fst(lattice, "log64").project("input").arcsort("ilabel")
    log_total, readings = -distances(exact, reverse=True)[exact.start()], []
    paths = pynini.shortestpath(inputs, nshortest=count, unique=True).paths()
    while not paths.done():
        labels = np.array([label for label in paths.ilabels() if label], int)
        own = pynini.compose(line_acceptor(labels, "log64"), exact)
        log_prob = -distances(own, reverse=True)[own.start()]
        readings.append(Reading(labels, log_prob, float(np.exp(log_prob - log_total))))
        paths.next()
    return sorted(readings, key=lambda reading: -reading.log_prob), float(log_total)


def line_log_prob(machine: Machine, labels: Ints) -> float:
    """Summed over the paths that read these labels."""
    paths = acyclic(compose(line_acceptor(labels, "log64"), bare_fst(machine, "log64")))
    return -float(distances(paths, reverse=True)[paths.start()]) if paths.num_states() else -np.inf


def next_labels(machine: Machine, labels: Ints) -> Floats:
    """Each input label's share of the weight that goes on after these. Label 0 stands for stopping.

    The paths of a machine with cycles may have no finite sum, so each state's is then taken to be 1.
    """
    whole = bare_fst(machine, "log64")
    onward = np.zeros(len(machine.finals)) if is_cyclic(whole) else distances(whole, reverse=True)
    # Each arc that reads a label gets a twin that writes it and stops, and so does each final weight.
    arcs, states, stop = machine.arcs, len(machine.finals), max(machine.inputs) + 1
    reading, ends = arcs.taking(arcs.input > 0), np.flatnonzero(np.isfinite(machine.finals))
    written = np.r_[reading.input, np.full(len(ends), stop)]
    twins = Arcs(
        np.r_[reading.source, ends],
        0 * written,
        written,
        np.r_[reading.weight + onward[reading.target], machine.finals[ends]],
        0 * written + states,
    )
    arcs = Arcs._make(map(np.concatenate, zip(arcs._replace(output=0 * arcs.output), twins, strict=True)))
    stopping = build_fst(arcs, np.r_[np.full(states, np.inf), 0], "log64", machine.start)
    if not (paths := acyclic(compose(line_acceptor(labels, "log64"), stopping))).num_states():
        return np.zeros(stop)
    used, shares, _ = arc_posteriors(paths)
    return group_sums(used.output % stop, shares * (used.output > 0), stop)
