"""Refinement: hold the neighbours at the current key, score every word for each code, and let the codes compete."""

from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse
from scipy.special import softmax

from fstdecipher.arrays import Bools, Floats, Ints
from fstdecipher.channel.constraints import FREE, Constraints
from fstdecipher.channel.matching import competing_scores
from fstdecipher.engines.context import ContextScorer
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.marginals import ranked_words, word_frequencies
from fstdecipher.lm.vectors import Vectors
from fstdecipher.text.symbols import FIRST, UNKNOWN, Text

Evidence = TypeVar("Evidence", Floats, sparse.csr_array)

SHORTLIST = 50
TRUST = 0.8
"""The weight of the context's evidence: n-grams repeat themselves, and the neighbours may be misread."""
VECTORS_SHARE, VECTORS_WEIGHT = 0.3, 0.45
"""What n-grams give up of that weight when there are word vectors, and what those get."""
DISPERSION = 3.0
"""The shape of the gamma prior on a word's frequency in the plaintext, around its frequency in the model."""
HOMOPHONE_LOG_ODDS = -2.0
_OUT_OF_REACH = -1e9


class Ranking(NamedTuple):
    """Each code's candidates from the best down; the arrays have the shape (codes, candidates)."""

    codes: Ints
    words: Ints
    scores: Floats
    """Log posteriors up to a constant for each code, after competition."""
    unlisted: Floats
    """The score of the right word being none of them."""

    def posteriors(self, temperatures: Floats | float = 1.0) -> Floats:
        tempered = np.column_stack([self.scores, self.unlisted]) / np.reshape(temperatures, (-1, 1))
        return np.asarray(softmax(tempered, axis=1)[:, :-1])


class Memory(NamedTuple):
    """Each code's contexts under the keys so far, for the n-grams and for the vectors. At first they are empty."""

    frames: sparse.csr_array
    contexts: Floats


class Refiner:
    def __init__(
        self, lm: NgramModel, cipher: Text, known: Constraints, corpus: Text | None = None, seed: int = 0
    ) -> None:
        """With the `corpus` that the model was counted from, word vectors have a say too."""
        ranked = ranked_words(lm)
        # A rarer word would hardly ever win, but one that the user gave still tells of its neighbours.
        wanted = np.arange(len(ranked)) < 5000 + 2 * (cipher.types + known.taken.sum())
        self._words = ranked[wanted | np.isin(ranked, known.word_of)]
        self._index = np.full(len(ranked), UNKNOWN, np.int32)
        self._index[self._words] = np.arange(len(self._words))
        self._cipher, self._scorer = cipher, ContextScorer(lm, self._words, cipher)
        self._vectors = Vectors.train(self._index[corpus.tokens], len(self._words), seed) if corpus else None
        self._trust = TRUST - VECTORS_SHARE if corpus else TRUST
        self.memory = Memory(sparse.csr_array((0, 0)), np.empty(0))

        self.expected_counts = word_frequencies(lm) * len(cipher.tokens)
        # The model's own frequency is taken out of the score, and a negative binomial's put in its place.
        prior = -np.log1p(DISPERSION / self.expected_counts[self._words])
        self._per_token = prior / self._trust - np.log(word_frequencies(lm)[self._words])

    def rank(self, key: Ints, known: Constraints, may_share: Bools, memory: float = 0.0) -> Ranking:
        """Rank words for the free codes. `memory` is the weight of earlier keys' contexts; it stops oscillation."""
        frames, contexts = _blend(self._scorer.frames(key), self.memory.frames, memory), self.memory.contexts
        codes = FIRST + np.flatnonzero(known.word_of[FIRST:] == FREE)
        per_code = np.where(known.taken[self._words], _OUT_OF_REACH, 0.0)
        length = min(SHORTLIST, len(self._words) - FIRST)
        best, scores = self._scorer.shortlists(frames, codes, self._per_token, per_code, length)
        scores *= self._trust
        if self._vectors:
            tokens = self._cipher.tokens
            contexts = _blend(self._vectors.contexts(tokens, self._index[key[tokens]]), contexts, memory)
            scores += VECTORS_WEIGHT * self._vectors.scores(contexts[codes], best)
        self.memory = Memory(frames, contexts)
        words, scores = self._words[best], scores - scores.max(axis=1, keepdims=True)

        available = scores > _OUT_OF_REACH / 10
        unlisted = np.where(available, scores, 0).min(axis=1) + (1 if length == SHORTLIST else -10)
        sharing = np.where(may_share[codes, None], self._sharing_odds(key, codes, words), -np.inf)
        scores = competing_scores(words, scores, unlisted, sharing)
        order = np.argsort(-scores, axis=1, kind="stable")
        return Ranking(codes, np.take_along_axis(words, order, 1), np.take_along_axis(scores, order, 1), unlisted)

    def _sharing_odds(self, key: Ints, codes: Ints, words: Ints) -> Floats:
        """The codes of one word tend to be about equally common."""
        own = self._cipher.counts[codes, None].astype(float)
        others = np.bincount(key, self._cipher.counts, len(self.expected_counts))[words] - own * (
            key[codes, None] == words
        )
        rivals = np.bincount(key, minlength=len(self.expected_counts))[words] - (key[codes, None] == words)
        typical = np.maximum(others, 1) / np.maximum(rivals, 1)
        return np.asarray(HOMOPHONE_LOG_ODDS + DISPERSION * np.log(4 * own * typical / (own + typical) ** 2))


def _blend(new: Evidence, old: Evidence, memory: float) -> Evidence:
    return (1 - memory) * new + memory * old if memory and old.shape[0] else new


def complete_key(known: Constraints, guesses: Ints) -> Ints:
    """A word for every code: the known one, else the guess for that code, else UNKNOWN."""
    key = np.pad(guesses, (0, len(known.word_of) - len(guesses)), constant_values=UNKNOWN)
    key[UNKNOWN] = UNKNOWN
    return np.where(known.word_of == FREE, key, known.word_of).astype(np.int32)
