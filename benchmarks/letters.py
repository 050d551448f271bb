"""Letter ciphers: accuracy on short ones beside subbreaker, and how often the verdict is wrong."""

import argparse
import logging
import time
from collections import Counter, defaultdict
from importlib.resources import files
from pathlib import Path

import numpy as np

import fstdecipher
from benchmarks.cases import letter_trials
from benchmarks.speeches import stream


def short_ciphers(data: Path, rows: int | None) -> None:
    from subbreaker.breaker import Breaker

    with (files("subbreaker") / "quadgram/EN.json").open() as quadgrams:
        breaker = Breaker(quadgrams)
    solvers = [
        lambda cipher: fstdecipher.solve(stream(cipher), options=fstdecipher.Options(kind="letter")).plaintext,
        lambda cipher: breaker.break_cipher(cipher).plaintext,
    ]
    print("| Ciphers | fstdecipher | Seconds each | subbreaker | Seconds each |\n|---|---|---|---|---|")
    for table in sorted((data / "letter/short").glob("*.tsv"), key=lambda path: (len(path.stem.split("-")[0]), path)):
        pairs, cells = [row.split("\t") for row in table.read_text().splitlines()[:rows]], [table.stem]
        for solve in solvers:
            began = time.perf_counter()
            scores = [fstdecipher.score(stream(solve(cipher)), stream(plain), unit="letter") for cipher, plain in pairs]
            cells.append(f"{np.mean([score.token_accuracy for score in scores]):.1f}")
            cells.append(f"{(time.perf_counter() - began) / len(pairs):.1f}")
        print("|", " | ".join(cells), "|", flush=True)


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
    parser.add_argument("--count", type=int, help="ciphers in each table")
    arguments = parser.parse_args()
    logging.disable()
    if arguments.what == "verdicts":
        verdicts(arguments.count or 320)
    else:
        short_ciphers(arguments.data or parser.error("short needs --data"), arguments.count)


if __name__ == "__main__":
    main()
