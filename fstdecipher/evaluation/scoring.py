"""A reading against the truth."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import starmap, zip_longest

from rapidfuzz.distance import Levenshtein

from fstdecipher.errors import DecipherError
from fstdecipher.text.corpus import fold, letters_of, words_of


@dataclass(frozen=True)
class Score:
    token_accuracy: float
    """The percentage of the reference's tokens that the reading has in the same place."""
    type_accuracy: float
    """The percentage of the reference's types that are read right in more than half of their places."""
    tokens: int
    types: int
    edit_distance: int = 0
    """The fewest words, or letters, to insert, delete or replace in order to reach the reference."""
    bleu: float | None = None
    """Lower-cased, for words."""
    bleu_signature: str | None = None


def score_words(reading: str, reference: str) -> Score:
    read, true = (text.strip("\n").split("\n") for text in (reading, reference))
    if len(read) != len(true):  # then an empty line is no line's translation
        read, true = ([line for line in lines if _tokens(line)] for lines in (read, true))
    if len(read) != len(true):
        raise DecipherError(
            f"The reading has {len(read):,} lines and the reference {len(true):,}. "
            "Words are scored line by line; for a letter cipher, use --unit letter."
        )
    lines = [(_tokens(got), _tokens(want)) for got, want in zip(read, true, strict=True)]
    found = _score([pair for got, want in lines for pair in zip_longest(got[: len(want)], want)])
    from sacrebleu import BLEU  # slow to import

    metric = BLEU(lowercase=True, force=True)
    return replace(
        found,
        edit_distance=sum(starmap(Levenshtein.distance, lines)),
        bleu=metric.corpus_score(read, [true]).score,
        bleu_signature=str(metric.get_signature()),
    )


def score_letters(reading: str, reference: str) -> Score:
    read, true = letters_of(fold(reading)), letters_of(fold(reference))
    return replace(_score(list(zip_longest(read[: len(true)], true))), edit_distance=Levenshtein.distance(read, true))


def _tokens(line: str) -> list[str]:
    """A hyphenated word stays one token, so that the words after it keep their places."""
    return [token for piece in line.split() if (token := "-".join(words_of(piece)))]


def _score(pairs: list[tuple[str | None, str | None]]) -> Score:
    if not pairs:
        raise DecipherError("The reference has no words. Give the true plaintext.")
    outcomes = defaultdict[str | None, Counter[bool]](Counter)
    for got, want in pairs:
        outcomes[want][got == want] += 1
    right_types = sum(outcome[True] > outcome[False] for outcome in outcomes.values())
    right_tokens = sum(outcome[True] for outcome in outcomes.values())
    return Score(100 * right_tokens / len(pairs), 100 * right_types / len(outcomes), len(pairs), len(outcomes))
