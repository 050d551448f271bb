"""Simulated annealing over the keys of a letter cipher.

A key's score is log P(plaintext) plus the log probability of the cipher under the best channel for that key.
Up to a constant, the second is -sum(n log n) over the plaintext's letter counts; without it a homophonic
reading collapses onto a few letters.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Bools, Floats, Ints
from fstdecipher.compiled import bare_kernel, inline_kernel
from fstdecipher.engines.chance import Chance, Schedule, draw, temperature
from fstdecipher.engines.spelling import Chart, word_score
from fstdecipher.lm.backoff import Trie
from fstdecipher.lm.letter_table import STEP, LetterTable
from fstdecipher.lm.lexicon import NONE, Lexicon
from fstdecipher.text.symbols import BOUNDARY, FIRST

_HOPELESS = 10.0  # nats lost on letters, past which a move's words are not worth scoring
_MEMO = 1 << 13


class Puzzle(NamedTuple):
    tokens: Ints
    counts: Ints
    table: LetterTable
    letters: Ints
    """Those that a symbol may stand for."""
    homophonic: bool
    n_log_n: Floats

    @classmethod
    def of(cls, tokens: Ints, symbols: int, table: LetterTable, letters: Ints, homophonic: bool) -> "Puzzle":
        n = np.arange(len(tokens) + 1, dtype=float)
        counts = np.bincount(tokens, minlength=symbols)
        return cls(tokens, counts, table, letters.astype(np.int32), homophonic, n * np.log(np.maximum(n, 1)))


class Words(NamedTuple):
    """The word model's part in the score."""

    trie: Trie
    lexicon: Lexicon
    guesses: Ints
    """Words to try writing into the text; a likelier word is listed more often."""
    weight: float


@inline_kernel
def letter_score(puzzle: Puzzle, key: Ints, text: Ints, letter_scores: Floats) -> float:
    """log P(plaintext) under the letter model. Fills in the plaintext, and each letter's log probability."""
    costs, size, order = puzzle.table
    oldest, index, total = len(costs), 0, 0
    text[0] = BOUNDARY
    for at in range(1, len(text)):
        text[at] = key[puzzle.tokens[at]]
        index = index * size + text[at] - text[max(at - order, 0)] * oldest
        cost = costs[np.uint64(index)]
        letter_scores[at] = -STEP * cost
        total += cost
    return -STEP * total


@bare_kernel
def channel_score(puzzle: Puzzle, key: Ints, letter_counts: Ints) -> float:
    """log P(cipher | plaintext) under the key's best channel. Fills in the letters' counts."""
    letter_counts[:] = 0
    total = 0.0
    for symbol in range(len(key)):
        letter_counts[key[symbol]] += puzzle.counts[symbol]
        total += puzzle.n_log_n[puzzle.counts[symbol]]
    for count in letter_counts:
        total -= puzzle.n_log_n[count]
    return total


class Workspace(NamedTuple):
    """The arrays that one thread scores keys in. The memo holds word scores by a hash of their keys."""

    text: Ints
    letter_scores: Floats
    letter_counts: Ints
    chart: Chart
    memo_names: Ints
    memo_scores: Floats

    @classmethod
    def of(cls, puzzle: Puzzle) -> "Workspace":
        length, memo = len(puzzle.tokens), (np.zeros(_MEMO, np.uint64), np.zeros(_MEMO))
        counts = np.zeros(puzzle.table.size, np.int64)
        return cls(np.zeros(length, np.int32), np.zeros(length), counts, Chart.empty(length, 1), *memo)


@inline_kernel
def key_score(puzzle: Puzzle, words: Words, key: Ints, floor: float, work: Workspace) -> tuple[float, float]:
    """The score by letters alone, and by letters and words. If the first is under `floor`, words are not asked."""
    by_channel = channel_score(puzzle, key, work.letter_counts) if puzzle.homophonic else 0.0
    by_letters = letter_score(puzzle, key, work.text, work.letter_scores) + by_channel
    if not words.weight:
        return by_letters, by_letters
    if by_letters < floor:
        return by_letters, -np.inf
    name = np.uint64(1)
    for letter in key:
        name = (name + np.uint64(letter)) * np.uint64(0x9E3779B97F4A7C15)
    slot = (name >> np.uint64(40)) % np.uint64(_MEMO)
    if work.memo_names[slot] != name:
        work.memo_names[slot] = name
        work.memo_scores[slot] = word_score(words.trie, words.lexicon, work.text, work.letter_scores, work.chart)
    return by_letters, by_letters + words.weight * (work.memo_scores[slot] + by_channel - by_letters)


