"""Reading a cipher with the user's own machines."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Ints
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.progress import track
from fstdecipher.text.files import TextFile
from fstdecipher.text.keys import KeyEntry
from fstdecipher.text.literal_lines import BLANK, cut_lines, in_alphabet
from fstdecipher.text.symbols import SPACE
from fstdecipher.training.own import FLOOR, no_path
from fstdecipher.wfst.machine import Machine, OwnMachines
from fstdecipher.wfst.own import OwnCascade


class Step(NamedTuple):
    """One plaintext symbol, or none for a null, and what the channel wrote up to the next or to a final state."""

    code: str
    """What was written, and after an @ the channel's state, if several states read the same plaintext."""
    plain: str


def lines_for(lm: NgramModel, own: OwnMachines, files: Sequence[TextFile]) -> dict[str, Ints]:
    """The channel's output labels for each place. Under an n-gram model of letters, a file is one message."""
    labels = {symbol: label for label, symbol in own.channel.output_symbols().items()}
    short_words = lm.unit == "word" and all(len(token) == 1 for file in files for token in file.text.split())
    tokens = short_words or any(len(symbol) > 1 and symbol != BLANK for symbol in labels)
    lines = cut_lines(files, tokens=tokens, blanks=BLANK in labels, whole_files=lm.unit == "letter" and not own.grammar)
    return {
        place: np.array([labels[s] for s in symbols], np.int32) for place, symbols in in_alphabet(lines, labels).items()
    }


def likely_arcs(channel: Machine) -> Machine:
    """Without the arcs that training gave up, a lattice has room for a higher order."""
    return channel.keeping(channel.arcs.weight < -np.log(2 * FLOOR))


def best_steps(lm: NgramModel, own: OwnMachines, lines: dict[str, Ints], exponent: float) -> list[list[Step]]:
    cascades = [OwnCascade(lm, own.grammar, channel) for channel in (likely_arcs(own.channel), own.channel)]
    choices = np.unique(np.column_stack([own.channel.arcs.source, own.channel.arcs.input]), axis=0)[:, 1]
    several_states = bool(np.bincount(choices)[1:].max(initial=0) > 1)

    def steps(place: str) -> list[Step]:
        for cascade in cascades:
            if (path := cascade.best_arcs(lines[place], exponent)) is not None:
                return list(_steps(lm, cascade.channel, path, several_states))
        raise no_path(place)

    return [steps(place) if len(lines[place]) else [] for place in track(list(lines), "Decoding")]


def _steps(lm: NgramModel, channel: Machine, path: Ints, several_states: bool) -> Iterator[Step]:
    arcs = channel.arcs.taking(path)
    begins, has_read = [0], False
    for at, (source, read) in enumerate(zip(arcs.source.tolist(), arcs.input.tolist(), strict=True)):
        if np.isfinite(channel.finals[source]) or (read and has_read):
            begins.append(at)
            has_read = False
        has_read |= bool(read)
    for begin, end in pairwise([*begins, len(path)]):
        written = [channel.outputs[label] for label in arcs.output[begin:end].tolist() if label]
        glue = " " * any(len(symbol) > 1 for symbol in written)
        if len(reading := begin + np.flatnonzero(arcs.input[begin:end])):
            state = f"@{arcs.source[reading[0]]}" * several_states
            yield Step((glue.join(written) or "ε") + state, lm.words[arcs.input[reading[0]]])
        elif written:
            yield Step(glue.join(written), "")


def key_of(readings: list[list[Step]], trained: Sequence[KeyEntry] = ()) -> tuple[KeyEntry, ...]:
    """A code's confidence is the share of its places that have its commonest meaning, with one place in doubt."""
    meanings, known = defaultdict[str, Counter[str]](Counter), {entry.code: entry for entry in trained}
    for code, plain in chain.from_iterable(readings):
        meanings[code][plain] += 1
    entries = []
    for code, seen in meanings.items():
        best, *others = ((plain, round(count / (seen.total() + 1), 3)) for plain, count in seen.most_common(5))
        entry = known.get(code) or KeyEntry(code, best[0], 0, best[1], tuple(others))
        entries.append(replace(entry, count=seen.total()))
    return tuple(sorted(entries, key=lambda entry: -entry.count))


def as_text(lm: NgramModel, readings: list[list[Step]], doubtful: Collection[str]) -> str:
    """The meanings of `doubtful` codes get brackets."""

    def shown(step: Step) -> str:
        if step.plain == SPACE and lm.unit == "letter":
            return " "
        return f"[{step.plain}]" if step.code in doubtful else step.plain

    return "".join(
        (" " * (lm.unit == "word")).join(shown(step) for step in line if step.plain) + "\n" for line in readings
    )
