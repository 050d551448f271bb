"""A straddling checkerboard: a letter is one digit or two, and nothing separates them.

The channel knows only that 2 and 6 begin the long codes.
Run with a folder, to get channel.fst, cipher.txt and plain.txt.
"""

import random
import sys
from pathlib import Path
from string import ascii_lowercase, digits

import pynini

PREFIXES = "26"
CODES = [digit for digit in digits if digit not in PREFIXES] + [
    first + second for first in PREFIXES for second in digits
]


def channel() -> pynini.Fst:
    """Any letter may become any code. The second digit is written by an arc that reads nothing."""
    machine = pynini.Fst()
    start = machine.add_state()
    for letter in map(ord, ascii_lowercase):
        for first in digits:
            target = machine.add_state() if first in PREFIXES else start
            machine.add_arc(start, pynini.Arc(letter, ord(first), 0, target))
            for second in digits if first in PREFIXES else "":
                machine.add_arc(target, pynini.Arc(0, ord(second), 0, start))
    return machine.set_start(start).set_final(start)


def write(folder: Path) -> None:
    plain = "".join(filter(str.isalpha, Path(__file__).with_name("message.txt").read_text().lower()))
    key = dict(zip(ascii_lowercase, random.Random(1).sample(CODES, 26), strict=True))
    channel().write(str(folder / "channel.fst"))
    (folder / "cipher.txt").write_text("".join(key[letter] for letter in plain) + "\n")
    (folder / "plain.txt").write_text(plain + "\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
