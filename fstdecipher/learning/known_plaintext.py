"""Cipher lines whose plaintext is known. Counting is then all that maximising P(cipher | plaintext) takes."""

import io
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from fstdecipher.errors import DecipherError
from fstdecipher.options import Kind, Reading
from fstdecipher.progress import log, quietly
from fstdecipher.text.cipher import Cipher, read_cipher
from fstdecipher.text.corpus import fold, letters_of, words_of
from fstdecipher.text.pairs import Pair
from fstdecipher.text.symbols import FIRST


def cipher_side(pairs: Sequence[Pair]) -> io.StringIO:
    return io.StringIO("".join(f"{pair.foreign}\n" for pair in pairs))


def key_from_pairs(pairs: Sequence[Pair], kind: Kind, reading: Reading) -> tuple[dict[str, str], Cipher]:
    """Each code's commonest meaning, and the pairs' cipher. With about a symbol for each letter, `auto` is letters."""
    if kind == "auto":
        cipher, letters = _symbols_and_units(pairs, "letter", reading)
        same_words = all(len(pair.foreign.split()) == len(words_of(pair.english)) for pair in pairs)
        spelt = not same_words or len({len(code) for pair in pairs for code in pair.foreign.split()}) > 1
        kind = (
            "letter"
            if cipher and spelt and abs(len(cipher.written) - len(letters)) <= 1 + len(letters) / 20
            else "word"
        )
    cipher, plain = _symbols_and_units(pairs, kind, reading)
    meanings = _meanings(cipher, plain) if cipher and len(cipher.written) == len(plain) else {}
    if not meanings or any(len(seen) > 1 for seen in meanings.values()):
        for pair in pairs:
            _check_lengths(pair, kind, reading)
    if not cipher or not meanings:
        raise DecipherError("The pairs' cipher lines are not all laid out alike. Check them, or name the --layout.")
    if mixed := [code for code, seen in meanings.items() if len(seen) > 1]:
        log.warning(
            "In the pairs, %d codes have several meanings, such as %s. The commonest is taken.", len(mixed), mixed[0]
        )
    return {code: seen.most_common(1)[0][0] for code, seen in meanings.items()}, cipher


def _check_lengths(pair: Pair, kind: Kind, reading: Reading) -> None:
    cipher, plain = _symbols_and_units([pair], kind, reading)
    if (length := len(cipher.written) if cipher else 0) != len(plain):
        raise DecipherError(
            f"{pair.place}: the cipher has {length} symbols and its plaintext {len(plain)} "
            f"{'words' if kind == 'word' else 'letters'}. Mend the line, or name the --kind: "
            "letter, word, or translation for a foreign language."
        )


def _symbols_and_units(pairs: Sequence[Pair], kind: Kind, reading: Reading) -> tuple[Cipher | None, list[str]]:
    text = "\n".join(pair.english for pair in pairs)
    plain = words_of(text) if kind == "word" else list(letters_of(fold(text)))
    try:
        with quietly():
            return read_cipher(cipher_side(pairs), kind, replace(reading, skip_lines=0), lambda word: False, 0), plain
    except DecipherError:
        return None, plain


def _meanings(cipher: Cipher, plain: list[str]) -> dict[str, Counter[str]]:
    meanings = defaultdict[str, Counter[str]](Counter)
    for code, unit in zip(cipher.text.tokens[cipher.written].tolist(), plain, strict=True):
        if code >= FIRST:
            meanings[cipher.text.symbols[code]][unit] += 1
    return meanings
