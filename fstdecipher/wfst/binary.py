"""OpenFst's binary files. OpenFst trusts them, and a damaged one can crash it, so they are read and checked here."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fstdecipher.arrays import Floats, Ints, group_of_each, ranges
from fstdecipher.limits import LABEL
from fstdecipher.wfst.machine import EPSILON, Arcs, Machine, Names

FST_MAGIC, _SYMBOLS_MAGIC, TABLE_MAGIC, _LIST_MAGIC = 2125659606, 2125658996, 2125656924, 5656924
_WEIGHTS = {"standard": "<f4", "log": "<f4", "log64": "<f8", "tropical64": "<f8"}
_HAS_INPUTS, _HAS_OUTPUTS, _ALIGNED = 1, 2, 4


def is_binary(head: bytes) -> bool:
    return len(head) >= 4 and struct.unpack_from("<i", head)[0] in (FST_MAGIC, TABLE_MAGIC, _LIST_MAGIC)


def records(arc_type: str) -> tuple[np.dtype[np.void], np.dtype[np.void]]:
    """The vector format's record of a state, and of an arc."""
    weight = _WEIGHTS[arc_type]
    return (
        np.dtype([("final", weight), ("arcs", "<i8")]),
        np.dtype([("input", "<i4"), ("output", "<i4"), ("weight", weight), ("target", "<i4")]),
    )


def parse(data: bytes) -> Iterator[tuple[str, Machine]]:
    """Each machine of an archive with its key, or a lone machine. Raises ValueError, with the reason."""
    reader = _Reader(data)
    (magic,) = reader.numbers("i")
    if magic == FST_MAGIC:
        yield "", _machine(_Reader(data), None)
        return
    reader.numbers("i")
    left, first = _Reader(data, max(len(data) - 8, 0)).numbers("q")[0] if magic == TABLE_MAGIC else -1, None
    while left and (key := reader.string()):
        machine = _machine(reader, first)  # only an archive's first machine need have symbol tables
        first, left = first or machine, left - 1
        yield key, machine


@dataclass
class _Reader:
    data: bytes
    at: int = 0

    def skip(self, size: int) -> int:
        """Give the position before the skip."""
        if not 0 <= size <= len(self.data) - self.at:
            raise ValueError("it ends too soon")
        self.at += size
        return self.at - size

    def numbers(self, codes: str) -> tuple[int, ...]:
        return struct.unpack_from(f"<{codes}", self.data, self.skip(struct.calcsize(f"<{codes}")))

    def string(self) -> str:
        return self.data[self.skip(self.numbers("i")[0]) : self.at].decode(errors="backslashreplace")

    def array(self, dtype: np.dtype[Any], count: int, *, aligned: bool) -> NDArray[Any]:
        self.skip(-self.at % 16 * aligned)
        return np.frombuffer(self.data, dtype, count, self.skip(count * dtype.itemsize))


def _machine(reader: _Reader, first: Machine | None) -> Machine:
    if reader.numbers("i")[0] != FST_MAGIC:
        raise ValueError("a machine does not begin where one should")
    layout, arc_type = reader.string(), reader.string()
    version, flags, _, start, states, arc_count = reader.numbers("iiQqqq")
    if layout not in ("vector", "const") or arc_type not in _WEIGHTS:
        raise ValueError(
            f"it is a {layout[:20]!r} machine with {arc_type[:20]!r} arcs, and only vector and const ones with "
            "standard or log arcs are read; `fstconvert --fst_type=vector` converts others"
        )
    tables = [_symbols(reader) if flags & flag else None for flag in (_HAS_INPUTS, _HAS_OUTPUTS)]
    if states == 0 or start < 0:
        raise ValueError("it is empty, with no start state")
    if layout == "vector":
        finals, counts, rows = _vector_body(reader, arc_type, states)
    else:
        finals, counts, rows = _const_body(reader, arc_type, states, arc_count, bool(flags & _ALIGNED) or version == 1)
    with np.errstate(invalid="ignore"):  # a NaN is refused below
        weights, finals = rows["weight"].astype(float), finals.astype(float)
    arcs = Arcs(group_of_each(np.r_[0, np.cumsum(counts)]), rows["input"], rows["output"], weights, rows["target"])
    inputs = _names(tables[0], arcs.input, first.inputs if first else {})
    outputs = tables[1] or (tables[0] if (arcs.input == arcs.output).all() else None)
    machine = Machine(arcs, finals, start, inputs, _names(outputs, arcs.output, first.outputs if first else {}))
    if not machine.is_sound():
        raise ValueError("an arc has an impossible state or weight, or a label that has no symbol or is too high")
    return machine


def _vector_body(reader: _Reader, arc_type: str, states: int) -> tuple[Floats, Ints, NDArray[Any]]:
    """Each state's record is followed by its arcs'. A machine that was written to a pipe may not know its size."""
    (state, arc), begin, counts = records(arc_type), reader.at, list[int]()
    while len(counts) < states or (states < 0 and reader.at < len(reader.data)):
        counts.append(struct.unpack_from("<q", reader.data, reader.skip(state.itemsize) + state.itemsize - 8)[0])
        reader.skip(counts[-1] * arc.itemsize)
    cells = np.frombuffer(reader.data, np.uint32, (reader.at - begin) // 4, begin)
    in_state = state_cells(np.cumsum([0, *counts]), arc_type)
    return cells[in_state].view(state)["final"], np.array(counts, int), cells[~in_state].view(arc)


def _const_body(
    reader: _Reader, arc_type: str, states: int, arcs: int, aligned: bool
) -> tuple[Floats, Ints, NDArray[Any]]:
    weight = _WEIGHTS[arc_type]
    state = np.dtype([("final", weight), ("first", "<u4"), ("arcs", "<u4"), ("epsilons", "<u4", 2)], align=True)
    table = reader.array(state, states, aligned=aligned)
    rows = reader.array(np.dtype(records(arc_type)[1].descr, align=True), arcs, aligned=aligned)
    firsts, counts = table["first"].astype(int), table["arcs"].astype(int)
    if counts.sum() != arcs or (firsts + counts).max() > arcs:
        raise ValueError("its states and arcs do not add up")
    return table["final"], counts, rows[ranges(firsts, counts)]


def state_cells(starts: Ints, arc_type: str) -> np.ndarray:
    """Which 4-byte cells of a vector machine hold a state's record."""
    per_state, per_arc = (record.itemsize // 4 for record in records(arc_type))
    states = len(starts) - 1
    in_state = np.zeros(states * per_state + starts[-1] * per_arc, np.bool_)
    in_state[(np.arange(states) * per_state + starts[:-1] * per_arc)[:, None] + np.arange(per_state)] = True
    return in_state


def _symbols(reader: _Reader) -> Names:
    if reader.numbers("i")[0] != _SYMBOLS_MAGIC:
        raise ValueError("a symbol table is missing")
    reader.string()
    entries = [(reader.string(), reader.numbers("q")[0]) for _ in range(reader.numbers("qq")[1])]
    return {label: symbol for symbol, label in entries if 0 < label < LABEL} | {0: EPSILON}


def _names(table: Names | None, labels: Ints, inherited: Names) -> Names:
    """With no table a label is a character, as pynini compiles strings."""
    if table:
        return table
    if not (unnamed := set(np.unique(labels).tolist()) - inherited.keys()) and inherited:
        return inherited
    return {label: _character(label) for label in sorted(unnamed)} | {**inherited, 0: EPSILON}


def _character(label: int) -> str:
    printable = 32 < label < 0x110000 and chr(label).isprintable()
    return chr(label) if printable else "<space>" if label == 32 else f"<{label}>"
