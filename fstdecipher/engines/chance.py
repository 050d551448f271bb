"""Random numbers and cooling for the key searches."""

from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Floats, Ints
from fstdecipher.compiled import inline_kernel, kernel


class Schedule(NamedTuple):
    """Cooling in a straight line, with temperatures in nats."""

    moves: int
    hot: float
    cold: float
    seed: int


@inline_kernel
def draw(state: Ints, below: int) -> int:
    """Xorshift; several times as fast as numba's generator, which would take half of each move."""
    x = state[0]
    x ^= x << np.uint64(13)
    x ^= x >> np.uint64(7)
    x ^= x << np.uint64(17)
    state[0] = x
    return np.int64((x >> np.uint64(32)) * np.uint64(below) >> np.uint64(32))  # type: ignore[return-value]


@kernel
def generator(seed: int) -> tuple[Ints, Floats]:
    """A generator's state, and a table of log(uniform) to draw acceptance thresholds from."""
    state = np.full(1, (np.uint64(seed) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15) | np.uint64(1))
    return state, np.log((np.arange(4096) + 0.5) / 4096)
