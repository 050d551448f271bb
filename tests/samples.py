"""Texts and ciphers that several tests share."""

import io
import random
import string
from pathlib import Path

FORMATS = Path(__file__).parent / "data/formats"

FERRY = (
    "The ferry will not cross tonight, because the river has risen above the second step of the landing. "
    "Bring the horses round to the old mill before morning and wait for me under the bridge. "
    "If anyone should ask about your business there, tell them that you have come to buy flour for the school. "
    "I shall carry the letters myself, and we can divide the money when both of us are safely over the water."
)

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
