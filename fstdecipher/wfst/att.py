"""The AT&T text format: `source target input output [weight]` for an arc, and `state [weight]` for a final state."""

from collections import defaultdict
from itertools import count

import numpy as np
import regex

from fstdecipher.wfst.machine import EPSILON, Arcs, Machine

_EPSILONS = (EPSILON, "<eps>", "<EPS>", "ε", "@0@", "*e*")
_FIELD = regex.compile(r"[^ \t]+")


def looks_like_att(text: str) -> bool:
    return bool(regex.match(r"\s*(#.*\n\s*)*\d+[ \t]+\d+[ \t]+\S", text))


def format_att(machine: Machine) -> str:
    """The start state comes first, since that is how the format names it."""
    arcs = machine.arcs.taking(np.argsort(machine.arcs.source != machine.start, kind="stable"))
    lines = [
        f"{source}\t{target}\t{machine.inputs[read]}\t{machine.outputs[written]}\t{weight + 0.0:.7g}"
        for source, read, written, weight, target in zip(*(column.tolist() for column in arcs), strict=True)
    ]
    lines += [f"{state}\t{machine.finals[state] + 0.0:.7g}" for state in np.flatnonzero(np.isfinite(machine.finals))]
    return "\n".join([*lines, ""]).replace("\tinf\n", "\tInfinity\n")


def parse_att(text: str, *, acceptor: bool) -> Machine:
    """Labels are the symbols themselves. An `acceptor` may give one label for both. Raises ValueError."""
    lines = enumerate(text.split("\n"), 1)
    rows = {number: fields for number, line in lines if not line.startswith("#") and (fields := _FIELD.findall(line))}
    lengths = {len(fields) for fields in rows.values()}
    fourths = [(fields[2], fields[3]) for fields in rows.values() if len(fields) == 4]
    weighted = any(regex.fullmatch(r"-?\d+\.\d+(e-?\d+)?", last) and last != label for label, last in fourths)
    one_label = 3 in lengths or (5 not in lengths and (weighted or (acceptor and any(a != b for a, b in fourths))))
    states = defaultdict[int, int](count().__next__)
    sides = [defaultdict(count(1).__next__, dict.fromkeys(_EPSILONS, 0)) for _ in range(2)]
    arcs, finals = [], {}
    for number, fields in rows.items():
        if one_label and len(fields) > 2:
            fields.insert(2, fields[2])
        try:
            (weight,) = map(float, fields[1 if len(fields) <= 2 else 4 :] or ["0"])
            if not weight > -1e4:
                raise ValueError
            if len(fields) <= 2:
                finals[states[int(fields[0])]] = weight
            else:
                source, target = states[int(fields[0])], states[int(fields[1])]
                arcs.append((source, sides[0][fields[2]], sides[1][fields[3]], weight, target))
        except ValueError:
            raise ValueError(
                f"line {number} is neither `source target input output [weight]` nor `state [weight]`"
            ) from None
    if not arcs or not finals:
        raise ValueError("it has no final state" if arcs else "it has no arcs")
    inputs, outputs = ({label: symbol for symbol, label in side.items()} | {0: EPSILON} for side in sides)
    weights = np.array([finals.get(state, np.inf) for state in range(len(states))])
    return Machine(Arcs._make(map(np.array, zip(*arcs, strict=True))), weights, 0, inputs, outputs)
