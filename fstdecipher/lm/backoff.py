"""The one type of language model: back-off n-grams in arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from fstdecipher.arrays import Floats, Ints, group_starts
from fstdecipher.compiled import inline_kernel, kernel
from fstdecipher.text.symbols import BOUNDARY, UNKNOWN, Text, numbering

Unit = Literal["word", "letter"]
ROOT = -1
"""The empty history."""


class Trie(NamedTuple):
    """What a kernel needs to walk a model. The children of node n are first_child[n]:first_child[n + 1]."""

    first_child: Ints
    word: Ints
    suffix: Ints
    log_prob: Floats
    log_backoff: Floats
    state_count: int


@dataclass(frozen=True, eq=False)
class NgramModel:
    """One node per n-gram, sorted by (history, word), so that node w is the unigram of word w.

    BOUNDARY is both ends of a sentence: <s> where it comes first in an n-gram and </s> where it comes last.
    Every n-gram's history and suffix are nodes too. Logarithms are natural.
    """

    unit: Unit
    words: list[str]
    history: Ints
    word: Ints
    log_prob: Floats
    log_backoff: Floats

    @cached_property
    def levels(self) -> list[slice]:
        """The nodes of each order."""
        levels = [slice(0, len(self.words))]
        while (begin := levels[-1].stop) < len(self.word):
            levels.append(slice(begin, int(np.searchsorted(self.history, np.int32(begin)))))
        return levels

    @property
    def order(self) -> int:
        return len(self.levels)

    @property
    def state_count(self) -> int:
        """The nodes below this number are histories. Unigrams always are, so that a state knows its last word."""
        return int(self.levels[max(self.order - 2, 0)].stop)

    @cached_property
    def first_child(self) -> Ints:
        return group_starts(self.history + 1, self.state_count + 1)[1:].astype(np.int32)

    @cached_property
    def suffix(self) -> Ints:
        """Each n-gram without its first word: where it backs off to."""
        return _find_suffixes(self.first_child, self.history, self.word)

    @cached_property
    def trie(self) -> Trie:
        return Trie(self.first_child, self.word, self.suffix, self.log_prob, self.log_backoff, self.state_count)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return numbering(self.words)

    def spelled(self, order: int) -> Ints:
        """The words of all n-grams of one order, shape (n-grams, order)."""
        nodes: Ints = np.r_[self.levels[order - 1]]
        rows = np.empty((len(nodes), order), np.int32)
        for column in reversed(range(order)):
            rows[:, column], nodes = self.word[nodes], self.history[nodes]
        return rows

    def encode(self, text: Text) -> Ints:
        """The text's tokens in this model's numbers."""
        numbers = np.array([self.numbers.get(symbol, UNKNOWN) for symbol in text.symbols], np.int32)
        numbers[BOUNDARY] = BOUNDARY
        return numbers[text.tokens]

    def log_probs(self, tokens: Ints) -> Floats:
        """log P(token | the tokens before it), for each token after the opening boundary."""
        return _log_probs(self.trie, tokens.astype(np.int32, copy=False))


@inline_kernel
def find_child(first_child: Ints, words: Ints, node: int, word: int) -> int:
    """The node of `word` after `node`, or ROOT."""
    low, end = first_child[node], first_child[node + 1]
    high = end
    while low < high:
        middle = (low + high) >> 1
        if words[middle] < word:
            low = middle + 1
        else:
            high = middle
    return low if low < end and words[low] == word else ROOT


@inline_kernel
def follow(trie: Trie, state: int, word: int) -> tuple[float, int]:
    """log P(word | state) and the next state. Backs off only where the word has no arc."""
    log_prob, node = 0.0, word
    while state != ROOT:
        child = find_child(trie.first_child, trie.word, state, word)
        if child != ROOT:
            node = child
            break
        log_prob += trie.log_backoff[state]
        state = trie.suffix[state]
    return log_prob + trie.log_prob[node], node if node < trie.state_count else trie.suffix[node]


@kernel
def follow_all(trie: Trie, states: Ints, words: Ints) -> tuple[Floats, Ints]:
    log_probs, targets = np.empty(len(states)), np.empty(len(states), np.int32)
    for index in range(len(states)):
        log_probs[index], targets[index] = follow(trie, states[index], words[index])
    return log_probs, targets


@kernel
def _log_probs(trie: Trie, tokens: Ints) -> Floats:
    log_probs = np.empty(len(tokens) - 1)
    state = BOUNDARY
    for position in range(1, len(tokens)):
        log_probs[position - 1], state = follow(trie, state, tokens[position])
    return log_probs


@kernel
def _find_suffixes(first_child: Ints, history: Ints, word: Ints) -> Ints:
    suffix = np.full(len(word), ROOT, np.int32)
    for node in range(first_child[0], len(word)):
        shorter = suffix[history[node]]
        suffix[node] = word[node] if shorter == ROOT else find_child(first_child, word, shorter, word[node])
    return suffix


def index_ngrams(
    tokens: Ints, room: Ints, positions: Ints, size: int, order: int
) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
    """Number the distinct n-grams at `positions`, where those at t are at most room[t] long and `size` words exist.

    Yields for each order: the history and the word of its nodes, the positions that have one, and the node there.
    """
    nodes, first, count = tokens[positions], 0, size
    yield np.full(size, ROOT, np.int32), np.arange(size, dtype=np.int32), positions, nodes
    for length in range(2, order + 1):
        fits = room[positions] >= length
        positions = positions[fits]
        keys, numbers = _distinct((nodes[fits] - np.int64(first)) * size + tokens[positions + length - 1], count * size)
        history = (keys // size + first).astype(np.int32)
        first, count = first + count, len(keys)
        nodes = numbers + first
        yield history, (keys % size).astype(np.int32), positions, nodes


def _distinct(keys: Ints, limit: int) -> tuple[Ints, Ints]:
    """np.unique with the inverse. Letters have so few possible keys that a table beats sorting."""
    if limit > 4 * len(keys):
        distinct, inverse = np.unique(keys, return_inverse=True)
        return distinct, inverse.astype(np.int32)
    seen = np.zeros(limit, np.bool_)
    seen[keys] = True
    return np.flatnonzero(seen), (np.cumsum(seen, dtype=np.int32) - 1)[keys]
