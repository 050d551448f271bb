"""Time and memory at the usual size and at ten times that, and the three large jobs."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import fstdecipher
from benchmarks.speeches import stream
from fstdecipher.lm.sampling import sample
from fstdecipher.text.corpus import letters_of
from fstdecipher.text.files import read_text

# A child's peak memory starts at its parent's, so a small process stands between.
_MEASURE = "import os, subprocess, sys; _, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0); "
_MEASURE += "print(usage.ru_maxrss); sys.exit(status > 0)"


def row(name: str, command: str, unit: str | None = None) -> None:
    """Runs in the current folder, and scores `reading` against `plain` if there is a unit."""
    began, arguments = time.perf_counter(), [sys.executable, "-m", "fstdecipher", *command.split()]
    kilobytes = int(subprocess.check_output([sys.executable, "-c", _MEASURE, *arguments]))
    seconds = time.perf_counter() - began
    right = f"{fstdecipher.score('reading', 'plain', unit=unit).token_accuracy:.1f}" if unit else ""
    print(f"| {name} | {seconds:.0f} | {kilobytes // 1024:,} | {right} |", flush=True)


def first(lines: list[str], tokens: float) -> str:
    return "".join(lines[: np.searchsorted(np.cumsum([line.count(" ") + 1 for line in lines]), tokens) + 1])


def encipher(text: str, **settings) -> None:
    made = fstdecipher.encipher(stream(text), **settings)
    Path("cipher").write_text(made.cipher)
    Path("plain").write_text(made.plaintext)


def lines_of(path: Path) -> list[str]:
    return read_text(path).splitlines(keepends=True)


def novels(data: Path) -> list[str]:
    return lines_of(data / "word/novels/english.txt.gz")


def words(data: Path) -> None:
    """The English is from the first half of the novels, and the plaintext from the second."""
    lines = novels(data)
    for tokens in (350_000, 3_500_000):
        Path("english").write_text(first(lines, tokens))
        encipher(first(lines[::-1], tokens))
        row(f"Word cipher and English of {tokens:,} tokens each", "solve cipher --corpus english -o reading", "word")


def letters(data: Path) -> None:
    text = " ".join(map(letters_of, first(novels(data), 300_000).split()))
    for kind, lengths in [("letter", (1_000, 10_000, 1_000_000)), ("homophonic", (1_000, 10_000))]:
        for length in lengths:
            encipher(text[:length] if kind == "letter" else text.replace(" ", "")[:length], kind=kind)
            row(f"One line of {length:,} symbols, {kind}", f"solve cipher --kind {kind} -o reading", "letter")


def counting(data: Path) -> None:
    """Text sampled from the novels' trigram model, which keeps bringing new trigrams as real text does."""
    lm = fstdecipher.build_lm(data / "word/novels/english.txt.gz")._ngrams
    spelt = np.array(["\n", "", *(f"{word} " for word in lm.words[2:])], object)
    with Path("english").open("w") as file:
        for part in range(1, 11):
            tokens = sample(lm, 8_000_000, seed=part)
            file.write("".join(spelt[tokens[: np.flatnonzero(tokens)[7_000_000]]]))
            file.flush()
            if part in (1, 10):
                row(f"Trigram model of {7 * part} million tokens", "lm english -o model")


def translation(data: Path) -> None:
    folder = data / "translation/open"
    texts = [lines_of(folder / name) for name in ("spanish.txt", "english.txt.gz")]
    for share in (10, 1):
        for name, lines in zip(("spanish", "english"), texts, strict=True):
            Path(name).write_text("".join(lines[: len(lines) // share]))
        name = f"Translation from {len(texts[0]) // share:,} and {len(texts[1]) // share:,} sentences"
        row(name, "train spanish --kind translation --corpus english -o model")


def main() -> None:
    tables = {table.__name__: table for table in (words, letters, counting, translation)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=tables)
    parser.add_argument("--data", type=Path, required=True, help="the benchmark folder")
    arguments = parser.parse_args()
    data = arguments.data.resolve()
    print("| Job | Seconds | MB | Right |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        tables[arguments.what](data)


if __name__ == "__main__":
    main()
