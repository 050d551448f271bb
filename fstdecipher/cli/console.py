"""The terminal: results on stdout; notes, progress bars and errors on stderr."""

import logging
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import click

from fstdecipher import progress
from fstdecipher.errors import DecipherError, OptionError

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A file's control characters must not steer the terminal."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def emit(result: str, output: str | None) -> None:
    if output and output != "-":
        from fstdecipher.text.files import write_text

        write_text(output, result)
    else:
        click.echo(printable(result).encode(), nl=False)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        sys.stderr.write(printable(record.getMessage()) + "\n")


@contextmanager
def watching(*, quiet: bool = False) -> Iterator[None]:
    """Show what the library reports, and turn its errors into a sentence and an exit status."""
    handler = _Notes()
    progress.log.addHandler(handler)
    progress.log.setLevel(logging.WARNING if quiet else logging.INFO)
    try:
        with ExitStack() as stack:
            if sys.stderr.isatty() and not quiet:
                stack.enter_context(_bars())
            yield
    except OptionError as error:
        raise click.UsageError(printable(str(error))) from error
    except DecipherError as error:
        raise click.ClickException(printable(str(error))) from error
    except MemoryError as error:
        raise click.ClickException("Out of memory. Use a smaller corpus, or a lower --order.") from error
    finally:
        progress.log.removeHandler(handler)


@contextmanager
def _bars() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import Progress

    bars = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)

    @contextmanager
    def bar(description: str, steps: int | None) -> Iterator[progress.Advance]:
        task = bars.add_task(description, total=steps)
        bars.start()
        try:
            yield lambda: bars.advance(task)
        finally:
            bars.remove_task(task)
            if not bars.tasks:  # so that a result never lands in the middle of a bar
                bars.stop()

    token = progress.display.set(bar)
    try:
        yield
    finally:
        progress.display.reset(token)
        bars.stop()


@contextmanager
def finishing_on_interrupt() -> Iterator[None]:
    """The first Ctrl-C asks for the best result so far, and the second quits."""

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        progress.interrupted.set()
        progress.log.warning("Finishing with the best key so far; press Ctrl-C again to quit.")

    earlier = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)
        progress.interrupted.clear()
