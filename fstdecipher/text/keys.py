"""Key files: a code and its meaning on each line, as people type them and spreadsheets save them."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import regex

from fstdecipher.errors import DecipherError
from fstdecipher.progress import log
from fstdecipher.text.corpus import fold
from fstdecipher.text.files import FilePath, read_text, write_text

COLUMNS = ("code", "plain", "count", "confidence", "runners_up")
_PAIR = r"([^\s,;=]++) ?= ?([\p{L}'?]++)"
_HEADINGS = {"code", "cipher", "symbol", "ciphertext"}, {"plain", "word", "letter", "plaintext", "meaning"}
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


def read_key(path: FilePath, encoding: str | None = None) -> dict[str, str]:
    """The meaning of each code. A row with an empty meaning, or "?", says nothing."""
    lines = {n: line for n, line in enumerate(read_text(path, encoding).split("\n"), 1) if line.strip(' \t,;"')}
    separator = max("\t,;=:| ", key=lambda s: sum(_cells(line, s) is not None for line in lines.values()))
    rows = {number: _cells(line, separator) for number, line in lines.items()}
    headings = [number for number, row in rows.items() if row and _is_heading(row)]
    first = headings[0] + 1 if headings else next((number for number, row in rows.items() if row and row[1]), 0)
    if titles := [number for number in rows if number < first and number not in headings]:
        log.info("%s: set aside line %s above the key.", path, ", ".join(map(str, titles)))

    key: dict[str, str] = {}
    for number, line in lines.items():
        if number < first or line.startswith("# "):
            continue
        for code, plain in _entries(line, rows[number], f"{path}, line {number}"):
            if plain not in ("", "?") and fold(key.setdefault(code, plain)) != fold(plain):
                raise DecipherError(
                    f"{path}, line {number}: code {code} means {plain!r} here and {key[code]!r} above. Keep one."
                )
    if not key:
        raise DecipherError(f"{path} has no entries. Write a code and its meaning on each line.")
    return key


def _entries(line: str, row: list[str] | None, where: str) -> list[tuple[str, str]]:
    """Typed keys mix their separators, and may have several pairs on a line, as in "Z=t I=h"."""
    if regex.fullmatch(rf"\s*{_PAIR}(?:[\s,;]+{_PAIR})+[\s,;]*", line):
        return regex.findall(_PAIR, line)
    if not (row := row or next(filter(None, (_cells(line, other) for other in "\t=,")), None)):
        raise DecipherError(
            f"{where}: {line[:40]!r} is not a code and its meaning. Part them with a tab, a comma or =."
        )
    return [(_unguard(row[0]), _unguard(row[1]))]


def _is_heading(row: list[str]) -> bool:
    return all(cell.lower() in names for cell, names in zip(row, _HEADINGS, strict=False))


def _cells(line: str, separator: str) -> list[str] | None:
    """The row, if the separator cuts it into a code, which has no blanks, and more."""
    line = line.strip(" ")
    if line[0] == separator == line[1:].lstrip(" ")[:1] and separator != "\t":  # the separator is the code
        return [separator, line[1:].lstrip(" ")[1:].strip()]
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if line.count('"') > 1 else csv.QUOTE_NONE
    try:
        cells = [
            c.strip() for c in next(csv.reader([line], delimiter=separator, quoting=quoting, skipinitialspace=True))
        ]
    except csv.Error:
        return None
    fits = len(cells) == 2 if separator == " " else len(cells) > 1
    return cells if fits and len(cells[0].split()) == 1 else None
