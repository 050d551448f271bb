"""Names for the array types that the parts pass to each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]


def group_starts(groups: Ints, count: int) -> Ints:
    """Where each of `count` groups begins once the items are sorted by group, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(np.bincount(groups, minlength=count))])


def group_of_each(starts: Ints) -> Ints:
    """The inverse of `group_starts`."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))


def ranges(begins: Ints, lengths: Ints) -> Ints:
    """The ranges [begin, begin + length), one after the other."""
    return np.asarray(np.arange(lengths.sum()) + np.repeat(begins - (np.cumsum(lengths) - lengths), lengths))


def ranks_in_groups(groups: Ints, values: Floats) -> Ints:
    """Each value's place in its group, from the largest down."""
    order = np.lexsort((-values, groups))
    ranks = np.empty(len(values), np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks


def group_sums(groups: Ints, values: Floats, count: int = 0) -> Floats:
    return np.bincount(groups, values, count).astype(float, copy=False)
