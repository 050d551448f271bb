"""The word-by-word channel of a translation: delete, substitute, insert, and swap neighbours, in that order."""

from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Floats

_TINY = 1e-30


class Edits(NamedTuple):
    """Probabilities, or the counts of their uses. Index 0 of the English words is NULL, the source of insertions."""

    substitute: Floats
    """P(foreign word | English word), shape (foreign words, English words)."""
    delete: Floats
    """For each English word, to keep it and to delete it. The word after a deleted one is always kept."""
    insert: Floats
    """At each gap between kept words, to move on and to insert another word."""
    swap: Floats
    """At each foreign word, to copy it and to swap it with the next."""

    @classmethod
    def starting_from(cls, substitute: Floats) -> "Edits":
        rare = np.array([0.9, 0.1])
        return cls(substitute, np.tile(rare, (substitute.shape[1], 1)), rare, rare).normalised()

    def zeros(self) -> "Edits":
        return Edits(*map(np.zeros_like, self))

    def normalised(self) -> "Edits":
        """EM's M-step. The floor keeps every line possible."""
        substitute, *choices = (counts + _TINY for counts in self)
        substitute[0] = 0
        return Edits(substitute / substitute.sum(axis=0), *(c / c.sum(axis=-1, keepdims=True) for c in choices))
