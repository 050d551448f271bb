"""Read ciphers with no key, by EM over weighted finite-state transducers."""

from importlib import import_module
from typing import TYPE_CHECKING

from fstdecipher.errors import DecipherError
from fstdecipher.options import Options, Reading

if TYPE_CHECKING:
    from fstdecipher.api import (
        LanguageModel,
        Solution,
        build_lm,
        decode,
        encipher,
        export,
        load_lm,
        score,
        solve,
        train,
    )
    from fstdecipher.decoding.translations import Translation
    from fstdecipher.model import Model, load_model
    from fstdecipher.text.keys import KeyEntry

__all__ = [
    "DecipherError",
    "KeyEntry",
    "LanguageModel",
    "Model",
    "Options",
    "Reading",
    "Solution",
    "Translation",
    "build_lm",
    "decode",
    "encipher",
    "export",
    "load_lm",
    "load_model",
    "score",
    "solve",
    "train",
]


def __getattr__(name: str) -> object:
    # The numerical libraries take a second to import, and --help should not wait for them.
    if name in __all__:
        return getattr(import_module("fstdecipher.api"), name)
    raise AttributeError(f"module 'fstdecipher' has no attribute {name!r}")
