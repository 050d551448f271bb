"""From the user's own machines and a cipher to a model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fstdecipher.channel.constraints import Constraints
from fstdecipher.channel.table import Channel
from fstdecipher.decoding.own import Step, best_steps, key_of, lines_for
from fstdecipher.errors import DecipherError, OptionError
from fstdecipher.learning.setup import checkpoint_of, sample_of
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.kneser_ney import estimate
from fstdecipher.lm.language import Language
from fstdecipher.lm.listing import unit_of
from fstdecipher.model import Model
from fstdecipher.options import Options, Reading
from fstdecipher.progress import log
from fstdecipher.text.files import TextFile
from fstdecipher.text.literal_lines import BLANK, cut_lines
from fstdecipher.text.symbols import BOUNDARY, FIRST, RESERVED, SPACE, UNKNOWN, Text
from fstdecipher.training.own import train_channel
from fstdecipher.training.problem import Deadline, Problem, Verdict
from fstdecipher.wfst.files import read_machine
from fstdecipher.wfst.flat import check_size
from fstdecipher.wfst.machine import Arcs, Machine, OwnMachines, mapped, names_of
from fstdecipher.wfst.ngrams import plain_symbol
from fstdecipher.wfst.own import OwnCascade

_LEAST_GAIN = 0.1  # nats a symbol


def learn_with_machines(
    files: Sequence[TextFile], language: Language | Machine, options: Options, reading: Reading, deadline: Deadline
) -> tuple[Model, list[list[Step]]]:
    """The model and the cipher's reading. With a grammar and no channel, any word may be any code."""
    _check(options, reading)
    given = None if options.channel is None else read_machine(options.channel)
    lm, grammar = _grammar(language) if isinstance(language, Machine) else (_ngrams(language, given, options), None)
    own = OwnMachines(_fitted(given, lm) if given else _full_channel(lm, files, reading), grammar, ())
    lines = lines_for(lm, own, files)
    filled = {place: line for place, line in lines.items() if len(line)}
    cipher = Text(
        [], np.concatenate([[BOUNDARY], *(np.r_[line, BOUNDARY] for line in filled.values())]).astype(np.int32)
    )

    checkpoint = checkpoint_of(options, deadline, {"cipher": cipher, "language": [lm, grammar], "channel": own.channel})
    problem = Problem(
        lm, cipher, options, Constraints.none(FIRST, len(lm.words)), deadline=deadline, checkpoint=checkpoint
    )
    trained = train_channel(problem, OwnCascade(lm, grammar, own.channel), list(filled))
    own = OwnMachines(trained[-1], grammar, tuple(machine.arcs.weight for machine in trained))
    readings = best_steps(lm, own, lines, options.exponent)

    key = key_of(readings)
    words = np.array([BOUNDARY, UNKNOWN, *(lm.numbers.get(entry.plain, UNKNOWN) for entry in key)])
    model = Model(
        lm.unit,
        "em",
        key,
        *_verdict(problem),
        tuple(problem.stages),
        lm,
        None,
        [*RESERVED, *(entry.code for entry in key)],
        Channel.from_key(words, np.array([1, 1, *(entry.count for entry in key)]), len(lm.words)),
        options.exponent,
        Reading(),
        _sample=sample_of(cipher),
        _own=own,
    )
    return model, readings


def _check(options: Options, reading: Reading) -> None:
    unusable: dict[str, object] = {
        "--key": options.key,
        "--crib": options.cribs,
        "--init": options.init,
        "--best": options.best > 1,
    }
    unusable |= {"pairs": options.parallel or options.pairs, "--method iterative": options.method == "iterative"}
    unusable["--kind translation"] = options.kind == "translation"
    unusable["options for reading but --encoding and --layout"] = reading != Reading(
        encoding=reading.encoding, layout=reading.layout
    )
    if named := [name for name, value in unusable.items() if value]:
        raise OptionError(
            f"Your own grammar or channel is trained by EM, and takes no {named[0]}. Put what you know in it."
        )


