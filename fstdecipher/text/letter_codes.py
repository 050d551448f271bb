"""Reading a sheet as symbols for letters: case, word breaks and punctuation."""

from collections.abc import Iterator

import numpy as np
import regex

from fstdecipher.options import Reading
from fstdecipher.text.kinds import likely_space
from fstdecipher.text.sheet import Sheet, apply_user_symbols, take_out
from fstdecipher.text.symbols import BOUNDARY_MARK
from fstdecipher.text.word_codes import clear_words

SPACE_MARK = " "
"""The code of a word break in a letter cipher."""


def prepare_letters(sheet: Sheet, reading: Reading) -> list[int]:
    """Leave only word breaks and punctuation in the gaps, fold the case, and give the places of the capitals."""
    if not sheet.prose:
        sheet.gaps = [""] * len(sheet.gaps)
        if clear := clear_words(sheet.symbols, lambda _: False) if sheet.tokens else {}:
            take_out(sheet, {symbol: f"[{symbol}]" for symbol in clear if len(symbol) > 2}, "words in clear")
    written = sheet.symbols
    folded = not _case_matters(sheet) if reading.case_sensitive == "auto" else reading.case_sensitive == "no"
    for named in (reading.unreadable, *reading.nulls) if sheet.prose else ():
        if named and not named.isalpha():
            written = _recover_from_gaps(sheet, named)
    if folded:
        sheet.symbols = [symbol.upper() for symbol in written]
    nulls = {null.upper() if folded else null for null in reading.nulls}
    capitals = [was.isupper() for was, symbol in zip(written, sheet.symbols, strict=True) if symbol not in nulls]
    apply_user_symbols(sheet, reading, folded=folded)
    space = (
        reading.space if reading.space is not None or sheet.prose or not sheet.symbols else likely_space(sheet.symbols)
    )
    if space:
        space = space.upper() if folded else space
        capitals = [capital for capital, symbol in zip(capitals, sheet.symbols, strict=True) if symbol != space]
        take_out(sheet, {space: " "}, f"word breaks written {space}")
    if not sheet.prose:
        sheet.gaps = [regex.sub(" +", " ", gap) for gap in sheet.gaps]
    sheet.gaps[0] = sheet.gaps[0].lstrip()
    sheet.gaps[-1] = sheet.gaps[-1].rstrip()
    sheet.prose, keeps_case = sheet.prose or any(" " in gap for gap in sheet.gaps), sheet.prose and folded
    return np.flatnonzero(capitals).tolist() if keeps_case else []


def _recover_from_gaps(sheet: Sheet, symbol: str) -> list[str]:
    """Make a symbol of a character that prose would take for punctuation."""
    symbols, gaps = [], []
    for gap, following in zip(sheet.gaps, [*sheet.symbols, ""], strict=True):
        pieces = gap.split(symbol)
        gaps += pieces
        symbols += [*[symbol] * (len(pieces) - 1), following]
    sheet.symbols, sheet.gaps = symbols[:-1], gaps
    return sheet.symbols


def _case_matters(sheet: Sheet) -> bool:
    """In prose it does if both cases are common inside words; elsewhere, if both occur."""
    if not sheet.prose:
        return any(map(str.isupper, sheet.symbols)) and any(s != s.upper() for s in sheet.symbols)
    pairs = zip(sheet.symbols, sheet.symbols[1:], sheet.gaps[1:], strict=False)
    return sum(not gap and a.islower() and b.isupper() for a, b, gap in pairs) > 0.08 * len(sheet.symbols)


def letter_stream(sheet: Sheet) -> Iterator[str]:
    """A file is one message: its line ends say nothing about sentences."""
    for at, symbol in enumerate(sheet.symbols):
        if at and sheet.prose and sheet.gaps[at].strip("'’‘`´ʼ"):
            yield SPACE_MARK
        yield symbol
    yield BOUNDARY_MARK
