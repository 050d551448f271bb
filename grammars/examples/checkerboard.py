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
    return pynini.string_map((letter, code) for letter in ascii_lowercase for code in CODES).closure().rmepsilon()


def write(folder: Path) -> None:
    plain = "".join(filter(str.isalpha, Path(__file__).with_name("message.txt").read_text().lower()))
    key = dict(zip(ascii_lowercase, random.Random(1).sample(CODES, 26), strict=True))
    channel().write(str(folder / "channel.fst"))
    (folder / "cipher.txt").write_text("".join(key[letter] for letter in plain) + "\n")
    (folder / "plain.txt").write_text(plain + "\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
