"""The settings of a decipherment. The command line has a flag for each."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, get_args

from fstdecipher.errors import OptionError
from fstdecipher.presets import grammar

if TYPE_CHECKING:
    import pynini

Kind = Literal["auto", "word", "letter", "homophonic", "translation"]
Method = Literal["refine", "iterative", "em"]
EngineName = Literal["fast", "wfst"]
Layout = Literal["auto", "prose", "characters", "tokens"]
Choice = Literal["auto", "yes", "no"]
PartName = Literal["lm", "channel", "cipher", "lattice"]
Format = Literal["summary", "json", "att", "fst", "far", "dot", "svg"]

MAX_ORDER = {"word": 5, "letter": 8}
MAX_BEST = 100
START_NAMES = ("uniform", "random", "frequency", "context")


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read a cipher file. Each default means: tell it from the file."""

    encoding: str | None = None
    layout: Layout = "auto"
    width: int | None = None
    case_sensitive: Choice = "auto"
    space: str | None = None
    nulls: Sequence[str] = ()
    unreadable: str | None = None
    skip_lines: int | None = None

    def __post_init__(self) -> None:
        check_choice("layout", self.layout, get_args(Layout))
        check_choice("case-sensitive", self.case_sensitive, get_args(Choice))
        _check_list("nulls", self.nulls)
        if not all(isinstance(symbol, str) for symbol in [*self.nulls, self.space or "", self.unreadable or ""]):
            raise OptionError("A null, a space and an unreadable mark are symbols. Write each as a string.")
        check_range("width", self.width, 1)
        check_range("skip-lines", self.skip_lines, 0)


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to find a key. None means the preset of the cipher's kind, or a choice made from the data."""

    kind: Kind = "auto"
    method: Method = "refine"
    engine: EngineName = "fast"
    order: int | None = None
    train_order: int | None = None
    iterations: int | None = None
    tolerance: float = 1e-5
    restarts: int | None = None
    seed: int = 0
    init: str | os.PathLike[str] | None = None
    top: int = 50
    growth: float = 2.0
    max_top: int | None = None
    threshold: float = 0.5
    exponent: float = 3.0
    homophones: Choice = "auto"
    key: str | os.PathLike[str] | Mapping[str, str] | None = None
    cribs: Sequence[str] = ()
    best: int = 1
    time_limit: float | None = None
    parallel: bool = False
    pairs: Sequence[str | os.PathLike[str]] = ()
    channel: "str | os.PathLike[str] | pynini.Fst | None" = None
    checkpoint: str | os.PathLike[str] | None = None
    workers: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        for name, choices in [("kind", Kind), ("method", Method), ("engine", EngineName), ("homophones", Choice)]:
            check_choice(name, getattr(self, name), get_args(choices))
        for name in ("iterations", "restarts", "top", "max_top", "best", "workers"):
            check_range(name.replace("_", "-"), getattr(self, name), 1)
        for name in ("tolerance", "seed", "time_limit"):
            check_range(name.replace("_", "-"), getattr(self, name), 0)
        for name in ("order", "train_order"):
            check_range(name.replace("_", "-"), getattr(self, name), 1, max(MAX_ORDER.values()))
        _check_list("cribs", self.cribs)
        _check_list("pairs", self.pairs)
        check_range("growth", self.growth, 1.01)
        check_range("threshold", self.threshold, 0.5, 1)
        check_range("exponent", self.exponent, 0, 100)
        if isinstance(self.init, str) and self.init not in START_NAMES and not os.path.exists(self.init):  # noqa: PTH110
            raise OptionError(f"--init {self.init} is no model file, and not one of {', '.join(START_NAMES)}.")

    def for_kind(self, kind: Kind) -> "Options":
        preset = {name: value for name, value in grammar("presets")[kind].items() if getattr(self, name) is None}
        return replace(self, kind=kind, **preset)


def _check_list(name: str, values: Sequence[object]) -> None:
    if isinstance(values, str | os.PathLike):
        raise OptionError(f"{name} takes a list of strings. Write {name}=[{values!r}].")


def check_choice(flag: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise OptionError(f"--{flag} cannot be {value!r}. Choose from {', '.join(choices)}.")


def check_range(flag: str, value: float | None, least: float, most: float = math.inf) -> None:
    if value is not None and not (least <= value <= most and math.isfinite(value)):
        allowed = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise OptionError(f"--{flag} cannot be {value}. Give a number {allowed}.")
