"""The rounds of refinement: settle, anneal, and settle again."""

import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Bools, Ints
from fstdecipher.channel.constraints import Constraints
from fstdecipher.channel.table import Channel
from fstdecipher.text.symbols import UNKNOWN
from fstdecipher.training.homophones import Neighbours
from fstdecipher.training.problem import Problem
from fstdecipher.training.refine import Memory, Refiner

_ANNEALED_CODES = 2500
_HEAT = 3.0  # times the root of a code's count
_MELTED = 0.02  # nats a token


class _State(NamedTuple):
    key: Ints
    may_share: Bools
    memory: Memory
    rounds: int


@dataclass
class KeyRefinement:
    problem: Problem
    refiner: Refiner
    neighbours: Neighbours
    known: Constraints
    may_share: Bools

    def run(self, key: Ints) -> Ints:
        began, cipher = time.monotonic(), self.problem.cipher
        # While most rare codes are unread, contexts are lopsided, so the commonest codes wait a round.
        key = self._round(key, held=np.flatnonzero(key[:100] != UNKNOWN), memory=0)
        settled = self._stage("Refinement", self._round(key, memory=0), [0.0] * 2, began)
        if self.problem.must_stop:
            return settled

        # Across domains wrong words prop each other up, as "i" for "we" with "my" for "our", and no one change helps.
        cooling = np.linspace(_HEAT, 0, 20 if cipher.length < 100_000 else 10, endpoint=False).tolist()
        annealed = self._stage("Annealing", settled, cooling + [0.0] * 4, time.monotonic())
        melted = self._log_likelihood(annealed) < self._log_likelihood(settled) - _MELTED * cipher.length
        return settled if melted else annealed

    def _stage(self, name: str, key: Ints, heats: list[float], began: float) -> Ints:
        rare, refiner = np.arange(_ANNEALED_CODES, len(key)), self.refiner

        def step(state: _State, done: int) -> _State:
            self.may_share, refiner.memory, heat = state.may_share.copy(), state.memory, heats[done]
            key = self._round(state.key, held=rare if heat else None, heat=heat, seed=done)
            return _State(key, self.may_share, refiner.memory, done + 1)

        start = _State(key, self.may_share, refiner.memory, 0)
        key, may_share, refiner.memory, rounds = self.problem.checkpoint.loop(name, start, step, len(heats))
        self.may_share = may_share
        self.problem.report(name, self._channel(key), rounds, self._log_likelihood(key), began)
        return key

    def _round(self, key: Ints, held: Ints | None = None, memory: float = 0.5, heat: float = 0, seed: int = 0) -> Ints:
        """Give each code that is not held its best word, or with `heat` one drawn at random."""
        known, may_share = self.known, self.may_share.copy()
        if held is not None:  # a held common code keeps its word to itself, but a held rare one is only a guess
            known = known.fixing(held, key[held], exclusive=not (heat or may_share.any()))
        if may_share.any():
            may_share[self.neighbours.twins_and_strangers(key)[1]] = False
        if not heat:  # strangers stay apart, unless chance put them together
            self.may_share = may_share
        ranking = self.refiner.rank(key, known, may_share, memory)
        noise = np.random.default_rng([self.problem.options.seed, seed]).gumbel(size=ranking.words.shape)
        scores = ranking.scores + heat * np.sqrt(self.problem.cipher.counts[ranking.codes, None]) * noise
        key = key.copy()
        key[ranking.codes] = ranking.words[np.arange(len(scores)), scores.argmax(axis=1)]
        return key

    def _channel(self, key: Ints) -> Channel:
        return Channel.from_key(key, self.problem.cipher.counts, len(self.problem.lm.words))

    def _log_likelihood(self, key: Ints) -> float:
        lm, cipher = self.problem.lm, self.problem.cipher
        return float(lm.log_probs(key[cipher.tokens]).sum() + cipher.counts @ np.log(self._channel(key).probs))
