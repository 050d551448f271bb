"""Best paths through the cascade, following the model's back-off exactly."""

import numpy as np

from fstdecipher.arrays import Ints
from fstdecipher.channel.table import Channel
from fstdecipher.compiled import kernel
from fstdecipher.engines.rows import Rows
from fstdecipher.lm.backoff import NgramModel, Trie, follow
from fstdecipher.text.symbols import BOUNDARY, Text
from fstdecipher.workers import SHARDS, spread

BEAM = 30.0
"""A path this many nats behind the best is dropped."""


def best_paths(lm: NgramModel, channel: Channel, cipher: Text, exponent: float) -> Ints:
    arcs = Rows(channel.starts, channel.words, exponent * np.log(np.maximum(channel.probs, 1e-300)))
    paths = spread(_decode_shard, (lm.trie, arcs), cipher.shards(SHARDS))
    return np.concatenate([[BOUNDARY], *(path[1:] for path in paths)]).astype(np.int32)


def _decode_shard(trie: Trie, arcs: Rows, tokens: Ints) -> Ints:
    # A kernel would travel to a worker as code to compile again, where a function travels as its name.
    return _best_path(trie, arcs, tokens)


@kernel
def _best_path(trie: Trie, arcs: Rows, tokens: Ints) -> Ints:
    path = np.zeros(len(tokens), np.int32)
    # One entry per path and position of the current line. `entry_of` finds the one that ends in a state.
    states, scores, parents = [BOUNDARY], [0.0], [-1]
    entry_of = np.full(trie.state_count, -1, np.int32)
    begin, best = 0, 0.0
    for position in range(1, len(tokens)):
        code, end, floor, best = tokens[position], len(states), best - BEAM, -np.inf
        for parent in range(begin, end):
            for arc in range(arcs.starts[code], arcs.starts[code + 1] if scores[parent] >= floor else 0):
                log_prob, state = follow(trie, states[parent], arcs.columns[arc])
                state = BOUNDARY if code == BOUNDARY else state
                score = scores[parent] + log_prob + arcs.values[arc]
                if score < best - BEAM:
                    continue
                best = max(best, score)
                if entry_of[state] < 0:
                    entry_of[state] = len(states)
                    states.append(state)
                    scores.append(score)
                    parents.append(parent)
                elif score > scores[entry_of[state]]:
                    scores[entry_of[state]], parents[entry_of[state]] = score, parent
        begin = end
        for entry in range(begin, len(states)):
            entry_of[states[entry]] = -1

        if code == BOUNDARY:
            entry, back = begin, position
            while entry > 0:
                path[back] = trie.word[states[entry]]
                entry, back = parents[entry], back - 1
            states, scores, parents = [BOUNDARY], [0.0], [-1]
            begin, best = 0, 0.0
    return path
