"""A trained model, and its file."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import get_args

from fstdecipher import model_arrays
from fstdecipher.arrays import Ints
from fstdecipher.channel.phrases import Phrases
from fstdecipher.channel.table import Channel
from fstdecipher.lm import storage
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.options import Kind, Method, Reading
from fstdecipher.text import archive
from fstdecipher.text.archive import Header, require, strings
from fstdecipher.text.files import FilePath
from fstdecipher.text.keys import KeyEntry
from fstdecipher.training.problem import Snapshot, Stage, Verdict
from fstdecipher.wfst.machine import OwnMachines

SHOWN_SYMBOLS = 30
"""A longer line is cut for showing its lattice."""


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
    _sample: Ints | None = None
    """The first lines of the training text, between boundaries."""
    _own: OwnMachines | None = None
    """The user's machines. `_codes` and `_channel` then describe the key, and are only shown."""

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
        arrays |= model_arrays.pack_channels(self._channel, self._snapshots)
        if self._phrases is not None:
            header |= {"swap": self._phrases.log_swap, "capitals": self._capitals}
            arrays |= model_arrays.pack_phrases(self._phrases)
        if self._sample is not None:
            arrays["sample"] = self._sample
        if self._own:
            own_header, own_arrays = model_arrays.pack_own(self._own)
            header, arrays = header | own_header, arrays | own_arrays
        archive.write_archive(path, "model", header, arrays)


def load_model(path: FilePath) -> Model:
    """Read a file that `Model.save` or `fstdecipher train` wrote."""
    with archive.read_archive(path, "model") as (header, arrays):
        lm, codes = storage.unpack(header, arrays, "lm"), strings(header["codes"], "codes")
        kind, key, shape = header["kind"], tuple(map(_key_entry, header["key"])), (len(codes), len(lm.words))
        require(kind in get_args(Kind) and (kind in ("word", "translation")) == (lm.unit == "word"), "kind")
        require(header["verdict"] in get_args(Verdict) and header["method"] in get_args(Method), "verdict or method")
        require(0 <= header["exponent"] <= 100 and {entry.code for entry in key} <= set(codes), "exponent or key")
        require(all(type(header["reading"][name]) in (int, type(None)) for name in ("width", "skip_lines")), "width")
        stages, capitals = tuple(map(_stage, header["stages"])), header.get("capitals", {})
        strings(list(capitals.values()), "capitals")
        own = model_arrays.unpack_own(header["own"], arrays, lm, len(stages)) if "own" in header else None
        return Model(
            kind,
            header["method"],
            key,
            header["verdict"],
            str(header["reason"]),
            stages,
            lm,
            storage.unpack(header, arrays, "word_lm") if "word_lm" in header else None,
            codes,
            model_arrays.unpack_channel(arrays, *shape),
            float(header["exponent"]),
            Reading(**header["reading"]),
            model_arrays.unpack_snapshots(arrays, len(stages), *shape),
            model_arrays.unpack_phrases(arrays, float(header["swap"]), *shape) if kind == "translation" else None,
            capitals,
            model_arrays.unpack_sample(arrays, set(own.channel.outputs if own else range(len(codes)))),
            own,
        )


def _stage(stored: Header) -> Stage:
    return Stage(**{name: kind(stored[name]) for name, kind in Stage.__annotations__.items()})


def _key_entry(stored: Header) -> KeyEntry:
    runners_up = tuple((str(plain), float(share)) for plain, share in stored["runners_up"])
    code, plain = strings([stored["code"], stored["plain"]], "key")
    return KeyEntry(code, plain, int(stored["count"]), float(stored["confidence"]), runners_up, bool(stored["given"]))
