"""From a model and a cipher to plaintext."""

from dataclasses import replace

import numpy as np

from fstdecipher.arrays import Ints, ranges
from fstdecipher.channel.constraints import Constraints
from fstdecipher.channel.table import Channel
from fstdecipher.engines.choice import engine_named
from fstdecipher.engines.spelling import word_starts
from fstdecipher.lm.language import Language
from fstdecipher.lm.lexicon import NONE, Lexicon
from fstdecipher.model import Model
from fstdecipher.options import Reading
from fstdecipher.progress import log
from fstdecipher.text.cipher import Cipher, read_cipher
from fstdecipher.text.files import Sources
from fstdecipher.text.keys import KeyEntry
from fstdecipher.text.symbols import BOUNDARY, FIRST, SPACE, UNKNOWN, numbering
from fstdecipher.training.key_search import guess_letters
from fstdecipher.training.letter_keys import LetterKeys
from fstdecipher.training.refine import Refiner, complete_key
from fstdecipher.training.word_verdict import SOLVED
from fstdecipher.training.words import guess_rest

DOUBTFUL = 0.9
_FILLERS = 300  # the commonest words, from which an unreadable one is chosen


def read_for(model: Model, ciphers: Sources, reading: Reading) -> Cipher:
    """Read ciphers as the model's own were read, except where `reading` says otherwise."""
    changed = {name: value for name, value in vars(reading).items() if value != getattr(Reading(), name)}
    language = Language(given=model._word_lm or model._lm)
    return read_cipher(ciphers, model.kind, replace(model._reading, **changed), language.is_word, 0)


def adapt(model: Model, cipher: Cipher) -> Model:
    """The model for this cipher's codes. Those that it never saw are guessed from their contexts."""
    lm, channel, text = model._lm, model._channel, cipher.text
    numbers, entries = numbering(model._codes), {entry.code: entry for entry in model.key}
    old = np.array([BOUNDARY, UNKNOWN, *(numbers.get(code, UNKNOWN) for code in text.symbols[FIRST:])])
    meanings = {
        code: entries[symbol].plain
        for code, symbol in enumerate(text.symbols)
        if old[code] >= FIRST and symbol in entries
    }
    meanings |= {code: cipher.clear[symbol] for code, symbol in enumerate(text.symbols) if symbol in cipher.clear}
    meanings |= {cipher.space: SPACE} if cipher.space else {}

    known = Constraints.none(len(text.symbols), len(lm.words))
    known.taken[[lm.numbers[entry.plain] for entry in model.key if entry.plain in lm.numbers]] = True
    known = known.fixing(list(meanings), [lm.numbers.get(plain.lower(), UNKNOWN) for plain in meanings.values()])
    key, unseen = complete_key(known, np.zeros(FIRST, np.int32)), known.free_codes[1:]
    if len(unseen):
        log.warning(
            "Codes that were never seen, and are guessed from context: %d (tokens: %d).",
            len(unseen),
            text.counts[unseen].sum(),
        )
        if cipher.of_words:
            key = guess_rest(Refiner(lm, text, known), key, known)
        else:
            many = model.kind == "homophonic" or len(unseen) >= int(np.count_nonzero(~known.taken[FIRST:]))
            key = guess_letters(LetterKeys(lm, model._word_lm, text, homophonic=many), known)

    seen, new = np.flatnonzero(old != UNKNOWN), np.flatnonzero(old == UNKNOWN)
    lengths = np.diff(channel.starts)[old[seen]]
    arcs = ranges(channel.starts[old[seen]], lengths)
    channel = Channel.from_arcs(
        np.concatenate([np.repeat(seen, lengths), new]),
        np.concatenate([channel.words[arcs], key[new]]),
        np.concatenate([channel.probs[arcs], np.ones(len(new))]),
        (len(old), len(lm.words)),
    )

    def entry(code: int, symbol: str) -> KeyEntry:
        count, clear = int(text.counts[code]), symbol in cipher.clear
        guess = KeyEntry(symbol, symbol if clear else lm.words[key[code]], count, float(clear), given=clear)
        return replace(entries.get(symbol, guess), count=count)

    key_here = tuple(
        entry(code, symbol) for code, symbol in enumerate(text.symbols) if code >= FIRST and code != cipher.space
    )
    if (new_share := text.counts[unseen].sum() / text.length) > 1 - SOLVED and model.verdict != "unsolved":
        reason = f"{new_share:.0%} of the tokens are codes that the model never saw."
        model = replace(model, verdict="partial" if new_share < 0.5 else "unsolved", reason=reason)
    return replace(model, key=key_here, _codes=text.symbols, _channel=channel, _snapshots=())


def best_words(model: Model, cipher: Cipher, engine: str, key: Ints | None = None) -> Ints:
    """A word for each token of a cipher whose codes are the model's, under its channel or under another `key`."""
    lm, text = model._lm, cipher.text
    channel = model._channel if key is None else Channel.from_key(key, text.counts, len(lm.words))
    return engine_named(engine).best_paths(lm, with_fillers(channel, model, cipher), text, model._exponent)


def plaintext(model: Model, cipher: Cipher, words: Ints, *, mark_doubtful: bool, files: int = 0) -> str:
    """The words in the shape of the cipher's first `files` files, or of all."""
    lm, text = model._lm, cipher.text
    entries = {entry.code: entry for entry in model.key}
    by_code = [entries.get(symbol) if code >= FIRST else None for code, symbol in enumerate(text.symbols)]
    plain, written = [], cipher.written[: cipher.file_ends[files - 1]]
    for code, word in zip(text.tokens[written].tolist(), words[written].tolist(), strict=True):
        entry = by_code[code]
        symbol = entry.plain if entry and entry.given else lm.words[word]
        sure = entry and entry.confidence >= DOUBTFUL and entry.plain == symbol
        plain.append(f"[{symbol}]" if mark_doubtful and not sure else symbol)
    if model._word_lm and cipher.space is None:
        lexicon = Lexicon.of(model._word_lm, lm)._replace(space=NONE)
        starts = np.isin(
            cipher.written, word_starts(model._word_lm.trie, lexicon, words, np.r_[0, lm.log_probs(words)])
        )
        gaps = [
            gap or " " * bool(at and start)
            for at, (gap, start) in enumerate(zip(cipher.gaps, [*starts, False], strict=True))
        ]
        cipher = replace(cipher, gaps=gaps)
    return cipher.render(plain)


def with_fillers(channel: Channel, model: Model, cipher: Cipher) -> Channel:
    """Let an unreadable symbol be any common word, so that the context alone decides."""
    if not cipher.text.counts[UNKNOWN]:
        return channel
    lm, others = model._lm, channel.codes != UNKNOWN
    fillers = FIRST + np.argsort(-lm.log_prob[FIRST : len(lm.words)], kind="stable")[:_FILLERS]
    fillers = fillers[fillers != lm.numbers.get(SPACE)]
    return channel.keeping(others).plus(np.full(len(fillers), UNKNOWN), fillers, np.ones(len(fillers)))
