"""The channel of a translation: weighted rules that turn an English phrase into a foreign one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fstdecipher.arrays import Bools, Floats, Ints
from fstdecipher.text.symbols import UNKNOWN

LONGEST = 4
"""The most words in a phrase."""
_MIXERS = np.array([0x1E3779B97F4A7C15, 0x3F58476D1CE4E5B9, 0x14D049BB133111EB, 0x2545F4914F6CDD1D])


@dataclass(frozen=True, eq=False)
class Phrases:
    """A phrase is a row of LONGEST words, padded with 0. Either side of a rule may be empty.

    Two neighbouring foreign phrases may change places, unless one is UNKNOWN to the language model, which could not
    say where it belongs. A rule with no foreign words cannot follow another such rule.
    """

    foreign: Ints
    english: Ints
    log_weights: Floats
    log_swap: float

    @classmethod
    def none(cls, log_swap: float) -> "Phrases":
        nothing = np.empty((0, LONGEST), np.int32)
        return cls(nothing, nothing, np.empty(0, np.float32), log_swap)

    def __len__(self) -> int:
        return len(self.log_weights)

    @cached_property
    def keys(self) -> Ints:
        return phrase_keys(self.foreign)

    @cached_property
    def foreign_sides(self) -> set[tuple[int, ...]]:
        """The empty phrase is among them."""
        distinct = self.foreign[np.unique(self.keys, return_index=True)[1]]
        return {tuple(filter(None, phrase)) for phrase in distinct.tolist()} | {()}

    @cached_property
    def anchored_sides(self) -> set[tuple[int, ...]]:
        return self.taking(self.english[:, 0] == UNKNOWN).foreign_sides - {()}

    def has_own_rule(self, words: int) -> Bools:
        """For each foreign word, whether a rule reads it alone and gives English."""
        return np.bincount(self.foreign[(self.foreign[:, 1] == 0) & (self.english[:, 0] > 0), 0], minlength=words) > 0

    def covering(self, words: int) -> "Phrases":
        """With a rule from UNKNOWN for each foreign word that has none."""
        missing = 1 + np.flatnonzero(~self.has_own_rule(words)[1:])
        return self.plus(missing, np.full(len(missing), UNKNOWN), np.zeros(len(missing)))

    def within(self, line: Ints) -> Ints:
        """The rules whose foreign words are all in the line."""
        return np.flatnonzero(np.isin(self.foreign, np.r_[0, line]).all(axis=1))

    def taking(self, rules: Ints | Bools) -> "Phrases":
        return Phrases(self.foreign[rules], self.english[rules], self.log_weights[rules], self.log_swap)

    def plus(self, foreign: Ints, english: Ints, log_weights: Floats) -> "Phrases":
        """With more rules of one word a side, where 0 stands for none."""
        return Phrases(
            np.concatenate([self.foreign, as_phrases(foreign)]),
            np.concatenate([self.english, as_phrases(english)]),
            np.concatenate([self.log_weights, log_weights], dtype=np.float32),
            self.log_swap,
        )


def phrase_keys(phrases: Ints) -> Ints:
    """A 64-bit hash of each phrase. The empty phrase's is 0."""
    return np.asarray(phrases @ _MIXERS)


def as_phrases(words: Ints) -> Ints:
    return np.pad(np.asarray(words, np.int32)[:, None], ((0, 0), (0, LONGEST - 1)))


def phrases_at(tokens: Ints, begins: Ints, lengths: Ints | int) -> Ints:
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(tokens, (0, LONGEST)), LONGEST)
    return np.asarray(windows[begins] * (np.arange(LONGEST) < np.reshape(lengths, (-1, 1))), np.int32)
