"""A key that changes between two alphabets after each letter.

Run with a folder, to get channel.fst, cipher.txt and plain.txt.
"""

import random
import re
import sys
from itertools import cycle
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase

import pynini


def channel() -> pynini.Fst:
    """A state for each alphabet. A blank stays a blank, and does not change the state."""
    machine = pynini.Fst()
    machine.add_states(2)
    for state in (0, 1):
        machine.set_final(state).add_arc(state, pynini.Arc(ord(" "), ord(" "), 0, state))
        for letter in ascii_lowercase:
            for code in ascii_uppercase:
                machine.add_arc(state, pynini.Arc(ord(letter), ord(code), 0, 1 - state))
    return machine.set_start(0)


def write(folder: Path) -> None:
    plain = " ".join(re.findall("[a-z]+", Path(__file__).with_name("message.txt").read_text().lower()))
    rng = random.Random(1)
    keys = cycle([dict(zip(ascii_lowercase, rng.sample(ascii_uppercase, 26), strict=True)) for _ in range(2)])
    channel().write(str(folder / "channel.fst"))
    (folder / "cipher.txt").write_text(re.sub("[a-z]", lambda letter: next(keys)[letter[0]], plain) + "\n")
    (folder / "plain.txt").write_text(plain + "\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
