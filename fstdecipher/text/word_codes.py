"""Reading a sheet as codes for words: punctuation, sentences, and words left in clear."""

from collections.abc import Iterator

import numpy as np
import regex

from fstdecipher.options import Reading
from fstdecipher.text.corpus import fold
from fstdecipher.text.sheet import Sheet, apply_user_symbols, take_out
from fstdecipher.text.symbols import BOUNDARY_MARK, UNKNOWN_MARK
from fstdecipher.text.wrappers import IsWord

_PUNCTUATED = regex.compile(r"""([("“‘]*)([\p{L}\p{N}]+(?:['’]\p{L}+)?|)([.,;:!?)"”]*)""")


def prepare_words(sheet: Sheet, reading: Reading, is_word: IsWord, aside: dict[int, str]) -> dict[str, str]:
    """Move punctuation into the gaps, tidy the blanks, and give the words that are in clear."""
    if folded := reading.case_sensitive == "no":
        sheet.symbols = [symbol.upper() for symbol in sheet.symbols]
    apply_user_symbols(sheet, reading, folded=folded)
    parts = {symbol: _PUNCTUATED.fullmatch(symbol) for symbol in set(sheet.symbols) - {UNKNOWN_MARK}}
    marked = {symbol: match.groups() for symbol, match in parts.items() if match and match[2] != symbol}
    # Where a good share of the codes have marks, the marks belong to them.
    if marked and sum(symbol in marked for symbol in sheet.symbols) < 0.3 * len(sheet.symbols):
        take_out(sheet, {symbol: symbol for symbol, (_, code, _) in marked.items() if not code}, "stops in clear")
        for at, symbol in enumerate(sheet.symbols):
            if symbol in marked:
                before, sheet.symbols[at], after = marked[symbol]
                sheet.gaps[at], sheet.gaps[at + 1] = sheet.gaps[at] + before, after + sheet.gaps[at + 1]

    tidy = {gap: regex.sub(r" ?\n ?", "\n", regex.sub(r"[^\S\n]+", " ", gap)) for gap in set(sheet.gaps)}
    sheet.gaps = [tidy[gap] for gap in sheet.gaps]
    # One line out for each line in, so the lines that were set aside go back as they were.
    top, bottom = sheet.gaps[0].lstrip(" ").split("\n"), sheet.gaps[-1].rstrip(" ").split("\n")
    last = sum(gap.count("\n") for gap in sheet.gaps[:-1])
    sheet.gaps[0] = "\n".join(aside.get(number, line) for number, line in enumerate(top))
    sheet.gaps[-1] = "\n".join(aside.get(number, line) for number, line in enumerate(bottom, last))
    if clear := clear_words(sheet.symbols, is_word):
        sheet.notes.append(f"{sum(symbol in clear for symbol in sheet.symbols):,} words in clear")
    return clear


def clear_words(symbols: list[str], is_word: IsWord) -> dict[str, str]:
    """Among numbers every word is in clear. Among codes with digits or in capitals, the language's words are."""
    sample = symbols[:5000]
    words = {symbol: fold(symbol) for symbol in set(symbols) if regex.fullmatch(r"\p{L}+(['’]\p{L}+)?", symbol)}
    if sum(bool(regex.fullmatch(r"\P{L}*\d\P{L}*", symbol)) for symbol in sample) >= 0.3 * len(sample) and not any(
        symbol.isalnum() and not symbol.isalpha() and not symbol.isdigit() for symbol in sample[:30]
    ):
        return words
    if sum(symbol.isupper() or bool(regex.search(r"\d", symbol)) for symbol in sample) >= 0.5 * len(sample):
        known = {symbol: word for symbol, word in words.items() if not symbol.isupper() and is_word(word)}
        return known if len(known) > 0.5 * sum(not symbol.isupper() for symbol in words) else {}
    return {}


def word_stream(sheet: Sheet) -> Iterator[str]:
    """Sentences end at stops, and at line ends unless the lines are merely wrapped."""
    end = r"[.!?]" if _is_wrapped(sheet) else r"[.!?\n]"
    ends = {gap for gap in set(sheet.gaps) if regex.search(end, gap)}
    for symbol, gap in zip(sheet.symbols, sheet.gaps[1:], strict=True):
        yield symbol
        if gap in ends:
            yield BOUNDARY_MARK
    yield BOUNDARY_MARK


def _is_wrapped(sheet: Sheet) -> bool:
    """Sentences vary in length; wrapped lines hardly do."""
    line_ends = np.flatnonzero(["\n" in gap for gap in sheet.gaps[1:]])
    if len(line_ends) < 10:
        return False
    widths = np.diff(np.cumsum([len(symbol) + 1 for symbol in sheet.symbols])[line_ends])
    short, median, long = np.percentile(widths, [25, 50, 75])
    return bool(long - short <= 0.12 * median)
