"""The best path through word model, spelling transducer and a string of letters.

It scores a reading by its words, and finds the word breaks where there are none. A word outside the lexicon
is spelled out by the letter model at a penalty, so names survive. A sentence may end after any word.
"""

from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Floats, Ints
from fstdecipher.compiled import bare_kernel, inline_kernel
from fstdecipher.lm.backoff import Trie, follow
from fstdecipher.lm.lexicon import NONE, Lexicon
from fstdecipher.text.symbols import BOUNDARY, UNKNOWN

UNKNOWN_WORD = -6.0
UNKNOWN_LETTER = -0.3  # keeps an unknown word from swallowing its neighbours


class Chart(NamedTuple):
    """The best few paths that end after each position, shape (positions, width). The last column starts a sentence."""

    scores: Floats
    states: Ints
    origins: Ints
    """The cell, counted through the rows, where the path's last word began."""

    @classmethod
    def empty(cls, positions: int, width: int) -> "Chart":
        shape = positions, width + 1
        return cls(np.empty(shape), np.empty(shape, np.int32), np.empty(shape, np.int32))


@bare_kernel
def word_score(words: Trie, lexicon: Lexicon, text: Ints, letter_scores: Floats, chart: Chart) -> float:
    """The log probability of the best path that a chart of this width finds. `text` lies between boundaries."""
    scores, states, origins = chart
    fresh, spaced = scores.shape[1] - 1, lexicon.space != NONE
    scores[:] = -np.inf
    scores[0, fresh], states[0, fresh], origins[0, fresh] = 0.0, BOUNDARY, NONE
    unknown, unknown_origin = -np.inf, NONE  # the best path that is inside an unknown word
    for at in range(len(text) - 1):
        best = _end_sentence(words, chart, at)
        cell = at * (fresh + 1) + best
        if text[at + 1] == BOUNDARY or text[at + 1] == lexicon.space:
            for column in range(fresh + 1):
                if text[at + 1] != BOUNDARY or column == best:
                    to = fresh if text[at + 1] == BOUNDARY else column
                    scores[at + 1, to], origins[at + 1, to] = scores[at, column], origins[at, column]
                    states[at + 1, to] = BOUNDARY if to == fresh else states[at, column]
            unknown = -np.inf
            continue

        if scores[at, best] + UNKNOWN_WORD > unknown:
            unknown, unknown_origin = scores[at, best] + UNKNOWN_WORD, cell
        unknown += letter_scores[at + 1] + UNKNOWN_LETTER
        if not spaced or text[at + 2] == lexicon.space or text[at + 2] == BOUNDARY:
            _offer(chart, at + 1, unknown + (letter_scores[at + 2] if spaced else 0.0), UNKNOWN, unknown_origin)

        node, end = lexicon.children[0, text[at + 1]] if scores[at, best] > -np.inf else 0, at + 1
        while node:
            word = lexicon.word_at[node]
            while word != NONE and (not spaced or text[end + 1] == lexicon.space or text[end + 1] == BOUNDARY):
                for column in range(fresh + 1):
                    if scores[at, column] > scores[end, fresh - 1]:
                        log_prob, state = follow(words, states[at, column], word)
                        _offer(chart, end, scores[at, column] + log_prob, state, at * (fresh + 1) + column)
                word = lexicon.same_spelling[word]
            end += 1
            node = lexicon.children[node, text[end]]
    return float(scores[len(text) - 1, fresh])


@inline_kernel
def _end_sentence(words: Trie, chart: Chart, at: int) -> int:
    """Fill the row's last column, and give the column of its best path."""
    scores, states, origins = chart
    fresh = scores.shape[1] - 1
    for column in range(fresh):
        if scores[at, column] > scores[at, fresh]:
            score = scores[at, column] + follow(words, states[at, column], BOUNDARY)[0]
            if score > scores[at, fresh]:
                scores[at, fresh], states[at, fresh], origins[at, fresh] = score, BOUNDARY, origins[at, column]
    return 0 if scores[at, 0] >= scores[at, fresh] else fresh


@inline_kernel
def _offer(chart: Chart, at: int, score: float, state: int, origin: int) -> None:
    """Keep the row sorted, with one path for each state."""
    scores, states, origins = chart
    place = 0
    while place < scores.shape[1] - 2 and not (scores[at, place] > -np.inf and states[at, place] == state):
        place += 1
    if score > scores[at, place]:
        while place > 0 and scores[at, place - 1] < score:
            scores[at, place], states[at, place] = scores[at, place - 1], states[at, place - 1]
            origins[at, place] = origins[at, place - 1]
            place -= 1
        scores[at, place], states[at, place], origins[at, place] = score, state, origin


def word_starts(words: Trie, lexicon: Lexicon, text: Ints, letter_scores: Floats, width: int = 8) -> list[int]:
    """The positions in `text` at which a word begins."""
    chart = Chart.empty(len(text), width)
    word_score(words, lexicon, text, letter_scores, chart)
    origins, starts = chart.origins.ravel(), []
    cell = origins[-1]
    while cell != NONE:
        starts.append(int(cell) // (width + 1) + 1)
        cell = origins[cell]
    return starts[::-1]
