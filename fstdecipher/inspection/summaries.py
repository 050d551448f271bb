"""What a machine is made of, and how a model came about."""

from collections.abc import Mapping

import numpy as np

from fstdecipher.arrays import Floats, Ints, group_sums
from fstdecipher.inspection.parts import Part
from fstdecipher.inspection.sections import Fact, Section
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.model import Model
from fstdecipher.text.symbols import SPACE
from fstdecipher.wfst.cascade import best_readings, posteriors
from fstdecipher.wfst.machine import Machine

_ROUNDING = 2e-3


def of_model(model: Model) -> Section:
    facts: dict[str, Fact] = {"kind": model.kind, "method": model.method, "codes": len(model.key)}
    return Section("model", "Model", facts | {"verdict": model.verdict}, note=model.reason)


def of_training(model: Model) -> Section:
    rows = [{"stage": number, **vars(stage)} for number, stage in enumerate(model.stages, 1)]
    return Section(
        "training", "Training", rows=rows, note="Each likelihood is in nats a symbol, under that stage's model."
    )


def of_machine(part: Part, top: int) -> Section:
    """With a list of `top` arcs."""
    machine, arcs, is_acceptor = part.machine, part.machine.arcs, part.machine.is_acceptor
    facts: dict[str, Fact] = {
        "type": "acceptor" if is_acceptor else "transducer",
        "states": len(machine.finals),
        "final_states": int(np.isfinite(machine.finals).sum()),
        "arcs": machine.size,
        "epsilon_arcs": int(np.count_nonzero(np.minimum(arcs.input, arcs.output) == 0)),
        "input_symbols": len(machine.input_symbols()),
        "output_symbols": len(machine.output_symbols()),
    }
    note = part.note
    if part.name not in ("cipher", "lattice") and machine.size:
        groups = arcs.source if is_acceptor else _choices(machine)
        fixed = np.bincount(groups)[groups] == 1 if part.fixed is None else part.fixed
        fixed = fixed | (part.name == "lm")
        sums, meaning = _sums(part, groups, is_acceptor)
        facts |= {"free_parameters": int((~fixed).sum()), "fixed_parameters": int(fixed.sum())}
        facts |= {"sums_to_one": bool(abs(sums - 1).max() < _ROUNDING)}
        facts |= {"least_sum": float(sums.min()), "greatest_sum": float(sums.max())}
        note = f"{note} A sum is over {meaning}.".strip()
    return Section(part.name, part.title, facts, arc_rows(part, notable_arcs(part)[:top]) if top else (), note)


def _choices(machine: Machine) -> Ints:
    """A number for each arc, which those share that read one symbol in one state."""
    keys = machine.arcs.source.astype(np.int64) * (max(machine.inputs) + 1) + machine.arcs.input
    return np.unique(keys, return_inverse=True)[1]


def _sums(part: Part, groups: Ints, is_acceptor: bool) -> tuple[Floats, str]:
    if part.ngrams:
        return _backoff_sums(part.ngrams), "all that may follow a history, backing off only where no arc fits"
    probs = np.exp(-np.maximum(part.machine.arcs.weight, -100))
    if is_acceptor:
        endings = np.exp(-np.maximum(part.machine.finals, -100))
        return group_sums(groups, probs, len(endings)) + endings, "a state's arcs and its final weight"
    return group_sums(groups, probs), "the arcs that read one symbol in one state"


def _backoff_sums(lm: NgramModel) -> Floats:
    probs, sums = np.exp(lm.log_prob, dtype=float), np.ones(len(lm.word) + 1)
    sums[-1] = probs[lm.levels[0]].sum()
    for histories, level in zip(lm.levels, lm.levels[1:], strict=False):
        listed, below = (
            np.bincount(lm.history[level], values, histories.stop)[histories]
            for values in (probs[level], probs[lm.suffix[level]])
        )
        sums[histories] = listed + np.exp(lm.log_backoff[histories]) * (sums[lm.suffix[histories]] - below)
    return sums


def notable_arcs(part: Part) -> Ints:
    arcs = part.machine.arcs
    return np.lexsort((arcs.weight, arcs.source != part.machine.start)) if part.notable is None else part.notable


def arc_rows(part: Part, chosen: Ints) -> list[dict[str, Fact]]:
    machine, rows = part.machine, list[dict[str, Fact]]()
    for arc in chosen.tolist():
        source, read, written, weight, target = (column[arc].item() for column in machine.arcs)
        row: dict[str, Fact] = {"source": part.state_name(source), "target": part.state_name(target)}
        row |= {"input": machine.inputs[read], "output": machine.outputs[written]}
        rows.append(row | {"probability": float(np.exp(-max(weight, -100)))})
        rows[-1] |= {} if part.fixed is None else {"fixed": bool(part.fixed[arc])}
    return rows


def of_archive(machines: Mapping[str, Machine], top: int) -> Section:
    rows: list[dict[str, Fact]] = [
        {"line": number, "key": key, "states": len(machine.finals), "arcs": machine.size}
        for number, (key, machine) in enumerate(machines.items(), 1)
    ]
    facts = {"machines": len(rows), **{name: sum(int(row[name]) for row in rows) for name in ("states", "arcs")}}
    return Section("archive", "Archive", facts, rows[:top], "--line N picks one of the machines.")


def of_paths(lattice: Machine, of_letters: bool, top: int) -> Section:
    readings, log_total = best_readings(lattice, top)

    def spelt(labels: Ints) -> str:
        symbols = [lattice.inputs[label] for label in labels.tolist()]
        return "".join(symbols).replace(SPACE, " ") if of_letters else " ".join(symbols)

    paths: list[dict[str, Fact]] = [
        {
            "posterior": min(found.posterior, 1.0),
            "log_probability": float(found.log_prob),
            "plaintext": spelt(found.labels),
        }
        for found in readings
    ]
    note = "The channel has the power 1 here; decoding raises it to --exponent."
    return Section("paths", "Competing readings", {"log_probability": log_total}, paths, note)


def of_counts(lattice: Machine, top: int) -> Section:
    arcs = lattice.arcs
    pairs, numbers = np.unique(np.column_stack([arcs.output, arcs.input]), axis=0, return_inverse=True)
    counts = np.bincount(numbers.ravel(), posteriors(lattice))
    uses: list[dict[str, Fact]] = [
        {"input": lattice.inputs[pairs[at, 1]], "output": lattice.outputs[pairs[at, 0]], "count": float(counts[at])}
        for at in np.argsort(-counts, kind="stable")[:top]
    ]
    return Section("counts", "Expected counts, which EM would add up", rows=uses)
