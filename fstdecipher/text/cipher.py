"""Cipher files as one text, with what it takes to write the plaintext back in their shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from fstdecipher.arrays import Ints
from fstdecipher.errors import DecipherError
from fstdecipher.limits import CODES, LINE_SYMBOLS, check_limit
from fstdecipher.options import Kind, Reading
from fstdecipher.progress import log
from fstdecipher.text.files import Source, Sources, expand_folders, name_of, read_text
from fstdecipher.text.kinds import stand_for_words
from fstdecipher.text.layouts import cut
from fstdecipher.text.letter_codes import SPACE_MARK, letter_stream, prepare_letters
from fstdecipher.text.sheet import Sheet
from fstdecipher.text.symbols import BOUNDARY, UNKNOWN_MARK, Text, numbering
from fstdecipher.text.word_codes import prepare_words, word_stream
from fstdecipher.text.wrappers import IsWord, unwrap


@dataclass(frozen=True, eq=False)
class Cipher:
    text: Text
    of_words: bool
    gaps: list[str]
    """The text to write before each of the `written` positions, and after the last."""
    capitals: frozenset[int]
    """Which of the `written` positions had a capital letter."""
    clear: dict[str, str]
    """The symbols that are words left in clear, each with its word."""
    file_ends: tuple[int, ...]
    """How many positions are written up to the end of each file."""

    @cached_property
    def space(self) -> int | None:
        return numbering(self.text.symbols).get(SPACE_MARK)

    @cached_property
    def written(self) -> Ints:
        """The positions in the text that are neither boundaries nor word breaks."""
        return np.flatnonzero((self.text.tokens != BOUNDARY) & (self.text.tokens != (self.space or BOUNDARY)))

    def render(self, plain: Sequence[str]) -> str:
        """Put one string in each of the first written positions."""
        cased = (symbol.upper() if at in self.capitals else symbol for at, symbol in enumerate(plain))
        return "".join(gap + symbol for gap, symbol in zip(self.gaps, cased, strict=False)) + self.gaps[len(plain)]


def read_cipher(sources: Sources, kind: Kind, reading: Reading, is_word: IsWord, vocabulary: int) -> Cipher:
    """Read files that share a key. `is_word` and the size of the `vocabulary` describe the plaintext's language."""
    files = expand_folders(sources)
    if not files:
        raise DecipherError("No cipher was given. Name at least one file.")
    unwrapped = [unwrap(read_text(f, reading.encoding), name_of(f), is_word, reading.skip_lines) for f in files]
    for file, (body, _, _) in zip(files, unwrapped, strict=True):
        _require_symbols(file, body.split())
    sheets = [cut(found.body, name_of(file), kind, reading) for file, found in zip(files, unwrapped, strict=True)]
    of_words = kind == "word" or (kind == "auto" and stand_for_words(sheets, vocabulary))

    streams, ends, gaps, capitals, clear = [], [], [""], set[int](), dict[str, str]()
    for file, sheet, (_, aside, file_format) in zip(files, sheets, unwrapped, strict=True):
        _require_symbols(file, sheet.symbols)
        if of_words:
            clear |= prepare_words(sheet, reading, is_word, aside)
        else:
            capitals |= {len(gaps) - 1 + at for at in prepare_letters(sheet, reading)}
        _require_symbols(file, [symbol for symbol in sheet.symbols if symbol != UNKNOWN_MARK])
        _describe(name_of(file), sheet, aside, file_format)
        streams.append(word_stream(sheet) if of_words else letter_stream(sheet))
        gaps[-1] += sheet.gaps[0]
        gaps += [*sheet.gaps[1:-1], sheet.gaps[-1] + "\n"]
        ends.append(len(gaps) - 1)
    text, unit = Text.from_stream(chain(*streams)), "word" if of_words else "letter"
    check_limit(
        text.types, CODES[unit], f"This {unit} cipher", "different symbols", "Check --kind, --layout and --width."
    )
    check_limit(int(text.line_lengths.max()), LINE_SYMBOLS, "A line", "symbols", "Split it into lines, or into files.")
    return Cipher(text, of_words, gaps, frozenset(capitals), clear, tuple(ends))


def _require_symbols(file: Source, symbols: list[str]) -> None:
    if not symbols:
        raise DecipherError(f"{name_of(file)} has no cipher symbols. Check the file, --layout and --skip-lines.")


def _describe(name: str, sheet: Sheet, aside: dict[int, str], file_format: str | None) -> None:
    distinct = len(set(sheet.symbols) - {UNKNOWN_MARK})
    notes = [f"{file_format}, {sheet.layout}" if file_format else sheet.layout]
    notes += [f"{len(sheet.symbols):,} symbols of {distinct:,} kinds", *sheet.notes]
    if aside:
        notes.append(f"set aside line{'s' * (len(aside) > 1)} {', '.join(str(n + 1) for n in list(aside)[:8])}")
    if file_format == "DECRYPT":
        notes.append("tags ignored")
    log.info("%s: %s.", name, "; ".join(notes))
