"""Encipher some speeches word by word, and read them back with a model of other speeches."""

import subprocess
import sys
from pathlib import Path

from benchmarks.speeches import sentences

FOLDER = Path("build/demo")


def run(command: str) -> None:
    print(f"\n$ fstdecipher {command}", flush=True)
    subprocess.run([sys.executable, "-m", "fstdecipher", *command.split()], cwd=FOLDER, check=True)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for part, name in [("plain", "plain.txt"), ("corpus", "english.txt")]:
        (FOLDER / name).write_text("\n".join(sentences(part)) + "\n", encoding="utf-8")
    run("encipher plain.txt -o cipher.txt")
    run("solve cipher.txt --corpus english.txt -o reading.txt")

    texts = (
        (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines() for name in ("cipher", "reading", "plain")
    )
    short = [lines for lines in zip(*texts, strict=True) if 7 <= len(lines[0].split()) <= 10]
    for lines in short[:: len(short) // 5][:5]:
        columns = list(zip(*map(str.split, lines), strict=True))
        print()
        for row, label in enumerate(["cipher", "reading", "truth"]):
            print(f"{label:>8}  " + " ".join(column[row].ljust(max(map(len, column))) for column in columns))
    run("score reading.txt plain.txt")
    print(f"\nThe files are in {FOLDER}.")


if __name__ == "__main__":
    main()
