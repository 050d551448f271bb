"""OpenGrm's n-gram models, whose epsilon arcs are to be taken only where a word has no arc of its own."""

import numpy as np

from fstdecipher.arrays import Ints
from fstdecipher.limits import GIVEN_ORDER
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.listing import Table, from_listing, unit_of
from fstdecipher.text.symbols import SPACE
from fstdecipher.wfst.machine import Machine, mapped


def plain_symbol(name: str) -> str:
    """A machine's name for a symbol, as a language model spells it."""
    return SPACE if name in ("<space>", "<SPACE>", " ") else name


def as_ngram_model(machine: Machine) -> NgramModel | None:
    """The back-off model that the machine is, or None if it is any other acceptor."""
    arcs, symbols = machine.arcs, machine.input_symbols()
    depths, backing = _depths(machine), arcs.taking(arcs.input == 0)
    if depths is None or not symbols or len(set(symbols.values())) < len(symbols):
        return None
    if min(arcs.weight.min(), machine.finals.min()) < -100:
        return None
    listed = [*map(plain_symbol, symbols.values()), "<s>", "</s>"]
    opening, closing, root = len(symbols), len(symbols) + 1, int(depths.argmin())
    arcs = arcs.taking(arcs.input != 0)
    words = mapped(arcs.input, {label: number for number, label in enumerate(symbols)})
    at_root = arcs.source == root
    mass = np.exp(-arcs.weight[at_root]).sum() + np.exp(-machine.finals[root])
    if not np.array_equal(np.sort(words[at_root]), np.arange(len(symbols))) or not 0.5 < mass < 1.05:
        return None

    # A state's history is that of the state one level down that has an arc to it, and then that arc's word.
    rising = depths[arcs.target] == depths[arcs.source] + 1
    parents, last_words = np.full(len(depths), -1), np.full(len(depths), -1)
    parents[machine.start], last_words[machine.start] = root, opening
    parents[arcs.target[rising]], last_words[arcs.target[rising]] = arcs.source[rising], words[rising]
    if (np.delete(parents, root) < 0).any() or ((last_words[arcs.target] != words) & (arcs.target != root)).any():
        return None
    backoffs, ends = np.zeros(len(depths)), np.flatnonzero(np.isfinite(machine.finals))
    backoffs[backing.source] = -backing.weight
    sources, words = np.r_[arcs.source, ends, root], np.r_[words, np.full(len(ends), closing), opening]
    log_probs = -np.r_[arcs.weight, machine.finals[ends], 99]
    log_backoffs = np.r_[backoffs[arcs.target] * rising, np.zeros(len(ends)), backoffs[machine.start]]

    tables = []
    for depth in range(depths[sources].max() + 1):
        chosen = depths[sources] == depth
        columns, states = [words[chosen]], sources[chosen]
        for _ in range(depth):
            columns, states = [last_words[states], *columns], parents[states]
        tables.append(Table(np.column_stack(columns), log_probs[chosen], log_backoffs[chosen]))
    return from_listing(unit_of(listed), listed, tables)


def holds_counts(machine: Machine) -> bool:
    """Whether it has the shape of a model, but weights that stand for numbers over 1."""
    return _depths(machine) is not None and bool((machine.arcs.weight[machine.arcs.input > 0] < -0.5).any())


def _depths(machine: Machine) -> Ints | None:
    """How many epsilon arcs lead from each state down to the only one that has none."""
    backing, states = machine.arcs.taking(machine.arcs.input == 0), len(machine.finals)
    if not len(backing.source) == len(np.unique(backing.source)) == states - 1:
        return None
    depths = np.zeros(states, int)
    for _ in range(GIVEN_ORDER):
        if (depths[backing.source] == depths[backing.target] + 1).all():
            return depths if depths[machine.start] <= 1 else None
        depths[backing.source] = depths[backing.target] + 1
    return None