def anneal(puzzle: Puzzle, words: Words, key: Ints, movable: Bools, schedule: Schedule) -> tuple[Ints, float]:
    """The best key met, and its score. A move gives one symbol a new letter, or writes a whole word into the text."""
    keys = np.tile(key, (3, 1))
    chance, work = Chance.seeded(schedule.seed), Workspace.of(puzzle)
    score = _anneal(puzzle, words, keys, movable, np.flatnonzero(movable), schedule, chance, work)
    return keys[2], score


@bare_kernel
def _anneal(
    puzzle: Puzzle,
    words: Words,
    keys: Ints,
    movable: Bools,
    free: Ints,
    schedule: Schedule,
    chance: Chance,
    work: Workspace,
) -> float:
    key, trial, best_key = keys[0], keys[1], keys[2]
    by_letters, score = key_score(puzzle, words, key, -np.inf, work)
    best = score
    for move in range(schedule.moves if len(free) else 0):
        _copy(key, trial)
        if move % 2 and len(words.guesses):
            moved = _write_word(puzzle, words, trial, movable, chance)
        else:
            letter = puzzle.letters[draw(chance, len(puzzle.letters))]
            moved = _assign(puzzle, trial, movable, free[draw(chance, len(free))], letter)
        if not moved:
            continue
        slack = temperature(schedule, move) * chance.log_uniform[draw(chance, len(chance.log_uniform))]
        trial_by_letters, trial_score = key_score(puzzle, words, trial, by_letters + slack - _HOPELESS, work)
        if trial_score > score + slack:
            _copy(trial, key)
            by_letters, score = trial_by_letters, trial_score
            if score > best:
                best = score
                _copy(key, best_key)
    return best


def neighbours(puzzle: Puzzle, words: Words, key: Ints, movable: Bools) -> Iterator[tuple[Ints, float]]:
    """The keys one move away that are not hopeless, with their scores."""
    work = Workspace.of(puzzle)
    floor = key_score(puzzle, words, key, np.inf, work)[0] - 2 * _HOPELESS
    for symbol, letter in product(np.flatnonzero(movable).tolist(), puzzle.letters.tolist()):
        if _assign(puzzle, trial := key.copy(), movable, symbol, letter):
            by_letters, score = key_score(puzzle, words, trial, floor, work)
            if by_letters >= floor:
                yield trial, score


@inline_kernel
def _copy(source: Ints, target: Ints) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@inline_kernel
def _assign(puzzle: Puzzle, key: Ints, movable: Bools, symbol: int, letter: int) -> bool:
    """Give a symbol a new letter, if that is allowed. In a one-to-one key, the letter's holder gets the old one."""
    if not movable[symbol] or key[symbol] == letter:
        return False
    for other in range(FIRST, FIRST if puzzle.homophonic else len(key)):
        if key[other] == letter:
            if not movable[other]:
                return False
            key[other] = key[symbol]
    key[symbol] = letter
    return True


@inline_kernel
def _write_word(puzzle: Puzzle, words: Words, key: Ints, movable: Bools, chance: Chance) -> bool:
    """Make some place of the text read as a random word, if one of a few tries fits its breaks and repeats."""
    tokens, lexicon = puzzle.tokens, words.lexicon
    for _ in range(8):
        word = words.guesses[draw(chance, len(words.guesses))]
        first, length = lexicon.starts[word], lexicon.starts[word + 1] - lexicon.starts[word]
        at = 1 + draw(chance, len(tokens) - 2)
        while lexicon.space != NONE and at > 1 and key[tokens[at - 1]] != lexicon.space:
            at -= 1
        fits = at + length < len(tokens)
        fits = fits and (
            lexicon.space == NONE or key[tokens[at + length]] == lexicon.space or tokens[at + length] == BOUNDARY
        )
        for i in range(length if fits else 0):
            fits = fits and (movable[tokens[at + i]] or key[tokens[at + i]] == lexicon.letters[first + i])
            for j in range(i if fits else 0):
                same_symbol, same_letter = (
                    tokens[at + i] == tokens[at + j],
                    lexicon.letters[first + i] == lexicon.letters[first + j],
                )
                fits = fits and (same_symbol == same_letter or (same_letter and puzzle.homophonic))
        if fits:
            changed = False
            for i in range(length):
                changed |= _assign(puzzle, key, movable, tokens[at + i], lexicon.letters[first + i])
            return changed
    return False
