"""Generated ciphers with known answers, and how a solution fares on them."""

import random
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import fstdecipher
from benchmarks.speeches import sentences, stream
from fstdecipher.text.corpus import letters_of

LETTER_FAMILIES = ["spaced", "unspaced", "homophonic", "spaced", "unspaced", "homophonic", "transposed", "random"]


@dataclass
class Trial:
    solution: fstdecipher.Solution
    right: np.ndarray
    """Whether each entry of the solution's key is right."""
    seconds: float

    @property
    def counts(self) -> np.ndarray:
        return np.array([entry.count for entry in self.solution.key])

    @property
    def confidences(self) -> np.ndarray:
        return np.array([entry.confidence for entry in self.solution.key])

    @property
    def accuracy(self) -> float:
        return 100 * float(np.average(self.right, weights=self.counts))


def attempt(cipher: str, key: dict[str, str], **arguments) -> Trial:
    began = time.perf_counter()
    solution = fstdecipher.solve(stream(cipher), **arguments)
    right = np.array([key.get(entry.code) == entry.plain for entry in solution.key])
    return Trial(solution, right, time.perf_counter() - began)


def letter_trials(count: int, seed: int) -> Iterator[tuple[str, Trial]]:
    """Lengths lie around the limit of what can be solved, where verdicts are hardest."""
    rng, lines = random.Random(seed), sentences("plain", 1790, 2016)
    for number in range(count):
        family = LETTER_FAMILIES[number % len(LETTER_FAMILIES)]
        homophonic = family == "homophonic" or (family in ("transposed", "random") and rng.random() < 0.3)
        shortest, longest = (60, 450) if homophonic else (12, 90) if family == "spaced" else (20, 200)
        length, start = shortest * (longest / shortest) ** rng.random(), rng.randrange(len(lines) - 50)
        words = []
        for word in " ".join(lines[start : start + 50]).split():
            words += [letters_of(word)] * (len("".join(words)) < length)
        text = " ".join(words)
        if family == "transposed":
            letters, columns = "".join(words), rng.randrange(5, 12)
            text = "".join(letters[column::columns] for column in rng.sample(range(columns), columns))
        if family == "random":
            text = "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=int(length)))
        kind = "homophonic" if homophonic else "letter"
        made = fstdecipher.encipher(
            stream(text), kind=kind, spaces=family == "spaced", symbols=rng.randrange(30, 65), seed=number
        )
        # A hopeless homophonic cipher would use the whole budget of half a minute.
        options = fstdecipher.Options(kind=kind, restarts=24 if homophonic else None)
        reading = fstdecipher.Reading(skip_lines=0, layout="tokens" if homophonic else "prose", space="")
        answer = {} if family in ("transposed", "random") else made.key
        yield family, attempt(made.cipher, answer, options=options, reading=reading)
