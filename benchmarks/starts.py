"""How EM should start: accuracy on the 200 commonest codes after EM's stages, before any refinement."""

import argparse
import logging
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import fstdecipher
from benchmarks.speeches import passage
from fstdecipher.channel.constraints import FREE, Constraints
from fstdecipher.lm import builtin
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.marginals import PairModel
from fstdecipher.text.symbols import FIRST, Text
from fstdecipher.training.iterative import iterative_em
from fstdecipher.training.problem import Problem

STARTS = {
    "uniform": {"init": "uniform"},
    "random": {"init": "random", "restarts": 1},
    "random, best of 8": {"init": "random", "restarts": 8},
    "frequency": {"init": "frequency"},
    "context": {"init": "context"},
    "earlier model": {"init": "frequency"},
}
LENGTHS, SEEDS, TOP = [1000, 4000, 20_000], 4, 200


def read(lm: NgramModel, pairs: PairModel, text: Text, earlier: dict[str, int] | None, **settings) -> np.ndarray:
    """The key of the commonest codes. The text stands for its own cipher: training sees only symbol numbers."""
    options = fstdecipher.Options(**settings).for_kind("word")
    start = np.array([earlier.get(code, FREE) for code in text.symbols]) if earlier else None
    problem = Problem(lm, text, options, Constraints.none(len(text.symbols), len(lm.words)), start)
    problem.pair_model = pairs
    fit = iterative_em(problem, TOP, fix=False).likely_arcs()
    return fit.channel.best_words(fit.counts)


def measure(lm: NgramModel, lines: list[str]) -> np.ndarray:
    """Shape (starts, lengths, seeds). The earlier model is of 20,000 other tokens under the same key."""
    pairs, table = PairModel.of(lm), np.zeros((len(STARTS), len(LENGTHS), SEEDS))
    other = Text.from_lines(map(str.split, passage(lines, 20_000, len(lines) - 4000).splitlines()))
    earlier = dict(zip(other.symbols[FIRST:], read(lm, pairs, other, None)[FIRST:].tolist(), strict=False))
    for (row, column, seed), _ in np.ndenumerate(table):
        name, settings = list(STARTS.items())[row]
        text = Text.from_lines(map(str.split, passage(lines, LENGTHS[column], 5000 * seed).splitlines()))
        key = read(lm, pairs, text, earlier if name == "earlier model" else None, seed=seed, **settings)
        right = [lm.words[word] == code for word, code in zip(key, text.symbols, strict=False)]
        table[row, column, seed] = 100 * np.average(right[FIRST:], weights=text.counts[FIRST : len(key)])
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the benchmark folder")
    parser.add_argument("--plot", type=Path, default=Path("docs/starts.png"))
    arguments = parser.parse_args()
    logging.disable()
    chat = arguments.data / "word/chat"
    lines = (chat / "plain.txt").read_text().splitlines()
    models = {
        "same domain": fstdecipher.build_lm(chat / "english.txt.gz")._ngrams,
        "built-in English": builtin.english(),
    }
    tables = {name: measure(lm, lines) for name, lm in models.items()}

    print("| Start |", " | ".join(f"{name}, {length:,}" for name in tables for length in LENGTHS), "| Mean |")
    print("|---" * (2 + len(tables) * len(LENGTHS)) + "|")
    for start, row in zip(STARTS, np.hstack(list(tables.values())), strict=True):
        print(
            f"| {start} |",
            " | ".join(f"{seeds.mean():.1f} ± {seeds.std():.1f}" for seeds in row),
            f"| {row.mean():.1f} |",
        )

    figure, axes = plt.subplots(1, len(tables), figsize=(9, 3.6), sharey=True, layout="constrained")
    for axis, (name, table) in zip(axes, tables.items(), strict=True):
        for start, row in zip(STARTS, table, strict=True):
            axis.plot(LENGTHS, row.mean(axis=1), marker="o", label=start)
        axis.set(title=name, xscale="log", xlabel="cipher tokens")
        axis.set_xticks(LENGTHS, [f"{length:,}" for length in LENGTHS])
    axes[0].set_ylabel(f"% right, top {TOP} codes")
    axes[0].legend(frameon=False)
    figure.savefig(arguments.plot, dpi=90)


if __name__ == "__main__":
    main()
