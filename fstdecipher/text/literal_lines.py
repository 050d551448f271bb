"""A cipher for the user's own channel, whose symbols say how to cut it."""

from collections.abc import Collection, Sequence

import regex

from fstdecipher.errors import DecipherError
from fstdecipher.text.files import TextFile

BLANK = "<space>"


def cut_lines(files: Sequence[TextFile], *, tokens: bool, blanks: bool, whole_files: bool) -> dict[str, list[str]]:
    """Each line's symbols, under the name of its place. With `blanks`, a run of blanks is the symbol BLANK."""
    lines = {}
    for number, (name, text) in enumerate(files, 1):
        name = name if name not in [file.name for file in files[: number - 1]] else f"{name} (file {number})"
        pieces = (
            {name: text}
            if whole_files
            else {f"{name}, line {n}": line for n, line in enumerate(text.removesuffix("\n").split("\n"), 1)}
        )
        for place, piece in pieces.items():
            symbols = piece.split() if tokens else regex.findall(r"\X", (" " * blanks).join(piece.split()))
            lines[place] = [BLANK if symbol == " " else symbol for symbol in symbols]
    return lines


def in_alphabet(lines: dict[str, list[str]], alphabet: Collection[str]) -> dict[str, list[str]]:
    """A symbol in the other case will do."""
    spelt = {
        variant: symbol for case in (str.upper, str.lower, str) for symbol in alphabet for variant in [case(symbol)]
    }
    for place, symbols in lines.items():
        if strange := [symbol for symbol in symbols if symbol not in spelt]:
            advice = "Check the cipher, and the channel's symbol tables."
            if any(regex.fullmatch(r"<1\d\d>", symbol) for symbol in alphabet):
                advice = "They look like bytes; in pynini, build the channel with the token type utf8."
            elif len(strange[0]) > 1:
                advice = "They are long, so the cipher is cut at blanks. If it has none, give each character an arc."
            raise DecipherError(
                f"{place} has the symbol {strange[0][:20]!r}, which the channel never writes. Its output symbols begin "
                f"{' '.join(list(alphabet)[:10])}. {advice}"
            )
    return {place: [spelt[symbol] for symbol in symbols] for place, symbols in lines.items()}
