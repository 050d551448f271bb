"""The engines by name."""

from fstdecipher.engines.interface import Engine
from fstdecipher.engines.lines import LineCounter
from fstdecipher.engines.pairs import PairCounter
from fstdecipher.engines.viterbi import best_paths


def engine_named(name: str) -> Engine:
    if name == "wfst":
        from fstdecipher.engines.literal import ENGINE  # pynini is slow to import

        return ENGINE
    return Engine(LineCounter, PairCounter, best_paths)
