"""Machines with their symbol tables, as OpenFst's and OpenGrm's programs read them."""

import struct
from collections.abc import Iterable

import numpy as np
import pynini

from fstdecipher.wfst.binary import TABLE_MAGIC
from fstdecipher.wfst.cascade import bare_fst
from fstdecipher.wfst.flat import ArcType
from fstdecipher.wfst.machine import Machine, Names


def symbol_table(names: Names) -> pynini.SymbolTable:
    table = pynini.SymbolTable("symbols")
    for label in sorted(names):
        table.add_symbol(names[label], label)
    return table


def as_fst(machine: Machine, arc_type: ArcType = "standard") -> pynini.Fst:
    fst = bare_fst(machine, arc_type).arcsort("ilabel")
    return fst.set_input_symbols(symbol_table(machine.inputs)).set_output_symbols(symbol_table(machine.outputs))


def as_far(machines: Iterable[Machine], arc_type: ArcType = "standard") -> bytes:
    """An archive with numbers for keys. As in OpenFst's own, only the first machine carries the symbol tables."""
    parts, positions, size = [struct.pack("<ii", TABLE_MAGIC, 1)], [], 8
    for number, machine in enumerate(machines, 1):
        fst = as_fst(machine, arc_type) if number == 1 else bare_fst(machine, arc_type).arcsort("ilabel")
        parts.append(struct.pack("<i9s", 9, b"%09d" % number) + fst.write_to_string())
        positions.append(size)
        size += len(parts[-1])
    return b"".join([*parts, struct.pack(f"<{len(positions) + 2}q", len(positions), *positions, len(positions))])


def as_lists(machine: Machine) -> dict[str, object]:
    """For JSON, which has no infinity: arcs of that weight are left out."""
    arcs = machine.arcs.taking(np.isfinite(machine.arcs.weight))
    return {
        "start": int(machine.start),
        "finals": [[state, weight] for state, weight in enumerate(machine.finals.tolist()) if weight < np.inf],
        "arcs": [
            [source, target, machine.inputs[read], machine.outputs[written], weight + 0.0]
            for source, read, written, weight, target in zip(*(column.tolist() for column in arcs), strict=True)
        ],
    }
