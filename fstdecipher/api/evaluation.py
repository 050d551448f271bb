"""Making ciphers with a known answer, and scoring readings."""

from typing import Literal

import numpy as np

from fstdecipher.errors import DecipherError
from fstdecipher.evaluation.enciphering import Enciphered, encipher_homophones, encipher_letters, encipher_words
from fstdecipher.evaluation.scoring import Score, score_letters, score_words
from fstdecipher.lm.backoff import Unit
from fstdecipher.options import check_choice, check_range
from fstdecipher.text.corpus import read_corpus, spell
from fstdecipher.text.files import Source, Sources, read_text


def encipher(
    texts: Sources,
    *,
    kind: Literal["word", "letter", "homophonic"] = "word",
    seed: int = 0,
    homophones: int = 1,
    symbols: int = 50,
    spaces: bool = True,
    encoding: str | None = None,
) -> Enciphered:
    """Encipher under a random key. `homophones` is for word ciphers, and `symbols` for homophonic ones."""
    check_choice("kind", kind, ("word", "letter", "homophonic"))
    check_range("seed", seed, 0)
    check_range("homophones", homophones, 1, 100)
    check_range("symbols", symbols, 1, 10_000)
    words, rng = read_corpus(texts, encoding), np.random.default_rng(seed)
    if kind == "word":
        return encipher_words(words, homophones, rng)
    if not (letters := spell(words, spaces=spaces)).length:
        raise DecipherError("The text has no letters. Give ordinary prose.")
    return encipher_letters(letters, rng) if kind == "letter" else encipher_homophones(letters, symbols, rng)


def score(reading: Source, reference: Source, *, unit: Unit = "word") -> Score:
    """Compare a reading with the true plaintext, place by place. Case and punctuation do not count."""
    check_choice("unit", unit, ("word", "letter"))
    return (score_words if unit == "word" else score_letters)(read_text(reading), read_text(reference))
