"""What stands around a cipher in its file: titles, notes, and the markup of other programs."""

import json
from collections.abc import Callable
from typing import NamedTuple

import regex

from fstdecipher.errors import DecipherError
from fstdecipher.text.corpus import words_of

IsWord = Callable[[str], bool]

_TITLE_LINES = 4
_DECRYPT_HEADER = regex.compile(r"(?im)^#\s*(ciphertext|(catalog|image|transcri|page|date|comment|status)[\w ]*:).*$")
_DECRYPT_TAG = regex.compile(r"(?i)<(cleartext|plaintext|catchword|comment)\b[^>]*>")
_LABEL = regex.compile(
    r"(?i)```\w*|([-=_*~#])\1{4,}|(hint|clue|title|date|cipher(text)?|puzzle|message|no(?=\.))\b(\W+\w{1,12}){0,4}\W*"
)
_AZDECRYPT_FIELD = regex.compile(r"(?im)^(cipher|solution)_[a-z]+=")


class Unwrapped(NamedTuple):
    body: str
    """The cipher. A line that was set aside is left empty."""
    aside: dict[int, str]
    """What was set aside, by line number from 0."""
    format: str | None = None


def unwrap(text: str, name: str, is_word: IsWord, skip_lines: int | None) -> Unwrapped:
    if skip_lines is None and regex.match(r'\s*\{\s*"\w+"\s*:', text):
        return Unwrapped(_zenith_cipher(text, name), {}, "Zenith JSON")
    lines, file_format = text.removesuffix("\n").split("\n"), None
    aside = dict(enumerate(lines[: skip_lines or 0]))
    if field := _AZDECRYPT_FIELD.search(text):  # the fields follow the cipher, and may hold its answer
        aside |= dict(list(enumerate(lines))[text.count("\n", 0, field.start()) :])
    if _DECRYPT_HEADER.search(text) or _DECRYPT_TAG.search(text):
        file_format = "DECRYPT"
        lines = _DECRYPT_TAG.sub(lambda tag: "\n" * tag[0].count("\n"), text).removesuffix("\n").split("\n")
        aside |= {number: line for number, line in enumerate(lines) if line.startswith("#")}
        if text.count(",") > text.count("\n"):  # commas end the codes, and blanks part their digits
            lines = [regex.sub(r"(?<=[^,\s])[ \t]+(?=[^,\s])", "", line) for line in lines]
    elif skip_lines is None:
        aside |= _notes(
            {n: line for n, line in enumerate(lines) if regex.search(r"[^\s,;]", line) and n not in aside}, is_word
        )
    body = "\n".join("" if number in aside else line for number, line in enumerate(lines))
    return Unwrapped(body, {number: line for number, line in sorted(aside.items()) if line.strip()}, file_format)


def _zenith_cipher(text: str, name: str) -> str:
    try:
        cipher = json.loads(text)["ciphertext"]
        return cipher if isinstance(cipher, str) else " ".join(f'"{symbol}"' for symbol in cipher)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise DecipherError(f'{name} is JSON with no readable "ciphertext". Save the symbols as plain text.') from error


def _notes(lines: dict[int, str], is_word: IsWord) -> dict[int, str]:
    """The lines at the top or the bottom that are plain language, or are not laid out like the rest."""
    numbers = list(lines)
    notes: dict[int, str] = {}
    for edge in (numbers[:_TITLE_LINES], numbers[: -_TITLE_LINES - 1 : -1]):
        for depth in range(len(edge), 0, -1):
            rest = [lines[number] for number in numbers[:200] if number not in edge[:depth] and number not in notes]
            if rest and all(_stands_apart(lines[number], rest, is_word) for number in edge[:depth]):
                notes |= {number: lines[number] for number in edge[:depth]}
                break
    return notes


def _stands_apart(line: str, rest: list[str], is_word: IsWord) -> bool:
    body, line = " ".join(rest)[:20_000], line.strip(" \t,;")
    if _LABEL.fullmatch(line):
        return True
    if not regex.search(r"\p{L}{3}", line):
        return False
    if _share(r"\p{L}", body) < 0.1 and _share(r"\d", body) > 0.5:
        return _share(r"\p{L}", line) > 0.3
    if _is_plain(line, is_word) and not _is_plain(body, is_word):
        return True
    rows = [row.split() for row in rest if len(row) > 9]
    grid = len(rows) > 1 and sum(len(row) == 1 for row in rows) > 0.8 * len(rows)
    widths = [len(token) for token in body.split()]
    even = len(widths) > 12 and widths.count(widths[0]) > 0.9 * len(widths)
    return (grid and " " in line) or (
        even and sum(len(t) != widths[0] for t in line.split()[:-1]) > 0.3 * len(line.split())
    )


def _is_plain(text: str, is_word: IsWord) -> bool:
    """Short words are not counted, since cipher text is full of them by chance."""
    words = [word for word in words_of(text) if len(word) > 2 and not word.isdigit()]
    known = sum(len(word) for word in words if is_word(word))
    return known >= 5 and known >= 0.5 * sum(map(len, words)) and _share(r"\p{L}", text) > 0.4


def _share(pattern: str, text: str) -> float:
    return len(regex.findall(pattern, text)) / max(len(regex.findall(r"[^\s,;]", text)), 1)
