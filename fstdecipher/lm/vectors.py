"""Word vectors, for what n-grams miss: words that were never seen together, and the rest of the sentence.

A log-bilinear model is trained on the corpus to tell each word from random ones by its context. The product
of a word's vector and a context's then estimates log P(word | context) - log P(word).
"""

from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Floats, Ints
from fstdecipher.compiled import inline_kernel, kernel
from fstdecipher.progress import task
from fstdecipher.text.symbols import BOUNDARY
from fstdecipher.workers import cores, on_all_cores

_WIDTH = 64
_MODELS = 2  # trained apart and averaged, which uses two cores and stays repeatable
_REACH = 8  # words on each side
_ROLES = 5  # the two nearest places on each side, and anywhere in reach
_DISTANT_WEIGHT = 0.4
_NEGATIVES = 5
_RATE = 0.05
_THINNING = 3e-4  # words commoner than this are trained on less often than they occur
_EPOCHS, _MAX_STEPS = 5, 7_000_000


class Vectors(NamedTuple):
    of_context: Floats
    """Shape (words * roles, width): what a word adds to a context in each role."""
    of_word: Floats

    @classmethod
    def train(cls, tokens: Ints, size: int, seed: int) -> "Vectors":
        """From a corpus whose words are numbered below `size`."""
        with task("Training word vectors"):
            models = on_all_cores(lambda model: _train_one(tokens, size, [seed, model]), range(_MODELS))
        return cls(np.hstack([model[0] for model in models]), np.hstack([model[1] for model in models]) / _MODELS)

    def contexts(self, codes: Ints, words: Ints) -> Floats:
        """For each code, the sum of its contexts in a text where `codes` are read as `words`."""
        counts, shares = np.bincount(codes), cores()
        sums = np.zeros((len(counts), self.of_context.shape[1]), np.float32)
        on_all_cores(lambda core: _sum_contexts(self.of_context, codes, words, core, shares, sums), range(shares))
        sums[1:, ::_WIDTH] = counts[1:, None]
        return sums

    def scores(self, contexts: Floats, candidates: Ints) -> Floats:
        """How much each row of `contexts` favours each word in that row of `candidates`."""
        return np.column_stack([np.einsum("cw,cw->c", contexts, self.of_word[words]) for words in candidates.T])


def _train_one(tokens: Ints, size: int, seed: list[int]) -> Vectors:
    rng = np.random.default_rng(seed)
    kept = np.minimum(1, np.sqrt(_THINNING * len(tokens) / np.maximum(np.bincount(tokens), 1))).astype(np.float32)
    kept[BOUNDARY] = 0
    chances = kept[tokens]
    chances *= min(1, _MAX_STEPS / (_EPOCHS * chances.sum()))
    epochs = [np.flatnonzero(rng.random(len(tokens), np.float32) < chances).astype(np.int32) for _ in range(_EPOCHS)]
    positions = np.concatenate([rng.permutation(epoch) for epoch in epochs])
    vectors = Vectors(
        (rng.random((size * _ROLES, _WIDTH), np.float32) - 0.5) / 10, np.zeros((size, _WIDTH), np.float32)
    )
    if len(positions):
        _descend(vectors, tokens, positions, tokens[rng.choice(positions, 1_000_003)])
    return vectors


@inline_kernel
def _context(words: Ints, at: int, rows: Ints, weights: Floats) -> int:
    """Fill in the rows of `of_context` around a position and their weights, and say how many they are."""
    count = 0
    for side in range(2):
        for distance in range(1, _REACH + 1):
            word = words[at + distance * (2 * side - 1)]
            if distance <= 2:
                rows[count], weights[count] = word * _ROLES + 2 * side + distance, 1.0
                count += 1
            if word == BOUNDARY:
                break
            if distance >= 2:
                rows[count], weights[count] = word * _ROLES, _DISTANT_WEIGHT
                count += 1
    return count


@kernel
def _descend(vectors: Vectors, tokens: Ints, positions: Ints, noise: Ints) -> None:
    """Stochastic gradient descent on noise-contrastive loss. Column 0 of a context is 1, so words have a bias."""
    of_context, of_word = vectors
    width = of_word.shape[1]
    context, gradient = np.empty(width, np.float32), np.empty(width, np.float32)
    rows, weights = np.empty(4 * _REACH, np.uint32), np.empty(4 * _REACH, np.float32)
    for step, at in enumerate(positions):
        rate, count = _RATE * (1 - step / len(positions)), _context(tokens, at, rows, weights)
        for i in range(width):
            context[i], gradient[i] = 0, 0
        for part in range(count):
            row, weight = rows[part], weights[part]
            for i in range(width):
                context[i] += weight * of_context[row, i]
        context[0] = 1
        for trial in range(_NEGATIVES + 1):
            word = np.uint32(noise[(step * _NEGATIVES + trial) % len(noise)] if trial else tokens[at])
            score = np.float32(0)
            for i in range(width):
                score += context[i] * of_word[word, i]
            error = np.float32(rate * ((trial == 0) - 1 / (1 + _NEGATIVES * np.exp(-score))))
            for i in range(width):
                gradient[i] += error * of_word[word, i]
                of_word[word, i] += error * context[i]
        for part in range(count):
            row, weight = rows[part], weights[part]
            for i in range(width):
                of_context[row, i] += weight * gradient[i]


@kernel
def _sum_contexts(of_context: Floats, codes: Ints, words: Ints, share: int, shares: int, sums: Floats) -> None:
    rows, weights = np.empty(4 * _REACH, np.uint32), np.empty(4 * _REACH, np.float32)
    for at, code in enumerate(codes):
        if code != BOUNDARY and code % shares == share:
            for part in range(_context(words, at, rows, weights)):
                row, weight = rows[part], weights[part]
                for i in range(sums.shape[1]):
                    sums[code, i] += weight * of_context[row, i]
