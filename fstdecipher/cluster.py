"""Jobs on a Dask cluster that the user runs."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any, TypeVar

from fstdecipher.errors import DecipherError
from fstdecipher.progress import log

Result = TypeVar("Result")

_CONNECT_SECONDS, _WORKER_SECONDS = 5, 120
_KEPT = 12  # shared objects that stay on the workers
_LOSSES = 5  # in a row, of every copy of the shared objects


@dataclass(eq=False)
class _Parcel:
    """Dask looks for tasks inside tuples and lists, but leaves this alone."""

    contents: Any


@dataclass
class Cluster:
    client: Any
    address: str
    _sent: dict[int, tuple[Any, Any]] = field(default_factory=dict)
    """By id, from the least recently used: each shared object, which keeps its id in use, and its future."""

    @classmethod
    @contextmanager
    def at(cls, address: str) -> Iterator["Cluster"]:
        try:
            import distributed
        except ImportError:
            raise DecipherError("--scheduler needs Dask. Run: pip install 'fstdecipher[dask]'") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its failures come back as errors
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except Exception as error:  # a bad address and a silent one fail in several ways
            raise DecipherError(
                f"No Dask scheduler answers at {address} ({error}). Check the address, or start `dask scheduler`."
            ) from error
        with client:
            cluster = cls(client, address)
            cluster._check_workers()
            yield cluster

    def map(self, function: Callable[..., Result], shared: tuple[Any, ...], items: list[Any]) -> Iterator[Result]:
        """Dask reruns a lost worker's jobs. If it had the last copy of a shared object, that is sent again."""
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        done, losses = 0, 0
        while done < len(items):
            try:
                parcels = [self._send(value) for value in shared]
                jobs = [self.client.submit(_run, _Parcel((function, i)), *parcels, pure=False) for i in items[done:]]
                while jobs:
                    yield jobs.pop(0).result()
                    done, losses = done + 1, 0
            except (CancelledError, OSError, KilledWorker, ClosedClientError) as error:
                if (losses := losses + 1) > _LOSSES or self.client.status != "running":
                    raise DecipherError(
                        f"The cluster at {self.address} failed ({type(error).__name__}). "
                        "Check its logs and its workers' memory. With --checkpoint, the same command carries on."
                    ) from error
                self._sent.clear()

    def _send(self, value: Any) -> Any:
        _, future = self._sent.pop(id(value), (None, None))
        if future is None:
            future = self.client.scatter(_Parcel(value), broadcast=True, hash=False, timeout=_WORKER_SECONDS)
            log.debug("Sent a %s to the workers.", type(value).__name__)
        self._sent[id(value)] = value, future
        while len(self._sent) > _KEPT:
            del self._sent[next(iter(self._sent))]
        return future

    def _check_workers(self) -> None:
        try:
            if not self.client.nthreads():
                log.warning("Waiting for a worker to join %s; start one with `dask worker`.", self.address)
                self.client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except OSError as error:
            raise DecipherError(f"No worker joined {self.address}. Start one with `dask worker`.") from error
        ours = metadata.version("fstdecipher")
        theirs = self.client.run(metadata.version, "fstdecipher", on_error="return")
        if odd := [
            worker for worker, found in theirs.items() if isinstance(found, ImportError | str) and found != ours
        ]:
            raise DecipherError(f"The worker {odd[0]} lacks fstdecipher {ours}. Install that version on every worker.")
        log.info("Using the %d workers of %s.", len(theirs), self.address)


def _run(job: _Parcel, *shared: _Parcel) -> Any:
    function, item = job.contents
    return function(*(parcel.contents for parcel in shared), item)
