"""Reading and writing the user's files."""

import codecs
import lzma
import os
import secrets
import sys
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, NamedTuple, TextIO, cast

import charset_normalizer
import regex
from xopen import xopen

from fstdecipher.errors import DecipherError, OptionError

FilePath = str | os.PathLike[str]
Source = FilePath | TextIO
"""A file, a folder, "-" for standard input, or an open text stream."""
Sources = Source | Iterable[Source]

_BLOCK = 1 << 23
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


def read_text(source: Source, encoding: str | None = None) -> str:
    """The text of a file, unpacked, decoded and composed (NFC), with \\n for every line end."""
    text = _decode(source, encoding) if isinstance(source, str | os.PathLike) else source.read()
    if not text.strip():
        raise DecipherError(f"{name_of(source)} is empty. Give a file with text in it.")
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").rstrip("\x1a")
    return unicodedata.normalize("NFC", text)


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


def _decode(path: FilePath, encoding: str | None) -> str:
    data = read_bytes(path)
    # Any cipher looks like mojibake, so no threshold of tidiness may reject it.
    allowed = [_codec(encoding)] if encoding else _USUAL_ENCODINGS
    match = charset_normalizer.from_bytes(data, cp_isolation=allowed, threshold=float("inf")).best()
    if match is None or _BINARY.search(text := str(match)):
        raise DecipherError(
            f"{name_of(path)} is binary, or text that is not in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            "Save it as plain text, or name its encoding with --encoding."
        )
    return text


def _codec(encoding: str) -> str:
    try:
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except LookupError:
        raise OptionError(f"--encoding {encoding} is unknown. Try a name such as utf-8 or cp1252.") from None


def read_bytes(path: FilePath) -> bytes:
    return b"".join(_blocks(path))


def read_head(path: FilePath, size: int) -> bytes:
    return b"" if path == "-" else next(_blocks(path, size), b"")


def _blocks(path: FilePath, size: int = _BLOCK) -> Iterator[bytes]:
    """The file's bytes, unpacked if it is packed."""
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else xopen(path, "rb", threads=0) as file:
            while block := file.read(size):
                yield block
    except MemoryError:
        raise
    except Exception as error:  # each unpacking library has its own error class
        raise unreadable(path, error) from error


def unreadable(path: FilePath, error: Exception) -> DecipherError:
    if isinstance(error, OSError) and error.strerror:
        return DecipherError(f"Cannot read {name_of(path)}: {error.strerror.lower()}. Check the path.")
    return DecipherError(f"{name_of(path)} is damaged ({error}). Restore it or make it again.")


def check_writable(path: FilePath) -> None:
    """Fail now, rather than after a long run."""
    if Path(path).is_dir():
        raise DecipherError(f"Cannot write {path}: it is a folder. Name a file.")
    if not Path(path).parent.is_dir():
        raise DecipherError(f"Cannot write {path}: its folder does not exist. Make the folder first.")


def make_folder(path: FilePath) -> Path:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DecipherError(f"Cannot make the folder {path}: {error.strerror}. Choose another place.") from error
    return Path(path)


@contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """Open a file that takes the place of `path` once it is whole."""
    check_writable(path)
    try:
        if Path(path).exists() and not Path(path).is_file():  # a pipe or a device cannot be replaced
            with Path(path).open("wb") as device:
                yield device
            return
        target = Path(path).resolve()
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise DecipherError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error


def write_text(path: FilePath, text: str) -> None:
    """Write UTF-8, packed if the name ends in .gz or .xz."""
    data = text.encode()
    match Path(path).suffix:
        case ".gz":
            data = zlib.compress(data, wbits=31)
        case ".xz":
            data = lzma.compress(data)
    write_bytes(path, data)


def write_bytes(path: FilePath, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)
