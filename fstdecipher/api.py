"""The public functions. Each command of the command line is one of them."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from fstdecipher.decoding import adapt, plaintext
from fstdecipher.errors import DecipherError
from fstdecipher.evaluation.enciphering import Enciphered, encipher_homophones, encipher_letters, encipher_words
from fstdecipher.evaluation.scoring import Score, score_letters, score_words
from fstdecipher.learning import learn
from fstdecipher.lm import storage
from fstdecipher.lm.backoff import NgramModel, Unit
from fstdecipher.lm.language import Language, count_lm
from fstdecipher.model import Model, load_model
from fstdecipher.options import EngineName, Options, Reading, check_choice, check_range
from fstdecipher.text.cipher import Cipher, read_cipher
from fstdecipher.text.corpus import read_corpus, spell
from fstdecipher.text.files import FilePath, Source, expand_folders, read_text
from fstdecipher.text.keys import KeyEntry
from fstdecipher.training.problem import Verdict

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


def build_lm(
    texts: Sources, *, unit: Unit = "word", order: int | None = None, encoding: str | None = None
) -> LanguageModel:
    """Count a Kneser-Ney model from prose, or from files with one sentence a line."""
    check_choice("unit", unit, ("word", "letter"))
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
    began, options, reading = time.monotonic(), options or Options(), reading or Reading()
    language = Language.open(corpus, lm._ngrams if isinstance(lm, LanguageModel) else lm)
    cipher = read_cipher(ciphers, options.kind, reading, language.is_word, language.vocabulary_size)
    model, other_keys = learn(cipher, language, options, reading, began)
    first, *others = (
        plaintext(model, cipher, options.engine, mark_doubtful=mark_doubtful, key=key) for key in [None, *other_keys]
    )
    return Solution(first, model.key, model.verdict, model.reason, model, tuple(others))


def train(
    ciphers: Sources,
    *,
    corpus: Sources = (),
    lm: FilePath | LanguageModel | None = None,
    options: Options | None = None,
    reading: Reading | None = None,
) -> Model:
    """As `solve`, but give only the model."""
    return solve(ciphers, corpus=corpus, lm=lm, options=options, reading=reading).model


def decode(
    model: Model | FilePath,
    ciphers: Sources,
    *,
    reading: Reading | None = None,
    engine: EngineName = "fast",
    exponent: float | None = None,
    mark_doubtful: bool = False,
) -> Solution:
    """Read more text under a model's key. The verdict is the one from training, unless many codes are new."""
    check_choice("engine", engine, ("fast", "wfst"))
    check_range("exponent", exponent, 0, 100)
    model = model if isinstance(model, Model) else load_model(model)
    cipher = _read_for(model, ciphers, reading or Reading())
    adapted = adapt(model if exponent is None else replace(model, _exponent=exponent), cipher)
    text = plaintext(adapted, cipher, engine, mark_doubtful=mark_doubtful)
    return Solution(text, adapted.key, adapted.verdict, adapted.reason, model)


def export(model: Model | FilePath, folder: FilePath, ciphers: Sources = (), *, reading: Reading | None = None) -> None:
    """Write lm.fst and channel.fst for OpenFst. Given ciphers, write cipher.far and the channel for their codes."""
    from fstdecipher.wfst.export import write_machines  # pynini is slow to import

    model, cipher = model if isinstance(model, Model) else load_model(model), None
    if files := expand_folders(ciphers):
        cipher = _read_for(model, files, reading or Reading())
        model = adapt(model, cipher)
    write_machines(folder, model._lm, model._channel, model._codes, cipher.text if cipher else None)


def _read_for(model: Model, ciphers: Sources, reading: Reading) -> Cipher:
    """Read ciphers as the model's own were read, except where `reading` says otherwise."""
    changed = {name: value for name, value in vars(reading).items() if value != getattr(Reading(), name)}
    language = Language(given=model._word_lm or model._lm)
    return read_cipher(ciphers, model.kind, replace(model._reading, **changed), language.is_word, 0)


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
