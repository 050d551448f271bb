"""Texts and ciphers that several tests share."""

import io
import itertools
import random
import shutil
import string
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FORMATS = Path(__file__).parent / "data/formats"

FERRY = (
    "The ferry will not cross tonight, because the river has risen above the second step of the landing. "
    "Bring the horses round to the old mill before morning and wait for me under the bridge. "
    "If anyone should ask about your business there, tell them that you have come to buy flour for the school. "
    "I shall carry the letters myself, and we can divide the money when both of us are safely over the water."
)

_PEOPLE = {"Veo": "I see", "Tengo": "I have", "Tom quiere": "Tom wants", "Ella compra": "She buys"}
_THINGS = {"el perro": "dog", "el gato": "cat", "el coche": "car", "el libro": "book"}
_QUALITIES = {"": "", " negro": "black ", " viejo": "old ", " pequeño": "small "}
PAIRS = "".join(
    f"{who} {what}{how}.\t{_PEOPLE[who]} the {_QUALITIES[how]}{_THINGS[what]}.\n"
    for who, what, how in itertools.product(_PEOPLE, _THINGS, _QUALITIES)
    if (what, how) != ("el gato", " viejo")
)
"""Sentence pairs that never speak of an old cat."""

_SHUFFLED = "".join(random.Random(5).sample(string.ascii_lowercase, 26))


def substitute(text):
    return text.translate(str.maketrans(string.ascii_letters, _SHUFFLED + _SHUFFLED.upper()))


def letters(text):
    return "".join(filter(str.isalpha, text.lower()))


def stream(text):
    return io.StringIO(text)


def toy_language(lines, seed):
    """Sentences of a small language in which each word has its own neighbours, so that any method can read it."""
    words = [first + second for first in "bdfgklmnst" for second in ("an", "el", "or", "ut")]
    grammar, rng = random.Random(0), random.Random(seed)
    followers = {word: grammar.choices(words, [1 / (rank + 3) for rank in range(40)], k=5) for word in ["", *words]}
    sentences = []
    for _ in range(lines):
        sentence = [""]
        for _ in range(rng.randint(3, 9)):
            sentence += rng.choices(followers[sentence[-1]], [8, 5, 3, 2, 1])
        sentences.append(" ".join(sentence[1:]) + "\n")
    return "".join(sentences)


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on PATH")
