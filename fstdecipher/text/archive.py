"""The container of model and LM files: a ZIP of one JSON header and some NumPy arrays, with no pickle."""

import json
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fstdecipher.errors import DecipherError, OptionError
from fstdecipher.text.files import FilePath, unreadable
from fstdecipher.text.outputs import replacing

VERSION = 1
Header = dict[str, Any]
Arrays = dict[str, NDArray[Any]]


def write_archive(path: FilePath, contents: str, header: Header, arrays: Arrays) -> None:
    # A bare ZipInfo carries no clock time, so that equal contents give equal bytes.
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        stamped = {"format": f"fstdecipher {contents}", "version": VERSION, **header}
        archive.writestr(zipfile.ZipInfo("header.json"), json.dumps(stamped))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def is_archive(path: FilePath) -> bool:
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            return file.read(4) == b"PK\x03\x04"
    except OSError as error:
        raise unreadable(path, error) from error


def holds(path: FilePath, contents: str) -> bool:
    """Whether the header says so. A damaged one says nothing."""
    with suppress(Exception), zipfile.ZipFile(path) as archive, archive.open("header.json") as header:
        return f'"fstdecipher {contents}"'.encode() in header.read(100)
    return False


@contextmanager
def read_archive(path: FilePath, contents: str) -> Iterator[tuple[Header, Arrays]]:
    """Give the header and the arrays. What the block finds wrong with them is reported as damage to the file."""
    if not is_archive(path):
        raise DecipherError(f"{path} is not a fstdecipher {contents}. {_HOW_TO_MAKE[contents]}")
    try:
        with zipfile.ZipFile(path) as archive:
            # Members are stored unpacked, so together they cannot be larger than the file.
            require(sum(member.file_size for member in archive.infolist()) <= Path(path).stat().st_size, "sizes")
            header = json.loads(archive.read("header.json"))
            if header["format"] != f"fstdecipher {contents}":
                raise DecipherError(f"{path} is a {header['format']}, not a {contents}. {_HOW_TO_MAKE[contents]}")
            if header["version"] > VERSION:
                raise DecipherError(f"{path} has format version {header['version']}. Upgrade fstdecipher to read it.")
            names = [name for name in archive.namelist() if name.endswith(".npy")]
            arrays = {name.removesuffix(".npy"): _read_array(archive, name) for name in names}
        yield header, arrays
    except OptionError as error:  # a stored one
        raise unreadable(path, error) from error
    except (DecipherError, MemoryError):
        raise
    except Exception as error:  # zipfile, json and numpy have a dozen ways to say "damaged"
        raise unreadable(path, error) from error


_HOW_TO_MAKE = {
    "model": "Make one with `fstdecipher train`.",
    "language model": "Make one with `fstdecipher lm`.",
    "checkpoint": "Name an empty folder.",
}


def _read_array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    with archive.open(name) as member:
        require(np.lib.format.read_magic(member) == (1, 0), f"version of {name}")
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        require(math.prod(shape) * max(dtype.itemsize, 1) <= archive.getinfo(name).file_size, f"size of {name}")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


def require(condition: object, what: str) -> None:
    """Check a loaded value. The kernels check no bounds, so every index must pass here first."""
    if not condition:
        raise ValueError(f"bad {what}")


def vector(arrays: Arrays, name: str, dtype: type, length: int | None = None) -> NDArray[Any]:
    array = arrays[name]
    require(array.dtype == dtype and array.ndim == 1 and length in (None, len(array)), f"array {name}")
    return array


def strings(values: object, what: str) -> list[str]:
    require(isinstance(values, list) and all(isinstance(value, str) for value in values), what)
    return values  # type: ignore[return-value]
