"""How well every word would fit each code, given a reading of its neighbours.

Under a back-off model, the log probability of a text is a sum with one term for each of its n-grams that the
model lists. So the score of all words at one place is the unigram term plus a few sparse rows, found by
looking up each n-gram around the place with that word left blank.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from fstdecipher.arrays import Floats, Ints, group_starts
from fstdecipher.compiled import CORES, kernel, on_all_cores
from fstdecipher.engines.rows import Rows, add_row
from fstdecipher.lm.backoff import NgramModel


def ngram_terms(lm: NgramModel) -> Floats:
    """What each n-gram adds to a text's log probability: its gain over backing off, and its own back-off."""
    size = len(lm.words)
    terms = lm.log_prob + lm.log_backoff
    terms[size:] -= lm.log_backoff[lm.history[size:]] + lm.log_prob[lm.suffix[size:]]
    return terms
