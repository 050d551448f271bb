"""An n-gram model composed with an acyclic machine, without writing the model out."""

import numpy as np

from fstdecipher.arrays import Floats, Ints, group_of_each, group_starts
from fstdecipher.compiled import kernel
from fstdecipher.errors import TooLargeError
from fstdecipher.lm.backoff import NgramModel, Trie, follow, follow_all
from fstdecipher.text.symbols import BOUNDARY
from fstdecipher.wfst.machine import Arcs, Machine


def with_ngrams(lm: NgramModel, machine: Machine, limit: int) -> Machine:
    """`machine` reads the model's words, and is in topological order, as the result is. Back-off is exact."""
    arcs = machine.arcs.taking(np.argsort(machine.arcs.target, kind="stable"))
    incoming = group_starts(arcs.target, len(machine.finals))
    sources, words = arcs.source.astype(np.int32), arcs.input.astype(np.int32)
    firsts, histories, copies, log_probs = _expand(lm.trie, incoming, sources, words, limit)
    if len(copies) > limit:
        raise TooLargeError(
            f"A line's lattice would have over {limit:,} arcs. Use shorter lines, a smaller channel, "
            "or a lower --train-order."
        )
    order = np.argsort(copies[:, 0], kind="stable")
    source, original, target = copies[order].T
    arcs = Arcs(source, arcs.input[original], arcs.output[original], arcs.weight[original] - log_probs[order], target)
    endings, _ = follow_all(lm.trie, histories, np.full(len(histories), BOUNDARY, np.int32))
    return Machine(arcs, machine.finals[group_of_each(firsts)] - endings, 0, machine.inputs, machine.outputs)


@kernel
def _expand(trie: Trie, incoming: Ints, sources: Ints, words: Ints, limit: int) -> tuple[Ints, Ints, Ints, Floats]:
    """State s becomes firsts[s]:firsts[s + 1], one for each history. A copy is a source, an old arc and a target."""
    firsts, number_of = np.zeros(len(incoming), np.int64), np.full(trie.state_count, -1, np.int64)
    histories = np.zeros(limit + 2, np.int32)  # pages that stay untouched take no memory
    copies, log_probs = np.empty((limit + 1, 3), np.int32), np.empty(limit + 1)
    firsts[1], states, size = 1, 1, 0
    for state in range(1, len(incoming) - 1):
        for arc in range(incoming[state], incoming[state + 1]):
            for source in range(firsts[sources[arc]], firsts[sources[arc] + 1]):
                log_prob, history = 0.0, int(histories[source])
                if words[arc]:
                    log_prob, history = follow(trie, history, words[arc])
                if number_of[history] < firsts[state]:
                    number_of[history], histories[states], states = states, history, states + 1
                copies[size, 0], copies[size, 1], copies[size, 2] = source, arc, number_of[history]
                log_probs[size], size = log_prob, size + 1
                if size > limit:
                    return firsts, histories, copies, log_probs
        firsts[state + 1] = states
    return firsts, histories[:states], copies[:size], log_probs[:size]
