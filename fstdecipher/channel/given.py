"""A partial key from the user, matched to the cipher's codes and the model's words."""

from collections import defaultdict
from collections.abc import Mapping

from fstdecipher.channel.constraints import Constraints
from fstdecipher.errors import DecipherError
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.progress import log
from fstdecipher.text.cipher import Cipher
from fstdecipher.text.corpus import fold
from fstdecipher.text.symbols import SPACE, UNKNOWN, numbering


def match_codes(key: Mapping[str, str], cipher: Cipher) -> dict[int, str]:
    """The meaning of each code that the key names. Case and leading zeros are forgiven where only one code fits."""
    numbers, loosely = numbering(cipher.text.symbols), defaultdict(list)
    for code, number in numbers.items():
        loosely[_loose(code)].append(number)
    matched, unmatched = {numbers[code]: plain for code, plain in key.items() if code in numbers}, []
    exact = set(matched)
    for code, plain in key.items():
        if code in numbers:
            continue
        if len(near := loosely[_loose(code)]) != 1 or near[0] in exact:
            unmatched.append(code)
        elif fold(matched.setdefault(near[0], plain)) != fold(plain):
            raise DecipherError(f"The key reads {code} as both {plain!r} and {matched[near[0]]!r}. Keep one of them.")
    if unmatched:
        log.warning("These key entries match no code of the cipher: %s", _some(unmatched))
    return matched


def constraints(given: Mapping[int, str], cipher: Cipher, lm: NgramModel, *, homophonic: bool) -> Constraints:
    """Fixed arcs for the given meanings, the words in clear, and the word break."""
    symbols, known = cipher.text.symbols, Constraints.none(len(cipher.text.symbols), len(lm.words))
    if not cipher.of_words and SPACE in lm.numbers:
        known.taken[lm.numbers[SPACE]] = True
    if cipher.space:
        known = known.fixing([cipher.space], [lm.numbers.get(SPACE, UNKNOWN)])
    clear = {code: cipher.clear[symbol] for code, symbol in enumerate(symbols) if symbol in cipher.clear}
    known = known.fixing(list(clear), [_word(lm, word) for word in clear.values()], exclusive=False)

    if strange := [plain for plain in given.values() if _word(lm, plain) == UNKNOWN]:
        log.warning(
            "These meanings are not in the language model, so they give no context: %s",
            _some(strange),
        )
    codes_of = defaultdict(list)
    for code, plain in given.items():
        codes_of[fold(plain)].append(symbols[code])
    if not homophonic and (
        shared := [f"{plain} ({', '.join(codes)})" for plain, codes in codes_of.items() if len(codes) > 1]
    ):
        log.warning(
            "The key gives several codes to %s. That is kept, though the rest is read as one-to-one.", _some(shared)
        )
    return known.fixing(list(given), [_word(lm, plain) for plain in given.values()], exclusive=not homophonic)


def _word(lm: NgramModel, plain: str) -> int:
    return lm.numbers.get(fold(plain)) or lm.numbers.get(plain) or lm.numbers.get(plain.upper(), UNKNOWN)


def _loose(code: str) -> str:
    return code.removesuffix(".0").lstrip("0").casefold()


def _some(items: list[str]) -> str:
    return ", ".join(items[:6]) + f" and {len(items) - 6:,} more" * (len(items) > 6)
