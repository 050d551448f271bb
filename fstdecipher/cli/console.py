"""The terminal: results on stdout; notes, progress bars and errors on stderr."""

import logging
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import click

from fstdecipher import progress
from fstdecipher.errors import DecipherError, OptionError
from fstdecipher.text.printable import printable


def emit(result: str | bytes, output: str | None) -> None:
    from fstdecipher.text.outputs import write_bytes, write_text

    if output and output != "-":
        write_text(output, result) if isinstance(result, str) else write_bytes(output, result)
    elif isinstance(result, bytes) and sys.stdout.isatty():
        raise OptionError("That format is binary. Name a file with -o, or pipe it to a program.")
    else:
        try:
            click.echo(printable(result).encode() if isinstance(result, str) else result, nl=False)
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            with suppress(OSError):
                sys.stdout.close()  # or Python tries again as it exits
            raise DecipherError(f"Cannot write the result: {error.strerror}. Name a file with -o.") from error


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Fail before the work, and never write over an input or over another output."""
    from fstdecipher.text.outputs import check_writable

    used = {Path(path).resolve() for path in inputs if path and path != "-"}
    for path in outputs:
        if path and path != "-":
            check_writable(path)
            if Path(path).resolve() in used and not Path(path).is_char_device():
                raise OptionError(f"{path} is named twice, and writing would lose its contents. Choose another name.")
            used.add(Path(path).resolve())


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # a closed pipe or a full log must not end a long run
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
