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
    """Each code's commonest meaning, and the pairs' cipher. With the kind `auto`, letters and then words are tried."""
    kinds: list[Kind] = ["letter", "word"] if kind == "auto" else [kind]
    for tried in kinds:
        cipher, plain = _symbols_and_units(pairs, tried, reading)
        if cipher and len(cipher.written) == len(plain):
            return _commonest(cipher, plain), cipher
    for pair in pairs:
        cipher, plain = _symbols_and_units([pair], kinds[-1], reading)
        if not cipher or len(cipher.written) != len(plain):
            break
    raise DecipherError(
        f"{pair.place}: the cipher has {len(cipher.written) if cipher else 0} symbols and its plaintext "
        f"{len(plain)} {'words' if kinds[-1] == 'word' else 'letters'}. Mend the line, or name the --kind: "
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


def _commonest(cipher: Cipher, plain: list[str]) -> dict[str, str]:
    meanings = defaultdict[str, Counter[str]](Counter)
    for code, unit in zip(cipher.text.tokens[cipher.written].tolist(), plain, strict=True):
        if code >= FIRST:
            meanings[cipher.text.symbols[code]][unit] += 1
    if mixed := [code for code, seen in meanings.items() if len(seen) > 1]:
        log.warning(
            "In the pairs, %d codes have several meanings, such as %s. The commonest is taken.", len(mixed), mixed[0]
        )
    return {code: seen.most_common(1)[0][0] for code, seen in meanings.items()}
