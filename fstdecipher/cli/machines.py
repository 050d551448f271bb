"""The commands that show a model's insides."""

from pathlib import Path
from typing import Any, get_args

import click

import fstdecipher
from fstdecipher.cli import flags
from fstdecipher.cli.console import check_outputs, emit, watching
from fstdecipher.errors import OptionError
from fstdecipher.options import Format, PartName, Reading

_QUERY = ("part", "code", "after", "score", "line", "stage", "top", "around")


@click.command()
@click.argument("file")
@click.argument("ciphers", nargs=-1, metavar="[CIPHER]...")
@click.option("--part", type=click.Choice(get_args(PartName)), help="One machine of a model.")
@click.option("--stage", type=int, metavar="N", help="Use the channel as that stage of training left it.")
@click.option("--line", type=int, metavar="N", help="The line of the cipher, or the machine of an archive.")
@click.option("--code", metavar="SYMBOL", help="What can this code, or foreign phrase, mean?")
@click.option("--after", metavar="TEXT", help="What follows these words? Begin with <s> for a line's start.")
@click.option("--score", metavar="TEXT", help="How likely is this line of plaintext?")
@click.option("--top", type=int, metavar="N", help="The rows of a table, or arcs of a drawing.  [default: 10, 24]")
@click.option("--around", metavar="SYMBOL", help="Draw the arcs around this symbol.")
@click.option("--format", type=click.Choice(get_args(Format)), help="att is AT&T text.  [default: by -o, or summary]")
@click.option("-o", "--output", metavar="FILE", help="Write the result here, not to stdout.")
@flags.reading
@flags.quiet
def inspect(file: str, ciphers: tuple[str, ...], output: str | None, **given: Any) -> None:
    """Look inside a model, a language model, an .fst or a .far.

    \b
    Examples:
      fstdecipher inspect codes.model
      fstdecipher inspect codes.model --code 1078 --after "of the"
      fstdecipher inspect codes.model codes.txt --part lattice --line 3
      fstdecipher inspect codes.model --part channel --stage 2 -o stage-2.svg
    """
    with watching(quiet=given["quiet"]):
        check_outputs([output], [file, *ciphers])
        suffix = Path(output or "").suffix[1:].lower()
        if suffix in ("png", "pdf", "jpg") and not given["format"]:
            raise OptionError(f"inspect writes no {suffix}. Name an .svg, or pipe --format dot to `dot -T{suffix}`.")
        query = {name: given[name] for name in _QUERY}
        query["format"] = given["format"] or (suffix if suffix in get_args(Format) else "summary")
        emit(fstdecipher.inspect(file, ciphers, reading=flags.settings(Reading, given), **query), output)


@click.command()
@click.argument("model")
@click.argument("ciphers", nargs=-1, required=True, metavar="CIPHER...")
@click.option("-o", "--output", metavar="FILE", help="Write the page here, not to stdout.")
@flags.reading
@flags.quiet
def report(model: str, ciphers: tuple[str, ...], output: str | None, **given: Any) -> None:
    """Write one HTML page with the reading, the key, the training and the channel. It works offline.

    \b
    Example:
      fstdecipher report codes.model codes.txt -o report.html
    """
    with watching(quiet=given["quiet"]):
        check_outputs([output], [model, *ciphers])
        emit(fstdecipher.report(model, ciphers, reading=flags.settings(Reading, given)), output)


@click.command()
@click.argument("model")
@click.argument("ciphers", nargs=-1, metavar="[CIPHER]...")
@click.option("-o", "--output", required=True, metavar="FOLDER", help="Where to write the machines.")
@click.option("--draw", is_flag=True, help="Write their pictures instead, as SVG.")
@flags.reading
@flags.quiet
def export(model: str, ciphers: tuple[str, ...], output: str, draw: bool, **given: Any) -> None:
    """Write a model's machines for OpenFst: lm.fst, channel.fst, stages/ and, given ciphers, cipher.far.

    \b
    Example:
      fstdecipher export codes.model codes.txt -o fsts
    """
    with watching(quiet=given["quiet"]):
        fstdecipher.export(model, output, ciphers, reading=flags.settings(Reading, given), draw=draw)
