"""Sentence pairs as two texts with the same number of lines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fstdecipher.arrays import Floats, Ints
from fstdecipher.text.symbols import Text


@dataclass(frozen=True)
class Bitext:
    foreign: Text
    english: Text
    weights: Floats

    @classmethod
    def of(cls, foreign: Text, english: Text, weight: float = 1.0) -> "Bitext":
        return cls(foreign, english, np.full(foreign.line_count, weight))

    @classmethod
    def joined(cls, parts: Sequence["Bitext"]) -> "Bitext":
        return cls(
            Text.joined([part.foreign for part in parts]),
            Text.joined([part.english for part in parts]),
            np.concatenate([part.weights for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.weights)

    def taking(self, lines: Ints) -> "Bitext":
        return Bitext(self.foreign.taking(lines), self.english.taking(lines), self.weights[lines])

    def reversed(self) -> "Bitext":
        return Bitext(self.english, self.foreign, self.weights)
