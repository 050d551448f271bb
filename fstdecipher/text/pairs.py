"""Files of known translations: a foreign or cipher line, a tab, and its English."""

import csv
from typing import NamedTuple

from fstdecipher.errors import DecipherError
from fstdecipher.progress import log
from fstdecipher.text.files import Source, Sources, expand_folders, name_of, read_text


class Pair(NamedTuple):
    foreign: str
    english: str
    place: str
    """The file and the line, for messages."""


def read_pairs(sources: Sources, encoding: str | None = None) -> list[Pair]:
    return [pair for file in expand_folders(sources) for pair in _read_file(file, encoding)]


def _read_file(file: Source, encoding: str | None) -> list[Pair]:
    name, numbered = name_of(file), enumerate(read_text(file, encoding).split("\n"), 1)
    lines = {number: line for number, line in numbered if line.strip(' \t,;"')}
    separator = _separator(list(lines.values())[:200])
    rows = {number: _cells(line, separator) for number, line in lines.items()}
    columns = max(2, min(map(len, list(rows.values())[1:] or rows.values()), default=0))
    if columns > 2:
        log.info("%s: only the first two of its %d columns are used.", name, columns)
    pairs: list[Pair] = []
    for number, cells in rows.items():
        title, heading = len(cells) == 1 and separator not in lines[number], cells[-1].lower() in _HEADINGS
        if number == min(rows) and len(rows) > 1 and (title or heading):
            log.warning("%s, line %d: set aside as a title, since it is no pair.", name, number)
        elif not 2 <= len(cells) <= columns or not cells[0] or not cells[1]:
            problem = "has too many columns" if len(cells) > columns else "lacks one side"
            raise DecipherError(f"{name}, line {number} {problem}. Write the foreign text, a tab, and its English.")
        else:
            pairs.append(Pair(cells[0], cells[1], f"{name}, line {number}"))
    if not pairs:
        raise DecipherError(f"{name} has no pairs. Write the foreign text, a tab, and its English on each line.")
    return pairs


_HEADINGS = {"english", "en", "eng", "plain", "plaintext", "target", "translation"}


def _separator(lines: list[str]) -> str:
    """A tab, unless nearly every line has two cells under another separator, as a spreadsheet saves them."""
    for separator in ("\t", "|||", ";", ",", "|"):
        if sum(len(_cells(line, separator)) > 1 for line in lines) > (0 if separator == "\t" else 0.8 * len(lines) - 1):
            return separator
    return "\t"


def _cells(line: str, separator: str) -> list[str]:
    if separator in (";", ","):
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            cells = [line]
    else:
        cells = list(map(_unquoted, line.split(separator)))
    cells = [cell.strip() for cell in cells]
    while len(cells) > 2 and not cells[-1]:
        cells.pop()
    return cells


def _unquoted(cell: str) -> str:
    """A spreadsheet wraps a cell in quotes, and doubles those inside it. Quotes that belong to the text are single."""
    wrapped = len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', "")
    return cell[1:-1].replace('""', '"') if wrapped else cell
