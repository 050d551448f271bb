"""Files of known translations: a foreign or cipher line, a tab, and its English."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from fstdecipher.errors import DecipherError
from fstdecipher.progress import log
from fstdecipher.text.files import Source, Sources, expand_folders, name_of, read_text

_ENGLISH = {"english", "en", "eng", "plain", "plaintext", "target", "translation", "inglés", "anglais", "englisch"}
_HOW = "Write the foreign text, a tab, and its English on each line; `paste` joins two files in that way."


class Pair(NamedTuple):
    foreign: str
    english: str
    place: str
    """The file and the line, for messages."""


def read_pairs(sources: Sources, encoding: str | None = None) -> list[Pair]:
    return [pair for file in expand_folders(sources) for pair in _read_file(file, encoding)]


def _read_file(file: Source, encoding: str | None) -> list[Pair]:
    name, lines = name_of(file), read_text(file, encoding).split("\n")
    rows = {number: cells for number, cells in _rows(lines, _separator(lines)) if any(cells)}
    heading: list[str] = []
    for number, cells in list(rows.items())[: min(len(rows) - 1, 5)]:
        is_title = not any(cells[1:])
        if heading or not (is_title or _english_column(cells) is not None):
            break
        heading = [] if is_title else cells
        log.warning("%s, line %d: set aside as a %s.", name, number, "title" if is_title else "heading")
        del rows[number]

    width = len(heading) or max(2, min(map(len, rows.values()), default=0))
    foreign, english = _columns(list(rows.values()), width, _english_column(heading))
    if (foreign, english, width) != (0, 1, 2):
        log.info(
            "%s: column %d is taken as the foreign text, and column %d as English.", name, foreign + 1, english + 1
        )
    for number, cells in rows.items():
        if len(cells) <= max(foreign, english) or not cells[foreign] or not cells[english]:
            raise DecipherError(f"{name}, line {number} lacks one side. {_HOW}")
        if any(cells[width:]):
            raise DecipherError(f"{name}, line {number} has too many columns. {_HOW}")
    if not rows:
        raise DecipherError(f"{name} has no pairs. {_HOW}")
    return [Pair(cells[foreign], cells[english], f"{name}, line {number}") for number, cells in rows.items()]


def _english_column(cells: list[str]) -> int | None:
    """If the row is a heading."""
    return max((at for at, cell in enumerate(cells) if cell.lower() in _ENGLISH), default=None)


def _columns(rows: list[list[str]], width: int, english: int | None) -> tuple[int, int]:
    """The first two, but that in a wider table those of row numbers and empty ones are passed over."""
    filled = [at for at in range(width) if any(cell for cells in rows for cell in cells[at : at + 1])]
    worded = [at for at in filled if not all(cell.isdigit() for cells in rows for cell in cells[at : at + 1])]
    usable = next((columns for columns in (worded, filled) if len(columns) > 1), [0, 1])
    return (usable[0], usable[1]) if english is None else (next(at for at in usable if at != english), english)


def _separator(lines: list[str]) -> str:
    """A tab, unless nearly every row has two cells under another separator, as a spreadsheet saves them."""
    sample = [line for line in lines[:400] if line.strip() and not line.startswith("#")]
    for separator in ("\t", "|||", ";", ",", "|"):
        split = [len(cells) > 1 for _, cells in _rows(sample, separator)]
        if sum(split) > (0 if separator == "\t" else max(0.8 * len(split) - 1, 0)):
            return separator
    return "\t"


def _rows(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its line. Only a spreadsheet's rows may run over several."""
    if separator not in ";,":
        for number, line in enumerate(lines, 1):
            yield number, [_unquoted(cell).strip() for cell in line.split(separator)]
        return
    reader, number = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True), 1
    with suppress(csv.Error):  # an open quote; what is left then has one cell, and is refused
        for cells in reader:
            yield number, [" ".join(cell.split()) for cell in cells]
            number = reader.line_num + 1
    if rest := "".join(lines[number - 1 :]):
        yield number, [rest]


def _unquoted(cell: str) -> str:
    """A spreadsheet wraps a cell in quotes, and doubles those inside it. Quotes that belong to the text are single."""
    wrapped = len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', "")
    return cell[1:-1].replace('""', '"') if wrapped else cell
