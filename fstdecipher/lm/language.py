"""The plaintext's language, from wherever the user has it: a corpus, a model file, or the built-in English."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from fstdecipher.errors import DecipherError
from fstdecipher.lm import builtin
from fstdecipher.lm.backoff import NgramModel, Unit
from fstdecipher.lm.kneser_ney import estimate
from fstdecipher.lm.marginals import with_order
from fstdecipher.lm.sampling import sample
from fstdecipher.lm.storage import cached
from fstdecipher.options import MAX_ORDER, check_range
from fstdecipher.presets import grammar
from fstdecipher.progress import task
from fstdecipher.text.corpus import letters_of, read_corpus, spell
from fstdecipher.text.files import Sources, expand_folders
from fstdecipher.text.sentences import Sentences
from fstdecipher.text.symbols import BOUNDARY, FIRST, SPACE, Text

_SENTENCES_PER_LINE = 8  # a letter cipher runs on across sentences
_SAMPLE_WORDS = 2_500_000
_COMMON = -13.5  # the log probability of a word that is no mere accident of spelling


def count_lm(corpus: Text, unit: Unit, order: int | None, *, spaces: bool = True) -> NgramModel:
    check_range("order", order, 1, MAX_ORDER[unit])
    if unit == "letter":
        corpus = spell(corpus, spaces=spaces, sentences_per_line=_SENTENCES_PER_LINE)
        if not corpus.length:
            raise DecipherError("The corpus has no letters. Give ordinary text in the language of the plaintext.")
    return estimate(corpus, order or grammar("presets")["order"][unit], unit)


def _stand_in_corpus(lm: NgramModel) -> Text:
    """Sampled sentences, and half as much again of loose words that lean to the rare, as puzzles and old prose do."""
    length = min(_SAMPLE_WORDS, 20 * len(lm.word))
    with task("Sampling text"):
        tokens = sample(lm, length)
    weights = np.exp(0.6 * lm.log_prob[FIRST : len(lm.words)], dtype=float)
    loose = FIRST + np.random.default_rng(0).choice(len(weights), length // 2, p=weights / weights.sum())
    loose[::15] = BOUNDARY
    return Text.from_tokens(lm.words, np.concatenate([tokens, loose, [BOUNDARY]]))


@dataclass
class Language:
    corpus: Text | None = None
    given: NgramModel | None = None

    @classmethod
    def open(cls, corpus: Sources, lm: NgramModel | None) -> "Language":
        return cls(corpus=read_corpus(files)) if (files := expand_folders(corpus)) else cls(given=lm)

    @property
    def of_letters(self) -> bool:
        return self.given is not None and self.given.unit == "letter"

    def is_word(self, word: str) -> bool:
        return word in self._common_words

    @cached_property
    def _common_words(self) -> frozenset[str]:
        if self.corpus:
            return frozenset(self.corpus.symbols[:30_000])
        lm = self.given or builtin.english()
        common = np.flatnonzero(lm.log_prob[: len(lm.words)] > _COMMON).tolist()
        return frozenset() if self.of_letters else frozenset(lm.words[word] for word in common)

    @property
    def vocabulary_size(self) -> int:
        return (
            0
            if self.of_letters
            else len(self.corpus.symbols if self.corpus else (self.given or builtin.english()).words)
        )

    def words(self, order: int | None = None) -> NgramModel:
        if self.of_letters:
            raise DecipherError("--lm is a model of letters, and a word cipher needs one of words (`fstdecipher lm`).")
        if self.corpus:
            return count_lm(self.corpus, "word", order)
        lm = self.given or builtin.english()
        return with_order(lm, order or lm.order)

    def sampled_sentences(self) -> Sentences:
        """What stands in for a corpus where a method needs sentences."""
        lm = self.words()
        lines = Text(lm.words, sample(lm, min(_SAMPLE_WORDS // 2, 20 * len(lm.word)))).lines()
        return Sentences([words for line in lines if (words := [lm.words[w] for w in line.tolist() if w >= FIRST])])

    def letters(self, order: int | None, *, spaces: bool) -> NgramModel:
        """Where there is no corpus, text sampled from the model stands in for one."""
        if self.corpus:
            return count_lm(self.corpus, "letter", order, spaces=spaces)
        if self.given and self.of_letters and spaces == (SPACE in self.given.numbers):
            return with_order(self.given, order or self.given.order)
        if self.given and self.of_letters and spaces:
            raise DecipherError("The cipher has word breaks and --lm has none. Add --layout characters to ignore them.")
        if self.given and self.of_letters:
            tokens = sample(self.given, min(5 * _SAMPLE_WORDS, 50 * len(self.given.word)))
            unspaced = Text.from_tokens(self.given.words, tokens[tokens != self.given.numbers[SPACE]])
            return estimate(unspaced, order or self.given.order, "letter")
        if self.given:
            return count_lm(_stand_in_corpus(self.given), "letter", order, spaces=spaces)
        return _english_letters(order or grammar("presets")["order"]["letter"], spaces)


@cache
def _english_letters(order: int, spaces: bool) -> NgramModel:
    check_range("order", order, 1, MAX_ORDER["letter"])

    def build() -> NgramModel:
        corpus, alphabet = _stand_in_corpus(builtin.english()), set(grammar("english")["alphabet"])
        native = np.array([alphabet.issuperset(letters_of(word)) for word in corpus.symbols])
        return count_lm(Text(corpus.symbols, corpus.tokens[native[corpus.tokens]]), "letter", order, spaces=spaces)

    return cached(f"english-{'spaced' if spaces else 'unspaced'}-letter-{order}-grams", builtin.fingerprint(), build)
