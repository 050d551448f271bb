"""The sentences of a corpus that are most like given ones, by the words and word pairs that they share."""

from functools import partial

import numpy as np
from scipy import sparse

from fstdecipher.arrays import Floats, Ints
from fstdecipher.compiled import kernel
from fstdecipher.engines.rows import Rows
from fstdecipher.text.symbols import BOUNDARY, Text
from fstdecipher.workers import spread

_FEATURES = 1 << 21
_VISITS = 8000  # sentences looked at for one query, through its rarest features
_BATCH = 2000


class SentenceIndex:
    def __init__(self, corpus: Text) -> None:
        features = _features(corpus)
        self._rarity = np.log((corpus.line_count + 1) / (np.bincount(features.indices, minlength=_FEATURES) + 1))
        self._postings, self._sizes = Rows.of(features.T), features @ self._rarity

    def nearest(self, queries: Text, count: int) -> tuple[Ints, Ints]:
        """Up to `count` matches for each query: the queries' line numbers, ascending, and the corpus's."""
        features = _features(queries)
        features.data = self._rarity[features.indices]
        batches = (Rows.of(features[first : first + _BATCH]) for first in range(0, queries.line_count, _BATCH))
        lines = np.concatenate(list(spread(partial(_search_batch, count), (self._postings, self._sizes), batches)))
        return np.nonzero(lines >= 0)[0], lines[lines >= 0]


def _features(text: Text) -> sparse.csr_array:
    tokens, line = text.tokens.astype(np.int64), np.cumsum(text.tokens[:-1] == BOUNDARY) - 1
    hashes = np.r_[tokens[1:], (tokens[:-1] + 1) * 1_000_003 + tokens[1:] * 7919] % _FEATURES
    found = sparse.csr_array((np.ones(len(hashes)), (np.r_[line, line], hashes)), (text.line_count, _FEATURES))
    found.data[:] = 1
    return found


def _search_batch(count: int, postings: Rows, sizes: Floats, queries: Rows) -> Ints:
    found = np.full((len(queries.starts) - 1, count), -1, np.int32)
    _nearest(queries, postings, sizes, found)
    return found


@kernel
def _nearest(queries: Rows, postings: Rows, sizes: Floats, found: Ints) -> None:
    """Rank by Dice's coefficient, with each feature weighted by its rarity."""
    shared, met, scores = np.zeros(len(sizes)), np.empty(len(sizes), np.int32), np.empty(found.shape[1])
    for query in range(len(found)):
        begin, end = queries.starts[query], queries.starts[query + 1]
        rarities, size, count, visits = queries.values[begin:end].copy(), 0.0, 0, 0
        for _ in range(end - begin):
            rarest = 0
            for entry in range(end - begin):
                rarest = entry if rarities[entry] > rarities[rarest] else rarest
            feature, rarity, rarities[rarest] = queries.columns[begin + rarest], rarities[rarest] + 1e-9, -1
            stop = min(postings.starts[feature + 1], postings.starts[feature] + _VISITS - visits)
            for posting in range(postings.starts[feature], stop):
                line = postings.columns[posting]
                if shared[line] == 0:
                    met[count], count = line, count + 1
                shared[line] += rarity
            size, visits = size + rarity, visits + stop - postings.starts[feature]

        scores[:], worst = 0, 0
        for line in met[:count]:
            score, shared[line] = shared[line] / (size + sizes[line]), 0
            if score > scores[worst]:
                scores[worst], found[query, worst] = score, line
                for slot in range(len(scores)):
                    worst = slot if scores[slot] < scores[worst] else worst
