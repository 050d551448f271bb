"""Random text from a model."""

import numpy as np

from fstdecipher.arrays import Floats, Ints
from fstdecipher.compiled import inline_kernel, kernel
from fstdecipher.lm.backoff import ROOT, NgramModel, Trie, find_child
from fstdecipher.text.symbols import BOUNDARY, UNKNOWN

_TRIES = 200


def sample(lm: NgramModel, length: int, seed: int = 0) -> Ints:
    """About that many tokens, between boundaries."""
    cumulative = np.concatenate([[0], np.cumsum(np.exp(lm.log_prob, dtype=np.float64))])
    tokens = _sample(lm.trie, cumulative, length, seed)
    return np.compress(tokens != UNKNOWN, tokens)


@kernel
def _sample(trie: Trie, cumulative: Floats, length: int, seed: int) -> Ints:
    np.random.seed(seed)
    tokens, state = np.full(length + 2, BOUNDARY, np.int32), BOUNDARY
    for position in range(1, length + 1):
        node = _draw(trie, cumulative, state)
        tokens[position], state = trie.word[node], node if node < trie.state_count else trie.suffix[node]
    return tokens


@inline_kernel
def _draw(trie: Trie, cumulative: Floats, state: int) -> int:
    """One of the state's own n-grams, or else one further down the back-off chain whose word it does not list."""
    history, node = state, ROOT
    for _ in range(_TRIES):
        low, high = 0, trie.first_child[0]
        if history != ROOT:
            low, high = trie.first_child[history], trie.first_child[history + 1]
        listed = cumulative[high] - cumulative[low]
        point = np.random.random() * (listed if history == ROOT else 1.0)
        if point >= listed:
            history = trie.suffix[history]
            continue
        node = low + min(np.searchsorted(cumulative[low + 1 : high + 1], cumulative[low] + point), high - low - 1)
        # The shortest history that lists the word rejects it, and its suffix draws again.
        rejecting, longer = ROOT, state
        while longer != history:
            if find_child(trie.first_child, trie.word, longer, trie.word[node]) != ROOT:
                rejecting = longer
            longer = trie.suffix[longer]
        if rejecting == ROOT:
            break
        history = trie.suffix[rejecting]
    return max(node, BOUNDARY)
