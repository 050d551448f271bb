"""Saving a run as it goes.

Training is repeatable, so a second run takes the same steps. It does the quick ones again, and finds the results
of the slow ones, or the state that a loop had reached, in a folder.
"""

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fstdecipher.errors import DecipherError
from fstdecipher.progress import log, task
from fstdecipher.text import archive
from fstdecipher.text.files import FilePath
from fstdecipher.text.outputs import DRAFTS, make_folder

State = TypeVar("State")

SAVE_SECONDS = 5.0


@dataclass
class Checkpoint:
    """With no folder, it runs the steps and saves nothing."""

    folder: Path | None = None
    run: str = ""
    """A digest of the inputs and settings."""
    stopping: Callable[[], bool] = lambda: False
    """Whether the run is being cut short. What it computes from then on is not what an unbroken run would."""

    @classmethod
    def open(cls, folder: FilePath, parts: dict[str, object], stopping: Callable[[], bool]) -> "Checkpoint":
        """Refuses a folder that holds a run whose named `parts`, its inputs and settings, were others."""
        digests, record = {name: _digest(part) for name, part in parts.items()}, make_folder(folder) / "run.checkpoint"
        if record.exists():
            with archive.read_archive(record, "checkpoint") as (header, _):
                if changed := sorted({name for name, _ in digests.items() ^ header["parts"].items()}):
                    raise DecipherError(
                        f"{folder} is the checkpoint of a run with another {', '.join(changed)}. "
                        "Repeat that run's command, or name an empty folder."
                    )
            for draft in record.parent.glob(DRAFTS):  # of a run that was killed while it saved
                with suppress(OSError):
                    draft.unlink()
            log.info("Carrying on from the checkpoint in %s.", folder)
        else:
            archive.write_archive(record, "checkpoint", {"parts": digests}, {})
        return cls(record.parent, _digest(sorted(digests.items())), stopping)

    def once(self, name: str, like: State, compute: Callable[[], State]) -> State:
        """The result of `compute`, which is built like `like`."""
        if saved := self._load(name, like):
            return saved[1]
        result = compute()
        if not self.stopping():
            self._save(name, 1, result)
        return result

    def loop(
        self,
        name: str,
        state: State,
        step: Callable[[State, int], State],
        steps: int,
        finished: Callable[[State], bool] = lambda state: False,
    ) -> State:
        """Apply `step` up to `steps` times, with the number of each. A run that is stopping takes one step."""
        sound, (done, state) = not self.stopping(), self._load(name, state) or (0, state)
        saved_at = time.monotonic()
        with task(name, steps - done) as advance:
            while done < steps and not (done and (finished(state) or self.stopping())):
                state, done = step(state, done), done + 1
                last = done == steps or finished(state) or self.stopping()
                if sound and (last or time.monotonic() - saved_at >= SAVE_SECONDS):
                    self._save(name, done, state)
                    saved_at = time.monotonic()
                advance()
        return state

    def _path(self, name: str) -> Path | None:
        return self.folder and self.folder / f"{'-'.join(name.lower().replace(',', '').split())}.checkpoint"

    def _save(self, name: str, done: int, state: object) -> None:
        if path := self._path(name):
            arrays = {str(number): leaf for number, leaf in enumerate(_leaves(state))}
            try:
                archive.write_archive(path, "checkpoint", {"run": self.run, "steps": done}, arrays)
            except DecipherError as error:  # to stop would lose more than to go on
                log.warning("%s The run goes on, but this step is not saved.", error)

    def _load(self, name: str, like: State) -> tuple[int, State] | None:
        if not (path := self._path(name)) or not path.exists():
            return None
        try:
            with archive.read_archive(path, "checkpoint") as (header, arrays):
                archive.require(header["run"] == self.run, "owner: it is from another run")
                return int(header["steps"]), _rebuilt(like, iter(arrays.values()))
        except DecipherError:
            log.warning("%s is damaged or from another run, so that step is done again.", path)
            return None


def _leaves(value: Any) -> Iterator[NDArray[Any]]:
    if isinstance(value, sparse.csr_array):
        value = value.data, value.indices, value.indptr, np.array(value.shape)
    elif is_dataclass(value):
        value = tuple(getattr(value, field.name) for field in fields(value))
    if isinstance(value, tuple):
        for part in value:
            yield from _leaves(part)
    else:
        yield np.asarray(value)


def _rebuilt(like: State, leaves: Iterator[NDArray[Any]]) -> State:
    value: Any = like
    if isinstance(value, sparse.csr_array):
        value = sparse.csr_array((next(leaves), next(leaves), next(leaves)), tuple(next(leaves)))
    elif isinstance(value, tuple):
        value = getattr(value, "_make", tuple)([_rebuilt(part, leaves) for part in value])
    elif is_dataclass(value) and not isinstance(value, type):
        value = replace(value, **{field.name: _rebuilt(getattr(value, field.name), leaves) for field in fields(value)})
    else:
        value = next(leaves) if isinstance(value, np.ndarray) else next(leaves).item()
    return cast(State, value)


def _digest(value: object) -> str:
    """Arrays enter as their bytes, and all else as JSON."""

    def plain(part: Any) -> object:
        if isinstance(part, np.ndarray):
            return hashlib.sha256(np.ascontiguousarray(part).data).hexdigest()
        return [getattr(part, field.name) for field in fields(part)] if is_dataclass(part) else str(part)

    return hashlib.sha256(json.dumps(value, default=plain).encode()).hexdigest()[:32]
