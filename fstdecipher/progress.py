"""How long jobs say what they are doing, without printing. Notes go to the `fstdecipher` logger."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Advance = Callable[[], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

log = logging.getLogger("fstdecipher")
display: ContextVar[Display | None] = ContextVar("display", default=None)
interrupted = threading.Event()
"""Set this to make a running method finish with the best that it has."""


@contextmanager
def task(description: str, steps: int | None = None) -> Iterator[Advance]:
    """Show a progress bar, if anyone is watching, and give the function that advances it."""
    show = display.get()
    with show(description, steps) if show else nullcontext(lambda: None) as advance:
        yield advance


def track(items: Sequence[Item], description: str) -> Iterator[Item]:
    with task(description, len(items)) as advance:
        for item in items:
            yield item
            advance()


@contextmanager
def quietly() -> Iterator[None]:
    """For a trial, whose notes would mislead."""
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)
