"""Time exact bigram EM in both engines and in OpenGrm BaumWelch, and check that all learn the same channel."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import numpy as np
import pynini

from benchmarks.speeches import sentences
from fstdecipher.channel.constraints import Constraints
from fstdecipher.channel.table import Channel
from fstdecipher.engines.choice import engine_named
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.kneser_ney import estimate
from fstdecipher.text.corpus import read_corpus
from fstdecipher.text.symbols import FIRST, Text
from fstdecipher.wfst.cascade import bare_fst
from fstdecipher.wfst.export import as_far
from fstdecipher.wfst.flat import read_arcs
from fstdecipher.wfst.machine import names_of
from fstdecipher.wfst.machines import backoff_acceptor, channel_transducer, explicit_lm_acceptor, line_machine

AGREEMENT = 1e-3


def small_task(data: Path | None) -> tuple[Text, Text]:
    """A corpus and a cipher of 150 types: word/tiny, or else speeches with all rarer words left out."""
    if data:
        return read_corpus(data / "word/tiny/english.txt.gz"), read_corpus(data / "word/tiny/cipher.txt")
    common = dict(Counter(" ".join(sentences("corpus")).split()).most_common(150))
    corpus, plain = (
        [[w for w in line.split() if w in common][:6] for line in sentences(part)] for part in ("corpus", "plain")
    )
    return Text.from_lines(corpus[:5500]), Text.from_lines(plain[:2000])


def random_start(lm: NgramModel, cipher: Text) -> Channel:
    known = Constraints.none(len(cipher.symbols), len(lm.words))
    weights = np.random.default_rng(0).uniform(0.5, 1.5, np.subtract(known.word_of.shape + known.taken.shape, 1))
    weights[0] = weights[:, 0] = 0  # UNKNOWN takes no part
    return known.channel(weights)


def interpolated_acceptor(lm: NgramModel) -> pynini.Fst:
    """BaumWelch reads back-off as a plain epsilon. With only the discounted mass on bigram arcs, its sums are exact."""
    probs, bigrams = np.exp(lm.log_prob, dtype=float), lm.levels[1]
    probs[bigrams] -= np.exp(lm.log_backoff[lm.history[bigrams]]) * probs[lm.word[bigrams]]
    return bare_fst(backoff_acceptor(replace(lm, log_prob=np.log(probs)))).arcsort()


def train_ours(engine: str, lm: NgramModel, cipher: Text, channel: Channel, iterations: int) -> np.ndarray:
    count = engine_named(engine).line_counter(lm, cipher)
    for _ in range(iterations):
        channel = channel.reweighted(count(channel).counts)
    return channel.dense()[FIRST:, FIRST:]


def train_baumwelch(lm: pynini.Fst, cipher: Text, start: Channel, iterations: int) -> tuple[np.ndarray, float]:
    """The channel, and the seconds that the program ran. With standard arcs it would do Viterbi training."""
    with tempfile.TemporaryDirectory() as folder:
        pynini.arcmap(lm, map_type="to_log").write(f"{folder}/lm.fst")
        channel_transducer(start, "log").arcsort().write(f"{folder}/start.fst")
        lines = map(line_machine, cipher.lines(), repeat(names_of(cipher.symbols)))
        Path(folder, "cipher.far").write_bytes(as_far(lines, "log"))
        flags = f"--alpha=0 --batch_size=0 --delta=0 --max_iters={iterations} lm.fst cipher.far start.fst out.fst"
        began = time.perf_counter()
        subprocess.run(["baumwelchtrain", *flags.split()], cwd=folder, check=True, capture_output=True)
        seconds = time.perf_counter() - began
        arcs = read_arcs(pynini.Fst.read(f"{folder}/out.fst").set_input_symbols(None).set_output_symbols(None))
    table = np.zeros(start.shape)
    table[arcs.output, arcs.input] = np.exp(-arcs.weight)
    return table[FIRST:, FIRST:], seconds


def timed(engine: str, lm: NgramModel, cipher: Text, start: Channel, iterations: int) -> tuple[np.ndarray, float]:
    began = time.perf_counter()
    return train_ours(engine, lm, cipher, start, iterations), time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the benchmark folder; without it, speeches stand in")
    parser.add_argument("--lines", type=int, default=2000, help="use only this many cipher lines")
    parser.add_argument("--iterations", type=int, default=1)
    arguments = parser.parse_args()
    if not shutil.which("baumwelchtrain"):
        sys.exit("baumwelchtrain is not on PATH. Install conda-forge's baumwelch, or run `make bench`.")
    corpus, cipher = small_task(arguments.data)
    cipher = Text.from_tokens(cipher.symbols, cipher.tokens[: cipher.boundaries[: arguments.lines + 1][-1] + 1])
    lm = estimate(corpus, 2, "word")
    work = cipher, random_start(lm, cipher), arguments.iterations

    train_ours("fast", lm, *work)  # compiles the kernels, or loads them
    dense = explicit_lm_acceptor(lm, np.arange(FIRST, len(lm.words)), "standard").arcsort()
    results = {
        "fast engine (median of 21)": sorted((timed("fast", lm, *work) for _ in range(21)), key=lambda run: run[1])[10],
        "wfst engine": timed("wfst", lm, *work),
        "BaumWelch, dense LM": train_baumwelch(dense, *work),
        "BaumWelch, interpolated LM": train_baumwelch(interpolated_acceptor(lm), *work),
    }
    print(
        f"{cipher.length:,} tokens, {cipher.types} x {len(lm.words) - FIRST} types, {arguments.iterations} iterations"
    )
    print("| | Seconds | Tokens a second | The fast engine is faster by | Largest difference in P(code given word) |")
    print("|---|---|---|---|---|")
    ours, our_seconds = next(iter(results.values()))
    differences = [np.abs(table - ours).max() for table, _ in results.values()]
    for (name, (_, seconds)), difference in zip(results.items(), differences, strict=True):
        rate = cipher.length * arguments.iterations / seconds
        print(f"| {name} | {seconds:.3f} | {rate:,.0f} | {seconds / our_seconds:,.0f} | {difference:.0e} |")
    if max(differences) > AGREEMENT:
        sys.exit("The channels differ.")


if __name__ == "__main__":
    main()
