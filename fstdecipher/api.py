"""The public functions. Each command of the command line is one of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from fstdecipher.decoding.ciphers import adapt, best_words, plaintext, read_for
from fstdecipher.decoding.translations import Passage, Translation, as_lines, translate
from fstdecipher.errors import DecipherError, OptionError
from fstdecipher.evaluation.enciphering import Enciphered, encipher_homophones, encipher_letters, encipher_words
from fstdecipher.evaluation.scoring import Score, score_letters, score_words
from fstdecipher.learning.ciphers import given_key, learn_key
from fstdecipher.learning.known_plaintext import cipher_side, key_from_pairs
from fstdecipher.learning.setup import deadline_of
from fstdecipher.learning.translations import learn_translation
from fstdecipher.lm import storage
from fstdecipher.lm.backoff import NgramModel, Unit
from fstdecipher.lm.language import Language, count_lm
from fstdecipher.model import Model, load_model
from fstdecipher.options import MAX_BEST, MAX_ORDER, EngineName, Options, Reading, check_choice, check_range
from fstdecipher.text.cipher import read_cipher
from fstdecipher.text.corpus import read_corpus, spell
from fstdecipher.text.files import FilePath, Source, TextFile, expand_folders, read_text
from fstdecipher.text.keys import KeyEntry
from fstdecipher.text.pairs import read_pairs
from fstdecipher.training.problem import Verdict
from fstdecipher.workers import using

Sources = Source | Iterable[Source]


@dataclass(frozen=True)
class LanguageModel:
    """A back-off n-gram model of words or of letters."""

    _ngrams: NgramModel = field(repr=False)

    @property
    def unit(self) -> Unit:
        return self._ngrams.unit

    @property
    def order(self) -> int:
        return self._ngrams.order

    def save(self, path: FilePath) -> None:
        """Write ARPA text if the name has the suffix .arpa, and the binary format otherwise."""
        storage.save_lm(self._ngrams, path)


@dataclass(frozen=True)
class Solution:
    plaintext: str
    key: tuple[KeyEntry, ...] = field(repr=False)
    verdict: Verdict
    reason: str
    model: Model = field(repr=False)
    other_readings: tuple[str, ...] = ()
    translations: tuple[Translation, ...] = field(default=(), repr=False)
    """Under a translation model: each sentence's readings, with their alignments."""


