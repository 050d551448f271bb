"""What every method is given, and what it gives back."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from fstdecipher.arrays import Floats, Ints
from fstdecipher.channel.constraints import Constraints
from fstdecipher.channel.starts import STARTS, shaken, start_weights
from fstdecipher.channel.table import Channel
from fstdecipher.engines.choice import engine_named
from fstdecipher.engines.interface import Engine
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.marginals import PairModel
from fstdecipher.options import Options
from fstdecipher.progress import interrupted, log
from fstdecipher.text.symbols import FIRST, Text


@dataclass(frozen=True)
class Stage:
    """One step of training, as it ended. The likelihood is in nats per symbol, of the stage's own model."""

    name: str
    codes: int
    words: int
    free_parameters: int
    fixed_arcs: int
    iterations: int
    log_likelihood: float
    seconds: float

    def __str__(self) -> str:
        return (
            f"{self.name}: {self.codes:,} x {self.words:,} symbols, {self.free_parameters:,} free parameters, "
            f"{self.fixed_arcs:,} fixed arcs, {self.iterations} iterations, "
            f"log likelihood {self.log_likelihood:.4f}, {self.seconds:.1f} s"
        )


Verdict = Literal["solved", "partial", "unsolved"]


class Judgement(NamedTuple):
    """How far a key can be trusted. The arrays have a row for each code."""

    confidence: Floats
    rivals: Ints
    rival_probs: Floats
    verdict: Verdict
    reason: str


class Outcome(NamedTuple):
    channel: Channel
    keys: list[Ints]
    """Each code's word under the best key, and under any others that read differently."""
    judgement: Judgement


@dataclass
class Problem:
    lm: NgramModel
    cipher: Text
    options: Options
    known: Constraints
    earlier_key: Ints | None = None
    """Each code's word, or FREE, in the model that --init names."""
    corpus: Text | None = None
    """The text that the model was counted from, in the model's numbers."""
    stages: list[Stage] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)

    @cached_property
    def engine(self) -> Engine:
        return engine_named(self.options.engine)

    @cached_property
    def pair_model(self) -> PairModel:
        return PairModel.of(self.lm)

    @property
    def must_stop(self) -> bool:
        limit = math.inf if self.options.time_limit is None else self.options.time_limit
        return interrupted.is_set() or time.monotonic() - self.started > limit

    def starts(
        self, count: int, source: PairModel, pairs: sparse.csr_array, codes: Ints, words: Ints, vocabulary: Ints
    ) -> Iterator[Floats]:
        """`count` tables of weights for `codes` and `words`. Word w of `source` is vocabulary[w] in the model."""
        init = self.options.init
        weights = start_weights(init if init in STARTS else "frequency", source, pairs, codes, words)
        if self.earlier_key is not None:
            weights[self.earlier_key[codes, None] == vocabulary[words]] = len(codes)
        for restart in range(count):
            plain = restart == 0 and init != "random"
            yield weights if plain else shaken(weights, np.random.default_rng([self.options.seed, restart]))

    def report(
        self, name: str, channel: Channel, fixed_arcs: int, iterations: int, log_likelihood: float, began: float
    ) -> None:
        """Record a stage that began at that time of the monotonic clock."""
        codes, words = (size - FIRST for size in channel.shape)
        free = int(channel.starts[-1] - channel.starts[FIRST]) - fixed_arcs
        per_symbol = log_likelihood / (len(self.cipher.tokens) - 1)
        self.stages.append(
            Stage(name, codes, words, free, fixed_arcs, iterations, per_symbol, time.monotonic() - began)
        )
        log.info("%s", self.stages[-1])
