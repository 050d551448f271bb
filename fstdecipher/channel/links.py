"""What is known of a foreign language word by word, as counts that serve both directions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from fstdecipher.arrays import Floats, group_of_each, ranks_in_groups
from fstdecipher.channel.table import Channel
from fstdecipher.text.symbols import BOUNDARY, UNKNOWN

CHOICES = 12
"""The English words, or phrases, that are kept for a foreign one."""


@dataclass(frozen=True, eq=False)
class Links:
    """How often each foreign word (row) translates each English word (column), and how often each stands alone."""

    joint: sparse.csr_array
    lone_foreign: Floats
    lone_english: Floats

    @classmethod
    def of(cls, joint: sparse.csr_array) -> "Links":
        return cls(joint, np.zeros(joint.shape[0]), np.zeros(joint.shape[1]))

    @cached_property
    def foreign_totals(self) -> Floats:
        return np.asarray(self.joint.sum(axis=1) + self.lone_foreign)

    @cached_property
    def english_totals(self) -> Floats:
        return np.asarray(self.joint.sum(axis=0) + self.lone_english)

    def channel(self) -> Channel:
        """P(foreign word | English word), for each foreign word's likeliest sources, or else from UNKNOWN."""
        joint = best_in_rows(self.joint, CHOICES).tocoo()
        unlinked = np.setdiff1d(np.arange(joint.shape[0]), joint.row)
        return Channel.from_arcs(
            np.r_[joint.row, unlinked],
            np.r_[joint.col, np.where(unlinked == BOUNDARY, BOUNDARY, UNKNOWN)],
            np.r_[joint.data / self.english_totals[joint.col], unlinked == BOUNDARY],
            joint.shape,
        )

    def reversed(self) -> "Links":
        return Links(self.joint.T.tocsr(), self.lone_english, self.lone_foreign)

    def __add__(self, other: "Links") -> "Links":
        return Links(
            self.joint + other.joint, self.lone_foreign + other.lone_foreign, self.lone_english + other.lone_english
        )

    def __mul__(self, factor: float) -> "Links":
        return Links(self.joint * factor, self.lone_foreign * factor, self.lone_english * factor)


def best_in_rows(matrix: sparse.csr_array, count: int) -> sparse.csr_array:
    """The matrix with only the `count` largest values of each row."""
    rows = group_of_each(matrix.indptr)
    kept = ranks_in_groups(rows, matrix.data) < count
    kept &= matrix.data > 0
    return sparse.csr_array((matrix.data[kept], (rows[kept], matrix.indices[kept])), matrix.shape)
