"""OpenFst machines to and from NumPy arrays, through the bytes of the vector format.

That is about ten times as fast as handling one arc at a time.
"""

import struct
from typing import Literal

import numpy as np
import pynini
import pywrapfst

from fstdecipher.arrays import Floats, Ints, group_of_each, group_starts
from fstdecipher.errors import TooLargeError
from fstdecipher.wfst.binary import FST_MAGIC, records, state_cells
from fstdecipher.wfst.machine import Arcs

ArcType = Literal["standard", "log", "log64"]

MAX_ARCS = 30_000_000  # in one machine or lattice: about 3 GB

_VERSION, _EXPANDED_AND_MUTABLE = 2, 3


def build_fst(arcs: Arcs, finals: Floats, arc_type: ArcType, start: int = 0) -> pynini.Fst:
    """The machine with one state per entry of `finals`, where infinity means not final."""
    state_type, arc_record = records(arc_type)
    order, starts = np.argsort(arcs.source, kind="stable"), group_starts(arcs.source, len(finals))
    states = np.rec.fromarrays([finals, np.diff(starts)], dtype=state_type)
    rows = np.rec.fromarrays([column[order] for column in arcs[1:]], dtype=arc_record)
    in_state = state_cells(starts, arc_type)
    cells = np.empty(len(in_state), np.uint32)
    cells[in_state], cells[~in_state] = np.frombuffer(states, np.uint32), np.frombuffer(rows, np.uint32)
    return pynini.Fst.read_from_string(_header(arc_type, start, len(finals)) + cells.tobytes())


def read_arcs(fst: pynini.Fst) -> Arcs:
    """The arcs of a machine that has no symbol tables."""
    starts, _, rows = _body(fst)
    return Arcs(group_of_each(starts), *(rows[field] for field in Arcs._fields[1:]))


def read_finals(fst: pynini.Fst) -> Floats:
    return np.asarray(_body(fst)[1]["final"])


def _body(fst: pynini.Fst) -> tuple[Ints, np.ndarray, np.ndarray]:
    """Where each state's arcs begin, and the records of the states and of the arcs."""
    starts = np.cumsum([0, *map(fst.num_arcs, range(fst.num_states()))])
    cells = np.frombuffer(fst.write_to_string(), np.uint32, offset=len(_header(fst.arc_type(), 0, 0)))
    in_state, (state, arc) = state_cells(starts, fst.arc_type()), records(fst.arc_type())
    return starts, cells[in_state].view(state), cells[~in_state].view(arc)


def arc_posteriors(lattice: pynini.Fst) -> tuple[Arcs, Floats, float]:
    """An arc is used with probability alpha * weight * beta / Z. Gives the arcs, those values, and log Z."""
    alpha, beta = distances(lattice, reverse=False), distances(lattice, reverse=True)
    arcs, total = read_arcs(lattice), beta[lattice.start()]
    return arcs, np.exp(total - alpha[arcs.source] - arcs.weight - beta[arcs.target]), -float(total)


def distances(lattice: pynini.Fst, *, reverse: bool) -> Floats:
    found = [float(weight) for weight in pywrapfst.shortestdistance(lattice, delta=1e-12, reverse=reverse)]
    return np.pad(found, (0, lattice.num_states() - len(found)), constant_values=np.inf)


def check_size(arcs: int, remedy: str = "Use --engine fast, which gives the same sums without a lattice.") -> None:
    if arcs > MAX_ARCS:
        raise TooLargeError(f"A machine of about {arcs:,} arcs would be built, and the limit is {MAX_ARCS:,}. {remedy}")


def _header(arc_type: ArcType, start: int, states: int) -> bytes:
    names = b"".join(struct.pack("<i", len(name)) + name.encode() for name in ("vector", arc_type))
    return (
        struct.pack("<i", FST_MAGIC)
        + names
        + struct.pack("<iiQqqq", _VERSION, 0, _EXPANDED_AND_MUTABLE, start, states, 0)
    )
