"""Word ciphers: the methods side by side, accuracy against length, homophones, and a historical code."""

import argparse
import io
import json
import logging
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import fstdecipher
from benchmarks.cases import attempt
from benchmarks.speeches import passage, stream

TASKS = {
    "tiny": ("tiny", "tiny"),
    "chat-short": ("chat-short", "chat"),
    "chat": ("chat", "chat"),
    "novels": ("novels", "novels"),
    "chat-builtin": ("chat", None),
}
# Plain EM on chat-short has 40 million parameters, so it gets few iterations; the longer tasks are past its limit.
RUNS = [
    *((task, "refine") for task in TASKS),
    *((task, "iterative") for task in ("tiny", "chat-short", "chat")),
    ("tiny", "em"),
    ("chat-short", "em --iterations 15"),
]


def methods(data: Path) -> None:
    print("| Task | Method | Tokens right | Seconds | MB | Expected right | Marked 0.9 or more | Of those, right |")
    print("|---|---|---|---|---|---|---|---|")
    for task, method in RUNS:
        cipher, corpus = (data / str(name) for name in TASKS[task])
        language = ["--corpus", corpus / "english.txt.gz"] if TASKS[task][1] else []
        command = [sys.executable, "-m", "fstdecipher", "solve", cipher / "cipher.txt", "-q", "--json", *language]
        with tempfile.TemporaryFile() as output:
            began = time.perf_counter()
            process = subprocess.Popen(
                [*command, "--method", *method.split()], stdout=output, stderr=subprocess.DEVNULL
            )
            usage, seconds = os.wait4(process.pid, 0)[2], time.perf_counter() - began
            output.seek(0)
            result = json.load(output)
        confidence = {entry["code"]: entry["confidence"] for entry in result["key"]}
        confidences = np.array([confidence[code] for code in (cipher / "cipher.txt").read_text().split()])
        right = np.array(result["plaintext"].split()) == np.array((cipher / "plain.txt").read_text().split())
        sure = confidences >= 0.9
        figures = (
            f"{100 * right.mean():.1f} | {seconds:.0f} | {usage.ru_maxrss // 1024} | {100 * confidences.mean():.0f}"
        )
        print(
            f"| {task} | {method} | {figures} | {100 * sure.mean():.0f} | {100 * right[sure].mean():.1f} |", flush=True
        )


def lengths(data: Path) -> None:
    lines, lm = (data / "chat/plain.txt").read_text().splitlines(), fstdecipher.build_lm(data / "chat/english.txt.gz")
    print("| Tokens | Codes for a common word | Same domain | Built-in English |\n|---|---|---|---|")
    for length, homophones in [(500, 1), (2000, 1), (8000, 1), (50_000, 1), (50_000, 3)]:
        made = fstdecipher.encipher(stream(passage(lines, length)), homophones=homophones)
        trials = [attempt(made.cipher, made.key, lm=model) for model in (lm, None)]
        cells = [f"{trial.accuracy:.1f}, {trial.solution.verdict}" for trial in trials]
        print(f"| {length:,} | {homophones} |", " | ".join(cells), "|", flush=True)


def wilkinson(data: Path) -> None:
    """A suffix such as +ing is written in clear after its code, so only the code itself is scored."""
    rows = [row.split("\t") for row in (data / "wilkinson/aligned.tsv").read_text().splitlines()]
    truth = {code: word for code, word in rows if word != "?" and "+" not in code and " " not in word}
    cipher = (data / "wilkinson/cipher.txt").read_text()
    print("| Half of the key | Tokens given | Of the other tokens, right | Verdict |\n|---|---|---|---|")
    by_count = sorted(truth, key=lambda code: -cipher.split().count(code))
    halves = {f"at random, seed {seed}": random.Random(seed).sample(by_count, len(truth) // 2) for seed in range(2)}
    for name, codes in (halves | {"the commonest codes": by_count[: len(truth) // 2]}).items():
        options = fstdecipher.Options(key={code: truth[code] for code in codes})
        solution = fstdecipher.solve(io.StringIO(cipher), options=options)
        hidden = [entry for entry in solution.key if not entry.given and entry.code in truth]
        given = sum(entry.count for entry in solution.key if entry.code in codes)
        right = sum(entry.count for entry in hidden if entry.plain == truth[entry.code])
        print(
            f"| {name} | {given} | {right} of {sum(entry.count for entry in hidden)} | {solution.verdict} |", flush=True
        )


def main() -> None:
    tables = {table.__name__: table for table in (methods, lengths, wilkinson)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=tables)
    parser.add_argument("--data", type=Path, required=True, help="the benchmark folder")
    arguments = parser.parse_args()
    logging.disable()
    tables[arguments.what](arguments.data / "word")


if __name__ == "__main__":
    main()
