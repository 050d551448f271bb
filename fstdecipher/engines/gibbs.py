"""Annealing for homophonic keys, which draws a symbol's letter from all letters at once.

The letter table is kept once for each place in an n-gram, turned so that the costs of all letters in that place
lie side by side. One cache line then serves a whole alphabet, where trying letters one by one would miss the
cache for each.
"""

from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Floats, Ints, group_starts
from fstdecipher.compiled import bare_kernel
from fstdecipher.engines.annealing import Puzzle, channel_score
from fstdecipher.engines.chance import Chance, Schedule, draw, temperature
from fstdecipher.lm.letter_table import STEP

_LANES = 32  # rows are read in whole vectors, past their ends


class Touches(NamedTuple):
    """The n-grams that each symbol is part of: those of symbol s are starts[s]:starts[s + 1]."""

    starts: Ints
    others: Ints
    """Shape (touches, order - 1): the symbols in the n-gram's other places, from left to right."""
    offsets: Ints
    """Where the table that is turned to the symbol's place begins."""
    repeats: Ints
    """If the symbol is also among the others, what one more letter adds to the index there."""
    tables: np.ndarray

    @classmethod
    def of(cls, puzzle: Puzzle) -> "Touches":
        costs, size, order = puzzle.table
        tables = np.zeros(order * len(costs) + _LANES, np.uint8)
        for place, turned in enumerate(np.split(tables[:-_LANES], order)):
            turned.reshape(size**place, -1, size)[:] = costs.reshape(size**place, size, -1).transpose(0, 2, 1)

        ngrams = np.lib.stride_tricks.sliding_window_view(np.pad(puzzle.tokens, (order - 1, 0)), order)[1:]
        parts = []
        for place in range(order):
            last = ngrams[(ngrams[:, place + 1 :] != ngrams[:, place, None]).all(axis=1)]  # an n-gram counts once
            parts.append((last[:, place], np.delete(last, place, axis=1), np.full(len(last), place * len(costs))))
        symbols, others, offsets = map(np.concatenate, zip(*parts, strict=True))
        repeats = (others == symbols[:, None]) @ size ** np.arange(order - 1, 0, -1)
        by_symbol = np.argsort(symbols, kind="stable")
        starts = group_starts(symbols, len(puzzle.counts))
        return cls(starts, others[by_symbol].astype(np.uint32), offsets[by_symbol], repeats[by_symbol], tables)


def anneal_homophones(puzzle: Puzzle, touches: Touches, key: Ints, free: Ints, schedule: Schedule) -> Ints:
    """The best key met under the letter model. A move redraws one of the `free` symbols."""
    keys, chance, size = np.tile(key, (2, 1)), Chance.seeded(schedule.seed), puzzle.table.size
    costs, rows = np.zeros(-(-size // _LANES) * _LANES, np.int32), np.zeros(len(touches.offsets), np.uint64)
    scratch = -np.log(-chance.log_uniform), np.zeros(size, np.int64), costs, rows
    _anneal(puzzle, touches, keys, free, schedule, chance, scratch)
    return np.asarray(keys[1])


@bare_kernel
def _anneal(
    puzzle: Puzzle,
    touches: Touches,
    keys: Ints,
    free: Ints,
    schedule: Schedule,
    chance: Chance,
    scratch: tuple[Floats, Ints, Ints, Ints],
) -> None:
    starts, others, offsets, repeats, tables = touches
    size, letters, counts, n_log_n = puzzle.table.size, puzzle.letters, puzzle.counts, puzzle.n_log_n
    key, best_key = keys[0], keys[1]
    gumbel, letter_counts, costs, rows = scratch
    channel_score(puzzle, key, letter_counts)
    score, best = 0.0, 0.0
    for move in range(schedule.moves if len(free) else 0):
        symbol = free[move % len(free)]
        old, count, key[symbol] = key[symbol], counts[symbol], 0
        first, last = np.uint64(starts[symbol]), np.uint64(starts[symbol + 1])
        for letter in range(len(costs)):
            costs[letter] = 0
        # All rows are found, and touched, before any is summed, so that their cache misses overlap.
        for touch in range(first, last):
            row = 0
            for place in range(others.shape[1]):
                row = (row + key[others[touch, place]]) * size
            rows[touch] = offsets[touch] + row
        for touch in range(first, last):
            costs[0] += tables[rows[touch]]
        for touch in range(first, last):
            if repeats[touch]:
                for lane in range(np.uint64(size)):
                    costs[lane] += tables[rows[touch] + lane * np.uint64(repeats[touch] + 1)]
            else:
                row_start = rows[touch]
                for lane in range(np.uint64(len(costs))):
                    costs[lane] += tables[row_start + lane]

        letter_counts[old] -= count
        heat = temperature(schedule, move)
        noise = draw(chance, len(gumbel) - size)
        new, new_score, old_score, highest = old, 0.0, 0.0, -np.inf
        for letter in letters:
            value = n_log_n[letter_counts[letter]] - n_log_n[letter_counts[letter] + count] - STEP * costs[letter]
            old_score = value if letter == old else old_score
            if value + heat * gumbel[noise + letter] > highest:
                new, new_score, highest = letter, value, value + heat * gumbel[noise + letter]
        letter_counts[new] += count
        key[symbol], score = new, score + new_score - old_score
        if score > best + 1e-9:
            best = score
            for index in range(len(key)):
                best_key[index] = key[index]
