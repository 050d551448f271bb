"""Reading the user's files."""

import codecs
import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TextIO, cast

import charset_normalizer
import regex
from xopen import xopen

from fstdecipher import limits
from fstdecipher.errors import DecipherError, OptionError, TooLargeError
from fstdecipher.limits import check_limit

FilePath = str | os.PathLike[str]
Source = FilePath | TextIO
"""A file, a folder, "-" for standard input, or an open text stream."""
Sources = Source | Iterable[Source]

_BLOCK, _PIECE = 1 << 25, 1 << 20
_BETWEEN_WORDS = regex.compile(r"(?<=\w) (?=\w)")
_USUAL_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_BINARY = regex.compile(r"[\x00-\x08\x0e-\x19]")


def name_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    return str(getattr(source, "name", "the given text"))


def expand_folders(sources: Sources) -> list[Source]:
    """Replace each folder by the files below it, hidden ones aside."""
    several = not isinstance(sources, str | os.PathLike) and not hasattr(sources, "read")
    found: list[Source] = []
    for source in cast(Iterable[Source], sources if several else [sources]):
        if isinstance(source, str | os.PathLike) and os.path.isdir(source):  # noqa: PTH112 (Path raises on a long name)
            folder = Path(source)
            below = (path for path in sorted(folder.rglob("*")) if path.is_file())
            visible = [path for path in below if not any(p.startswith(".") for p in path.relative_to(folder).parts)]
            if not visible:
                raise DecipherError(f"{folder} is a folder with no files in it. Name a text file.")
            found += visible
        else:
            found.append(source)
    return found


def read_text(source: Source, encoding: str | None = None, limit: int | None = limits.TEXT_BYTES) -> str:
    """The text of a file, unpacked, decoded and composed (NFC), with \\n for every line end."""
    return "".join(read_pieces(source, encoding, limit))


def read_pieces(source: Source, encoding: str | None, limit: int | None = None) -> Iterator[str]:
    """The same text, in pieces that end between two words of a line."""
    rest, empty = "", True
    for text in _decoded(source, encoding, limit) if isinstance(source, str | os.PathLike) else [source.read()]:
        begin, unsearched, rest = 0, len(rest), rest + text
        while cut := _BETWEEN_WORDS.search(rest, max(begin + _PIECE, unsearched)):
            yield _tidy(rest[begin : cut.start()])
            begin, empty = cut.start(), False
        rest = rest[begin:]
    if empty and not _tidy(rest).strip():
        raise DecipherError(f"{name_of(source)} is empty. Give a file with text in it.")
    yield _tidy(rest).rstrip("\x1a")


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", ""))


class TextFile(NamedTuple):
    """For text that is needed twice, since a pipe can be read only once."""

    name: str
    text: str

    @classmethod
    def read(cls, source: Source, encoding: str | None) -> "TextFile":
        return cls(name_of(source), read_text(source, encoding))

    @classmethod
    def all(cls, sources: Sources, encoding: str | None) -> list["TextFile"]:
        return [cls.read(file, encoding) for file in expand_folders(sources)]


def _decoded(path: FilePath, encoding: str | None, limit: int | None) -> Iterator[str]:
    """The first block says what the encoding is."""
    blocks, allowed = _blocks(path, limit, _BLOCK), [_codec(encoding)] if encoding else _USUAL_ENCODINGS
    head = next(blocks, b"")
    # A full block may end inside a character. A place that four divides and an ASCII byte follows does not.
    whole = head if len(head) < _BLOCK else head[: next((at for at in range(_BLOCK - 4, 0, -4) if head[at] < 128), 0)]
    # Any cipher looks like mojibake, so no threshold of tidiness may reject it.
    match = charset_normalizer.from_bytes(whole, cp_isolation=allowed, threshold=float("inf")).best()
    try:
        if match is None:
            raise UnicodeError
        for text in codecs.iterdecode(chain([head], blocks), match.encoding):
            if _BINARY.search(text):
                raise UnicodeError
            yield text
    except UnicodeError:
        raise DecipherError(
            f"{name_of(path)} is binary, or text that is not all in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            "Save it as plain text, or name its encoding with --encoding."
        ) from None


def _codec(encoding: str) -> str:
    try:
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except LookupError:
        raise OptionError(f"--encoding {encoding} is unknown. Try a name such as utf-8 or cp1252.") from None


def read_bytes(path: FilePath) -> bytes:
    return b"".join(_blocks(path, limits.MODEL_BYTES, _BLOCK))


def read_head(path: FilePath, size: int) -> bytes:
    return b"" if path == "-" else next(_blocks(path, None, size), b"")


def _blocks(path: FilePath, limit: int | None, size: int) -> Iterator[bytes]:
    """The file's bytes, unpacked if it is packed."""
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as raw:
            stored, total = 0 if path == "-" else os.fstat(raw.fileno()).st_size, 0
            file = raw if path == "-" else xopen(raw, "rb", threads=0)
            while block := file.read(size):
                total += len(block)
                if stored and total >= _BLOCK and total > limits.UNPACKING * raw.tell():
                    raise TooLargeError(
                        f"{path} unpacks to over {limits.UNPACKING} times its size, which is the limit. "
                        "If it is real text, unpack it first."
                    )
                if limit:
                    check_limit(max(total, stored), limit, name_of(path), "bytes", "Use a part of it, or split it.")
                yield block
    except (MemoryError, DecipherError):
        raise
    except Exception as error:  # each unpacking library has its own error class
        raise unreadable(path, error) from error


def unreadable(path: FilePath, error: Exception) -> DecipherError:
    if isinstance(error, OSError) and error.strerror:
        return DecipherError(f"Cannot read {name_of(path)}: {error.strerror.lower()}. Check the path.")
    return DecipherError(f"{name_of(path)} is damaged ({error}). Restore it or make it again.")
