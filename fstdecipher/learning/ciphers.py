"""From a cipher and a language to a model, for word, letter and homophonic ciphers alike."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fstdecipher.arrays import Ints
from fstdecipher.channel.constraints import FREE
from fstdecipher.channel.cribs import place_cribs
from fstdecipher.channel.given import constraints, match_codes
from fstdecipher.errors import DecipherError, OptionError
from fstdecipher.learning.setup import checkpoint_of, sample_of
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.language import Language
from fstdecipher.model import Model, load_model
from fstdecipher.options import START_NAMES, Kind, Options, Reading
from fstdecipher.progress import log
from fstdecipher.text.cipher import Cipher
from fstdecipher.text.corpus import fold
from fstdecipher.text.keys import KeyEntry, read_key
from fstdecipher.text.symbols import FIRST, SPACE
from fstdecipher.training.letters import solve_letters
from fstdecipher.training.problem import Deadline, Outcome, Problem
from fstdecipher.training.words import solve_words

_LEAST_RIVAL = 0.005


def learn_key(
    cipher: Cipher, language: Language, options: Options, reading: Reading, deadline: Deadline
) -> tuple[Model, list[Ints]]:
    """The model, and the keys of the other readings that --best asks for."""
    given = match_codes(given_key(options), cipher)
    if cipher.of_words:
        if options.cribs or options.best > 1:
            raise OptionError("--crib and --best are for letter ciphers. For a word cipher, use --key and --save-key.")
        lm, word_lm = language.words(options.order), None
    else:
        lm = language.letters(options.order, spaces=cipher.space is not None)
        word_lm = None if language.of_letters else language.words()
    options = options.for_kind(_kind(cipher, lm, given) if options.kind == "auto" else options.kind)

    homophonic = options.kind == "homophonic" or options.homophones == "yes"
    known = constraints(given, cipher, lm, homophonic=homophonic)
    placements = place_cribs(options.cribs, cipher, lm, known, homophonic=homophonic)
    known = placements[0] if len(placements) == 1 else known
    corpus = language.corpus if cipher.of_words else None
    earlier = _earlier_key(options, cipher, lm)
    inputs = {"cipher": cipher.text, "language": [lm, word_lm, corpus], "key": [known, earlier]}
    problem = Problem(
        lm, cipher.text, options, known, earlier, corpus, deadline, checkpoint_of(options, deadline, inputs)
    )
    problem.engine.check_fit(lm, cipher.text)
    outcome = solve_words(problem) if cipher.of_words else solve_letters(problem, word_lm, placements)
    if problem.must_stop:
        log.warning("Stopped early, with the best key so far.")

    model = Model(
        options.kind,
        options.method,
        key_entries(cipher, lm, outcome, given),
        outcome.judgement.verdict,
        outcome.judgement.reason,
        tuple(problem.stages),
        lm,
        word_lm,
        cipher.text.symbols,
        outcome.channel,
        options.exponent,
        replace(reading, encoding=None, layout="auto", skip_lines=None),
        tuple(problem.snapshots),
        _sample=sample_of(cipher.text),
    )
    return model, outcome.keys[1:]


def given_key(options: Options) -> dict[str, str]:
    key = options.key if options.key is None or isinstance(options.key, Mapping) else read_key(options.key)
    return {str(code): plain for code, plain in (key or {}).items()}


def _kind(cipher: Cipher, lm: NgramModel, given: Mapping[int, str]) -> Kind:
    symbols = cipher.text.types - (cipher.space is not None)
    shared = len(set(map(fold, given.values()))) < len(given)
    if shared and not cipher.of_words:
        log.warning("The key gives one letter to several symbols, which only a homophonic cipher does.")
    many = shared or symbols > len(lm.numbers) - (SPACE in lm.numbers)
    kind: Kind = "word" if cipher.of_words else "homophonic" if many else "letter"
    log.info("Reading it as a %s cipher; --kind overrides that.", kind)
    return kind


def _earlier_key(options: Options, cipher: Cipher, lm: NgramModel) -> Ints | None:
    if options.init is None or options.init in START_NAMES:
        return None
    earlier = {entry.code: lm.numbers.get(entry.plain, FREE) for entry in load_model(options.init).key}
    key = np.array([earlier.get(code, FREE) for code in cipher.text.symbols])
    key[:FIRST] = FREE
    if (key == FREE).all():
        raise DecipherError(f"{options.init} has none of this cipher's codes. Give --init a model under the same key.")
    log.info("%s gives a start for %d codes.", options.init, (key != FREE).sum())
    return key


def key_entries(cipher: Cipher, lm: NgramModel, outcome: Outcome, given: Mapping[int, str]) -> tuple[KeyEntry, ...]:
    confidence, rivals, rival_probs, _, _ = outcome.judgement
    entries = []
    for code, symbol in enumerate(cipher.text.symbols):
        if code < FIRST or code == cipher.space:
            continue
        count = int(cipher.text.counts[code])
        if code in given or symbol in cipher.clear:
            plain = given.get(code, symbol)
            entries.append(KeyEntry(symbol, plain if cipher.of_words else plain.lower(), count, 1.0, given=True))
            continue
        others = zip(rivals[code].tolist(), rival_probs[code].round(3).tolist(), strict=True)
        runners_up = tuple((lm.words[word], share) for word, share in others if share >= _LEAST_RIVAL)
        entries.append(
            KeyEntry(symbol, lm.words[outcome.keys[0][code]], count, round(float(confidence[code]), 3), runners_up)
        )
    return tuple(entries)