def build_lm(
    texts: Sources,
    *,
    unit: Unit = "word",
    order: int | None = None,
    encoding: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> LanguageModel:
    """Count a Kneser-Ney model from prose, or from files with one sentence a line."""
    check_choice("unit", unit, ("word", "letter"))
    check_range("order", order, 1, MAX_ORDER[unit])
    with using(workers, scheduler):
        return LanguageModel(count_lm(read_corpus(texts, encoding), unit, order))


def load_lm(path: FilePath) -> LanguageModel:
    """Read a binary or an ARPA file."""
    return LanguageModel(storage.load_lm(path))


def solve(
    ciphers: Sources,
    *,
    corpus: Sources = (),
    lm: FilePath | LanguageModel | None = None,
    options: Options | None = None,
    reading: Reading | None = None,
    mark_doubtful: bool = False,
) -> Solution:
    """Find the key of ciphers that share one, and read them. With no corpus or lm, the language is English."""
    options = options or Options()
    with using(options.workers, options.scheduler):
        return _learn(ciphers, corpus, lm, options, reading or Reading())[1](mark_doubtful)


def train(
    ciphers: Sources,
    *,
    corpus: Sources = (),
    lm: FilePath | LanguageModel | None = None,
    options: Options | None = None,
    reading: Reading | None = None,
) -> Model:
    """As `solve`, but give only the model."""
    options = options or Options()
    with using(options.workers, options.scheduler):
        return _learn(ciphers, corpus, lm, options, reading or Reading())[0]


def _learn(
    sources: Sources, corpus: Sources, lm: FilePath | LanguageModel | None, options: Options, reading: Reading
) -> tuple[Model, Callable[[bool], Solution]]:
    """The model, and the function that reads the training text with it, marking doubtful words or not."""
    deadline, files, given_lm = (
        deadline_of(options),
        expand_folders(sources),
        lm._ngrams if isinstance(lm, LanguageModel) else lm,
    )
    if not files:
        raise DecipherError("No cipher was given. Name at least one file.")
    pairs = read_pairs([*(files if options.parallel else ()), *options.pairs], reading.encoding)
    files = [] if options.parallel else files
    if options.kind == "translation":
        texts = [TextFile.read(file, reading.encoding) for file in files]
        model = learn_translation(texts, pairs, corpus, given_lm, options, reading, deadline)
        texts = texts or [TextFile.read(cipher_side(pairs), None)]
        return model, lambda mark: _translated(model, texts, options.engine, options.best, mark)

    language, kind = Language.open(corpus, given_lm), options.kind
    if pairs:
        key, paired = key_from_pairs(pairs, kind, reading)
        kind, options = "word" if paired.of_words else "letter", replace(options, key=key | given_key(options))
    sources = [*files, cipher_side(pairs)] if pairs else files
    cipher = read_cipher(sources, kind, reading, language.is_word, language.vocabulary_size)
    model, other_keys = learn_key(cipher, language, options, reading, deadline)

    def read(mark_doubtful: bool) -> Solution:
        paths = (best_words(model, cipher, options.engine, key) for key in [None, *other_keys])
        first, *others = (plaintext(model, cipher, w, mark_doubtful=mark_doubtful, files=len(files)) for w in paths)
        return Solution(first, model.key, model.verdict, model.reason, model, tuple(others))

    return model, read


def decode(
    model: Model | FilePath,
    ciphers: Sources,
    *,
    reading: Reading | None = None,
    engine: EngineName = "fast",
    exponent: float | None = None,
    mark_doubtful: bool = False,
    best: int = 1,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Solution:
    """Read more text under a model's key. The verdict is the one from training, unless many codes are new."""
    check_choice("engine", engine, ("fast", "wfst"))
    check_range("exponent", exponent, 0, 100)
    model, reading = model if isinstance(model, Model) else load_model(model), reading or Reading()
    with using(workers, scheduler):
        if model.kind == "translation":
            if exponent is not None:
                raise OptionError("A translation model's weights are set in training, so it takes no --exponent.")
            texts = [TextFile.read(file, reading.encoding) for file in expand_folders(ciphers)]
            return _translated(model, texts, engine, best, mark_doubtful)
        if best != 1:
            raise OptionError("decode takes --best for translation only. For a letter cipher, give it to solve.")
        cipher = read_for(model, ciphers, reading)
        adapted = adapt(model if exponent is None else replace(model, _exponent=exponent), cipher)
        text = plaintext(adapted, cipher, best_words(adapted, cipher, engine), mark_doubtful=mark_doubtful)
        return Solution(text, adapted.key, adapted.verdict, adapted.reason, model)


def _translated(model: Model, texts: list[TextFile], engine: str, best: int, mark_doubtful: bool) -> Solution:
    check_range("best", best, 1, MAX_BEST)
    passage = Passage.of(model, texts)
    found = translate(model, passage, engine, best, mark_doubtful=mark_doubtful)
    ranks = range(1, max(translation.rank for translation in found) + 1)
    first, *others = (as_lines(found, passage.sentences.line_count, rank) for rank in ranks)
    return Solution(first, passage.lexicon(model), model.verdict, model.reason, model, tuple(others), tuple(found))


def export(model: Model | FilePath, folder: FilePath, ciphers: Sources = (), *, reading: Reading | None = None) -> None:
    """Write lm.fst and channel.fst for OpenFst. Given ciphers, write cipher.far and the channel for their codes."""
    from fstdecipher.wfst.export import write_machines  # pynini is slow to import

    model, cipher = model if isinstance(model, Model) else load_model(model), None
    if files := expand_folders(ciphers):
        cipher = read_for(model, files, reading or Reading())
        model = adapt(model, cipher)
    write_machines(folder, model._lm, model._channel, model._codes, cipher.text if cipher else None)


def encipher(
    texts: Sources,
    *,
    kind: Literal["word", "letter", "homophonic"] = "word",
    seed: int = 0,
    homophones: int = 1,
    symbols: int = 50,
    spaces: bool = True,
    encoding: str | None = None,
) -> Enciphered:
    """Encipher under a random key. `homophones` is for word ciphers, and `symbols` for homophonic ones."""
    check_choice("kind", kind, ("word", "letter", "homophonic"))
    check_range("seed", seed, 0)
    check_range("homophones", homophones, 1, 100)
    check_range("symbols", symbols, 1, 10_000)
    words, rng = read_corpus(texts, encoding), np.random.default_rng(seed)
    if kind == "word":
        return encipher_words(words, homophones, rng)
    if not (letters := spell(words, spaces=spaces)).length:
        raise DecipherError("The text has no letters. Give ordinary prose.")
    return encipher_letters(letters, rng) if kind == "letter" else encipher_homophones(letters, symbols, rng)


def score(reading: Source, reference: Source, *, unit: Unit = "word") -> Score:
    """Compare a reading with the true plaintext, place by place. Case and punctuation do not count."""
    check_choice("unit", unit, ("word", "letter"))
    return (score_words if unit == "word" else score_letters)(read_text(reading), read_text(reference))
