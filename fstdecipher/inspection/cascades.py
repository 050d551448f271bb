"""The machines of a model, whatever its kind: language model, channel, cipher and lattice."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fstdecipher.arrays import Bools, Ints
from fstdecipher.channel.phrases import Phrases
from fstdecipher.channel.table import Channel
from fstdecipher.decoding.ciphers import adapt, read_for, with_fillers
from fstdecipher.decoding.own import likely_arcs, lines_for
from fstdecipher.decoding.translations import Passage
from fstdecipher.errors import DecipherError, OptionError, TooLargeError
from fstdecipher.inspection.parts import Part
from fstdecipher.lm.marginals import word_frequencies
from fstdecipher.model import SHOWN_SYMBOLS, Model
from fstdecipher.options import Reading, check_range
from fstdecipher.progress import track
from fstdecipher.text.files import Sources, TextFile, expand_folders
from fstdecipher.text.symbols import FIRST, UNKNOWN, Text, numbering
from fstdecipher.wfst import translation
from fstdecipher.wfst.cascade import named
from fstdecipher.wfst.machine import Machine, Names, names_of
from fstdecipher.wfst.machines import channel_arcs, line_machine
from fstdecipher.wfst.own import whole_lattice

PHRASE_END = "<phrase>"
_LATTICE_ARCS = 2_000_000
_NOTABLE = 0.03  # the least P(word | code) of an arc that is drawn


@dataclass(frozen=True, eq=False)
class Cascade:
    """The model's codes keep their numbers, and those that only the given cipher has come after them."""

    model: Model
    lines: list[Ints]
    sampled: bool
    """Whether no cipher was given, so that the lines are those which the model kept."""
    codes: list[str]
    lexicon: Channel
    rules: Phrases | None = None

    @classmethod
    def of(cls, model: Model, ciphers: Sources, reading: Reading) -> "Cascade":
        kept = [] if model._sample is None else Text([], model._sample).lines()
        rules = None if model._phrases is None else model._phrases.covering(len(model._codes))
        alone = cls(model, kept, True, model._codes, model._channel, rules)
        if not (files := expand_folders(ciphers)):
            return alone
        if model._own:
            lines = lines_for(model._lm, model._own, TextFile.all(files, reading.encoding)).values()
            return replace(alone, lines=[line for line in lines if len(line)], sampled=False)
        if model._phrases is not None:
            passage = Passage.of(model, TextFile.all(files, reading.encoding))
            return cls(model, passage.text.lines(), False, passage.text.symbols, model._channel, passage.rules)

        cipher, old = read_for(model, files, reading), numbering(model._codes)
        codes = [*model._codes, *(code for code in cipher.text.symbols[FIRST:] if code not in old)]
        numbers = np.r_[:FIRST, list(map(numbering(codes).__getitem__, cipher.text.symbols[FIRST:]))]
        guessed = adapt(model, cipher)._channel
        guessed = guessed.keeping(numbers[guessed.codes] >= len(model._codes))
        lexicon = model._channel.plus(numbers[guessed.codes], guessed.words, guessed.probs)
        lexicon = with_fillers(lexicon, model, cipher)
        return cls(model, Text(codes, numbers[cipher.text.tokens]).lines(), False, codes, lexicon)

    @cached_property
    def outputs(self) -> Names:
        if self.model._own:
            return self.model._own.channel.outputs
        return names_of([*self.codes, *[PHRASE_END] * (self.rules is not None)])

    @property
    def stage_count(self) -> int:
        return len(self.model._own.stage_weights if self.model._own else self.model._snapshots)

    def lm(self) -> Part:
        own = self.model._own
        return Part("lm", "Grammar", own.grammar) if own and own.grammar else Part.of_ngrams(self.model._lm)

    def channel(self, stage: int | None = None) -> Part:
        """For a translation, the last is the phrase transducer and the stages are lexicons."""
        if stage is None and self.rules is not None:
            machine = named(translation.phrase_transducer(self.rules, len(self.codes)), self._words, self.outputs)
            note = f"A loop for each of {len(self.rules):,} phrase rules. The weights are scores, not probabilities."
            return Part("channel", "Channel", machine, note)
        return self.word_channel(stage)

    def word_channel(self, stage: int | None = None) -> Part:
        model = self.model
        if stage is not None and not self.stage_count:
            raise DecipherError("The model keeps no channels of its stages. Train it again to see them.")
        check_range("stage", stage, 1, self.stage_count)
        title = "Channel" if stage is None else f"Channel after stage {stage}, {model.stages[stage - 1].name}"
        if own := model._own:
            machine = own.channel if stage is None else own.channel.with_arcs(weight=own.stage_weights[stage - 1])
            return Part("channel", title, machine)
        if stage is not None:
            note = "A stage keeps only the arcs that explain 0.5% of their code. Rarer codes and words are <unk>."
            return self._one_state(title, *model._snapshots[stage - 1], note)
        numbers, fixed = numbering(self.codes), np.zeros(self.lexicon.shape[0], np.bool_)
        fixed[[numbers[entry.code] for entry in model.key if entry.given]] = True
        for snapshot in model._snapshots[-1:]:
            fixed[: len(snapshot.fixed)] |= snapshot.fixed
        return self._one_state(title if self.rules is None else "Channel, word by word", self.lexicon, fixed)

    def _one_state(self, title: str, channel: Channel, fixed: Bools, note: str = "") -> Part:
        channel = channel.keeping((channel.codes > 0) & (channel.probs > 0))
        channel = channel.keeping((np.maximum(channel.codes, channel.words) > UNKNOWN) | bool(note))
        shares = channel.posteriors(channel.probs * word_frequencies(self.model._lm)[channel.words])
        order = np.lexsort((-shares, channel.codes))
        notable = order[(shares[order] >= _NOTABLE) & (channel.codes[order] >= FIRST)]
        machine = Machine(channel_arcs(channel), np.zeros(1), 0, self._words, self.outputs)
        return Part("channel", title, machine, note, fixed=fixed[channel.codes], notable=notable)

    def cipher(self) -> Iterator[Machine]:
        return (self._acceptor(line, self.rules) for line in track(self._lines(), "Building acceptors"))

    def line(self, number: int, longest: int | None = None) -> Part:
        line, note, _ = self._cut(number, longest)
        return Part("cipher", f"Cipher, line {number}", self._acceptor(line, self.rules), note)

    def lattice(self, number: int, stage: int | None = None, longest: int | None = None) -> Part:
        """Of as much of the line as fits."""
        rules, (line, note, is_cut) = self.rules if stage is None else None, self._cut(number, longest)
        if rules is not None:
            rules = rules.taking(rules.within(line))
            channels = [replace(self, rules=rules).channel().machine]
        elif self.model._own:
            channels = [likely_arcs(channel := self.channel(stage).machine), channel]
        elif stage is None and (rivals := self._with_runners_up()):
            channels, note = [rivals], f"{note} The key's runners-up compete too, weighted by their odds.".strip()
        else:
            channels = [self.channel(stage).machine]
            line = np.where(np.isin(line, channels[0].arcs.output), line, UNKNOWN)
        grammar = self.model._own and self.model._own.grammar
        try:
            acceptor = self._acceptor(line, rules)
            lattices = (whole_lattice(grammar or self.model._lm, c, acceptor, is_cut, _LATTICE_ARCS) for c in channels)
            lattice = next(filter(None, lattices), None)
        except TooLargeError:
            if len(line) == 1:
                raise
            return self.lattice(number, stage, len(line) // 2)
        if lattice is None:
            raise DecipherError(f"Line {number} has no path through these machines, so its lattice is empty.")
        return Part("lattice", f"Lattice of line {number}", lattice, note)

    def _with_runners_up(self) -> Machine | None:
        """A key search leaves one arc for each code, and so a lattice with one path."""
        lexicon, words, numbers = self.lexicon, self.model._lm.numbers, numbering(self.codes)
        rivals = [
            (numbers[entry.code], words[plain], min(share / max(entry.confidence, share), 1.0))
            for entry in self.model.key
            for plain, share in entry.runners_up
            if plain in words and plain != entry.plain and share > 0
        ]
        if not rivals or (np.diff(lexicon.starts)[FIRST:] > 1).any():
            return None
        codes, rival_words, odds = map(np.array, zip(*rivals, strict=True))
        channel = lexicon.plus(codes, rival_words, odds * lexicon.probs[lexicon.starts[codes]])
        return Machine(channel_arcs(channel), np.zeros(1), 0, self._words, self.outputs)

    def _lines(self) -> list[Ints]:
        if not self.lines:
            raise OptionError("The model keeps no lines of its cipher. Name the cipher's file after the model.")
        return self.lines

    def _cut(self, number: int, longest: int | None) -> tuple[Ints, str, bool]:
        if self.sampled and number > len(self._lines()):
            raise OptionError(f"The model keeps {len(self.lines)} lines of its cipher. Name the file to see others.")
        check_range("line", number, 1, len(self._lines()))
        line = self.lines[number - 1][:longest]
        is_cut = len(line) < len(self.lines[number - 1]) or (self.sampled and len(line) == SHOWN_SYMBOLS)
        return line, f"Only the line's first {len(line):,} symbols." * is_cut, is_cut

    def _acceptor(self, line: Ints, rules: Phrases | None) -> Machine:
        if rules is None:
            return line_machine(line, self.outputs)
        orders = translation.reordering_transducer(line, len(self.codes), rules).project("input")
        return named(orders.connect().topsort(), self.outputs, self.outputs)

    @cached_property
    def _words(self) -> Names:
        return names_of(self.model._lm.words)
