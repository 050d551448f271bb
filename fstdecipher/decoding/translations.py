"""From a translation model and foreign text to readable English."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from fstdecipher.channel.phrases import Phrases
from fstdecipher.engines.beam import Paths
from fstdecipher.engines.choice import engine_named
from fstdecipher.errors import DecipherError
from fstdecipher.model import Model
from fstdecipher.progress import log, task
from fstdecipher.text.files import TextFile
from fstdecipher.text.keys import KeyEntry
from fstdecipher.text.sentences import Sentences, folded, inner_tokens, is_tokenised, join_tokens, read_sentences
from fstdecipher.text.symbols import BOUNDARY, UNKNOWN, Text, numbering

_SURE_OF_A_NAME = 0.6  # the confidence at which a word with a capital is translated after all


@dataclass(frozen=True)
class Translation:
    """One reading of one sentence."""

    line: int
    """From 1, running on through the files."""
    rank: int
    """1 for the best reading of this sentence."""
    foreign: tuple[str, ...]
    english: str
    score: float
    alignment: tuple[tuple[int, int, str], ...]
    """In English order: foreign[begin:end] and its English words. Either may be empty."""


@dataclass(frozen=True)
class Passage:
    """Foreign text in a model's numbers. Words that pass through have numbers and rules of their own."""

    sentences: Sentences
    text: Text
    rules: Phrases
    copied_from: int
    """The first of those rules."""
    tokenised: bool

    @classmethod
    def of(cls, model: Model, files: Sequence[TextFile]) -> "Passage":
        sentences = read_sentences(files, "foreign", unwrap=False)
        if not sentences.tokens:
            raise DecipherError("There is nothing to translate. Name a file with text in it.")
        tokenised = all(is_tokenised(file.text) for file in files)
        assert model._phrases is not None
        known, copied = _translatable(model, sentences), dict[str, int]()
        tokens = [BOUNDARY]
        for sentence in sentences:
            tokens += [known.get(word) or copied.setdefault(word, len(model._codes) + len(copied)) for word in sentence]
            tokens.append(BOUNDARY)
        text = Text([*model._codes, *copied], np.array(tokens, np.int32))
        if copied:
            passed = text.counts[len(model._codes) :].sum()
            log.info("Names, numbers and unknown words that pass through: %d (tokens: %d).", len(copied), passed)
        english = np.array([model._lm.numbers.get(word, UNKNOWN) for word in copied])
        rules = model._phrases.plus(np.array(list(copied.values())), english, np.zeros(len(copied)))
        return cls(sentences, text, rules, len(model._phrases), tokenised)

    def lexicon(self, model: Model) -> tuple[KeyEntry, ...]:
        """The model's entries for the words of this text, with their counts here, from the commonest down."""
        counts, numbers = self.text.counts, numbering(model._codes)
        entries = (replace(entry, count=int(counts[numbers[entry.code]])) for entry in model.key)
        return tuple(sorted((entry for entry in entries if entry.count), key=lambda entry: -entry.count))


def _translatable(model: Model, sentences: Sentences) -> dict[str, int]:
    """The numbers of the words that have a rule, and are neither numbers nor likely names."""
    assert model._phrases is not None
    numbers, has_rule = numbering(model._codes), model._phrases.has_own_rule(len(model._codes))
    capitalised = {token.lower() for tokens in sentences.tokens for token in inner_tokens(tokens) if token.istitle()}
    return {
        word: numbers[word]
        for entry in model.key
        if has_rule[numbers[word := entry.code]]
        and (entry.given or not any(map(str.isdigit, word)))
        and (entry.given or word not in capitalised or entry.confidence >= _SURE_OF_A_NAME)
    }


def translate(model: Model, passage: Passage, engine: str, best: int, *, mark_doubtful: bool) -> list[Translation]:
    with task("Translating"):
        paths = engine_named(engine).best_translations(model._lm, passage.rules, passage.text, best)
    doubtful = {entry.code for entry in model.key if entry.confidence < 0.5} if mark_doubtful else set()
    return list(_spelt_out(model, passage, paths, doubtful))


def _spelt_out(model: Model, passage: Passage, paths: Paths, doubtful: set[str]) -> Iterator[Translation]:
    rules, words = passage.rules, model._lm.words
    begins = (
        paths.foreign_at - np.repeat(passage.text.boundaries[paths.line] + 1, np.diff(paths.step_starts))
    ).tolist()
    lengths = np.count_nonzero(rules.foreign[paths.rule], axis=1).tolist()
    phrases, copies = rules.english[paths.rule].tolist(), (paths.rule >= passage.copied_from).tolist()
    for line, group in groupby(enumerate(pairwise(paths.step_starts.tolist())), lambda path: paths.line[path[0]]):
        foreign = passage.sentences.tokens[line]
        cased = any(token != token.lower() for token in foreign) or not passage.tokenised
        capitals = {token.lower(): token for token in foreign if token.isupper() and len(token) > 1}
        capitals |= {token.lower(): token for token in inner_tokens(foreign) if token.istitle()}
        for rank, (path, steps) in enumerate(group, 1):
            alignment, tokens = [], list[str]()
            for step in range(*steps):
                begin, end = begins[step], begins[step] + lengths[step]
                english = foreign[begin:end] if copies[step] else [words[word] for word in phrases[step] if word]
                if cased and not copies[step]:
                    english = [capitals.get(word) or model._capitals.get(word, word) for word in english]
                alignment.append((begin, end, " ".join(english)))
                unsure = end == begin + 1 and folded(foreign[begin:end])[0] in doubtful and not copies[step]
                tokens += [f"[{word}]" if unsure and word[0].isalpha() else word for word in english]
            text = " ".join(tokens) if passage.tokenised else join_tokens(tokens)
            number = passage.sentences.line_of[line] + 1
            text = _with_capital(text) if _has_capital(foreign) else text
            yield Translation(number, rank, tuple(foreign), text, float(paths.score[path]), tuple(alignment))


def _has_capital(tokens: Sequence[str]) -> bool:
    """Whether a sentence opens with a capital, or is in a script that has none."""
    return not next((token[0] for token in tokens if token[0].isalnum()), "a").islower()


def _with_capital(text: str) -> str:
    first = next((at for at, character in enumerate(text) if character.isalnum()), 0)
    return text[:first] + text[first : first + 1].upper() + text[first + 1 :]


def as_lines(translations: Sequence[Translation], line_count: int, rank: int) -> str:
    """A line for each input line. A sentence with fewer readings than `rank` gives its last."""
    lines: list[list[str]] = [[] for _ in range(line_count)]
    for translation in translations:
        if translation.rank == 1:
            lines[translation.line - 1].append(translation.english)
        elif translation.rank <= rank:
            lines[translation.line - 1][-1] = translation.english
    return "".join(" ".join(line) + "\n" for line in lines)
