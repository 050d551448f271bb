"""Language models on disk: the user's files, and the cache."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs

from fstdecipher.errors import DecipherError
from fstdecipher.limits import MODEL_BYTES
from fstdecipher.lm.arpa import format_arpa, parse_arpa
from fstdecipher.lm.backoff import ROOT, NgramModel
from fstdecipher.progress import log
from fstdecipher.text import archive
from fstdecipher.text.archive import Arrays, Header, require, vector
from fstdecipher.text.files import FilePath, read_text
from fstdecipher.text.outputs import write_text
from fstdecipher.text.symbols import FIRST

_COLUMNS = {
    "history": np.int32,
    "word": np.int32,
    "suffix": np.int32,
    "log_prob": np.float32,
    "log_backoff": np.float32,
}


def save_lm(lm: NgramModel, path: FilePath) -> None:
    """Write ARPA text if the name has the suffix .arpa, and the binary format otherwise."""
    if ".arpa" in Path(path).suffixes[-2:]:
        write_text(path, format_arpa(lm))
    else:
        archive.write_archive(path, "language model", *pack(lm, "lm"))


def load_lm(path: FilePath) -> NgramModel:
    if not archive.is_archive(path):
        return parse_arpa(read_text(path, limit=MODEL_BYTES), os.fspath(path))
    with archive.read_archive(path, "language model") as (header, arrays):
        return unpack(header, arrays, "lm")


def pack(lm: NgramModel, name: str) -> tuple[Header, Arrays]:
    arrays = {f"{name}.{column}": getattr(lm, column) for column in _COLUMNS}
    return {name: {"unit": lm.unit, "words": lm.words}}, arrays


def unpack(header: Header, arrays: Arrays, name: str) -> NgramModel:
    words, unit = archive.strings(header[name]["words"], "vocabulary"), header[name]["unit"]
    nodes, size = len(arrays[f"{name}.word"]), len(words)
    history, word, suffix, log_prob, log_backoff = (
        vector(arrays, f"{name}.{c}", t, nodes) for c, t in _COLUMNS.items()
    )
    require(unit in ("word", "letter") and FIRST < size <= nodes, "vocabulary")
    require((history[:size] == ROOT).all() and (word[:size] == np.arange(size)).all(), "unigrams")
    require(((word >= 0) & (word < size)).all(), "words")
    require(((history[size:] >= 0) & (history[size:] < np.arange(size, nodes))).all(), "histories")
    require((np.diff(history.astype(np.int64) * size + word) > 0).all(), "order of n-grams")
    require(all(np.isfinite(column).all() and column.max() < 300 for column in (log_prob, log_backoff)), "weights")
    shorter = suffix[size:]
    require((suffix[:size] == ROOT).all() and ((shorter >= 0) & (shorter < nodes)).all(), "suffixes")
    require((word[shorter] == word[size:]).all() and (history[shorter] == suffix[history[size:]]).all(), "suffixes")
    lm = NgramModel(unit, words, history, word, log_prob, log_backoff)
    vars(lm)["suffix"] = suffix  # checking the stored links is ten times as fast as finding them
    return lm


def cached(name: str, fingerprint: int, build: Callable[[], NgramModel]) -> NgramModel:
    """The model that `build` makes from a source with that fingerprint, kept in the user's cache. It mends itself."""
    folder = Path(os.environ.get("FSTDECIPHER_CACHE") or platformdirs.user_cache_dir("fstdecipher"))
    path = folder / f"{name}-{fingerprint:08x}-v{archive.VERSION}.lm"
    with suppress(DecipherError):
        return load_lm(path)
    log.info("Preparing the built-in model %s; this happens once.", name)
    lm = build()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        save_lm(lm, path)
    except (OSError, DecipherError):
        log.warning("Cannot write the cache in %s. Set FSTDECIPHER_CACHE to another folder to start faster.", folder)
    return lm
