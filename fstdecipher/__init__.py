"""Read ciphers with no key, by EM over weighted finite-state transducers."""

from importlib import import_module
from typing import TYPE_CHECKING

from fstdecipher.errors import DecipherError
from fstdecipher.options import Options, Reading

if TYPE_CHECKING:
    from fstdecipher.api.evaluation import encipher, score
    from fstdecipher.api.language import LanguageModel, build_lm, load_lm
    from fstdecipher.api.machines import export, inspect, machine, report
    from fstdecipher.api.solving import Solution, decode, solve, train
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
    "inspect",
    "load_lm",
    "load_model",
    "machine",
    "report",
    "score",
    "solve",
    "train",
]


def __getattr__(name: str) -> object:
    # The numerical libraries take a second to import, and --help should not wait for them.
    for part in ("language", "evaluation", "solving", "machines") if name in __all__ else ():
        if hasattr(module := import_module(f"fstdecipher.api.{part}"), name):
            return getattr(module, name)
    raise AttributeError(f"module 'fstdecipher' has no attribute {name!r}")
