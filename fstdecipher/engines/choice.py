"""The engines by name."""

from fstdecipher.engines.beam import best_translations
from fstdecipher.engines.edits import count_paired, count_unpaired
from fstdecipher.engines.interface import Engine
from fstdecipher.engines.lines import LineCounter
from fstdecipher.engines.pairs import PairCounter
from fstdecipher.engines.viterbi import best_paths


def engine_named(name: str) -> Engine:
    if name == "wfst":
        from fstdecipher.engines.literal import ENGINE  # pynini is slow to import

        return ENGINE
    return Engine(LineCounter, PairCounter, best_paths, count_unpaired, count_paired, best_translations)
