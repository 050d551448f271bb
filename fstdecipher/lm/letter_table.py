"""A letter model as one dense table, for searches that look up millions of n-grams a second."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fstdecipher.lm.backoff import NgramModel
from fstdecipher.text.symbols import BOUNDARY, SPACE, UNKNOWN

STEP = 0.1
"""Costs are kept in one byte, in steps of this many nats, so that the table stays in the processor's cache."""
_MAX_CELLS = 70_000_000
UNREADABLE = 2.5


class LetterTable(NamedTuple):
    """costs[i] is -log P(last letter | the others), where i is the n-gram read as a number in base `size`."""

    costs: np.ndarray
    size: int
    order: int

    @classmethod
    @lru_cache(maxsize=4)
    def of(cls, lm: NgramModel, worst: float = 12.0) -> "LetterTable":
        """No letter costs more than `worst` nats, because real ciphers have slips."""
        size = len(lm.words)
        order = max(n for n in range(1, lm.order + 1) if n == 1 or size**n <= _MAX_CELLS)
        costs, cells = -lm.log_prob[:size] / np.float32(STEP), np.arange(size)
        for shorter, level in zip(lm.levels, lm.levels[1:order], strict=False):
            backoffs = np.zeros(len(costs), np.float32)
            backoffs[cells] = -lm.log_backoff[shorter] / STEP
            costs = (backoffs.reshape(size, -1, 1) + costs.reshape(1, -1, size)).ravel()
            cells = cells[lm.history[level] - shorter.start] * size + lm.word[level]
            costs[cells] = -lm.log_prob[level] / STEP
        table = np.clip(np.rint(costs, out=costs), 0, worst / STEP, out=costs).astype(np.uint8).reshape(-1, size)
        table[:, UNKNOWN] = UNREADABLE / STEP
        # A message may stop after any word, or, with no word breaks, anywhere.
        space = lm.numbers.get(SPACE)
        table[:, BOUNDARY] = np.minimum(table[:, BOUNDARY], table[:, space]) if space else 0
        return cls(table.ravel(), size, order)
