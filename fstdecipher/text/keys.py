"""Key files: a code and its meaning on each line, as people type them and spreadsheets save them."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

import regex

from fstdecipher.errors import DecipherError
from fstdecipher.progress import log
from fstdecipher.text.corpus import fold
from fstdecipher.text.files import FilePath, read_text
from fstdecipher.text.outputs import write_text

Row = tuple[int, str, str]  # line number, code, meaning

COLUMNS = ("code", "plain", "count", "confidence", "runners_up")
_PAIR = r"([^\s,;=]++) ?= ?([\p{L}'?]++)"
_DASH = regex.compile(r"(?<=^[^\t,;=]*\w) (?:[-–—→]|->) (?=\w)")
_HEADINGS = (
    {"code", "cipher", "symbol", "ciphertext", "foreign"},
    {"plain", "word", "letter", "plaintext", "meaning", "english"},
)
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_KEPT_AS_TEXT = regex.compile(r"(?i)[-=+@'].*|0\d+|\d{12,}|\d+([-/.:,e]\d+)+|\d+[.%]|true|false")


@dataclass(frozen=True)
class KeyEntry:
    code: str
    plain: str
    count: int
    confidence: float
    """The probability that `plain` is right."""
    runners_up: tuple[tuple[str, float], ...] = ()
    given: bool = False
    """Whether the user supplied it, or the cipher has it in clear."""


def write_key(entries: Iterable[KeyEntry], path: FilePath) -> None:
    def row(entry: KeyEntry) -> list[str]:
        others = " ".join(f"{plain} ({share:.2f})" for plain, share in entry.runners_up)
        return [_guard(entry.code), _guard(entry.plain), str(entry.count), f"{entry.confidence:.3f}", _guard(others)]

    _write_table([COLUMNS, *map(row, entries)], path)


def write_plain_key(key: Mapping[str, str], path: FilePath) -> None:
    _write_table([[_guard(code), _guard(plain)] for code, plain in key.items()], path)


def _write_table(rows: Iterable[Sequence[str]], path: FilePath) -> None:
    """With commas if the name ends in .csv, and with tabs otherwise."""
    table = io.StringIO()
    csv.writer(table, delimiter="," if str(path).lower().endswith(".csv") else "\t", lineterminator="\n").writerows(
        rows
    )
    # The byte-order mark tells a spreadsheet that this is UTF-8.
    write_text(path, "\ufeff" * (not table.getvalue().isascii()) + table.getvalue())


def _guard(cell: str) -> str:
    return f"'{cell}" if _NOT_KEPT_AS_TEXT.fullmatch(cell) else cell


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NOT_KEPT_AS_TEXT.fullmatch(cell[1:]) else cell


def read_key(path: FilePath) -> dict[str, str]:
    """The meaning of each code."""
    key: dict[str, str] = {}
    for number, code, plain in read_entries(path):
        if fold(key.setdefault(code, plain)) != fold(plain):
            raise DecipherError(
                f"{path}, line {number}: code {code} means {plain!r} here and {key[code]!r} above. Keep one."
            )
    return key


def read_entries(path: FilePath, *, phrases: bool = False) -> list[Row]:
    """A row whose meaning has no letter or digit, such as "?", says nothing. With `phrases`, a code may have blanks."""
    numbered = enumerate(read_text(path).split("\n"), 1)
    lines = {
        number: _DASH.sub("\t", line)
        for number, line in numbered
        if line.strip(' \t,;"') and not line.startswith(("```", "# "))
    }
    rows = _under_headings(lines, path) or _without_headings(lines, path, phrases)
    if not (
        entries := [(n, _unguard(code), _unguard(plain)) for n, code, plain in rows if any(map(str.isalnum, plain))]
    ):
        raise DecipherError(f"{path} has no entries. Write a code and its meaning on each line.")
    return entries


def _under_headings(lines: dict[int, str], path: FilePath) -> list[Row]:
    """The rows of a table whose heading names its columns, in any order."""
    for (top, line), separator in product(list(lines.items())[:5], "\t,;|"):
        names = [cell.lower() for cell in _split(line, separator)]
        code, plain = (next((at for at, name in enumerate(names) if name in known), None) for known in _HEADINGS)
        if names[:1] == ["english"] and len(names) == 2 and top == min(lines):  # beside the name of any language
            code = 1
        if code is not None and plain is not None:
            rows = {number: _split(row, separator) + [""] * len(names) for number, row in lines.items() if number > top}
            return [(number, row[code], row[plain]) for number, row in rows.items()] or [(top, "", "")]
        if code is not None and "count" in names:
            raise DecipherError(f"{path}, line {top}: the heading has no column of meanings. Name that column 'plain'.")
    return []


def _without_headings(lines: dict[int, str], path: FilePath, phrases: bool) -> Iterator[Row]:
    """Typed keys mix their separators, and may have several pairs on a line, as in "Z=t I=h"."""
    usual = max("\t,;=:| ", key=lambda separator: sum(bool(_pair(line, separator, phrases)) for line in lines.values()))
    started = False
    for number, line in lines.items():
        if regex.fullmatch(rf"\s*{_PAIR}(?:[\s,;]+{_PAIR})+[\s,;]*", line):
            pairs = regex.findall(_PAIR, line)
        else:
            pairs = list(filter(None, (_pair(line, separator, phrases) for separator in usual + "\t=,")))[:1]
        if not pairs and started:
            raise DecipherError(
                f"{path}, line {number}: {line[:40]!r} is not a code and its meaning. "
                "Part them with a tab, a comma or =."
            )
        if not pairs:
            log.info("%s: set aside line %d, above the key.", path, number)
        started |= bool(pairs)
        yield from ((number, code, plain) for code, plain in pairs)


def _pair(line: str, separator: str, phrases: bool) -> tuple[str, str] | None:
    """The first two cells, if the first could be a code."""
    line = line.strip(" ")
    if line[0] == separator == line[1:].lstrip(" ")[:1] and separator != "\t":  # the separator is the code
        return separator, line[1:].lstrip(" ")[1:].strip()
    cells = _split(line, separator)
    fits = len(cells) == 2 if separator == " " else len(cells) > 1
    return (cells[0], cells[1]) if fits and (len(cells[0].split()) == 1 or (phrases and cells[0])) else None


def _split(line: str, separator: str) -> list[str]:
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if line.count('"') > 1 else csv.QUOTE_NONE
    try:
        return [
            cell.strip()
            for cell in next(csv.reader([line], delimiter=separator, quoting=quoting, skipinitialspace=True))
        ]
    except csv.Error:
        return []
