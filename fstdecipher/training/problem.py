"""What every method is given, and what it gives back."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from fstdecipher.arrays import Bools, Floats, Ints
from fstdecipher.channel.constraints import FREE, Constraints
from fstdecipher.channel.starts import STARTS, shaken, start_weights
from fstdecipher.channel.table import Channel
from fstdecipher.engines.choice import engine_named
from fstdecipher.engines.interface import Engine
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.marginals import PairModel, word_frequencies
from fstdecipher.options import Options
from fstdecipher.progress import interrupted, log
from fstdecipher.text.symbols import FIRST, Text
from fstdecipher.training.checkpoint import Checkpoint

_SHOWN = 0.005  # the least P(word | code) of an arc that a snapshot keeps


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


class Snapshot(NamedTuple):
    """The channel as a stage left it, without its least likely arcs."""

    channel: Channel
    fixed: Bools
    """Which codes had their word fixed."""


@dataclass(frozen=True)
class Deadline:
    at: float = math.inf
    """By the wall clock, which a cluster's workers share."""

    def __call__(self) -> bool:
        return interrupted.is_set() or time.time() > self.at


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
    deadline: Deadline = field(default_factory=Deadline)
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    stages: list[Stage] = field(default_factory=list)
    snapshots: list[Snapshot] = field(default_factory=list)

    @cached_property
    def engine(self) -> Engine:
        return engine_named(self.options.engine)

    @cached_property
    def pair_model(self) -> PairModel:
        return PairModel.of(self.lm)

    @property
    def must_stop(self) -> bool:
        return self.deadline()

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
        self,
        name: str,
        channel: Channel,
        iterations: int,
        log_likelihood: float,
        began: float,
        known: Constraints | None = None,
        vocabulary: Ints | None = None,
    ) -> None:
        """Record a stage that began at that time of the monotonic clock. Its word w is vocabulary[w] in the model."""
        codes, words = (size - FIRST for size in channel.shape)
        fixed = (known or self.known).word_of[: FIRST + codes] != FREE
        fixed_arcs = int(fixed[FIRST:].sum())
        free = int(channel.starts[-1] - channel.starts[FIRST]) - fixed_arcs
        per_symbol = log_likelihood / (len(self.cipher.tokens) - 1)
        self.stages.append(
            Stage(name, codes, words, free, fixed_arcs, iterations, per_symbol, time.monotonic() - began)
        )
        log.info("%s", self.stages[-1])
        if vocabulary is not None:
            channel = replace(channel, words=vocabulary[channel.words], word_count=len(self.lm.words))
        posteriors = channel.posteriors(channel.probs * word_frequencies(self.lm)[channel.words])
        self.snapshots.append(Snapshot(channel.keeping(posteriors >= _SHOWN), fixed))
