"""The commands. They import the library only when they run, so that --help answers at once."""

import json
import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import click

import fstdecipher
from fstdecipher.cli import flags, machines
from fstdecipher.cli.console import check_outputs, emit, finishing_on_interrupt, watching
from fstdecipher.options import Options, Reading
from fstdecipher.progress import log

if TYPE_CHECKING:
    from fstdecipher import KeyEntry, Model, Solution

Learned = TypeVar("Learned")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="fstdecipher")
def main() -> None:
    """Read ciphers with no key.

    \b
    Examples:
      fstdecipher solve cipher.txt
      fstdecipher solve codes.txt --corpus books/ --save codes.model
      fstdecipher decode codes.model more-codes.txt
    """
    # Idle BLAS threads spin for a while after each product, on the cores that the kernels need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "12")


@main.command()
@click.argument("ciphers", nargs=-1, required=True, metavar="CIPHER...")
@flags.result
@click.option("--save", metavar="MODEL", help="Keep the model, to decode more under the same key.")
@click.option("--best", type=int, metavar="N", help="Give N different readings of a letter cipher or a translation.")
@flags.training
@flags.reading
@flags.quiet
def solve(**given: Any) -> None:
    """Find the key of one or more ciphers, and print the plaintext.

    \b
    Examples:
      fstdecipher solve cryptogram.txt
      fstdecipher solve letter.txt --crib "dear sir@1" --null 99 --best 3
      fstdecipher solve codes.txt --corpus books/ --key known.tsv --save-key key.csv
      fstdecipher solve codes.txt --kind word --method iterative --json
    """
    with watching(quiet=given["quiet"]):
        solution = _learn(partial(fstdecipher.solve, mark_doubtful=given["mark_doubtful"]), given, given["save"])
        try:
            _finish(solution.model, given["save"])
        finally:  # the disk may have no room for the model
            _present(solution, given)


@main.command()
@click.argument("ciphers", nargs=-1, required=True, metavar="CIPHER...")
@click.option("-o", "--output", required=True, metavar="MODEL", help="Where to write the model.")
@click.option("--json", "as_json", is_flag=True, help="Print the plaintext, key and verdict as JSON.")
@flags.save_key
@flags.training
@flags.reading
@flags.quiet
def train(**given: Any) -> None:
    """Find the key of one or more ciphers, and save the model.

    \b
    Examples:
      fstdecipher train codes.txt --corpus books/ -o codes.model
      fstdecipher train spanish.txt --kind translation --corpus english.txt -o spanish.model
      fstdecipher train pairs.tsv --kind translation --parallel -o spanish.model
    """
    with watching(quiet=given["quiet"]):
        if given["as_json"]:
            solution = _learn(fstdecipher.solve, given, None)
        model = solution.model if given["as_json"] else _learn(fstdecipher.train, given, None)
        _finish(model, given["output"])
        _save_key(model.key, given["save_key"])
        if given["as_json"]:
            emit(_as_json(solution), None)


@main.command()
@click.argument("model")
@click.argument("ciphers", nargs=-1, required=True, metavar="CIPHER...")
@flags.result
@flags.engine
@click.option("--exponent", type=float, metavar="X", help="The power of the channel.  [default: the model's]")
@click.option("--best", default=1, metavar="N", help="Give N different translations.")
@flags.workers
@flags.reading
@flags.quiet
def decode(**given: Any) -> None:
    """Read ciphers under a saved model's key, or translate.

    \b
    Example:
      fstdecipher decode codes.model more-codes.txt -o plain.txt
    """
    with watching(quiet=given["quiet"]):
        check_outputs([given["output"], given["save_key"]], [given["model"], *given["ciphers"]])
        settings = {
            name: given[name] for name in ("engine", "exponent", "mark_doubtful", "best", "workers", "scheduler")
        }
        reading = flags.settings(Reading, given)
        _present(fstdecipher.decode(given["model"], given["ciphers"], reading=reading, **settings), given)


@main.command()
@click.argument("texts", nargs=-1, required=True, metavar="TEXT...")
@click.option("--unit", type=click.Choice(["word", "letter"]), default="word", show_default=True)
@click.option("--order", type=int, metavar="N", help="[default: 3 for words, 5 for letters]")
@click.option("-o", "--output", required=True, metavar="FILE", help="Binary, or ARPA if it ends in .arpa.")
@flags.workers
@flags.encoding
@flags.quiet
def lm(texts: tuple[str, ...], output: str, quiet: bool, **settings: Any) -> None:
    """Count a language model from files, folders, or - for stdin.

    \b
    Examples:
      fstdecipher lm books/ news.txt.gz -o english.lm
      fstdecipher lm french.txt --unit letter -o french.arpa
    """
    with watching(quiet=quiet):
        check_outputs([output], texts)
        model = fstdecipher.build_lm(texts, **settings)
        model.save(output)
        log.info("Wrote a %s model of order %d to %s.", model.unit, model.order, output)


