"""What training asks of an engine."""

from collections.abc import Callable
from typing import NamedTuple

from scipy import sparse

from fstdecipher.arrays import Floats, Ints
from fstdecipher.channel.table import Channel
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.marginals import PairModel
from fstdecipher.text.symbols import Text


class Expectation(NamedTuple):
    counts: Floats
    """How often each arc of the channel is expected to be used."""
    log_likelihood: float


Counter = Callable[[Channel], Expectation]
"""EM's E-step, for one language model and one cipher."""


class Engine(NamedTuple):
    line_counter: Callable[[NgramModel, Text], Counter]
    """Sums over all plaintexts of each whole line."""
    pair_counter: Callable[[PairModel, sparse.csr_array], Counter]
    """Sums over all plaintexts of each pair of neighbours, from the cipher's bigram counts."""
    best_paths: Callable[[NgramModel, Channel, Text, float], Ints]
    """The word at each cipher position that maximises P(words) * P(cipher | words) ** exponent."""
    check_fit: Callable[[NgramModel, Text], None] = lambda lm, cipher: None
    """Refuses, before any training, a cipher that the engine could not decode."""
