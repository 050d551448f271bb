"""How well every word would fit each code, given a reading of its neighbours.

Under a back-off model, the log probability of a text is a sum with one term for each of its n-grams that the
model lists. So the scores of all words at one place are the unigram terms plus a few sparse rows, found by
looking up each n-gram around the place with that word left blank. Such an n-gram is called a frame.
"""

import numpy as np
from scipy import sparse

from fstdecipher.arrays import Floats, Ints
from fstdecipher.compiled import kernel
from fstdecipher.engines.rows import Rows, add_row
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.text.symbols import BOUNDARY, FIRST, Text
from fstdecipher.workers import cores, on_all_cores


class ContextScorer:
    """Scores the candidate `words` (numbers in the model, the reserved ones first) for the codes of one cipher."""

    def __init__(self, lm: NgramModel, words: Ints, cipher: Text) -> None:
        self.words, self._counts = words, cipher.counts
        terms = _ngram_terms(lm)
        self._unigram_terms = terms[words]
        self._frames, self._fillers = _index_frames(lm, words, terms)
        self._ngrams = [_distinct_ngrams(cipher, order) for order in range(2, lm.order + 1)]

    def frames(self, key: Ints) -> sparse.csr_array:
        """How often each code fills each of the model's frames, when its neighbours are read by `key`."""

        def filled(job: tuple[Ints, Ints, int]) -> sparse.csr_array:
            ngrams, repeats, blank = job
            names = _names(key[ngrams], blank)
            order = np.argsort(names)  # a search for sorted names stays in the cache
            found = np.searchsorted(self._frames[:-1], names := names[order])
            listed = self._frames[found] == names
            return sparse.csr_array(
                (repeats[order[listed]], (ngrams[order[listed], blank], found[listed])), shape, float
            )

        shape = len(self._counts), len(self._frames)
        jobs = [(ngrams, repeats, blank) for ngrams, repeats in self._ngrams for blank in range(ngrams.shape[1])]
        return sum(on_all_cores(filled, jobs), sparse.csr_array(shape))

    def shortlists(
        self, frames: sparse.csr_array, codes: Ints, per_token: Floats, per_code: Floats, length: int
    ) -> tuple[Ints, Floats]:
        """The best candidates of each code, as indices into `words`, and their scores; shape (codes, length).

        A score is the log probability of the text, up to a constant for each code, plus the word's `per_token`
        for each occurrence and its `per_code` once.
        """
        best, scores = np.zeros((len(codes), length), np.int32), np.full((len(codes), length), -np.inf)
        weights = self._counts[codes].astype(float), self._unigram_terms + per_token, per_code.astype(float)
        rows = Rows.of(frames[codes])
        shares = cores()
        on_all_cores(lambda core: _shortlist(rows, self._fillers, *weights, core, shares, best, scores), range(shares))
        return best, scores


def _ngram_terms(lm: NgramModel) -> Floats:
    """What each n-gram adds to a text's log probability: its gain over backing off, and its own back-off."""
    size = len(lm.words)
    terms = lm.log_prob + lm.log_backoff
    terms[size:] -= lm.log_backoff[lm.history[size:]] + lm.log_prob[lm.suffix[size:]]
    return terms


def _names(ngrams: Ints, blank: int) -> Ints:
    """A 64-bit hash of each row with one column left blank."""
    names = np.full(len(ngrams), ngrams.shape[1] * 16 + blank, np.uint64)
    for column in range(ngrams.shape[1]):
        if column != blank:
            names = names * np.uint64(0x9E3779B97F4A7C15) + ngrams[:, column].astype(np.uint64)
    return names


def _index_frames(lm: NgramModel, words: Ints, terms: Floats) -> tuple[Ints, Rows]:
    """The sorted names of the frames, with one more as a sentinel, and the words that can fill each."""
    index = np.full(len(lm.words), -1, np.int32)
    index[words] = np.arange(len(words))
    parts = [(np.array([np.iinfo(np.uint64).max]), np.zeros(1, np.int32), np.zeros(1, np.float32))]
    for order in range(2, lm.order + 1):
        ngrams = lm.spelled(order)
        usable = (index[ngrams] >= 0).all(axis=1)
        ngrams, values = ngrams[usable], terms[lm.levels[order - 1]][usable]
        parts += [(_names(ngrams, blank), index[ngrams[:, blank]], values) for blank in range(order)]
    names, fillers, values = map(np.concatenate, zip(*parts, strict=True))
    by_name = np.argsort(names)
    names = names[by_name]
    starts = np.flatnonzero(np.r_[True, names[1:] != names[:-1], True])
    return names[starts[:-1]], Rows(starts, fillers[by_name].view(np.uint32), values[by_name])


def _distinct_ngrams(cipher: Text, order: int) -> tuple[Ints, Ints]:
    padded = np.pad(cipher.tokens, (0, order), constant_values=BOUNDARY)
    ngrams = np.lib.stride_tricks.sliding_window_view(padded, order)[: len(cipher.tokens) - 1]
    ngrams = ngrams[(ngrams[:, 1:-1] != BOUNDARY).all(axis=1)]
    _, first, repeats = np.unique(_names(ngrams, -1), return_index=True, return_counts=True)
    return ngrams[first], repeats


@kernel
def _shortlist(
    frames: Rows,
    fillers: Rows,
    counts: Floats,
    per_token: Floats,
    per_code: Floats,
    first: int,
    step: int,
    best: Ints,
    scores: Floats,
) -> None:
    totals, last = np.empty(len(per_token)), best.shape[1] - 1
    for code in range(first, len(counts), step):
        for word in range(len(totals)):
            totals[word] = counts[code] * per_token[word] + per_code[word]
        for entry in range(frames.starts[code], frames.starts[code + 1]):
            add_row(fillers, frames.columns[entry], frames.values[entry], totals)
        worst = -np.inf
        for word in range(FIRST, len(totals)):
            if totals[word] > worst:
                place = last
                while place > 0 and scores[code, place - 1] < totals[word]:
                    best[code, place], scores[code, place] = best[code, place - 1], scores[code, place - 1]
                    place -= 1
                best[code, place], scores[code, place] = word, totals[word]
                worst = scores[code, last]
