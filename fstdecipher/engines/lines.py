"""Exact forward and backward sums over whole lines, for a model of any order, with no lattice.

The lattice's states at one position are the model's states whose last word can give that position's code.
They are numbered word by word, so each arc of the channel selects one block of them.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fstdecipher.arrays import Floats, Ints, group_starts
from fstdecipher.channel.table import Channel
from fstdecipher.compiled import bare_kernel, inline_kernel, kernel
from fstdecipher.engines.interface import Expectation
from fstdecipher.engines.rows import Rows, add_row, row_dot
from fstdecipher.errors import DecipherError
from fstdecipher.lm.backoff import ROOT, NgramModel
from fstdecipher.lm.marginals import SignedArcs
from fstdecipher.text.symbols import BOUNDARY, Text
from fstdecipher.workers import SHARDS, spread

MAX_LINE_STATES = 500_000_000  # 4 GB of forward weights
_LEAST_SHARD = 1000  # tokens


class _Machine(NamedTuple):
    """Within a word's block the longest histories come first. The root is the last state of all."""

    blocks: Ints
    incoming: Rows
    fallback: Ints
    backoff: Floats

    @classmethod
    def of(cls, lm: NgramModel) -> "_Machine":
        size, states = len(lm.words), lm.state_count
        nodes = np.lexsort((-np.arange(states), lm.word[:states]))
        number = np.empty(states + 1, np.int32)
        number[nodes], number[ROOT] = np.arange(states), states
        arcs = SignedArcs.of(lm)
        weights = np.concatenate([arcs.weight, np.exp(lm.log_prob[:size], dtype=np.float64)])
        ends = number[np.r_[arcs.target, :size]], number[np.r_[arcs.source, np.full(size, ROOT)]]
        return cls(
            group_starts(lm.word[:states], size),
            Rows.of(sparse.coo_array((weights, ends), shape=(states, states + 1))),
            number[lm.suffix[nodes]],
            np.exp(lm.log_backoff[nodes], dtype=np.float64),
        )


class LineCounter:
    def __init__(self, lm: NgramModel, cipher: Text) -> None:
        self._machine, self._cipher = _Machine.of(lm), cipher
        self._shards = cipher.shards(min(SHARDS, len(cipher.tokens) // _LEAST_SHARD + 1))

    def __call__(self, channel: Channel) -> Expectation:
        states_of_code = np.bincount(channel.codes, np.diff(self._machine.blocks)[channel.words], channel.shape[0])
        room = int(np.add.reduceat(states_of_code[self._cipher.tokens], self._cipher.boundaries).max())
        if room > MAX_LINE_STATES:
            raise DecipherError(
                f"The longest cipher line has a lattice of {room:,} states; the limit is {MAX_LINE_STATES:,}. "
                "Break it into shorter lines, lower --train-order, or leave out --method em."
            )
        arcs = Rows(channel.starts, channel.words.view(np.uint32), channel.probs)
        counts, log_likelihood = np.zeros(len(channel.probs)), 0.0
        for share in spread(
            _count_shard, (self._machine, self._shards, arcs), product(range(len(self._shards)), [room])
        ):
            counts += share[0]
            log_likelihood += share[1]
        return Expectation(counts, log_likelihood)


def _count_shard(machine: _Machine, shards: list[Ints], arcs: Rows, job: tuple[int, int]) -> tuple[Floats, float]:
    shard, room = job
    return _count(machine, arcs, shards[shard], room)


@kernel
def _count(machine: _Machine, arcs: Rows, tokens: Ints, room: int) -> tuple[Floats, float]:
    counts, scales, alpha = np.zeros(len(arcs.values)), np.empty(len(tokens)), np.empty(room)
    mass, beta, earlier_beta = np.zeros((3, len(machine.backoff) + 1))
    log_likelihood, begin = 0.0, 0
    for end in range(1, len(tokens)):
        if tokens[end] == BOUNDARY:
            line = tokens[begin : end + 1]
            used = _forward(machine, arcs, line, alpha, scales, mass)
            _backward(machine, arcs, line, alpha, used, scales, beta, earlier_beta, counts)
            for position in range(1, len(line)):
                log_likelihood += np.log(scales[position])
            begin = end
    return counts, log_likelihood


@bare_kernel
def _forward(machine: _Machine, arcs: Rows, line: Ints, alpha: Floats, scales: Floats, mass: Floats) -> int:
    """Fill alpha position after position, with each one's sum in `scales`, and say how much of alpha is used."""
    blocks, root = machine.blocks, len(mass) - 1
    start = blocks[BOUNDARY + 1] - 1
    mass[start], mass[root] = 1.0, machine.backoff[start]
    used = 0
    for position in range(1, len(line)):
        code, at, total = line[position], used, 0.0
        for arc in range(arcs.starts[code], arcs.starts[code + 1]):
            for state in range(blocks[arcs.columns[arc]], blocks[arcs.columns[arc] + 1]):
                alpha[used] = max(row_dot(machine.incoming, state, mass), 0.0) * arcs.values[arc]
                total += alpha[used]
                used += 1
        scales[position] = max(total, 1e-300)
        _clear(mass, blocks, arcs, line[position - 1])
        if code == BOUNDARY:
            break
        scale = 1 / scales[position]
        for arc in range(arcs.starts[code], arcs.starts[code + 1]):
            for state in range(blocks[arcs.columns[arc]], blocks[arcs.columns[arc] + 1]):
                mass[state] += alpha[at] * scale
                mass[machine.fallback[state]] += mass[state] * machine.backoff[state]
                at += 1
    return used


@bare_kernel
def _backward(
    machine: _Machine,
    arcs: Rows,
    line: Ints,
    alpha: Floats,
    used: int,
    scales: Floats,
    beta: Floats,
    earlier_beta: Floats,
    counts: Floats,
) -> None:
    """The transpose of `_forward`, adding alpha * beta to each arc's count on the way."""
    blocks = machine.blocks
    for position in range(len(line) - 1, 0, -1):
        code, scale = line[position], 1 / scales[position]
        _clear(earlier_beta, blocks, arcs, line[position - 1])
        for arc in range(arcs.starts[code + 1] - 1, arcs.starts[code] - 1, -1):
            count = 0.0
            for state in range(blocks[arcs.columns[arc] + 1] - 1, blocks[arcs.columns[arc]] - 1, -1):
                beta[state] = (
                    1.0 if code == BOUNDARY else beta[state] + machine.backoff[state] * beta[machine.fallback[state]]
                )
                used -= 1
                count += alpha[used] * beta[state]
                add_row(machine.incoming, state, beta[state] * arcs.values[arc] * scale, earlier_beta)
            counts[arc] += max(count, 0.0) * scale
        beta, earlier_beta = earlier_beta, beta


@inline_kernel
def _clear(weights: Floats, blocks: Ints, arcs: Rows, code: int) -> None:
    weights[-1] = 0.0
    for arc in range(arcs.starts[code], arcs.starts[code + 1]):
        for state in range(blocks[arcs.columns[arc]], blocks[arcs.columns[arc] + 1]):
            weights[state] = 0.0
