"""Text as an array of symbol numbers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, pairwise

import numpy as np
from scipy import sparse

from fstdecipher.arrays import Floats, Ints, ranges

# Every vocabulary, plain or cipher, begins with these two.
BOUNDARY, UNKNOWN = 0, 1
RESERVED = ("</s>", "<unk>")
FIRST = len(RESERVED)

SPACE = "_"
"""The word break among letters."""

# How the reserved symbols are marked in a stream of strings. No reader lets them through as text.
BOUNDARY_MARK, UNKNOWN_MARK = "\n", ""


def numbering(symbols: Sequence[str]) -> dict[str, int]:
    """The number of each ordinary symbol. A user's own "<unk>" is one of those."""
    return {symbol: number for number, symbol in enumerate(symbols) if number >= FIRST}


@dataclass(frozen=True)
class Text:
    """Lines in one array: BOUNDARY, a line, BOUNDARY, a line, ..., BOUNDARY. No line is empty."""

    symbols: list[str]
    tokens: Ints

    @classmethod
    def from_stream(cls, stream: Iterable[str]) -> "Text":
        """Number the symbols from the commonest down; ties go to the one seen first."""
        numbers = defaultdict(count(FIRST).__next__, {BOUNDARY_MARK: BOUNDARY, UNKNOWN_MARK: UNKNOWN})
        tokens = np.fromiter(map(numbers.__getitem__, chain(BOUNDARY_MARK, stream, BOUNDARY_MARK)), np.int32)
        return cls.from_tokens([*RESERVED, *list(numbers)[FIRST:]], tokens)

    @classmethod
    def from_lines(cls, lines: Iterable[Iterable[str]]) -> "Text":
        return cls.from_stream(chain.from_iterable(chain(line, BOUNDARY_MARK) for line in lines))

    @classmethod
    def from_tokens(cls, symbols: Sequence[str], tokens: Ints) -> "Text":
        """Renumber by frequency, leaving out empty lines and unused symbols."""
        tokens = tokens[np.r_[True, (tokens[1:] != BOUNDARY) | (tokens[:-1] != BOUNDARY)]]
        counts = np.bincount(tokens, minlength=len(symbols))[FIRST:]
        ranked = np.r_[:FIRST, FIRST + np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]]
        rank = np.zeros(len(symbols), np.int32)
        rank[ranked] = np.arange(len(ranked))
        return cls([symbols[number] for number in ranked], rank[tokens])

    @classmethod
    def joined(cls, parts: Sequence["Text"]) -> "Text":
        """The lines of texts that number their symbols alike."""
        return cls(parts[0].symbols, np.concatenate([parts[0].tokens[:1], *(part.tokens[1:] for part in parts)]))

    @cached_property
    def boundaries(self) -> Ints:
        return np.flatnonzero(self.tokens == BOUNDARY)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.tokens[1:], minlength=len(self.symbols))

    @property
    def length(self) -> int:
        return len(self.tokens) - len(self.boundaries)

    @property
    def types(self) -> int:
        return len(self.symbols) - FIRST

    @property
    def line_count(self) -> int:
        return len(self.boundaries) - 1

    @cached_property
    def line_lengths(self) -> Ints:
        return np.diff(self.boundaries) - 1

    def taking(self, lines: Ints) -> "Text":
        return Text(
            self.symbols, self.tokens[np.r_[0, ranges(self.boundaries[lines] + 1, self.line_lengths[lines] + 1)]]
        )

    def spread(self, values: Floats) -> Floats:
        """Each line's value at each of its positions, and 0 at the boundaries."""
        return np.where(self.tokens == BOUNDARY, 0.0, np.r_[0, np.repeat(values, self.line_lengths + 1)])

    def lines(self) -> list[Ints]:
        ends = self.boundaries
        return [self.tokens[begin + 1 : end] for begin, end in pairwise(ends)]

    def shards(self, count: int) -> list[Ints]:
        """About equal runs of whole lines, each between boundaries."""
        cuts = np.unique(
            self.boundaries[np.searchsorted(self.boundaries, np.linspace(0, len(self.tokens) - 1, count + 1))]
        )
        return [self.tokens[begin : end + 1] for begin, end in pairwise(cuts)]

    def pair_counts(self) -> sparse.csr_array:
        """How often each symbol is followed by each other one."""
        size = len(self.symbols)
        return sparse.csr_array((np.ones(len(self.tokens) - 1), (self.tokens[:-1], self.tokens[1:])), (size, size))

    def top(self, count: int) -> "Text":
        """The same text with all but the first `count` symbols replaced by UNKNOWN."""
        size = FIRST + count
        return Text(self.symbols[:size], np.where(self.tokens < size, self.tokens, UNKNOWN).astype(np.int32))
