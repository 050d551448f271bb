"""The channel as a sparse table. An arc that is deleted costs nothing afterwards."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fstdecipher.arrays import Bools, Floats, Ints, group_of_each, group_starts, ranks_in_groups
from fstdecipher.text.symbols import UNKNOWN


@dataclass(frozen=True, eq=False)
class Channel:
    """Arcs word -> code with P(code | word), sorted by code. Those of code c are starts[c]:starts[c + 1].

    "Word" is any plaintext symbol, a letter too, and "code" any cipher symbol. BOUNDARY maps to itself alone.
    """

    starts: Ints
    words: Ints
    probs: Floats
    word_count: int

    @classmethod
    def from_arcs(cls, codes: Ints, words: Ints, probs: Floats, shape: tuple[int, int]) -> "Channel":
        order = np.argsort(codes, kind="stable")
        return cls(group_starts(codes, shape[0]), words[order].astype(np.int32), probs[order].astype(float), shape[1])

    @classmethod
    def from_dense(cls, table: Floats) -> "Channel":
        """From a table of shape (codes, words), whose zeros are no arcs."""
        present = table > 0
        words = np.broadcast_to(np.arange(table.shape[1], dtype=np.int32), table.shape)[present]
        starts = np.concatenate([[0], np.cumsum(present.sum(axis=1))])
        return cls(starts, words, table[present].astype(float, copy=False), table.shape[1])

    @classmethod
    def from_key(cls, key: Ints, counts: Ints, word_count: int) -> "Channel":
        """One arc for each code. Codes of the same word share it by their counts."""
        channel = cls(np.arange(len(key) + 1), key.astype(np.int32), counts + 1e-9, word_count)
        return channel.reweighted(channel.probs)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.starts) - 1, self.word_count

    @cached_property
    def codes(self) -> Ints:
        return group_of_each(self.starts)

    def dense(self) -> Floats:
        table = np.zeros(self.shape)
        table[self.codes, self.words] = self.probs
        return table

    def reweighted(self, counts: Floats) -> "Channel":
        """EM's M-step: each word's arcs get their shares of its count."""
        totals = np.bincount(self.words, counts, self.word_count)
        return replace(self, probs=counts / np.maximum(totals, np.finfo(float).tiny)[self.words])

    def keeping(self, kept: Bools) -> "Channel":
        """The channel with all other arcs deleted."""
        if kept.all():
            return self
        return Channel(
            group_starts(self.codes[kept], self.shape[0]), self.words[kept], self.probs[kept], self.word_count
        )

    def plus(self, codes: Ints, words: Ints, probs: Floats) -> "Channel":
        """The channel with more arcs, which may be of new codes."""
        shape = max(self.shape[0], int(codes.max(initial=0)) + 1), self.word_count
        return self.from_arcs(np.r_[self.codes, codes], np.r_[self.words, words], np.r_[self.probs, probs], shape)

    def posteriors(self, counts: Floats) -> Floats:
        """P(word | code) on each arc."""
        totals = np.bincount(self.codes, counts, self.shape[0])
        return counts / np.maximum(totals, np.finfo(float).tiny)[self.codes]

    def ranks(self, values: Floats) -> Ints:
        """Each arc's place among those of its code, from the largest value down."""
        return ranks_in_groups(self.codes, values)

    def best_words(self, values: Floats) -> Ints:
        """Each code's ordinary word with the largest value, or UNKNOWN."""
        best = self.ranks(np.where(self.words == UNKNOWN, -np.inf, values)) == 0
        words = np.full(self.shape[0], UNKNOWN, np.int32)
        words[self.codes[best]] = self.words[best]
        return words
