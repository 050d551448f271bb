"""A trained model, and its file."""

import math
from dataclasses import asdict, dataclass
from typing import get_args

import numpy as np

from fstdecipher.channel.table import Channel
from fstdecipher.lm import storage
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.options import Kind, Method, Reading
from fstdecipher.text import archive
from fstdecipher.text.archive import Arrays, Header, require, strings, vector
from fstdecipher.text.files import FilePath
from fstdecipher.text.keys import KeyEntry
from fstdecipher.text.symbols import BOUNDARY, FIRST
from fstdecipher.training.problem import Stage, Verdict


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """All that decoding needs. The attributes with a leading underscore may change between releases."""

    kind: Kind
    method: Method
    key: tuple[KeyEntry, ...]
    """From the commonest code down."""
    verdict: Verdict
    reason: str
    stages: tuple[Stage, ...]
    _lm: NgramModel
    _word_lm: NgramModel | None
    """For a letter cipher: the model that finds the word breaks."""
    _codes: list[str]
    _channel: Channel
    _exponent: float
    _reading: Reading
    """The options for reading that belong to the key rather than to one file."""

    def __repr__(self) -> str:
        return f"<Model: {self.kind}, {len(self.key):,} codes, {self.verdict}>"

    def save(self, path: FilePath) -> None:
        header, arrays = storage.pack(self._lm, "lm")
        if self._word_lm:
            word_header, word_arrays = storage.pack(self._word_lm, "word_lm")
            header, arrays = header | word_header, arrays | word_arrays
        header |= {
            "kind": self.kind,
            "method": self.method,
            "verdict": self.verdict,
            "reason": self.reason,
            "exponent": self._exponent,
            "reading": asdict(self._reading),
            "codes": self._codes,
            "key": [vars(entry) for entry in self.key],
            "stages": [vars(stage) for stage in self.stages],
        }
        arrays |= {f"channel.{name}": getattr(self._channel, name).astype(dtype) for name, dtype in _CHANNEL.items()}
        archive.write_archive(path, "model", header, arrays)


_CHANNEL = {"starts": np.int64, "words": np.int32, "probs": np.float64}


def load_model(path: FilePath) -> Model:
    """Read a file that `Model.save` or `fstdecipher train` wrote."""
    with archive.read_archive(path, "model") as (header, arrays):
        lm, codes = storage.unpack(header, arrays, "lm"), strings(header["codes"], "codes")
        key = tuple(map(_key_entry, header["key"]))
        require(header["kind"] in get_args(Kind) and (header["kind"] == "word") == (lm.unit == "word"), "kind")
        require(header["verdict"] in get_args(Verdict) and header["method"] in get_args(Method), "verdict or method")
        require(math.isfinite(header["exponent"]) and {entry.code for entry in key} <= set(codes), "exponent or key")
        return Model(
            header["kind"],
            header["method"],
            key,
            header["verdict"],
            str(header["reason"]),
            tuple(Stage(**stage) for stage in header["stages"]),
            lm,
            storage.unpack(header, arrays, "word_lm") if "word_lm" in header else None,
            codes,
            _channel(arrays, len(codes), len(lm.words)),
            float(header["exponent"]),
            Reading(**header["reading"]),
        )


def _key_entry(stored: Header) -> KeyEntry:
    runners_up = tuple((str(plain), float(share)) for plain, share in stored["runners_up"])
    code, plain = strings([stored["code"], stored["plain"]], "key")
    return KeyEntry(code, plain, int(stored["count"]), float(stored["confidence"]), runners_up, bool(stored["given"]))


def _channel(arrays: Arrays, codes: int, word_count: int) -> Channel:
    starts, words, probs = (vector(arrays, f"channel.{name}", dtype) for name, dtype in _CHANNEL.items())
    require(len(starts) == codes + 1 > FIRST and starts[-1] == len(words) == len(probs), "channel size")
    require(starts[0] == 0 and starts[1] == 1 and (np.diff(starts) > 0).all(), "channel rows")
    require(words[0] == BOUNDARY and ((words[1:] > BOUNDARY) & (words[1:] < word_count)).all(), "channel words")
    require(((probs >= 0) & (probs <= 1 + 1e-9)).all(), "channel weights")
    return Channel(starts, words, probs, word_count)
