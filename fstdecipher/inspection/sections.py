"""What `inspect` has to say, for people and for programs."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rich.cells import cell_len

from fstdecipher.text.printable import as_label

Fact = str | int | float | bool


@dataclass(frozen=True)
class Section:
    """The name, and those of the facts and the columns, are keys in JSON."""

    name: str
    title: str
    facts: Mapping[str, Fact] = field(default_factory=dict)
    rows: Sequence[Mapping[str, Fact]] = ()
    note: str = ""


def as_json(sections: Sequence[Section], **more: object) -> str:
    document = {section.name: {**section.facts, "rows": section.rows, "note": section.note} for section in sections}
    return json.dumps(document | more) + "\n"


def as_text(sections: Sequence[Section]) -> str:
    return "\n".join(map(_paragraph, sections))


def _paragraph(section: Section) -> str:
    lines = _aligned([[_spaced(name), _shown(fact)] for name, fact in section.facts.items()], [False, False])
    if rows := section.rows:
        cells = [list(map(_spaced, rows[0])), *(list(map(_shown, row.values())) for row in rows)]
        lines += [""] * bool(lines) + _aligned(cells, [not isinstance(fact, str | bool) for fact in rows[0].values()])
    lines += [as_label(section.note)] * bool(section.note)
    return as_label(section.title) + "\n" + "".join(f"  {line}".rstrip() + "\n" for line in lines)


def _aligned(rows: list[list[str]], to_the_right: list[bool]) -> list[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, width: int, right: bool) -> str:
        blanks = " " * (width - cell_len(cell))
        return blanks + cell if right else cell + blanks

    return ["  ".join(map(padded, row, widths, to_the_right)) for row in rows]


def _spaced(name: str) -> str:
    return name.replace("_", " ")


def _shown(fact: Fact) -> str:
    match fact:
        case bool():
            return "yes" if fact else "no"
        case int():
            return f"{fact:,}"
        case float():
            return f"{fact:.1e}" if 0 < abs(fact) < 5e-4 else f"{fact:,.3f}"
    return as_label(fact)
