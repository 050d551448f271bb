"""Ciphers made from plain text, with their keys."""

from dataclasses import dataclass

import numpy as np

from fstdecipher.arrays import Ints
from fstdecipher.errors import DecipherError
from fstdecipher.text.symbols import BOUNDARY, FIRST, SPACE, Text

HOMOPHONIC_WORDS = 100  # the commonest words are those that get several codes


@dataclass(frozen=True)
class Enciphered:
    cipher: str
    plaintext: str
    """The text as it was enciphered: lower case, one sentence a line, no punctuation."""
    key: dict[str, str]
    """What each code stands for."""


def encipher_words(text: Text, codes_per_word: int, rng: np.random.Generator) -> Enciphered:
    shares = np.where(np.arange(len(text.symbols)) < FIRST + HOMOPHONIC_WORDS, codes_per_word, 1)
    shares[:FIRST] = 1
    least = 10 ** max(4, len(str(shares.sum())))
    return _write(
        text, shares, [str(least + code) for code in rng.choice(9 * least, shares.sum(), replace=False)], " ", rng
    )


def encipher_letters(text: Text, rng: np.random.Generator) -> Enciphered:
    """The letters stand for each other, in capitals."""
    letters = [at for at, symbol in enumerate(text.symbols) if at >= FIRST and symbol != SPACE]
    codes = [" " if symbol == SPACE else symbol for symbol in text.symbols]
    for at, other in zip(letters, rng.permutation(letters), strict=True):
        capital = text.symbols[other].upper()
        codes[at] = capital if len(capital) == 1 and capital.lower() == text.symbols[other] else text.symbols[other]
    return _write(text, np.ones(len(codes), int), codes, "", rng)


def encipher_homophones(text: Text, symbols: int, rng: np.random.Generator) -> Enciphered:
    """Numbers stand for letters, and the commoner letters get more of them, so that all are about equally common."""
    letters = np.array([at >= FIRST and symbol != SPACE for at, symbol in enumerate(text.symbols)])
    if symbols < letters.sum():
        raise DecipherError(f"The text has {letters.sum()} letters, so --symbols must be at least that.")
    shares = np.ones(len(letters), int)
    for _ in range(symbols - letters.sum()):
        shares[np.argmax(letters * text.counts / shares)] += 1
    numbers = iter(rng.permutation(symbols) + 1)
    codes = [str(next(numbers)) if letters[at] else SPACE for at in np.repeat(np.arange(len(shares)), shares)]
    return _write(text, shares, codes, " ", rng, plain_separator="")


def _write(
    text: Text,
    shares: Ints,
    codes: list[str],
    separator: str,
    rng: np.random.Generator,
    plain_separator: str | None = None,
) -> Enciphered:
    """Symbol s has the next shares[s] of the `codes`, and each occurrence takes one at random."""
    chosen = (np.cumsum(shares) - shares)[text.tokens] + rng.integers(shares[text.tokens])
    plain = [" " if symbol == SPACE else symbol for symbol in text.symbols]
    owners = np.repeat(np.arange(len(shares)), shares)
    key = {
        codes[code]: plain[owners[code]]
        for code in np.unique(chosen)
        if code != BOUNDARY and plain[owners[code]] != " "
    }

    def lines(written: Text, between: str) -> str:
        return "".join(
            between.join(written.symbols[token] for token in line.tolist()) + "\n" for line in written.lines()
        )

    between = separator if plain_separator is None else plain_separator
    return Enciphered(lines(Text(codes, chosen), separator), lines(Text(plain, text.tokens), between), key)
