"""The keys of one letter cipher: drawing, scoring and improving them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Bools, Ints
from fstdecipher.channel.constraints import FREE, Constraints
from fstdecipher.engines.annealing import Puzzle, Words, anneal, neighbours
from fstdecipher.engines.chance import Schedule
from fstdecipher.engines.gibbs import Touches, anneal_homophones
from fstdecipher.errors import DecipherError
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.letter_table import UNREADABLE, LetterTable
from fstdecipher.lm.lexicon import Lexicon
from fstdecipher.lm.marginals import with_order
from fstdecipher.text.symbols import BOUNDARY, FIRST, SPACE, UNKNOWN, Text

# A homophonic key has room to bend a writer's slips into words, so words count for less there.
_WORD_WEIGHT, _HOMOPHONIC_WORD_WEIGHT = 0.8, 0.4


class Found(NamedTuple):
    key: Ints
    score: float


class LetterKeys:
    def __init__(self, lm: NgramModel, words: NgramModel | None, cipher: Text, *, homophonic: bool) -> None:
        letters = np.array([number for letter, number in lm.numbers.items() if letter != SPACE])
        self.puzzle = Puzzle.of(_excerpt(cipher), len(cipher.symbols), LetterTable.of(lm), letters, homophonic)
        self._coarse = self.puzzle if homophonic else self.puzzle._replace(table=LetterTable.of(with_order(lm, 3), 7.0))
        weight = 0.0 if words is None else _HOMOPHONIC_WORD_WEIGHT if homophonic else _WORD_WEIGHT
        words = words or lm  # with a weight of 0 any model will do
        lexicon = Lexicon.of(words, lm)
        self.spaced = SPACE in lm.numbers
        self._with_guesses = Words(words.trie, lexicon, _guesses(words, lexicon), weight)
        self._with_words = self._with_guesses._replace(guesses=np.empty(0, np.int32))
        self._letters_only = self._with_words._replace(weight=0.0)

    @cached_property
    def touches(self) -> Touches:
        return Touches.of(self.puzzle)

    def random_key(self, known: Constraints, rng: np.random.Generator) -> Ints:
        key, movable, letters = known.word_of.copy(), self.movable(known), self.puzzle.letters
        key[UNKNOWN] = UNKNOWN
        if not self.puzzle.homophonic:
            letters = np.setdiff1d(letters, key)
            if movable.sum() > len(letters):
                raise DecipherError(
                    f"The cipher has {movable.sum()} symbols for {len(letters)} letters. Use --kind homophonic."
                )
        key[movable] = rng.choice(letters, movable.sum(), replace=self.puzzle.homophonic)
        return key

    @staticmethod
    def movable(known: Constraints) -> Bools:
        return np.asarray((known.word_of == FREE) & (np.arange(len(known.word_of)) >= FIRST))

    def by_letters(self, key: Ints, known: Constraints, schedule: Schedule) -> Found:
        """Anneal under the letter model alone, which is fast, and score the result in full."""
        if self.puzzle.homophonic:
            key = anneal_homophones(self.puzzle, self.touches, key, np.flatnonzero(self.movable(known)), schedule)
        else:
            # Trigrams make a smooth landscape, in which the right valley is easier to find.
            key, _ = anneal(self._coarse, self._letters_only, key, self.movable(known), schedule)
            quench = schedule._replace(moves=schedule.moves // 3, cold=1.0)
            key, _ = anneal(self.puzzle, self._letters_only, key, self.movable(known), quench)
        return self.scored(key)

    def by_words(self, key: Ints, known: Constraints, schedule: Schedule) -> Found:
        words = self._with_words if self.puzzle.homophonic else self._with_guesses
        return Found(*anneal(self.puzzle, words, key, self.movable(known), schedule))

    def scored(self, key: Ints) -> Found:
        nothing = np.zeros(len(key), np.bool_)
        return Found(*anneal(self.puzzle, self._with_words, key, nothing, Schedule(0, 1.0, 1.0, 0)))

    def neighbours(self, key: Ints, known: Constraints) -> list[Found]:
        return [Found(*near) for near in neighbours(self.puzzle, self._with_words, key, self.movable(known))]

    def gain(self, found: Found) -> float:
        """The reading's log odds against the cipher's symbols being drawn independently."""
        counts = self.puzzle.counts[FIRST:]
        return float(found.score - counts @ np.log(counts / counts.sum()) + UNREADABLE * self.puzzle.counts[UNKNOWN])

    def overlap(self, first: Ints, second: Ints) -> float:
        """The share of letters that two keys read alike."""
        return float(np.average(first[FIRST:] == second[FIRST:], weights=self.puzzle.counts[FIRST:]))


def _guesses(words: NgramModel, lexicon: Lexicon) -> Ints:
    """Rare words are tried more often than they occur, since the letter model finds the common ones by itself."""
    weights = np.exp(0.6 * words.log_prob[: len(words.words)], dtype=float) * (np.diff(lexicon.starts) > 2)
    repeats = np.ceil(weights * 200_000 / max(weights.sum(), 1e-300)).astype(int)
    return np.repeat(np.arange(len(weights), dtype=np.int32), repeats)


def _excerpt(cipher: Text) -> Ints:
    """As much as a search needs of a long cipher: its start, and a few passages around each symbol."""
    tokens = cipher.tokens
    kept = np.arange(len(tokens)) < max(1200, 20 * cipher.types)
    by_symbol, starts = np.argsort(tokens, kind="stable"), np.cumsum([0, *np.bincount(tokens)])
    for begin, end in zip(starts[FIRST:-1], starts[FIRST + 1 :], strict=True):
        for at in by_symbol[begin : min(begin + 6, end)]:
            kept[max(at - 15, 0) : at + 15] = True
    kept[-1] = True
    return np.where(kept, tokens, BOUNDARY)[kept | np.roll(kept, 1)].astype(np.int32)
