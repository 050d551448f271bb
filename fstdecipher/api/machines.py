"""Looking at the machines, and handing them to other tools."""

import os
from typing import TYPE_CHECKING, get_args

from fstdecipher.api.language import LanguageModel
from fstdecipher.errors import DecipherError, OptionError
from fstdecipher.inspection import questions, sections
from fstdecipher.inspection.cascades import Cascade
from fstdecipher.inspection.drawing import DRAWN_ARCS, MOST_DRAWN_ARCS, as_dot, as_svg
from fstdecipher.inspection.page import render
from fstdecipher.inspection.subjects import InFile, InModel
from fstdecipher.lm.storage import load_lm
from fstdecipher.model import Model, load_model
from fstdecipher.options import Format, PartName, Reading, check_choice, check_range
from fstdecipher.text import archive
from fstdecipher.text.files import FilePath, Sources, expand_folders, read_head
from fstdecipher.text.outputs import make_folder, write_bytes, write_text
from fstdecipher.wfst import att
from fstdecipher.wfst.export import as_far, as_fst, as_lists
from fstdecipher.wfst.files import MachineSource, holds_machine, read_machines

if TYPE_CHECKING:
    import pynini

_ROWS = 10


def inspect(
    source: "Model | LanguageModel | MachineSource",
    ciphers: Sources = (),
    *,
    part: PartName | None = None,
    format: Format = "summary",
    code: str | None = None,
    after: str | None = None,
    score: str | None = None,
    line: int | None = None,
    stage: int | None = None,
    top: int | None = None,
    around: str | None = None,
    reading: Reading | None = None,
) -> str | bytes:
    """A summary, the answers to questions, or one machine in some format. Only fst and far are bytes."""
    check_choice("format", format, get_args(Format))
    drawn, asked = format in ("dot", "svg"), any(question is not None for question in (code, after, score))
    check_range("top", top, 1, MOST_DRAWN_ARCS if drawn else 1_000_000)
    if asked and format not in ("summary", "json"):
        raise OptionError(
            "The answers to --code, --after and --score come as a summary or as json. To draw, use --around."
        )
    if around is not None and not drawn:
        raise OptionError("--around picks what is drawn. Add --format svg or dot.")
    subject = _subject(source, ciphers, part, line, stage, reading)
    if drawn:
        dot = as_dot(subject.part_to_draw(around is not None), top or DRAWN_ARCS, around)
        return dot if format == "dot" else as_svg(dot)
    if format == "far":
        return as_far(subject.machines())
    if format == "fst":
        return bytes(as_fst(subject.part().machine).write_to_string())
    if format == "att":
        return att.format_att(subject.part().machine)

    found = [] if code is None else subject.meanings(code, top or _ROWS)
    found += [] if after is None else [questions.what_follows(subject.language(), after, top or _ROWS)]
    found += [] if score is None else [questions.score_of(subject.language(), score)]
    found = found or subject.summary(top or _ROWS)
    if format == "summary":
        return sections.as_text(found)
    one_machine = not asked and found[0].name not in ("model", "archive")
    return sections.as_json(found, **({"fst": as_lists(subject.part().machine)} if one_machine else {}))


def machine(
    source: "Model | LanguageModel | MachineSource",
    ciphers: Sources = (),
    *,
    part: PartName | None = None,
    line: int | None = None,
    stage: int | None = None,
    reading: Reading | None = None,
) -> "pynini.Fst":
    """One machine, with standard arcs and its symbol tables. Of a model it is the channel, unless `part` says."""
    return as_fst(_subject(source, ciphers, part, line, stage, reading).part().machine)


def report(model: Model | FilePath, ciphers: Sources, *, reading: Reading | None = None) -> str:
    """One HTML page that needs no other file."""
    return render(model if isinstance(model, Model) else load_model(model), ciphers, reading or Reading())


def export(
    model: Model | FilePath,
    folder: FilePath,
    ciphers: Sources = (),
    *,
    reading: Reading | None = None,
    draw: bool = False,
) -> None:
    """Write lm.fst, channel.fst, stages/ and, given ciphers, cipher.far. With `draw`, write their pictures instead."""
    cascade = Cascade.of(model if isinstance(model, Model) else load_model(model), ciphers, reading or Reading())
    parts = {"lm": InModel(cascade, "lm", None, None), "channel": InModel(cascade, "channel", None, None)}
    for stage in range(1, cascade.stage_count + 1):
        parts[f"stages/channel-{stage:02}"] = InModel(cascade, "channel", None, stage)
    if draw and cascade.lines:
        parts |= {"cipher": InModel(cascade, "cipher", 1, None), "lattice": InModel(cascade, "lattice", 1, None)}

    folder, suffix = make_folder(folder), "svg" if draw else "fst"
    for name, subject in parts.items():
        make_folder((path := folder / f"{name}.{suffix}").parent)
        if draw:
            write_text(path, as_svg(as_dot(subject.part_to_draw(False), DRAWN_ARCS, None)))
        else:
            write_bytes(path, as_fst(subject.part().machine).write_to_string())
    for path in folder.glob(f"stages/channel-[0-9][0-9].{suffix}"):
        if f"stages/{path.stem}" not in parts:  # from a model with more stages
            path.unlink()
    if not draw and not cascade.sampled:
        write_bytes(folder / "cipher.far", as_far(cascade.cipher()))


def _subject(
    source: "Model | LanguageModel | MachineSource",
    ciphers: Sources,
    part: PartName | None,
    line: int | None,
    stage: int | None,
    reading: Reading | None,
) -> InModel | InFile:
    check_choice("part", part or "lm", get_args(PartName))
    check_range("line", line, 1)
    check_range("stage", stage, 1)
    if isinstance(source, str | os.PathLike) and archive.holds(source, "model"):
        source = load_model(source)
    if isinstance(source, Model):
        return InModel(Cascade.of(source, ciphers, reading or Reading()), part, line, stage)
    if isinstance(source, LanguageModel):
        subject = InFile(source._ngrams, line)
    elif holds_machine(source):
        subject = InFile(read_machines(source), line)
    elif archive.is_archive(source) or b"\\data\\" in read_head(source, 100_000).replace(b"\0", b""):
        subject = InFile(load_lm(source), line)
    else:
        raise DecipherError(f"{source} is no model, language model or OpenFst file. Make one with `fstdecipher train`.")
    wrong_part = part not in (None, "lm") and not isinstance(subject.contents, dict)
    if expand_folders(ciphers) or stage or wrong_part:
        raise OptionError("Only a model has a channel, stages and lattices. Make one with `fstdecipher train`.")
    return subject
