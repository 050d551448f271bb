"""What is settled about a key: by the user, or by Iterative EM."""

from dataclasses import dataclass, replace

import numpy as np

from fstdecipher.arrays import Bools, Floats, Ints
from fstdecipher.channel.table import Channel
from fstdecipher.text.symbols import BOUNDARY, FIRST, UNKNOWN

FREE = -1


@dataclass(frozen=True)
class Constraints:
    word_of: Ints
    """Each code's word, or FREE. A word that the language model lacks is UNKNOWN."""
    taken: Bools
    """The words that no free code may have."""

    @classmethod
    def none(cls, codes: int, words: int) -> "Constraints":
        return cls(np.full(codes, FREE, np.int32), np.zeros(words, np.bool_)).fixing([BOUNDARY], [BOUNDARY])

    @property
    def free_codes(self) -> Ints:
        return np.flatnonzero(self.word_of == FREE)

    @property
    def fixed_count(self) -> int:
        return int(np.count_nonzero(self.word_of[FIRST:] != FREE))

    def fixing(self, codes: Ints | list[int], words: Ints | list[int], *, exclusive: bool = True) -> "Constraints":
        word_of, taken = self.word_of.copy(), self.taken.copy()
        word_of[codes] = words
        taken[words] |= exclusive
        taken[UNKNOWN] = False
        return Constraints(word_of, taken)

    def shared(self) -> "Constraints":
        """The same for a homophonic key, where a word with one code may have more."""
        return replace(self, taken=np.arange(len(self.taken)) == BOUNDARY)

    def within(self, codes: int, words: Ints) -> "Constraints":
        """The same for the first `codes` codes and for `words`, renumbered in their order."""
        number = np.full(len(self.taken) + 1, UNKNOWN, np.int32)
        number[words], number[FREE] = np.arange(len(words)), FREE
        return Constraints(number[self.word_of[:codes]], self.taken[words])

    def channel(self, weights: Floats) -> Channel:
        """One arc for each fixed code, and the rest in proportion to `weights`: shape (free codes, words not taken)."""
        block, fixed = Channel.from_dense(weights), np.flatnonzero(self.word_of != FREE)
        free_words = np.flatnonzero(~self.taken).astype(np.int32)
        channel = Channel.from_arcs(
            np.concatenate([fixed, self.free_codes[block.codes]], dtype=np.int32),
            np.concatenate([self.word_of[fixed], free_words[block.words]]),
            np.concatenate([np.full(len(fixed), 0.5), block.probs]),
            (len(self.word_of), len(self.taken)),
        )
        return channel.reweighted(channel.probs)
