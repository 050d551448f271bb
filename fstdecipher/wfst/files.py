"""Machines from the user: files in OpenFst's binary or text formats, or pynini's objects."""

import os
from itertools import islice
from typing import TYPE_CHECKING, TypeAlias

from fstdecipher.errors import DecipherError
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.storage import load_lm
from fstdecipher.text.files import FilePath, name_of, read_bytes, read_head, read_text
from fstdecipher.wfst import att, binary
from fstdecipher.wfst.machine import Machine
from fstdecipher.wfst.ngrams import as_ngram_model, holds_counts

if TYPE_CHECKING:
    import pynini

MachineSource: TypeAlias = "FilePath | pynini.Fst"


def holds_machine(source: object) -> bool:
    if not isinstance(source, str | os.PathLike):
        return hasattr(source, "write_to_string")
    head = read_head(source, 2000)
    return binary.is_binary(head) or att.looks_like_att(head.decode("ascii", "ignore").replace("\0", ""))


def read_machines(source: MachineSource, *, acceptor: bool = False, most: int | None = None) -> dict[str, Machine]:
    """The first `most` machines of an archive by their keys, or a lone one."""
    name = name_of(source) if isinstance(source, str | os.PathLike) else "The pynini.Fst"
    try:
        data = read_bytes(source) if isinstance(source, str | os.PathLike) else source.write_to_string()
        if not binary.is_binary(data):
            return {"": att.parse_att(read_text(source), acceptor=acceptor)}
        if not (machines := dict(islice(binary.parse(data), most))):
            raise ValueError("it is an empty archive")
    except ValueError as error:
        raise DecipherError(f"{name} is not a usable OpenFst machine: {error}. Compile it again.") from error
    return machines


def read_machine(source: MachineSource, *, acceptor: bool = False) -> Machine:
    machine, *others = read_machines(source, acceptor=acceptor, most=2).values()
    if others:
        raise DecipherError(f"{source} is an archive of several machines. Take one out with `farextract`.")
    return machine


def read_language(source: MachineSource) -> NgramModel | Machine:
    """An n-gram model in any format, or else a grammar."""
    if not holds_machine(source):
        return load_lm(source)
    machine = read_machine(source, acceptor=True)
    if holds_counts(machine):
        raise DecipherError("The machine holds n-gram counts, and no probabilities. Run `ngrammake` on it.")
    return as_ngram_model(machine) or machine
