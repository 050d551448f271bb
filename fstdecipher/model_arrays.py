"""The parts of a model as arrays, and back. Loading checks every index, since the kernels check none."""

import math
from collections.abc import Mapping

import numpy as np

from fstdecipher.arrays import Ints
from fstdecipher.channel.phrases import LONGEST, Phrases
from fstdecipher.channel.table import Channel
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.text.archive import Arrays, Header, require, vector
from fstdecipher.text.symbols import BOUNDARY, FIRST
from fstdecipher.training.problem import Snapshot
from fstdecipher.wfst.machine import Arcs, Machine, OwnMachines, names_of

_CHANNEL = {"starts": np.int64, "words": np.int32, "probs": np.float64}
_PHRASES = {"foreign": np.int32, "english": np.int32, "log_weights": np.float32}
_ARCS = {"source": np.int32, "input": np.int32, "output": np.int32, "weight": np.float64, "target": np.int32}


def _pack(table: object, name: str, columns: Mapping[str, type]) -> Arrays:
    return {f"{name}.{column}": getattr(table, column).astype(dtype).ravel() for column, dtype in columns.items()}


def pack_channels(channel: Channel, snapshots: tuple[Snapshot, ...]) -> Arrays:
    arrays = _pack(channel, "channel", _CHANNEL)
    for number, (earlier, fixed) in enumerate(snapshots):
        arrays |= _pack(earlier, f"stage.{number}", _CHANNEL) | {f"stage.{number}.fixed": fixed}
    return arrays


def unpack_channel(arrays: Arrays, codes: int, word_count: int) -> Channel:
    channel = _arcs(arrays, "channel", word_count)
    require(channel.shape[0] == codes >= FIRST and (np.diff(channel.starts) > 0).all(), "channel size")
    require(((channel.words == BOUNDARY) == (channel.codes == BOUNDARY)).all() and channel.starts[1] == 1, "boundary")
    return channel


def unpack_snapshots(arrays: Arrays, stages: int, codes: int, word_count: int) -> tuple[Snapshot, ...]:
    snapshots = []
    for number in range(stages if "stage.0.fixed" in arrays else 0):
        channel = _arcs(arrays, f"stage.{number}", word_count)
        require(channel.shape[0] <= codes, "stage")
        snapshots.append(Snapshot(channel, vector(arrays, f"stage.{number}.fixed", np.bool_, channel.shape[0])))
    return tuple(snapshots)


def _arcs(arrays: Arrays, name: str, word_count: int) -> Channel:
    starts, words, probs = (vector(arrays, f"{name}.{column}", dtype) for column, dtype in _CHANNEL.items())
    require(starts[0] == 0 and starts[-1] == len(words) == len(probs) and (np.diff(starts) >= 0).all(), "channel rows")
    require(((words >= 0) & (words < word_count)).all(), "channel words")
    require(((probs >= 0) & (probs <= 1 + 1e-9)).all(), "channel weights")
    return Channel(starts, words, probs, word_count)


def pack_phrases(phrases: Phrases) -> Arrays:
    return _pack(phrases, "phrases", _PHRASES)


def unpack_phrases(arrays: Arrays, log_swap: float, codes: int, word_count: int) -> Phrases:
    foreign, english, weights = (vector(arrays, f"phrases.{column}", dtype) for column, dtype in _PHRASES.items())
    require(((foreign >= 0) & (foreign < codes)).all() and ((english >= 0) & (english < word_count)).all(), "phrases")
    require(np.isfinite(weights).all() and math.isfinite(log_swap), "weights of phrases")
    return Phrases(foreign.reshape(len(weights), LONGEST), english.reshape(len(weights), LONGEST), weights, log_swap)


def unpack_sample(arrays: Arrays, labels: set[int]) -> Ints | None:
    if "sample" not in arrays:
        return None
    tokens = vector(arrays, "sample", np.int32)
    require(len(tokens) > 2 and tokens[0] == tokens[-1] == BOUNDARY and set(tokens.tolist()) <= labels, "sample")
    return tokens


def pack_own(own: OwnMachines) -> tuple[Header, Arrays]:
    machines = {"own.channel": own.channel} | ({"own.grammar": own.grammar} if own.grammar else {})
    arrays = {"own.stage_weights": np.ravel(own.stage_weights)}
    for name, machine in machines.items():
        arrays |= _pack(machine.arcs, name, _ARCS) | {f"{name}.finals": machine.finals.astype(np.float64)}
    starts = [machine.start for machine in machines.values()]
    return {"own": {"starts": starts, "outputs": list(own.channel.outputs.items())}}, arrays


def unpack_own(stored: Header, arrays: Arrays, lm: NgramModel, stages: int) -> OwnMachines:
    words, outputs = names_of(lm.words), {int(label): str(symbol) for label, symbol in stored["outputs"]}
    machines = []
    for name, start, written in zip(["own.channel", "own.grammar"], stored["starts"], [outputs, words], strict=False):
        arcs = Arcs._make(vector(arrays, f"{name}.{column}", dtype) for column, dtype in _ARCS.items())
        machines.append(Machine(arcs, vector(arrays, f"{name}.finals", np.float64), int(start), words, written))
        require(machines[-1].is_sound(), "machine")
    weights = vector(arrays, "own.stage_weights", np.float64).reshape(stages, machines[0].size)
    require(np.isfinite(weights).all(), "stages")
    return OwnMachines(machines[0], machines[1] if len(machines) > 1 else None, tuple(weights))
