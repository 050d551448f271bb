"""Simulated annealing over the keys of a letter cipher.

A key's score is log P(plaintext) plus the log probability of the cipher under the best channel for that key.
Up to a constant, the second is -sum(n log n) over the plaintext's letter counts; without it a homophonic
reading collapses onto a few letters.
"""

from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Bools, Floats, Ints
from fstdecipher.compiled import inline_kernel, kernel
from fstdecipher.engines.chance import Schedule, draw, generator
from fstdecipher.engines.spelling import Chart, word_score
from fstdecipher.lm.backoff import Trie
from fstdecipher.lm.letter_table import STEP, LetterTable
from fstdecipher.lm.lexicon import NONE, Lexicon
from fstdecipher.text.symbols import BOUNDARY, FIRST

_HOPELESS = 10.0  # nats lost on letters, past which a move's words are not worth scoring
_MEMO = 1 << 15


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
        n = np.arange(len(tokens) + 1)
        counts = np.bincount(tokens, minlength=symbols)
        return cls(tokens, counts, table, letters.astype(np.int32), homophonic, n * np.log(np.maximum(n, 1)))


class Words(NamedTuple):
    """The word model's part in the score."""

    trie: Trie
    lexicon: Lexicon
    guesses: Ints
    """Words to try writing into the text; a likelier word is listed more often."""
    weight: float


@kernel
def letter_score(puzzle: Puzzle, key: Ints, text: Ints, letter_scores: Floats) -> float:
    """log P(plaintext) under the letter model. Fills in the plaintext, and each letter's log probability."""
    costs, size, order = puzzle.table
    oldest, index, total = size**order, 0, 0
    text[0] = BOUNDARY
    for at in range(1, len(text)):
        text[at] = key[puzzle.tokens[at]]
        index = index * size + text[at] - text[max(at - order, 0)] * oldest
        cost = costs[np.uint64(index)]
        letter_scores[at] = -STEP * cost
        total += cost
    return -STEP * total


@kernel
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


@kernel
def anneal(
    puzzle: Puzzle, words: Words, key: Ints, movable: Bools, schedule: Schedule, chart: Chart
) -> tuple[Ints, float]:
    """Anneal under letters and words together, and give the best key and its score.

    A move gives one symbol a new letter, or writes a whole word into the text.
    """
    state, log_uniform = generator(schedule.seed)
    free, length = np.flatnonzero(movable), len(puzzle.tokens)
    text, letter_scores, letter_counts = (
        np.empty(length, np.int32),
        np.empty(length),
        np.zeros(puzzle.table.size, np.int64),
    )
    memo_keys, memo_scores = np.zeros(_MEMO if words.weight else 1, np.uint64), np.empty(_MEMO)
    key, trial, best_key = key.copy(), key.copy(), key.copy()
    score, by_letters, best = -np.inf, -np.inf, -np.inf
    for move in range(schedule.moves + 1 if len(free) else 1):
        _copy(key, trial)
        if move % 2 and len(words.guesses):
            if not _write_word(puzzle, words, trial, movable, state):
                continue
        elif move:
            letter = puzzle.letters[draw(state, len(puzzle.letters))]
            if not _assign(puzzle, trial, movable, free[draw(state, len(free))], letter):
                continue
        temperature = schedule.hot + (schedule.cold - schedule.hot) * move / max(schedule.moves, 1)
        slack = temperature * log_uniform[draw(state, len(log_uniform))]
        by_channel = channel_score(puzzle, trial, letter_counts) if puzzle.homophonic else 0.0
        trial_by_letters = letter_score(puzzle, trial, text, letter_scores) + by_channel
        trial_score = trial_by_letters
        if words.weight:
            if trial_by_letters < by_letters + slack - _HOPELESS:
                continue
            name = np.uint64(1)
            for letter in trial:
                name = (name + np.uint64(letter)) * np.uint64(0x9E3779B97F4A7C15)
            slot = (name >> np.uint64(40)) % np.uint64(_MEMO)
            if memo_keys[slot] != name:
                memo_keys[slot], memo_scores[slot] = (
                    name,
                    word_score(words.trie, words.lexicon, text, letter_scores, chart),
                )
            trial_score += words.weight * (memo_scores[slot] + by_channel - trial_by_letters)
        if trial_score > score + slack:
            key, trial, score, by_letters = trial, key, trial_score, trial_by_letters
            if score > best:
                best = score
                _copy(key, best_key)
    return best_key, best


@kernel
def neighbours(puzzle: Puzzle, words: Words, key: Ints, movable: Bools, chart: Chart) -> list[tuple[Ints, float]]:
    """The keys one move away that are not hopeless, with their scores."""
    text, letter_scores = np.empty(len(puzzle.tokens), np.int32), np.empty(len(puzzle.tokens))
    letter_counts = np.zeros(puzzle.table.size, np.int64)
    floor = letter_score(puzzle, key, text, letter_scores) + channel_score(puzzle, key, letter_counts) - 2 * _HOPELESS
    found = []
    for symbol in np.flatnonzero(movable):
        for letter in puzzle.letters:
            trial = key.copy()
            if _assign(puzzle, trial, movable, symbol, letter):
                by_letters = letter_score(puzzle, trial, text, letter_scores)
                by_channel = channel_score(puzzle, trial, letter_counts)
                if by_letters + by_channel > floor:
                    by_words = (
                        word_score(words.trie, words.lexicon, text, letter_scores, chart) if words.weight else 0.0
                    )
                    found.append((trial, by_channel + by_letters + words.weight * (by_words - by_letters)))
    return found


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
def _write_word(puzzle: Puzzle, words: Words, key: Ints, movable: Bools, state: Ints) -> bool:
    """Make some place of the text read as a random word, if one of a few tries fits its breaks and repeats."""
    tokens, lexicon = puzzle.tokens, words.lexicon
    for _ in range(8):
        word = words.guesses[draw(state, len(words.guesses))]
        first, length = lexicon.starts[word], lexicon.starts[word + 1] - lexicon.starts[word]
        at = 1 + draw(state, len(tokens) - 2)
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
