"""Writing files, so that none is ever left half written."""

import lzma
import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from fstdecipher.errors import DecipherError
from fstdecipher.text.files import FilePath

DRAFTS = ".*.part"
"""The names of files that are not yet whole."""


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