def _grammar(machine: Machine) -> tuple[NgramModel, Machine]:
    """A unigram model that only holds the vocabulary, and the grammar in its numbers."""
    symbols = {label: plain_symbol(name) for label, name in machine.input_symbols().items()}
    if not symbols:
        raise DecipherError("The machine of --lm accepts no words. Check the grammar.")
    lm = estimate(Text.from_lines([symbols.values()]), 1, unit_of(list(symbols.values())))
    labels = mapped(machine.arcs.input, {label: lm.numbers.get(word, UNKNOWN) for label, word in symbols.items()})
    return lm, replace(
        machine.with_arcs(input=labels, output=labels), inputs=names_of(lm.words), outputs=names_of(lm.words)
    )


def _ngrams(language: Language, channel: Machine | None, options: Options) -> NgramModel:
    symbols = [plain_symbol(name) for name in channel.input_symbols().values()] if channel else []
    if options.kind == "word" or (options.kind == "auto" and unit_of(symbols) == "word"):
        return language.words(options.order)
    return language.letters(options.order, spaces=SPACE in symbols)


def _fitted(channel: Machine, lm: NgramModel) -> Machine:
    """The channel with the model's numbers for inputs, less the arcs that no text can use."""
    symbols = {label: plain_symbol(name) for label, name in channel.input_symbols().items()}
    numbers = {label: lm.numbers.get(word) or lm.numbers.get(word.lower(), -1) for label, word in symbols.items()}
    strange = [symbols[label] for label, number in numbers.items() if number < 0 and symbols[label] not in RESERVED]
    if max(numbers.values(), default=-1) < 0:
        raise DecipherError(
            f"The symbol tables do not match: the channel reads {' '.join(strange[:6]) or 'nothing'}, and the language "
            f"model has {' '.join(lm.words[FIRST : FIRST + 6])}. Its input must be the plaintext."
        )
    if strange:
        log.warning(
            "The language model lacks %d of the channel's input symbols: %s", len(strange), " ".join(strange[:10])
        )
    if _forgets_its_input(channel):
        log.warning(
            "Several plaintext symbols lead to a state that only writes, so they share its weights. "
            "If that is not meant, do not optimize() or minimize the channel."
        )
    labels = mapped(channel.arcs.input, numbers)
    outputs = {label: BLANK if name in (" ", "<SPACE>") else name for label, name in channel.outputs.items()}
    fitted = replace(channel.with_arcs(input=labels), inputs=names_of(lm.words), outputs=outputs)
    return fitted.keeping((labels >= 0) & np.isfinite(channel.arcs.weight))


def _forgets_its_input(channel: Machine) -> bool:
    arcs, states = channel.arcs, len(channel.finals)
    entries = np.unique(np.column_stack([arcs.target, arcs.input])[arcs.input > 0], axis=0)[:, 0]
    entered, reading, writing = (
        np.bincount(of, minlength=states) for of in (entries, arcs.source[arcs.input > 0], arcs.source[arcs.output > 0])
    )
    return bool(((entered > 1) & (reading == 0) & (writing > 1) & np.isinf(channel.finals)).any())


def _full_channel(lm: NgramModel, files: Sequence[TextFile], reading: Reading) -> Machine:
    tokens = lm.unit == "word" or reading.layout == "tokens"
    lines = cut_lines(files, tokens=tokens, blanks=SPACE in lm.numbers, whole_files=False)
    codes = [*RESERVED, *dict.fromkeys(symbol for line in lines.values() for symbol in line)]
    check_size(len(codes) * len(lm.words), "Give a --channel with fewer arcs.")
    written, read = np.indices((len(codes) - FIRST, len(lm.words) - FIRST)).reshape(2, -1) + FIRST
    channel = Machine(
        Arcs(0 * read, read, written, 0.0 * read, 0 * read), np.zeros(1), 0, names_of(lm.words), names_of(codes)
    )
    return (
        channel.keeping((read == lm.numbers[SPACE]) == (written == codes.index(BLANK))) if BLANK in codes else channel
    )


def _verdict(problem: Problem) -> tuple[Verdict, str]:
    """Nothing is calibrated for machines that we have never seen, so no reading is called solved."""
    counts = problem.cipher.counts[problem.cipher.counts > 0]
    gain = problem.stages[-1].log_likelihood - float(np.average(np.log(counts / counts.sum()), weights=counts))
    reason = (
        f"The machines explain the cipher {abs(gain):.2f} nats a symbol {'better' if gain > 0 else 'worse'} than "
        "frequencies alone. With your own machines, only you can call it solved."
    )
    return "partial" if gain > _LEAST_GAIN else "unsolved", reason
