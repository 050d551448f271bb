"""What training asks of an engine."""

from collections.abc import Callable
from typing import NamedTuple

from scipy import sparse

from fstdecipher.arrays import Floats, Ints
from fstdecipher.channel.edits import Edits
from fstdecipher.channel.phrases import Phrases
from fstdecipher.channel.table import Channel
from fstdecipher.engines.beam import Paths
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.marginals import PairModel
from fstdecipher.text.bitext import Bitext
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
    unpaired_edits: Callable[[Floats, Text, Edits], tuple[Edits, float]]
    """The edit cascade's expected counts and log likelihood, under a table of P(word | the word before)."""
    paired_edits: Callable[[Bitext, Edits], tuple[Edits, float]]
    """The same, where each line's English is known."""
    best_translations: Callable[[NgramModel, Phrases, Text, int], Paths]
    """Up to so many paths for each line, with different English."""
    check_fit: Callable[[NgramModel, Text], None] = lambda lm, cipher: None
    """Refuses, before any training, a cipher that the engine could not decode."""
