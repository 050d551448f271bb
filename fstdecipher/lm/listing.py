"""Models that other programs made, from their lists of n-grams."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Floats, Ints
from fstdecipher.lm.backoff import ROOT, NgramModel, Unit, index_ngrams
from fstdecipher.text.symbols import BOUNDARY, RESERVED, UNKNOWN, numbering

_NEVER = -30.0  # stands for log 0, so that every text has a path
_MARKS = {"<s>": BOUNDARY, "</s>": BOUNDARY, "<unk>": UNKNOWN, "<UNK>": UNKNOWN}


class Table(NamedTuple):
    """The n-grams of one order. `rows` has the shape (n-grams, order)."""

    rows: Ints
    log_prob: Floats
    log_backoff: Floats


def unit_of(symbols: Sequence[str]) -> Unit:
    """Letters, if every symbol but the <marked> ones is a single character."""
    return "letter" if all(len(symbol) == 1 or re.fullmatch("<.+>", symbol) for symbol in symbols) else "word"


def from_listing(unit: Unit, listed: list[str], tables: Sequence[Table]) -> NgramModel:
    """The model whose n-grams are rows of indices into `listed`, where <s> and </s> are words."""
    words = [*RESERVED, *(word for word in listed if word not in _MARKS)]
    numbers = numbering(words) | _MARKS
    renumber = np.array([numbers[word] for word in listed], np.int32)
    opens, closes = (np.array([word == mark for word in listed]) for mark in ("<s>", "</s>"))

    merged = []
    for rows, log_prob, log_backoff in tables:
        within_line = ~(opens[rows[:, 1:]].any(axis=1) | closes[rows[:, :-1]].any(axis=1))
        merged.append(Table(renumber[rows[within_line]], log_prob[within_line], log_backoff[within_line]))
    # The one BOUNDARY unigram has the probability of </s> and the back-off of <s>.
    unigrams, listed_as = merged[0], tables[0].rows[:, 0]
    unigrams.log_prob[opens[listed_as]] = unigrams.log_prob[closes[listed_as]].max(initial=_NEVER)
    unigrams.log_backoff[closes[listed_as]] = unigrams.log_backoff[opens[listed_as]].sum()
    return _complete(unit, words, merged)


def _complete(unit: Unit, words: list[str], tables: Sequence[Table]) -> NgramModel:
    """Pruned models lack some histories and suffixes. Those get the probability that backing off gave them."""
    tokens = np.concatenate([table.rows.ravel() for table in tables])
    room = np.concatenate([np.tile(np.arange(rows.shape[1], 0, -1, dtype=np.int8), len(rows)) for rows, _, _ in tables])
    levels = list(index_ngrams(tokens, room, np.arange(len(tokens), dtype=np.int32), len(words), len(tables)))
    history, word = (np.concatenate([level[column] for level in levels]) for column in (0, 1))
    log_prob, log_backoff = np.full(len(word), np.nan, np.float32), np.zeros(len(word), np.float32)
    log_prob[: len(words)] = _NEVER
    offset = 0
    for table, (_, _, positions, nodes) in zip(tables, levels, strict=True):
        listed = nodes[np.searchsorted(positions, np.arange(offset, offset + table.rows.size, table.rows.shape[1]))]
        log_prob[listed] = np.maximum(table.log_prob, _NEVER)
        log_backoff[listed] = np.maximum(table.log_backoff, _NEVER)
        offset += table.rows.size

    model = NgramModel(unit, words, history, word, log_prob, log_backoff)
    log_backoff[model.levels[-1]] = 0
    log_backoff[(word == BOUNDARY) & (history != ROOT)] = 0
    for level in model.levels[1:]:
        missing = level.start + np.flatnonzero(np.isnan(log_prob[level]))
        log_prob[missing] = log_backoff[history[missing]] + log_prob[model.suffix[missing]]
    return model
