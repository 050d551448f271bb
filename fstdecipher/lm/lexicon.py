"""How each word of a word model is spelled in the letters of a letter model."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Ints
from fstdecipher.compiled import kernel
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.text.corpus import letters_of
from fstdecipher.text.symbols import FIRST, SPACE

NONE = -1


class Lexicon(NamedTuple):
    """The spelling transducer as a letter tree with root 0. Word w is spelled letters[starts[w]:starts[w + 1]]."""

    children: Ints
    """Shape (nodes, alphabet)."""
    word_at: Ints
    same_spelling: Ints
    """The next word that ends at the same node, as "it's" after "its"."""
    starts: Ints
    letters: Ints
    space: int

    @classmethod
    @lru_cache(maxsize=2)
    def of(cls, words: NgramModel, letters: NgramModel) -> "Lexicon":
        """Words with a letter outside the alphabet, or with digits, get no spelling."""
        alphabet = set(letters.numbers)
        spellings = [word.lower() if word.isalpha() else _spelling(word) for word in words.words[FIRST:]]
        spellings = [""] * FIRST + [word if alphabet.issuperset(word) else "" for word in spellings]
        starts = np.cumsum([0, *map(len, spellings)])
        pool = np.fromiter(map(letters.numbers.__getitem__, "".join(spellings)), np.int32)
        return cls(*_grow_tree(starts, pool, len(letters.words)), starts, pool, letters.numbers.get(SPACE, NONE))


def _spelling(word: str) -> str:
    return "" if any(map(str.isdigit, word)) else letters_of(word)


@kernel
def _grow_tree(starts: Ints, letters: Ints, alphabet: int) -> tuple[Ints, Ints, Ints]:
    children = np.zeros((len(letters) + 1, alphabet), np.int32)  # the root is nobody's child, so 0 means none
    word_at, same_spelling = np.full(len(letters) + 1, NONE, np.int32), np.full(len(starts), NONE, np.int32)
    nodes = 1
    for word in range(len(starts) - 1):
        node = 0
        for letter in letters[starts[word] : starts[word + 1]]:
            if children[node, letter] == 0:
                children[node, letter] = nodes
                nodes += 1
            node = children[node, letter]
        if node:
            same_spelling[word], word_at[node] = word_at[node], word
    return children[:nodes], word_at[:nodes], same_spelling
