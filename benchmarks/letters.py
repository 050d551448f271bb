"""Letter ciphers: accuracy on short ones beside subbreaker, and how often the verdict is wrong."""

import argparse
import logging
from collections import Counter, defaultdict
from importlib.resources import files
from pathlib import Path

import numpy as np

import fstdecipher
from benchmarks.cases import letter_trials
from benchmarks.speeches import stream


def short_ciphers(data: Path, shared_rows: int) -> None:
    """subbreaker can take a minute on one cipher, so it gets only the first rows, and 1,000 rounds."""
    from subbreaker.breaker import Breaker

    with (files("subbreaker") / "quadgram/EN.json").open() as quadgrams:
        breaker = Breaker(quadgrams)
    options = fstdecipher.Options(kind="letter")
    print(f"| Ciphers | fstdecipher, all | fstdecipher, first {shared_rows} | subbreaker, first {shared_rows} |")
    print("|---|---|---|---|")
    for table in sorted((data / "letter/short").glob("*.tsv"), key=lambda path: (len(path.stem.split("-")[0]), path)):
        pairs = [row.split("\t") for row in table.read_text().splitlines()]
        ours = [
            accuracy(fstdecipher.solve(stream(cipher), options=options).plaintext, plain) for cipher, plain in pairs
        ]
        theirs = [
            accuracy(breaker.break_cipher(cipher, 1000).plaintext, plain) for cipher, plain in pairs[:shared_rows]
        ]
        cells = (f"{np.mean(scores):.1f}" for scores in (ours, ours[:shared_rows], theirs))
        print(f"| {table.stem} |", " | ".join(cells), "|", flush=True)


def accuracy(reading: str, plain: str) -> float:
    return fstdecipher.score(stream(reading), stream(plain), unit="letter").token_accuracy


def verdicts(count: int) -> None:
    tally, sure, sure_and_right = defaultdict(Counter), 0, 0
    for family, trial in letter_trials(count, seed=2):
        tally[family][trial.solution.verdict, trial.accuracy >= 90] += 1
        sure += trial.counts @ (trial.confidences >= 0.9)
        sure_and_right += trial.counts @ ((trial.confidences >= 0.9) & trial.right)
    print("| Ciphers | `solved` | `partial` | `unsolved` |\n|---|---|---|---|")
    for family, counts in [*tally.items(), ("all", sum(tally.values(), Counter()))]:
        cells = [f"{counts[verdict, True]} / {counts[verdict, False]}" for verdict in ("solved", "partial", "unsolved")]
        print(f"| {family} |", " | ".join(cells), "|")
    print(f"Each cell is right / wrong. Of the letters marked 0.9 or more, {sure_and_right / sure:.1%} are right.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["short", "verdicts"])
    parser.add_argument("--data", type=Path, help="the benchmark folder, which `short` needs")
    parser.add_argument("--count", type=int, help="how many ciphers to generate, or to give subbreaker")
    arguments = parser.parse_args()
    logging.disable()
    if arguments.what == "verdicts":
        verdicts(arguments.count or 240)
    else:
        short_ciphers(arguments.data or parser.error("short needs --data"), arguments.count or 10)


if __name__ == "__main__":
    main()
