"""The beginning of a text beside its reading, symbol by symbol."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from fstdecipher.decoding.ciphers import adapt, best_words, plaintext, read_for
from fstdecipher.decoding.own import as_text, best_steps, key_of, lines_for
from fstdecipher.decoding.translations import Passage, Translation, translate
from fstdecipher.model import Model
from fstdecipher.options import Reading
from fstdecipher.text.files import Sources, TextFile
from fstdecipher.text.keys import KeyEntry
from fstdecipher.text.sentences import folded
from fstdecipher.text.symbols import BOUNDARY, SPACE, UNKNOWN

MOST_SYMBOLS, MOST_SENTENCES = 5_000, 200
_RUN = 5  # letters that stay together where the cipher has no word breaks


class Cell(NamedTuple):
    code: str
    plain: str


@dataclass(frozen=True)
class Excerpt:
    model: Model
    """With the key and the verdict for the whole text."""
    lines: list[list[list[Cell]]]
    """Each line's groups of cells. A group is not broken at the page's edge."""
    plaintext: str
    shown: int
    total: int
    translations: tuple[Translation, ...] = ()


def excerpt_of(model: Model, ciphers: Sources, reading: Reading) -> Excerpt:
    if model.kind == "translation":
        return _of_translation(model, TextFile.all(ciphers, reading.encoding))
    if own := model._own:
        steps = best_steps(
            model._lm, own, lines_for(model._lm, own, TextFile.all(ciphers, reading.encoding)), model._exponent
        )
        cells = [cell for line in steps for cell in [*map(Cell._make, line), None]]
        return _of_cipher(
            replace(model, key=key_of(steps, model.key)), cells, as_text(model._lm, steps, ()), sum(map(len, steps))
        )
    cipher = read_for(model, ciphers, reading)
    model = adapt(model, cipher)
    words, symbols = best_words(model, cipher, "fast"), ["", "?", *cipher.text.symbols[UNKNOWN + 1 :]]
    given = {entry.code: entry.plain for entry in model.key if entry.given}
    cells = [
        None if code == BOUNDARY else Cell(symbols[code], given.get(symbols[code], model._lm.words[word]))
        for code, word in zip(cipher.text.tokens[: 3 * MOST_SYMBOLS].tolist(), words.tolist(), strict=False)
    ]
    return _of_cipher(model, cells, plaintext(model, cipher, words, mark_doubtful=False), len(cipher.written))


def _of_cipher(model: Model, cells: list[Cell | None], text: str, total: int) -> Excerpt:
    """None ends a line."""
    lines, shown, of_letters = list[list[list[Cell]]](), 0, model._lm.unit == "letter"
    for line in (list(filter(None, run)) for filled, run in groupby(cells, bool) if filled):
        runs = [list(run) for gap, run in groupby(line, lambda cell: of_letters and cell.plain == SPACE) if not gap]
        size = 1 if not of_letters else _RUN if len(runs) == 1 else 4 * _RUN
        lines += [[]] * (shown < MOST_SYMBOLS)
        for group in (run[at : at + size] for run in runs for at in range(0, len(run), size)):
            if shown < MOST_SYMBOLS:
                lines[-1], shown = [*lines[-1], group], shown + len(group)
    return Excerpt(model, lines, text, shown, total)


def _of_translation(model: Model, files: list[TextFile]) -> Excerpt:
    passage = Passage.of(model, files)
    first = replace(passage, text=passage.text.taking(np.arange(min(MOST_SENTENCES, passage.text.line_count))))
    found = translate(model, first, "fast", 1, mark_doubtful=False)
    entries = {entry.code: entry for entry in model.key}
    lines = [
        [[cell] for begin, end, said in one.alignment for cell in _by_words(one.foreign[begin:end], said, entries)]
        for one in found
    ]
    text = "".join(f"{translation.english}\n" for translation in found)
    return Excerpt(
        replace(model, key=passage.lexicon(model)), lines, text, first.text.length, passage.text.length, tuple(found)
    )


def _by_words(phrase: Sequence[str], english: str, entries: Mapping[str, KeyEntry]) -> list[Cell]:
    """Each English word goes with the phrase's word that likeliest means it, or else with one that is left over."""
    left, said = folded(phrase), english.split()
    sources = [""] * len(said)
    shares = [
        (share_of(entries[code], word), at, code) for at, word in enumerate(said) for code in left if code in entries
    ]
    for share, at, code in sorted(shares, reverse=True):
        if share and not sources[at] and code in left:
            sources[at] = left.pop(left.index(code))
    cells = [Cell(code or (left.pop(0) if left else ""), word) for code, word in zip(sources, said, strict=True)]
    return [*(Cell(code, "") for code in left), *cells]


def share_of(entry: KeyEntry, plain: str) -> float:
    """The confidence in this reading of a code, which may be one of its runners-up."""
    shares = {meaning.lower(): share for meaning, share in [*entry.runners_up, (entry.plain, entry.confidence)]}
    return shares.get(plain.lower(), 0)
