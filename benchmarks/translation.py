"""Translation: the methods beside their baselines, the worth of pairs and of a dictionary, and other directions.

With --dev the test sentences are the last thousand pairs, which are then left out of all training. Tune on those.
"""

import argparse
import gzip
import logging
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import fstdecipher
from benchmarks.speeches import stream
from fstdecipher import Model, Options

DEV_PAIRS = 1000


@dataclass(frozen=True)
class Task:
    foreign: str
    english: str
    pairs: list[tuple[str, ...]]
    test: list[tuple[str, ...]]

    @classmethod
    def read(cls, folder: Path, dev: bool) -> "Task":
        def text(name: str) -> str:
            return (gzip.open if name.endswith(".gz") else open)(folder / name, "rt", encoding="utf-8").read()

        pairs = [tuple(line.split("\t")) for line in text("pairs.tsv.gz").splitlines()]
        test = list(zip(text("test.spanish.txt").splitlines(), text("test.english.txt").splitlines(), strict=True))
        task = cls(text("spanish.txt"), text("english.txt.gz"), pairs, test)
        return task.holding_out(pairs[-DEV_PAIRS:]) if dev else task

    def holding_out(self, test: list[tuple[str, ...]]) -> "Task":
        """The pairs' foreign sides are in the unpaired text too, and a model reads its own sentences differently."""
        held = {foreign for foreign, _ in test}
        foreign = "".join(f"{line}\n" for line in self.foreign.splitlines() if line not in held)
        return Task(foreign, self.english, [pair for pair in self.pairs if pair[0] not in held], test)

    def reversed(self) -> "Task":
        return Task(self.english, self.foreign, [pair[::-1] for pair in self.pairs], [p[::-1] for p in self.test])

    def disguised(self) -> "Task":
        """With the foreign side in another script, so that no word or mark looks like an English one."""
        table = {code: 0x410 + code - 97 for code in range(97, 123)} | {ord("."): "።", ord("?"): "፧", ord(","): "፣"}
        pairs, test = ([(a.translate(table), b) for a, b in rows] for rows in (self.pairs, self.test))
        return Task(self.foreign.translate(table), self.english, pairs, test)

    def train(self, *, unpaired: bool = True, pairs: int = 0, **settings) -> Model:
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.writelines(f"{foreign}\t{english}\n" for foreign, english in self.pairs[:pairs])
            file.flush()
            beside = [file.name] * (unpaired and pairs > 0)
            options = Options(kind="translation", parallel=not unpaired, pairs=beside, **settings)
            source = stream(self.foreign) if unpaired else file.name
            return fstdecipher.train(source, corpus=stream(self.english), options=options)

    def translate(self, model: Model) -> str:
        return fstdecipher.decode(model, stream("".join(f"{foreign}\n" for foreign, _ in self.test))).plaintext

    def word_for_word(self, model: Model | None) -> str:
        meanings = {entry.code: entry.plain for entry in model.key} if model else {}
        return "".join(" ".join(meanings.get(w, w) for w in foreign.split()) + "\n" for foreign, _ in self.test)

    def bleu(self, reading: str) -> str:
        reference = "".join(f"{english}\n" for _, english in self.test)
        return f"{fstdecipher.score(stream(reading), stream(reference)).bleu:.1f}"

    def row(self, name: str, **settings) -> Model:
        began = time.perf_counter()
        model = self.train(**settings)
        print(f"| {name} | {self.bleu(self.translate(model))} | {time.perf_counter() - began:.0f} |", flush=True)
        return model


def methods(task: Task) -> None:
    print(f"| Copying the input | {task.bleu(task.word_for_word(None))} | |")
    task.row("--method em", method="em")
    task.row("--method iterative", method="iterative")
    model = task.row("The default method")
    print(f"| Its lexicon, word for word | {task.bleu(task.word_for_word(model))} | |")
    samples = list(zip(task.test, task.translate(model).splitlines(), strict=True))[:: len(task.test) // 12]
    task.row("--parallel --method em", unpaired=False, pairs=len(task.pairs), method="em")
    task.row("--parallel", unpaired=False, pairs=len(task.pairs))
    for (foreign, english), reading in samples:
        print(f"| {foreign} | {reading} | {english} |")


def pairs(task: Task) -> None:
    for count in (30, 100, 200, 300, 1000, 3000):
        task.row(f"{count:,} pairs", unpaired=False, pairs=count)


def extras(task: Task) -> None:
    """The dictionary is the parallel lexicon's best meaning for each of the 100 commonest words."""
    lexicon = {entry.code: entry.plain for entry in task.train(unpaired=False, pairs=len(task.pairs)).key}
    commonest = [word for word, _ in Counter(task.foreign.split()).most_common() if word.isalpha() and word in lexicon]
    task.row("With a dictionary of 100 words", key={word: lexicon[word] for word in commonest[:100]})
    task.row("With 300 pairs", pairs=300)
    task.disguised().row("In another script")
    task.reversed().row("From English to Spanish")


def main() -> None:
    tables = {table.__name__: table for table in (methods, pairs, extras)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=tables)
    parser.add_argument("task", choices=["short", "open"])
    parser.add_argument("--data", type=Path, required=True, help="the benchmark folder")
    parser.add_argument("--dev", action="store_true")
    arguments = parser.parse_args()
    logging.disable()
    print("| | BLEU | Seconds |\n|---|---|---|")
    tables[arguments.what](Task.read(arguments.data / "translation" / arguments.task, arguments.dev))


if __name__ == "__main__":
    main()
