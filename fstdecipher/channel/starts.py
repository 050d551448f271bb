"""Where EM begins. A start gives a weight to each pair of a code and a word."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from fstdecipher.arrays import Floats, Ints, group_of_each
from fstdecipher.lm.marginals import PairModel
from fstdecipher.text.symbols import BOUNDARY, FIRST

_FLOOR = 1e-4  # no pair is ruled out
_PROFILE = 8  # how many of a symbol's commonest neighbours describe it


def start_weights(name: str, source: PairModel, pairs: sparse.csr_array, codes: Ints, words: Ints) -> Floats:
    """The table of shape (codes, words) for one of STARTS."""
    word_pairs = source.listed.copy()
    rows = group_of_each(word_pairs.indptr)
    word_pairs.data += source.left[rows] * source.right[word_pairs.indices]
    code_counts = pairs.sum(axis=1) + 0.5
    code_features = STARTS[name](pairs / code_counts.sum(), code_counts / code_counts.sum())
    word_features = STARTS[name](word_pairs, source.frequencies)
    distances = np.zeros((len(codes), len(words)))
    for of_code, of_word in zip(code_features, word_features, strict=True):
        distances += np.abs(of_code[codes, None] - of_word[words])
    distances -= distances.min(axis=0, initial=np.inf)
    return np.exp(-distances) + _FLOOR


def shaken(weights: Floats, rng: np.random.Generator) -> Floats:
    """A random start in the neighbourhood of the given one."""
    return weights * (rng.exponential(size=weights.shape) ** 2 + _FLOOR)


def _nothing(pairs: sparse.csr_array, frequencies: Floats) -> list[Floats]:
    return []


def _frequency(pairs: sparse.csr_array, frequencies: Floats) -> list[Floats]:
    return [2 * np.log(frequencies)]


def _context(pairs: sparse.csr_array, frequencies: Floats) -> list[Floats]:
    """What no key can hide: frequency, the pull to each end of a line, and how predictable the neighbours are."""
    features = [np.log(frequencies)]
    for side in (pairs.tocsr(), pairs.T.tocsr()):
        at_edge = side[:, [BOUNDARY]].toarray().ravel()
        features.append(4 * np.sqrt(np.maximum(at_edge, 0) / frequencies))
        features += list(2 * np.sqrt(_largest(side[:, FIRST:]) / frequencies))
    return features


def _largest(rows: sparse.csr_array) -> Floats:
    """The largest values of each row in falling order, shape (_PROFILE, rows)."""
    row = group_of_each(rows.indptr)
    values, place = rows.data[np.lexsort((-rows.data, row))], np.arange(rows.nnz) - rows.indptr[row]
    largest, kept = np.zeros((_PROFILE, rows.shape[0])), place < _PROFILE
    largest[place[kept], row[kept]] = np.maximum(values[kept], 0)
    return largest


STARTS: dict[str, Callable[[sparse.csr_array, Floats], list[Floats]]] = {
    "uniform": _nothing,
    "random": _nothing,
    "frequency": _frequency,
    "context": _context,
}
