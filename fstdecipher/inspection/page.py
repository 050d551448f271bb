"""The report: one HTML page with its style, script and data inside it."""

from importlib.resources import files

import jinja2

from fstdecipher.errors import DecipherError
from fstdecipher.inspection import figures
from fstdecipher.inspection.excerpts import Cell, excerpt_of, share_of
from fstdecipher.model import Model
from fstdecipher.options import Reading
from fstdecipher.text.files import Sources, expand_folders, name_of
from fstdecipher.text.printable import as_label, printable

_MOST_ENTRIES, _MOST_CHARACTERS, _ALIGNED_SENTENCES = 50_000, 20_000, 20
GRADES = {"sure": 0.9, "likely": 0.6, "doubtful": 0.3, "guess": 0.0}
"""The least confidence of each."""


def render(model: Model, ciphers: Sources, reading: Reading) -> str:
    if not (sources := expand_folders(ciphers)):
        raise DecipherError("No cipher was given. Name at least one file.")
    excerpt = excerpt_of(model, sources, reading)
    codes = {cell.code for line in excerpt.lines for group in line for cell in group}
    key = [entry for rank, entry in enumerate(excerpt.model.key) if rank < _MOST_ENTRIES or entry.code in codes]
    rows = {entry.code: row for row, entry in enumerate(key)}

    def grade(cell: Cell) -> str:
        if cell.code not in rows or not cell.plain:
            return "loose" if model.kind == "translation" else "guess"
        share = share_of(entry := key[rows[cell.code]], cell.plain)
        return "given" if entry.given else next((name for name, least in GRADES.items() if share >= least), "guess")

    def part(suffix: str) -> str:
        return (files(__package__) / f"page.{suffix}").read_text("utf-8")

    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["label"] = as_label
    return environment.from_string(part("html")).render(
        style=part("css"),
        script=part("js"),
        names=[name_of(source).rsplit("/", 1)[-1] for source in sources],
        model=excerpt.model,
        excerpt=excerpt,
        plaintext=printable(excerpt.plaintext[:_MOST_CHARACTERS]),
        rows=rows,
        grade=grade,
        grades=GRADES,
        key=[
            [as_label(e.code), as_label(e.plain), e.count, e.confidence, [[as_label(p), s] for p, s in e.runners_up]]
            for e in key
        ],
        charts=figures.charts(model.stages),
        heat=figures.heat_map(model),
        alignments=[figures.ribbons(translation) for translation in excerpt.translations[:_ALIGNED_SENTENCES]],
    )
