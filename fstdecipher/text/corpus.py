"""Plain-language text as sentences of words, or of letters."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain

import numpy as np
import regex

from fstdecipher.arrays import ranges
from fstdecipher.errors import DecipherError
from fstdecipher.limits import CORPUS_WORDS, check_limit
from fstdecipher.presets import grammar
from fstdecipher.progress import track
from fstdecipher.text.files import Source, Sources, expand_folders, name_of, read_pieces
from fstdecipher.text.symbols import BOUNDARY, BOUNDARY_MARK, FIRST, RESERVED, SPACE, Text, numbering

_WORD = r"[\p{L}\p{M}\p{N}]+(?:'[\p{L}\p{M}\p{N}]+)*"
_WORD_OR_BREAK = regex.compile(_WORD + r"|\n")
_ASCII_WORD_OR_BREAK = re.compile(r"[a-z0-9]+(?:'[a-z0-9]+)*|\n")  # the same on folded ASCII, and much faster
_STOP = r"""[.!?…。]["'”»)\]]*"""
_SAMPLE = 1 << 20  # characters that say whether text is wrapped


def fold(text: str) -> str:
    """Lower case, with typographic variants replaced by their plain forms."""
    return plain_forms(text).lower()


def plain_forms(text: str) -> str:
    for variant, plain in grammar("folding").items():
        text = text.replace(variant, plain)
    return text


def words_of(text: str) -> list[str]:
    return regex.findall(_WORD, fold(text))


def read_corpus(sources: Sources, encoding: str | None = None) -> Text:
    """The words of prose, or of files with one sentence a line."""
    files = expand_folders(sources)
    streams = (words for file in track(files, "Reading the corpus") for words in _word_pieces(file, encoding))
    corpus = Text.from_stream(chain.from_iterable(streams))
    check_limit(
        corpus.types, CORPUS_WORDS, "The corpus", "different words", "Give --corpus less text, or cleaner text."
    )
    if corpus.length == 0:
        names = ", ".join(map(name_of, files[:3])) or "The corpus"
        raise DecipherError(f"{names} has no words. Give ordinary text in the language of the plaintext.")
    return corpus


def _word_pieces(file: Source, encoding: str | None) -> Iterator[list[str]]:
    wrapped = None
    for piece in read_pieces(file, encoding):
        if wrapped is None and regex.search(r"\\data\\\s+ngram\s", piece[:10_000]):
            raise DecipherError(f"{name_of(file)} is an ARPA language model, not text. Give it as --lm.")
        wrapped = is_wrapped(piece) if wrapped is None else wrapped
        text = sentence_lines(piece, wrapped)
        yield (_ASCII_WORD_OR_BREAK if text.isascii() else _WORD_OR_BREAK).findall(text)
    yield [BOUNDARY_MARK]


def sentence_lines(text: str, wrapped: bool | None = None) -> str:
    """Fold the text and give each sentence a line."""
    text = fold(text)
    if is_wrapped(text) if wrapped is None else wrapped:
        text = regex.sub(r"\n(?<=\S[ \t]*\n)(?=[ \t]*\S)", " ", text)
    abbreviation = "|".join(grammar("english")["abbreviations"])
    # A lone letter before a full stop is an initial, unless it is the pronoun or follows an apostrophe.
    return regex.sub(rf"{_STOP}(?=\s)(?<!(?<![\w'])(?:{abbreviation}|[^\Wi\d])\.)", "\n", text)


def is_wrapped(text: str) -> bool:
    """Whether line ends fall inside sentences: the text has full stops, but most lines run on without one."""
    text = plain_forms(text[:_SAMPLE])
    runs_on = len(regex.findall(r"(?<=[\w,;-][ \t]*)\n(?=[ \t]*\S)", text))
    closed = len(regex.findall(_STOP + r"[ \t]*\n(?=[ \t]*\S)", text))
    stops = len(regex.findall(_STOP + r"(?=\s|$)", text))
    return runs_on > closed and stops > runs_on / 10


def letters_of(word: str) -> str:
    return "".join(character for character in word.lower() if unicodedata.category(character)[0] in "LM")


def spell(words: Text, *, spaces: bool = True, sentences_per_line: int = 1) -> Text:
    """The letters of a text, with or without SPACE between the words. Digits and apostrophes are left out."""
    spellings = [letters_of(word) if number >= FIRST else "" for number, word in enumerate(words.symbols)]
    alphabet = [*RESERVED, SPACE, *sorted(set("".join(spellings)))]
    number = numbering(alphabet)
    pieces = [[number[letter] for letter in word + SPACE * spaces] if word else [] for word in spellings]
    pieces[BOUNDARY] = [BOUNDARY]
    lengths = np.array([len(piece) for piece in pieces])

    joined = np.arange(len(words.boundaries) - 1) % sentences_per_line != 0
    tokens = np.delete(words.tokens, words.boundaries[:-1][joined])
    pool = np.fromiter(chain.from_iterable(pieces), np.int32)
    letters = pool[ranges((np.cumsum(lengths) - lengths)[tokens], lengths[tokens])]
    before_boundary = (letters == number[SPACE]) & (np.roll(letters, -1) == BOUNDARY)
    return Text.from_tokens(alphabet, letters[~before_boundary])
