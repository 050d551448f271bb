"""Words that are spelt alike in two languages: names, numbers, punctuation, and shared roots."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel
from scipy import sparse

from fstdecipher.channel.links import best_in_rows
from fstdecipher.text.symbols import FIRST, numbering
from fstdecipher.workers import cores

_LEAST_SIMILARITY = 0.66
_SHORTEST = 4  # shorter words are alike by chance
_MOST_WORDS = 30_000  # of each language, compared letter by letter


def look_alikes(foreign: Sequence[str], english: Sequence[str]) -> sparse.csr_array:
    """From 0 to 1 for each foreign word (row) and English word, where 1 is the same spelling."""
    shape, numbers = (len(foreign), len(english)), numbering(english)
    theirs, ours = (
        [_bare(word) if len(word) >= _SHORTEST and word.isalpha() else "" for word in words[:_MOST_WORDS]]
        for words in (foreign, english)
    )
    blocks = []
    for first in range(0, len(theirs), 1000):
        block = theirs[first : first + 1000]
        similar = process.cdist(
            block, ours, scorer=Indel.normalized_similarity, score_cutoff=_LEAST_SIMILARITY, workers=cores()
        )
        similar[[not word for word in block]] = 0
        blocks.append(best_in_rows(sparse.csr_array(similar), 4))
    alike = sparse.vstack(blocks, format="csr")
    alike.data = 0.9 * ((alike.data - 0.5) / 0.5) ** 2
    alike.resize(shape)
    same = [(row, numbers[word]) for row, word in enumerate(foreign) if row >= FIRST and word in numbers]
    return alike.maximum(sparse.csr_array((np.ones(len(same)), np.reshape(same, (-1, 2)).T.astype(int)), shape))


def _bare(word: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))