@main.command()
@click.argument("texts", nargs=-1, required=True, metavar="TEXT...")
@click.option("--kind", type=click.Choice(["word", "letter", "homophonic"]), default="word", show_default=True)
@click.option("--homophones", default=1, metavar="N", help="Give each of the 100 commonest words N codes.")
@click.option("--symbols", default=50, metavar="N", show_default=True, help="The symbols of a homophonic cipher.")
@click.option("--spaces/--no-spaces", default=True, help="Whether a letter cipher shows its word breaks.")
@click.option("--seed", default=0, metavar="N", help="The same seed gives the same key.")
@click.option("-o", "--output", metavar="FILE", help="Write the cipher here, not to stdout.")
@click.option("--save-key", metavar="FILE", help="Write the key.")
@click.option("--save-plain", metavar="FILE", help="Write the text as it was enciphered, to score against.")
@flags.encoding
def encipher(
    texts: tuple[str, ...], output: str | None, save_key: str | None, save_plain: str | None, **settings: Any
) -> None:
    """Make a cipher and its key from ordinary text.

    \b
    Example:
      fstdecipher encipher book.txt -o cipher.txt --save-key key.tsv --save-plain plain.txt
    """
    from fstdecipher.text.keys import write_plain_key

    with watching():
        check_outputs([output, save_key, save_plain], texts)
        made = fstdecipher.encipher(texts, **settings)
        if save_key:
            write_plain_key(made.key, save_key)
        if save_plain:
            emit(made.plaintext, save_plain)
        emit(made.cipher, output)


@main.command()
@click.argument("reading")
@click.argument("reference")
@click.option("--unit", type=click.Choice(["word", "letter"]), default="word", show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Give the figures as JSON.")
def score(reading: str, reference: str, as_json: bool, **settings: Any) -> None:
    """Compare a reading with the true plaintext: accuracy, edit distance and BLEU.

    \b
    Example:
      fstdecipher solve cipher.txt | fstdecipher score - plain.txt
    """
    with watching():
        found = fstdecipher.score(reading, reference, **settings)
        table = f"tokens {found.token_accuracy:5.1f}% of {found.tokens:,}\n"
        table += f"types  {found.type_accuracy:5.1f}% of {found.types:,}\n"
        table += f"edits  {found.edit_distance:,}"
        table += "" if found.bleu is None else f"\nBLEU   {found.bleu:5.1f}  {found.bleu_signature}"
        emit((json.dumps(vars(found)) if as_json else table) + "\n", None)


for command in (machines.inspect, machines.report, machines.export):
    main.add_command(command)


def _learn(learn: Callable[..., Learned], given: dict[str, Any], model_path: str | None) -> Learned:
    options, reading = flags.settings(Options, given), flags.settings(Reading, given)
    inputs = [*given["ciphers"], *given["corpus"], *given["pairs"], *map(given.get, ("lm", "channel", "key", "init"))]
    check_outputs([model_path, given["output"], given["save_key"]], inputs)
    with finishing_on_interrupt():
        return learn(given["ciphers"], corpus=given["corpus"], lm=given["lm"], options=options, reading=reading)


def _finish(model: "Model", path: str | None) -> None:
    if path:
        model.save(path)
    doubtful = model.verdict != "solved" and model.kind != "translation"
    (log.warning if doubtful else log.info)("Verdict: %s. %s", model.verdict, model.reason)


def _present(solution: "Solution", given: dict[str, Any]) -> None:
    _save_key(solution.key, given["save_key"])
    readings = "\n".join([solution.plaintext, *solution.other_readings])
    emit(_as_json(solution) if given["as_json"] else readings, given["output"])


def _save_key(key: Iterable["KeyEntry"], path: str | None) -> None:
    from fstdecipher.text.keys import write_key

    if path:
        write_key(key, path)


def _as_json(solution: "Solution") -> str:
    document = {
        "plaintext": solution.plaintext,
        "verdict": solution.verdict,
        "reason": solution.reason,
        "kind": solution.model.kind,
        "other_readings": solution.other_readings,
        "stages": [vars(stage) for stage in solution.model.stages],
        "key": [vars(entry) for entry in solution.key],
    }
    if solution.translations:
        document["translations"] = [vars(translation) for translation in solution.translations]
    return json.dumps(document) + "\n"
