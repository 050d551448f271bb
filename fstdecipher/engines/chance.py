"""Random numbers and cooling for the key searches."""

from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Floats, Ints
from fstdecipher.compiled import inline_kernel


class Schedule(NamedTuple):
    """Cooling in a straight line, with temperatures in nats."""

    moves: int
    hot: float
    cold: float
    seed: int


class Chance(NamedTuple):
    """A generator's state, and a shuffled table of log(uniform) for acceptance thresholds."""

    state: Ints
    log_uniform: Floats

    @classmethod
    def seeded(cls, seed: int) -> "Chance":
        rng = np.random.default_rng(seed)
        return cls(rng.integers(1, 2**63, 1, np.uint64), rng.permutation(np.log((np.arange(4096) + 0.5) / 4096)))


@inline_kernel
def temperature(schedule: Schedule, move: int) -> float:
    return schedule.hot + (schedule.cold - schedule.hot) * move / schedule.moves


@inline_kernel
def draw(chance: Chance, below: int) -> int:
    """Xorshift, since numba's generator would take half of each move."""
    x = chance.state[0]
    x ^= x << np.uint64(13)
    x ^= x >> np.uint64(7)
    x ^= x << np.uint64(17)
    chance.state[0] = x
    return np.int64((x >> np.uint64(32)) * np.uint64(below) >> np.uint64(32))  # type: ignore[return-value]
