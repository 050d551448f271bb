"""OpenFst machines to and from NumPy arrays, through the bytes of the vector format.

That is about ten times as fast as handling one arc at a time.
"""

import struct
from typing import Literal, NamedTuple

import numpy as np
import pynini
import pywrapfst

from fstdecipher.arrays import Floats, Ints, group_of_each, group_starts
from fstdecipher.errors import DecipherError

ArcType = Literal["standard", "log", "log64"]

MAX_ARCS = 30_000_000  # in one machine or lattice: about 3 GB

_MAGIC, _VERSION, _EXPANDED_AND_MUTABLE = 2125659606, 2, 3
_WEIGHTS = {"standard": "<f4", "log": "<f4", "log64": "<f8"}


class Arcs(NamedTuple):
    """One entry per arc. A weight is a negative log probability."""

    source: Ints
    input: Ints
    output: Ints
    weight: Floats
    target: Ints


def build_fst(arcs: Arcs, finals: Floats, arc_type: ArcType, start: int = 0) -> pynini.Fst:
    """The machine with one state per entry of `finals`, where infinity means not final."""
    state_type, arc_record = _records(arc_type)
    order, starts = np.argsort(arcs.source, kind="stable"), group_starts(arcs.source, len(finals))
    states = np.rec.fromarrays([finals, np.diff(starts)], dtype=state_type)
    records = np.rec.fromarrays([column[order] for column in arcs[1:]], dtype=arc_record)
    in_state = _state_cells(starts, arc_type)
    cells = np.empty(len(in_state), np.uint32)
    cells[in_state], cells[~in_state] = np.frombuffer(states, np.uint32), np.frombuffer(records, np.uint32)
    return pynini.Fst.read_from_string(_header(arc_type, start, len(finals)) + cells.tobytes())


def read_arcs(fst: pynini.Fst) -> Arcs:
    """The arcs of a machine that has no symbol tables."""
    starts = np.cumsum([0, *map(fst.num_arcs, range(fst.num_states()))])
    cells = np.frombuffer(fst.write_to_string(), np.uint32, offset=len(_header(fst.arc_type(), 0, 0)))
    records = cells[~_state_cells(starts, fst.arc_type())].view(_records(fst.arc_type())[1])
    return Arcs(group_of_each(starts), *(records[field] for field in Arcs._fields[1:]))


def read_finals(fst: pynini.Fst) -> Floats:
    return np.array([float(fst.final(state)) for state in fst.states()])


def arc_posteriors(lattice: pynini.Fst) -> tuple[Arcs, Floats, float]:
    """An arc is used with probability alpha * weight * beta / Z. Gives the arcs, those values, and log Z."""
    alpha, beta = _distances(lattice, reverse=False), _distances(lattice, reverse=True)
    arcs, total = read_arcs(lattice), beta[lattice.start()]
    return arcs, np.exp(total - alpha[arcs.source] - arcs.weight - beta[arcs.target]), -float(total)


def _distances(lattice: pynini.Fst, *, reverse: bool) -> Floats:
    found = [float(weight) for weight in pywrapfst.shortestdistance(lattice, delta=1e-12, reverse=reverse)]
    return np.pad(found, (0, lattice.num_states() - len(found)), constant_values=np.inf)


def check_size(arcs: int, remedy: str = "Use --engine fast, which gives the same sums without a lattice.") -> None:
    if arcs > MAX_ARCS:
        raise DecipherError(f"A machine of about {arcs:,} arcs would be built, and the limit is {MAX_ARCS:,}. {remedy}")


def _header(arc_type: ArcType, start: int, states: int) -> bytes:
    names = b"".join(struct.pack("<i", len(name)) + name.encode() for name in ("vector", arc_type))
    return (
        struct.pack("<i", _MAGIC) + names + struct.pack("<iiQqqq", _VERSION, 0, _EXPANDED_AND_MUTABLE, start, states, 0)
    )


def _records(arc_type: ArcType) -> tuple[np.dtype[np.void], np.dtype[np.void]]:
    weight = _WEIGHTS[arc_type]
    return (
        np.dtype([("final", weight), ("arcs", "<i8")]),
        np.dtype([("input", "<i4"), ("output", "<i4"), ("weight", weight), ("target", "<i4")]),
    )


def _state_cells(starts: Ints, arc_type: ArcType) -> np.ndarray:
    """Which 4-byte cells hold a state's record; its arcs' records follow it."""
    per_state, per_arc = (record.itemsize // 4 for record in _records(arc_type))
    states = len(starts) - 1
    in_state = np.zeros(states * per_state + starts[-1] * per_arc, np.bool_)
    in_state[(np.arange(states) * per_state + starts[:-1] * per_arc)[:, None] + np.arange(per_state)] = True
    return in_state
