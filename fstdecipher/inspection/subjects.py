"""Whatever `inspect` is pointed at: a model, a language model, a machine or an archive."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from fstdecipher.errors import OptionError
from fstdecipher.inspection import questions, summaries
from fstdecipher.inspection.cascades import Cascade
from fstdecipher.inspection.drawing import DRAWN_SYMBOLS
from fstdecipher.inspection.parts import Part
from fstdecipher.inspection.sections import Section
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.model import SHOWN_SYMBOLS
from fstdecipher.options import PartName, check_range
from fstdecipher.wfst.machine import Machine


@dataclass(frozen=True)
class InModel:
    cascade: Cascade
    name: PartName | None
    line: int | None
    stage: int | None

    def __post_init__(self) -> None:
        if self.stage is not None and self.name in ("lm", "cipher"):
            raise OptionError("Training changes only the channel, so --stage goes with --part channel or lattice.")

    def part(self, longest: int | None = None) -> Part:
        match self.name or ("lattice" if self.line else "channel"):
            case "lm":
                return self.cascade.lm()
            case "cipher":
                return self.cascade.line(self.line or 1, longest)
            case "lattice":
                return self.cascade.lattice(self.line or 1, self.stage, longest)
        return self.cascade.channel(self.stage)

    def part_to_draw(self, whole_line: bool) -> Part:
        if self.name == "channel" or not (self.name or self.line):
            return self.cascade.word_channel(self.stage)
        return self.part(None if whole_line else DRAWN_SYMBOLS)

    def machines(self) -> Iterable[Machine]:
        return self.cascade.cipher() if self.name == "cipher" and not self.line else [self.part().machine]

    def language(self) -> NgramModel | Machine:
        model = self.cascade.model
        return (model._own and model._own.grammar) or model._lm

    def meanings(self, code: str, top: int) -> list[Section]:
        return questions.meanings(self.cascade, code, self.stage, top)

    def summary(self, top: int) -> list[Section]:
        model = self.cascade.model
        if not (self.name or self.line or self.stage):
            parts = (summaries.of_machine(part, 0) for part in (self.cascade.lm(), self.cascade.channel()))
            return [summaries.of_model(model), *parts, summaries.of_training(model)]
        if (part := self.part(SHOWN_SYMBOLS)).name == "lattice":
            sections = [
                summaries.of_machine(part, 0),
                summaries.of_paths(part.machine, model._lm.unit == "letter", top),
            ]
            of_phrases = model.kind == "translation" and not self.stage  # whose words do not pair up on the arcs
            return sections if of_phrases else [*sections, summaries.of_counts(part.machine, top)]
        return [summaries.of_machine(part, top)]


@dataclass(frozen=True)
class InFile:
    """A language model, or the machines of a file by their keys."""

    contents: NgramModel | Mapping[str, Machine]
    line: int | None

    def part(self) -> Part:
        if isinstance(self.contents, NgramModel):
            return Part.of_ngrams(self.contents)
        check_range("line", self.line, 1, len(self.contents))
        key, machine = list(self.contents.items())[(self.line or 1) - 1]
        return Part.of_machine(machine, f"Machine {key}".strip())

    def part_to_draw(self, whole_line: bool) -> Part:
        return self.part()

    def machines(self) -> Iterable[Machine]:
        return [self.part().machine] if self.line or isinstance(self.contents, NgramModel) else self.contents.values()

    def language(self) -> NgramModel | Machine:
        return self.contents if isinstance(self.contents, NgramModel) else (part := self.part()).ngrams or part.machine

    def meanings(self, code: str, top: int) -> list[Section]:
        return [questions.arcs_writing(self.part(), code, top)]

    def summary(self, top: int) -> list[Section]:
        if not isinstance(self.contents, NgramModel) and len(self.contents) > 1 and not self.line:
            return [summaries.of_archive(self.contents, top)]
        return [summaries.of_machine(self.part(), top)]
