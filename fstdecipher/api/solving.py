"""Training and decoding."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from fstdecipher.api.language import LanguageModel
from fstdecipher.decoding.ciphers import DOUBTFUL, adapt, best_words, plaintext, read_for
from fstdecipher.decoding.translations import Passage, Translation, as_lines, translate
from fstdecipher.errors import DecipherError, OptionError
from fstdecipher.learning.ciphers import given_key, learn_key
from fstdecipher.learning.known_plaintext import cipher_side, key_from_pairs
from fstdecipher.learning.setup import deadline_of
from fstdecipher.learning.translations import learn_translation
from fstdecipher.lm.language import Language
from fstdecipher.model import Model, load_model
from fstdecipher.options import MAX_BEST, EngineName, Options, Reading, check_choice, check_range
from fstdecipher.text.cipher import read_cipher
from fstdecipher.text.files import FilePath, Sources, TextFile, expand_folders
from fstdecipher.text.keys import KeyEntry
from fstdecipher.text.pairs import read_pairs
from fstdecipher.training.problem import Verdict
from fstdecipher.wfst.files import MachineSource, read_language
from fstdecipher.wfst.machine import Machine
from fstdecipher.workers import using

if TYPE_CHECKING:
    from fstdecipher.decoding.own import Step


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


def solve(
    ciphers: Sources,
    *,
    corpus: Sources = (),
    lm: "MachineSource | LanguageModel | None" = None,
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
    lm: "MachineSource | LanguageModel | None" = None,
    options: Options | None = None,
    reading: Reading | None = None,
) -> Model:
    """As `solve`, but give only the model."""
    options = options or Options()
    with using(options.workers, options.scheduler):
        return _learn(ciphers, corpus, lm, options, reading or Reading())[0]


def _learn(
    sources: Sources, corpus: Sources, lm: "MachineSource | LanguageModel | None", options: Options, reading: Reading
) -> tuple[Model, Callable[[bool], Solution]]:
    """The model, and the function that reads the training text with it, marking doubtful words or not."""
    deadline, files, corpus = deadline_of(options), expand_folders(sources), expand_folders(corpus)
    if not files:
        raise DecipherError("No cipher was given. Name at least one file.")
    if corpus and lm is not None:
        raise OptionError("--corpus and --lm both say what the language is. Give one of them.")
    given_lm = lm._ngrams if isinstance(lm, LanguageModel) else None if lm is None else read_language(lm)
    if isinstance(given_lm, Machine) or options.channel is not None:
        from fstdecipher.learning.own import learn_with_machines  # pynini is slow to import

        source = given_lm if isinstance(given_lm, Machine) else Language.open(corpus, given_lm)
        model, steps = learn_with_machines(TextFile.all(files, reading.encoding), source, options, reading, deadline)
        return model, lambda mark: _read_with_machines(model, steps, mark)

    pairs = read_pairs([*(files if options.parallel else ()), *options.pairs], reading.encoding)
    files = [] if options.parallel else files
    if options.kind == "translation":
        texts = TextFile.all(files, reading.encoding)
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
            return _translated(model, TextFile.all(ciphers, reading.encoding), engine, best, mark_doubtful)
        if best != 1:
            raise OptionError("decode takes --best for translation only. For a letter cipher, give it to solve.")
        if own := model._own:
            from fstdecipher.decoding.own import best_steps, lines_for

            lines = lines_for(model._lm, own, TextFile.all(ciphers, reading.encoding))
            steps = best_steps(model._lm, own, lines, model._exponent if exponent is None else exponent)
            return _read_with_machines(model, steps, mark_doubtful)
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


def _read_with_machines(model: Model, steps: "list[list[Step]]", mark_doubtful: bool) -> Solution:
    from fstdecipher.decoding.own import as_text, key_of

    key = key_of(steps, model.key)
    doubtful = {entry.code for entry in key if entry.confidence < DOUBTFUL and mark_doubtful}
    return Solution(as_text(model._lm, steps, doubtful), key, model.verdict, model.reason, model)
