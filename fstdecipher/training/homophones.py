"""Noticing that a word has several codes. Codes of one word have the same neighbours, whatever the domain."""

import numpy as np

from fstdecipher.arrays import Ints
from fstdecipher.text.symbols import FIRST, Text

_NEIGHBOURS = 60  # the commonest codes; the others count as one
_SUSPECTS = 60
_REJECT_AT = 4.0  # standard deviations


class Neighbours:
    def __init__(self, cipher: Text) -> None:
        self._counts = cipher.counts
        codes, pooled = cipher.tokens.astype(np.int64), cipher.top(_NEIGHBOURS).tokens
        width = FIRST + _NEIGHBOURS
        cells = np.concatenate([codes[1:] * 2 * width + pooled[:-1], (codes[:-1] * 2 + 1) * width + pooled[1:]])
        self._table = np.bincount(cells, minlength=len(cipher.symbols) * 2 * width).reshape(-1, 2 * width)

    def twins_and_strangers(self, key: Ints) -> tuple[Ints, Ints]:
        """The codes that share a commoner code's word: those whose neighbours agree with its, and the others."""
        _, first, group = np.unique(key, return_index=True, return_inverse=True)
        codes = np.flatnonzero((first[group] != np.arange(len(key))) & (key >= FIRST))
        leaders = first[group[codes]]

        # Pearson's test that two rows of counts come from one distribution.
        own, both = self._table[codes], self._table[codes] + self._table[leaders]
        share = (self._counts[codes] / (self._counts[codes] + self._counts[leaders]))[:, None]
        variance = both * share * (1 - share)
        usable = variance >= 0.5
        statistic = np.where(usable, (own - both * share) ** 2 / np.maximum(variance, 0.5), 0).sum(axis=1)
        freedom = np.maximum(usable.sum(axis=1), 1)
        differ = (statistic - freedom) / np.sqrt(2 * freedom) > _REJECT_AT
        return codes[~differ], codes[differ]

    def show_homophones(self, key: Ints) -> bool:
        """Whether common codes have twins. Only well-attested ones count, since the test forgives rare ones."""
        twins, _ = self.twins_and_strangers(key)
        twins = twins[twins < FIRST + _SUSPECTS]
        return bool(np.minimum(self._counts[twins] / 100, 1).sum() >= 2)
