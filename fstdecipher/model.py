"""A trained model, and its file."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import get_args

import numpy as np

from fstdecipher.channel.phrases import LONGEST, Phrases
from fstdecipher.channel.table import Channel
from fstdecipher.lm import storage
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.options import Kind, Method, Reading
from fstdecipher.text import archive
from fstdecipher.text.archive import Arrays, Header, require, strings, vector
from fstdecipher.text.files import FilePath
from fstdecipher.text.keys import KeyEntry
from fstdecipher.text.symbols import BOUNDARY, FIRST
from fstdecipher.training.problem import Snapshot, Stage, Verdict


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
    _snapshots: tuple[Snapshot, ...] = ()
    """One for each stage, or none."""
    _phrases: Phrases | None = None
    """A translation's channel. Its `_channel` is then the lexicon, and is only shown."""
    _capitals: Mapping[str, str] = field(default_factory=dict)
    """The usual form of the English words that have a capital."""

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
        arrays |= _pack(self._channel, "channel", _CHANNEL)
        for number, (channel, fixed) in enumerate(self._snapshots):
            arrays |= _pack(channel, f"stage.{number}", _CHANNEL) | {f"stage.{number}.fixed": fixed}
        if self._phrases is not None:
            header |= {"swap": self._phrases.log_swap, "capitals": self._capitals}
            arrays |= _pack(self._phrases, "phrases", _PHRASES)
        archive.write_archive(path, "model", header, arrays)


_CHANNEL = {"starts": np.int64, "words": np.int32, "probs": np.float64}
_PHRASES = {"foreign": np.int32, "english": np.int32, "log_weights": np.float32}


def _pack(table: object, name: str, columns: Mapping[str, type]) -> Arrays:
    return {f"{name}.{column}": getattr(table, column).astype(dtype).ravel() for column, dtype in columns.items()}


def load_model(path: FilePath) -> Model:
    """Read a file that `Model.save` or `fstdecipher train` wrote."""
    with archive.read_archive(path, "model") as (header, arrays):
        lm, codes = storage.unpack(header, arrays, "lm"), strings(header["codes"], "codes")
        key = tuple(map(_key_entry, header["key"]))
        require(
            header["kind"] in get_args(Kind) and (header["kind"] in ("word", "translation")) == (lm.unit == "word"),
            "kind",
        )
        stages, translates = tuple(Stage(**stage) for stage in header["stages"]), header["kind"] == "translation"
        capitals = header["capitals"] if translates else {}
        strings(list(capitals.values()), "capitals")
        require(header["verdict"] in get_args(Verdict) and header["method"] in get_args(Method), "verdict or method")
        require(math.isfinite(header["exponent"]) and {entry.code for entry in key} <= set(codes), "exponent or key")
        return Model(
            header["kind"],
            header["method"],
            key,
            header["verdict"],
            str(header["reason"]),
            stages,
            lm,
            storage.unpack(header, arrays, "word_lm") if "word_lm" in header else None,
            codes,
            _channel(arrays, len(codes), len(lm.words)),
            float(header["exponent"]),
            Reading(**header["reading"]),
            tuple(
                _snapshot(arrays, n, len(codes), len(lm.words)) for n in range(len(stages)) if "stage.0.fixed" in arrays
            ),
            _phrases(arrays, float(header["swap"]), len(codes), len(lm.words)) if translates else None,
            capitals,
        )


def _key_entry(stored: Header) -> KeyEntry:
    runners_up = tuple((str(plain), float(share)) for plain, share in stored["runners_up"])
    code, plain = strings([stored["code"], stored["plain"]], "key")
    return KeyEntry(code, plain, int(stored["count"]), float(stored["confidence"]), runners_up, bool(stored["given"]))


def _arcs(arrays: Arrays, name: str, word_count: int) -> Channel:
    starts, words, probs = (vector(arrays, f"{name}.{column}", dtype) for column, dtype in _CHANNEL.items())
    require(starts[0] == 0 and starts[-1] == len(words) == len(probs) and (np.diff(starts) >= 0).all(), "channel rows")
    require(((words >= 0) & (words < word_count)).all(), "channel words")
    require(((probs >= 0) & (probs <= 1 + 1e-9)).all(), "channel weights")
    return Channel(starts, words, probs, word_count)


def _channel(arrays: Arrays, codes: int, word_count: int) -> Channel:
    channel = _arcs(arrays, "channel", word_count)
    require(channel.shape[0] == codes >= FIRST and (np.diff(channel.starts) > 0).all(), "channel size")
    require(((channel.words == BOUNDARY) == (channel.codes == BOUNDARY)).all() and channel.starts[1] == 1, "boundary")
    return channel


def _snapshot(arrays: Arrays, number: int, codes: int, word_count: int) -> Snapshot:
    channel = _arcs(arrays, f"stage.{number}", word_count)
    require(channel.shape[0] <= codes, "stage")
    return Snapshot(channel, vector(arrays, f"stage.{number}.fixed", np.bool_, channel.shape[0]))


def _phrases(arrays: Arrays, log_swap: float, codes: int, word_count: int) -> Phrases:
    foreign, english, weights = (vector(arrays, f"phrases.{column}", dtype) for column, dtype in _PHRASES.items())
    require(((foreign >= 0) & (foreign < codes)).all() and ((english >= 0) & (english < word_count)).all(), "phrases")
    require(np.isfinite(weights).all() and math.isfinite(log_swap), "weights of phrases")
    return Phrases(foreign.reshape(len(weights), LONGEST), english.reshape(len(weights), LONGEST), weights, log_swap)
