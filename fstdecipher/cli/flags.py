"""The flags that several commands share. Their names are those of the fields of Options and Reading."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar, get_args

import click

from fstdecipher.options import Choice, EngineName, Kind, Layout, Method, Options, Reading

Command = TypeVar("Command", bound=Callable[..., Any])
Settings = TypeVar("Settings", Options, Reading)


def settings(kind: type[Settings], flags: dict[str, Any]) -> Settings:
    return kind(**{field.name: flags[field.name] for field in fields(kind) if flags.get(field.name) is not None})


def _together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _setting(flag: str, kind: Any, help_text: str, metavar: str | None = None) -> Callable[[Any], Any]:
    """`kind` is a type, or a Literal of the choices."""
    name = flag.removeprefix("--").replace("-", "_")
    default = getattr(Options, name, getattr(Reading, name, None))
    kind = click.Choice(get_args(kind)) if get_args(kind) else kind
    return click.option(flag, type=kind, default=default, show_default=True, help=help_text, metavar=metavar)


quiet = click.option("-q", "--quiet", is_flag=True, help="Show only warnings and errors.")
encoding = _setting("--encoding", str, "The text's encoding, if it is not UTF-8, UTF-16 or Windows-1252.", "NAME")
engine = _setting("--engine", EngineName, "wfst builds each lattice with pynini; fast gives the same sums.")
save_key = click.option("--save-key", metavar="FILE", help="Write the key as a table (.csv, or tabs otherwise).")

workers = _together(
    _setting("--workers", int, "Use at most this many of the machine's cores.", "N"),
    _setting("--scheduler", str, "Run the heavy steps on this Dask cluster.", "ADDRESS"),
)

training = _together(
    _setting("--kind", Kind, "What a symbol stands for, or translation for a foreign language."),
    click.option("--corpus", multiple=True, metavar="TEXT", help="Text in the plaintext's language; may repeat."),
    click.option("--lm", metavar="FILE", help="A language model, or an OpenFst acceptor.  [default: English]"),
    _setting("--channel", str, "Your own transducer from plaintext to cipher; EM trains its weights.", "FILE"),
    _setting("--key", str, "A partial key or a dictionary: a code and its meaning on each line.", "FILE"),
    click.option("--parallel", is_flag=True, help="The files are pairs: a line, a tab, and its English."),
    click.option("--pairs", multiple=True, metavar="FILE", help="Such pairs, beside the unpaired text; may repeat."),
    click.option("--crib", "cribs", multiple=True, metavar="TEXT[@N]", help="Letters in the plaintext, from symbol N."),
    _setting("--homophones", Choice, "Whether a word may have several codes."),
    _setting("--time-limit", float, "Stop searching after this long, with the best so far.", "SECONDS"),
    _setting("--checkpoint", str, "Save progress here; the same command then carries on.", "FOLDER"),
    workers,
    _setting("--seed", int, "The same seed gives the same result.", "N"),
    _setting("--method", Method, "refine is the most accurate; the others are the paper's."),
    engine,
    _setting(
        "--order",
        int,
        "The order of the language model.  [default: 3 for words, 4 for translation, 5 for letters]",
        "N",
    ),
    _setting("--train-order", int, "The order that --method em trains with.  [default: 2 or 3]", "N"),
    _setting("--init", str, "Start from uniform, random, frequency, context, or a model file.", "START"),
    _setting("--restarts", int, "Train from this many starts, and keep the likeliest.", "N"),
    _setting("--iterations", int, "The most EM iterations in a stage.", "N"),
    _setting("--tolerance", float, "Stop EM at this gain in nats per symbol; 0 never stops early.", "X"),
    _setting("--top", int, "The codes in Iterative EM's first stage.", "K"),
    _setting("--growth", float, "How much each stage widens the last.", "X"),
    _setting("--max-top", int, "The codes in the last stage.", "K"),
    _setting("--threshold", float, "Fix arcs whose P(code|word) is above this.", "P"),
    _setting("--exponent", float, "The power of the channel in decoding.", "X"),
)

reading = _together(
    encoding,
    _setting("--layout", Layout, "Symbols are the letters of prose, all characters, or tokens."),
    _setting("--width", int, "Cut the cipher into symbols of this many characters.", "N"),
    _setting("--case-sensitive", Choice, "Whether a and A are different symbols."),
    _setting("--space", str, "The symbol for a word break; '' for none.", "SYMBOL"),
    click.option("--null", "nulls", multiple=True, metavar="SYMBOL", help="A symbol that means nothing; may repeat."),
    _setting("--unreadable", str, "The mark for a symbol that could not be read; '' for none.", "SYMBOL"),
    _setting("--skip-lines", int, "Set aside exactly this many lines at the top.", "N"),
)

result = _together(
    click.option("--mark-doubtful", is_flag=True, help="Put [brackets] round what has a confidence under 0.9."),
    click.option("--json", "as_json", is_flag=True, help="Give the plaintext, key and verdict as JSON."),
    click.option("-o", "--output", metavar="FILE", help="Write the result here, not to stdout."),
    save_key,
)
