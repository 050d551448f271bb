"""The `wfst` engine's translation: compose the cascade with each line, and read counts and paths off the lattice."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pynini

from fstdecipher.arrays import Bools, Floats, Ints, group_sums
from fstdecipher.channel.edits import Edits
from fstdecipher.channel.phrases import Phrases
from fstdecipher.engines.beam import Paths
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.progress import track
from fstdecipher.text.bitext import Bitext
from fstdecipher.text.symbols import Text
from fstdecipher.wfst import translation
from fstdecipher.wfst.flat import arc_posteriors, build_fst, check_size, read_arcs, read_finals
from fstdecipher.wfst.machines import line_acceptor

_PATHS_PER_READING = 50  # many paths differ only in where their phrases end


def count_unpaired(bigrams: Floats, foreign: Text, edits: Edits) -> tuple[Edits, float]:
    if foreign.length:
        check_size(4 * len(bigrams) ** 2 * int(foreign.line_lengths.max()))
    source = translation.bigram_acceptor(bigrams)
    return _count(((source, line) for line in track(foreign.lines(), "Composing lattices")), edits)


def count_paired(pairs: Bitext, edits: Edits) -> tuple[Edits, float]:
    sources = (line_acceptor(line, "log64") for line in track(pairs.english.lines(), "Composing lattices"))
    return _count(zip(sources, pairs.foreign.lines(), strict=True), edits)


def _count(lines: Iterable[tuple[pynini.Fst, Ints]], edits: Edits) -> tuple[Edits, float]:
    """Each machine's counts come from the lattice that has that machine's own labels on its arcs."""
    counts, log_likelihood = edits.zeros(), 0.0
    steps = [translation.deletion_transducer(edits), translation.substitution_transducer(edits)]
    steps.append(translation.insertion_transducer(edits))
    for source, line in lines:
        machines = [source, *steps, translation.swap_transducer(edits, np.unique(line)), line_acceptor(line, "log64")]
        if (deletion := _uses(machines, 1)) is None:
            continue
        substitution, insertion, swap = (_uses(machines, number) for number in (2, 3, 4))
        assert substitution and insertion and swap
        chosen = deletion.from_start
        np.add.at(counts.delete, (deletion.input[chosen], 1 * (deletion.output[chosen] == 0)), deletion.uses[chosen])
        np.add.at(counts.substitute, (substitution.output, substitution.input), substitution.uses)
        added = insertion.input == 0
        np.add.at(counts.substitute[:, 0], insertion.output[added], insertion.uses[added])
        counts.insert[:] += insertion.uses[~added].sum() + 1, insertion.uses[added].sum()
        swaps = swap.uses[~swap.from_start].sum()
        counts.swap[:] += len(line) - 2 * swaps, swaps
        log_likelihood += deletion.log_total
    return counts, log_likelihood


class _Uses(NamedTuple):
    input: Ints
    output: Ints
    from_start: Bools
    uses: Floats
    log_total: float


def _uses(machines: list[pynini.Fst], number: int) -> _Uses | None:
    """How often each arc of one machine is used, found by putting the arcs' numbers between two halves of it."""
    arcs, finals = read_arcs(machines[number]), read_finals(machines[number])
    numbers, zeros = np.arange(1, len(arcs.source) + 1), np.zeros(len(arcs.source), int)
    after = build_fst(arcs._replace(input=numbers), finals, "log64").arcsort("olabel")
    before = build_fst(arcs._replace(source=zeros, output=numbers, weight=zeros, target=zeros), np.zeros(1), "log64")
    lattice = machines[-1]
    for machine in reversed([after, *machines[number + 1 : -1]]):
        lattice = pynini.compose(machine, lattice.arcsort("ilabel"))
    lattice.project("input")
    for machine in reversed([*machines[:number], before]):
        lattice = pynini.compose(machine, lattice.arcsort("ilabel"))
    if not lattice.num_states():
        return None
    in_lattice, posteriors, log_total = arc_posteriors(lattice)
    uses = group_sums(in_lattice.output, posteriors, len(numbers) + 1)[1:]
    return _Uses(arcs.input, arcs.output, arcs.source == 0, uses, log_total)


def best_translations(lm: NgramModel, phrases: Phrases, text: Text, count: int) -> Paths:
    found = [
        (number, score, rules, text.boundaries[number] + 1 + places)
        for number, line in enumerate(track(text.lines(), "Composing lattices"))
        for score, rules, places in _readings(lm, phrases, line, len(text.symbols), count)
    ]
    lines, scores, rules, places = zip(*found, strict=True)
    starts = np.cumsum([0, *map(len, places)])
    return Paths(np.array(lines), np.array(scores), starts, np.concatenate(rules), np.concatenate(places))


def _readings(lm: NgramModel, phrases: Phrases, line: Ints, mark: int, count: int) -> list[tuple[float, Ints, Ints]]:
    """The score, the rules and their places, for the best paths with different English."""
    usable = phrases.within(line)
    lattice = translation.line_lattice(lm, phrases.taking(usable), line, mark)
    sides = {(_words(phrases.foreign[rule]), _words(phrases.english[rule])): rule for rule in usable}

    best = dict[tuple[int, ...], tuple[float, Ints, Ints]]()
    paths = pynini.shortestpath(lattice, nshortest=1 + _PATHS_PER_READING * (count - 1)).paths()
    while not paths.done():
        english, spans, score = np.array(paths.ilabels()), np.array(paths.olabels()), -float(paths.weight())
        if score > best.get(_words(english), (-np.inf,))[0]:
            places, lengths = np.divmod(spans[spans > 0] - 1, translation.SPAN_BASE)
            steps = zip(places, lengths, np.split(english, np.flatnonzero(spans) + 1), strict=False)
            rules = [sides[_words(line[at : at + length]), _words(said)] for at, length, said in steps]
            best[_words(english)] = score, np.array(rules), places
        paths.next()
    return sorted(best.values(), key=lambda reading: -reading[0])[:count]


def _words(labels: Ints) -> tuple[int, ...]:
    return tuple(labels[labels > 0].tolist())
