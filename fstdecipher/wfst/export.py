"""The machines with their symbol tables, as files that OpenFst's and OpenGrm's programs read."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import pynini
import pywrapfst

from fstdecipher.channel.table import Channel
from fstdecipher.errors import DecipherError
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.text.files import FilePath, replacing
from fstdecipher.text.symbols import Text
from fstdecipher.wfst.flat import ArcType
from fstdecipher.wfst.machines import backoff_lm_acceptor, channel_transducer, line_acceptor


def symbol_table(symbols: Sequence[str], name: str) -> pynini.SymbolTable:
    table = pynini.SymbolTable(name)
    for label, symbol in enumerate(["<epsilon>", *symbols[1:]]):
        symbol = symbol.replace(" ", "<space>")
        while table.member(symbol):  # a user's symbol may be spelt like a reserved one
            symbol = "\\" + symbol
        table.add_symbol(symbol, label)
    return table


def lm_fst(lm: NgramModel) -> pynini.Fst:
    table = symbol_table(lm.words, "plain")
    return backoff_lm_acceptor(lm).set_input_symbols(table).set_output_symbols(table)


def channel_fst(channel: Channel, words: Sequence[str], codes: Sequence[str]) -> pynini.Fst:
    fst = channel_transducer(channel, "standard").arcsort("ilabel")
    return fst.set_input_symbols(symbol_table(words, "plain")).set_output_symbols(symbol_table(codes, "cipher"))


def write_machines(
    folder: FilePath, lm: NgramModel, channel: Channel, codes: Sequence[str], cipher: Text | None
) -> None:
    folder = Path(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DecipherError(f"Cannot make the folder {folder}: {error.strerror}. Choose another place.") from error
    write_fst(lm_fst(lm), folder / "lm.fst")
    write_fst(channel_fst(channel, lm.words, codes), folder / "channel.fst")
    if cipher:
        write_far(cipher, folder / "cipher.far")


def write_fst(fst: pynini.Fst, path: FilePath) -> None:
    with replacing(path) as file:
        file.write(fst.write_to_string())


def write_far(cipher: Text, path: FilePath, arc_type: ArcType = "standard") -> None:
    """One acceptor per line. As in OpenFst's own archives, only the first carries the symbol table."""
    table = symbol_table(cipher.symbols, "cipher")
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder) / "cipher.far"
        writer = pywrapfst.FarWriter.create(str(draft), arc_type)
        for number, line in enumerate(cipher.lines(), 1):
            fst = line_acceptor(line, arc_type)
            if number == 1:
                fst.set_input_symbols(table).set_output_symbols(table)
            writer[f"{number:09}"] = fst  # an archive drops keys that are out of order
        del writer  # the only way to close it
        with replacing(path) as file, draft.open("rb") as whole:
            shutil.copyfileobj(whole, file)
