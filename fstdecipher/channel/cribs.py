"""Cribs: words that are known to be in the plaintext of a letter cipher, at a position or anywhere."""

from collections.abc import Sequence

import numpy as np

from fstdecipher.arrays import Ints
from fstdecipher.channel.constraints import FREE, Constraints
from fstdecipher.errors import DecipherError, OptionError
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.text.cipher import Cipher
from fstdecipher.text.corpus import fold, letters_of
from fstdecipher.text.symbols import UNKNOWN

MAX_PLACEMENTS = 2000


def place_cribs(
    cribs: Sequence[str], cipher: Cipher, lm: NgramModel, known: Constraints, *, homophonic: bool
) -> list[Constraints]:
    """Every way to fit all the cribs. A crib is TEXT, or TEXT@N to start at the Nth symbol, spaces not counted."""
    symbols, placements = cipher.text.tokens[cipher.written], [known]
    for crib in sorted(cribs, key=lambda crib: ("@" not in crib, -len(crib))):
        letters, position = _parse(crib, lm)
        starts = range(len(symbols) - len(letters) + 1)
        fitted: dict[bytes, Constraints] = {}
        for earlier in placements:
            for start in starts if position is None else starts[position : position + 1]:
                if placed := _fit(earlier, symbols[start : start + len(letters)], letters, homophonic):
                    fitted[placed.word_of.tobytes()] = placed
                if len(fitted) > MAX_PLACEMENTS:
                    raise DecipherError(
                        f"The cribs fit in over {MAX_PLACEMENTS:,} ways. Give {crib!r} a position, as in {crib}@1."
                    )
        if not (placements := list(fitted.values())):
            raise DecipherError(
                f"The crib {crib!r} fits nowhere: it runs past the end, or contradicts the cipher's repeated symbols, "
                "the key or another crib. Check it, or leave it out."
            )
    return placements


def _parse(crib: str, lm: NgramModel) -> tuple[list[int], int | None]:
    text, at, position = crib.partition("@")
    letters = letters_of(fold(text))
    if not letters or (at and not (position.isdecimal() and int(position) > 0)):
        raise OptionError(f"--crib {crib!r} is not TEXT or TEXT@POSITION, with positions from 1.")
    if strange := [letter for letter in letters if letter not in lm.numbers]:
        raise DecipherError(f"The crib {crib!r} has {strange[0]!r}, which the language lacks. Spell it without.")
    return [lm.numbers[letter] for letter in letters], int(position) - 1 if at else None


def _fit(known: Constraints, symbols: Ints, letters: list[int], homophonic: bool) -> Constraints | None:
    for symbol, letter in zip(symbols.tolist(), letters, strict=True):
        if symbol == UNKNOWN or known.word_of[symbol] == letter:
            continue
        if known.word_of[symbol] != FREE or (not homophonic and np.any(known.word_of == letter)):
            return None
        known = known.fixing([symbol], [letter], exclusive=not homophonic)
    return known
