"""Telling word codes, letter ciphers and homophonic ciphers apart by their symbol counts."""

from collections import Counter
from itertools import pairwise

from fstdecipher.text.sheet import Sheet

_MOST_LETTERS = 60
_MOST_HOMOPHONES = 600


def stand_for_words(sheets: list[Sheet], vocabulary: int) -> bool:
    """Words have a long tail and a steep head; homophones are made to be even. `vocabulary` counts known words."""
    if not vocabulary or not all(sheet.tokens for sheet in sheets):
        return False
    counts = Counter(symbol for sheet in sheets for symbol in sheet.symbols)
    types, (first, second, *_) = len(counts), [*(count for _, count in counts.most_common(2)), 0, 0]
    if vocabulary < 500 or types > _MOST_HOMOPHONES:  # so small a corpus cannot be meant for letters
        return True
    if sum(count == 1 for count in counts.values()) > 0.6 * types and types > 30:
        return True
    # The commonest symbol of a letter cipher may be its space, so the second decides.
    return types > _MOST_LETTERS and (second if first > 0.14 * counts.total() else first) * types > 6.5 * counts.total()


def likely_space(symbols: list[str]) -> str | None:
    """The symbol that behaves like a word break: the commonest, hardly ever doubled, and never far away."""
    if symbols.count("_") > 0.1 * len(symbols):
        return "_"
    space, count = Counter(symbols).most_common(1)[0]
    distances = [b - a for a, b in pairwise([-1, *(at for at, s in enumerate(symbols) if s == space), len(symbols)])]
    regular = distances[1:-1].count(1) <= count / 50 and sum(distance > 13 for distance in distances) <= count / 50
    return space if regular and count > 0.14 * len(symbols) and count >= (5 if space in "/|" else 25) else None
