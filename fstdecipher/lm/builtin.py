"""The built-in English: the general trigram model that ships in the pocketsphinx package."""

import importlib.util
import math
import zlib
from functools import cache
from pathlib import Path

import numpy as np

from fstdecipher.arrays import Ints, group_of_each
from fstdecipher.errors import DecipherError
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.listing import Table, from_listing
from fstdecipher.lm.storage import cached
from fstdecipher.progress import task

_MAGIC = b"Trie Language Model\x03"
_LOG_BASE = math.log(1.0001)
_QUANTISED = 16  # bits in an index into a table of weights


@cache
def english() -> NgramModel:
    return cached("english-words", fingerprint(), lambda: read_sphinx_trie(sphinx_file().read_bytes()))


@cache
def fingerprint() -> int:
    return zlib.crc32(sphinx_file().read_bytes())


def sphinx_file() -> Path:
    # Importing the package would load a speech recogniser.
    spec = importlib.util.find_spec("pocketsphinx")
    path = Path(spec.origin).parent / "model/en-us/en-us.lm.bin" if spec and spec.origin else None
    if path is None or not path.is_file():
        raise DecipherError("The built-in English is missing. Install pocketsphinx, or give --corpus or --lm.")
    return path


def read_sphinx_trie(data: bytes) -> NgramModel:
    """Read Sphinx's binary trigram format, whose trie runs backwards from the predicted word."""
    if not data.startswith(_MAGIC):
        raise DecipherError("pocketsphinx's English model has an unknown format. Reinstall it, or give --corpus.")
    with task("Preparing the built-in English", 2) as advance:
        words, tables = _unpack(data)
        advance()
        return from_listing("word", words, tables)


def _unpack(data: bytes) -> tuple[list[str], list[Table]]:
    offset = len(_MAGIC)

    def take(dtype: str, count: int) -> np.ndarray:
        nonlocal offset
        array = np.frombuffer(data, dtype, count, offset)
        offset += array.nbytes
        return array

    def take_packed(count: int, widths: list[int]) -> list[Ints]:
        packed = take("u1", (count * sum(widths) + 7) // 8 + 8)
        windows = np.ndarray(len(packed) - 7, "<u8", packed, strides=1)
        bits = [np.arange(count) * sum(widths) + sum(widths[:field]) for field in range(len(widths))]
        return [
            windows[at >> 3].view(np.int64) >> (at & 7) & (1 << width) - 1
            for at, width in zip(bits, widths, strict=True)
        ]

    n1, n2, n3, _ = map(int, take("<u4", 4))
    prob2, backoff2, prob3 = take("<f4", 3 << _QUANTISED).reshape(3, -1) * _LOG_BASE
    unigrams = take("<f4,<f4,<u4", n1 + 1)
    word2, backoff_at, prob2_at, children = take_packed(
        n2 + 1, [n1.bit_length(), _QUANTISED, _QUANTISED, n3.bit_length()]
    )
    word3, prob3_at = take_packed(n3 + 1, [n1.bit_length(), _QUANTISED])
    words = data[offset + 4 :].decode().split("\0")[:n1]

    # The child offsets give the true counts, which are a little under the header's.
    last = group_of_each(unigrams["f2"].astype(np.int64))
    bigrams = np.column_stack([word2[: len(last)], last])
    parents = group_of_each(children[: len(last) + 1])
    trigrams = np.column_stack([word3[: len(parents)], bigrams[parents]])
    return words, [
        Table(np.arange(n1)[:, None], unigrams["f0"][:n1] * _LOG_BASE, unigrams["f1"][:n1] * _LOG_BASE),
        Table(bigrams, prob2[prob2_at[: len(last)]], backoff2[backoff_at[: len(last)]]),
        Table(trigrams, prob3[prob3_at[: len(parents)]], np.zeros(len(parents))),
    ]
