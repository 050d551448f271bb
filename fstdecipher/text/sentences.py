"""Text to translate, or to learn from, as sentences of words and punctuation."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

import regex

from fstdecipher.presets import grammar
from fstdecipher.progress import log
from fstdecipher.text.corpus import is_wrapped, plain_forms
from fstdecipher.text.files import TextFile

MAX_SENTENCE = 150
"""Words and marks. The cost of aligning a pair grows with the cube of its length."""

_LETTERS = (
    r"[[\p{L}\p{M}\p{N}\u200c\u200d]--[\p{Han}\p{Hiragana}\p{Thai}]]+"  # those scripts have no blanks between words
)
_ADDRESS = r"(?:https?://|www\.)\S*[\w/]|\w[\w.+-]{0,63}@[\w-]+(?:\.[\w-]+)+"
_WHOLE = rf"{_ADDRESS}|(?:(?<!\S)-)?\d+(?:[.,:]\d+)+|(?<!\S)-\d+"
_TOKEN = {
    "english": regex.compile(rf"(?V1){_WHOLE}|{_LETTERS}(?:'{_LETTERS})*|\X(?<!\s)"),
    "foreign": regex.compile(rf"(?V1){_WHOLE}|{_LETTERS}(?:'(?=\p{{L}}))?|\X(?<!\s)"),  # l' homme
}
_STOPS, _CLOSERS, _OPENERS = set(".!?…。？！।؟۔።"), set("”»)]}"), set("“«([{¿¡$£#")


@dataclass
class Sentences:
    """Tokens as they were written. Line numbers run on from one file to the next, from 0."""

    tokens: list[list[str]] = field(default_factory=list)
    line_of: list[int] = field(default_factory=list)
    line_count: int = 0

    def __iter__(self) -> Iterator[list[str]]:
        return (folded(sentence) for sentence in self.tokens)

    def capitals(self) -> dict[str, str]:
        """The usual form of each word that mostly has a capital in mid-sentence."""
        forms = Counter(token for sentence in self.tokens for token in inner_tokens(sentence))
        usual = {form.lower(): form for form, _ in reversed(forms.most_common())}
        return {word: form for word, form in usual.items() if word != form}


def tokenise(line: str, language: str) -> list[str]:
    return _TOKEN[language].findall(plain_forms(line))


def folded(tokens: Iterable[str]) -> list[str]:
    return [token.lower() for token in tokens]


def inner_tokens(sentence: Sequence[str]) -> list[str]:
    """Those whose capital is not owed to their place."""
    return [token for before, token in pairwise(sentence) if before[-1].isalnum() or before in (",", ";")]


def read_sentences(files: Iterable[TextFile], language: str, *, unwrap: bool) -> Sentences:
    """Prose, or a sentence on each line. With `unwrap`, a sentence of wrapped prose runs on across line ends."""
    sentences = Sentences()
    for name, text in files:
        _add_lines(sentences, text, name, language, wrapped=unwrap and is_wrapped(text))
    return sentences


def _add_lines(sentences: Sentences, text: str, name: str, language: str, *, wrapped: bool) -> None:
    pending: list[str] = []
    too_long, lines = [], text.removesuffix("\n").split("\n")
    for number, line in enumerate([*lines, ""]):
        pending += (tokens := tokenise(line, language))
        if not (wrapped and tokens):
            last = number - wrapped
            for sentence in _split(pending):
                too_long += [last + 1] * (len(sentence) > MAX_SENTENCE)
                for begin in range(0, len(sentence), MAX_SENTENCE):
                    sentences.tokens.append(sentence[begin : begin + MAX_SENTENCE])
                    sentences.line_of.append(sentences.line_count + last)
            pending = []
    sentences.line_count += len(lines)
    if too_long:
        others = f", like {len(too_long) - 1:,} more" * (len(too_long) > 1)
        message = "%s, line %d: a sentence is too long%s. It is taken in pieces of %d words and marks."
        log.warning(message, name, too_long[0], others, MAX_SENTENCE)


def _split(tokens: list[str]) -> Iterator[list[str]]:
    begin, quoted = 0, False
    for at, token in enumerate(tokens[:-1]):
        quoted ^= token == '"'
        if token in _STOPS and not quoted and _opens(tokens[at + 1]) and not (token == "." and _short(tokens[at - 1])):
            yield tokens[begin : at + 1]
            begin = at + 1
    if tokens:
        yield tokens[begin:]


def _opens(token: str) -> bool:
    return token[0].isalpha() or token in _OPENERS or token == '"'


@cache
def _short(word: str) -> bool:
    """Whether a full stop after this word may mark an abbreviation."""
    return (len(word) == 1 and word.isalpha() and word not in "iI") or word.lower() in grammar("english")[
        "abbreviations"
    ]


def is_tokenised(text: str) -> bool:
    """Whether full stops and commas stand apart from their words, as in a prepared corpus."""
    return len(regex.findall(r" [.,]", text)) > len(regex.findall(r"\w[.,](?!\w)", text))


def join_tokens(tokens: Sequence[str]) -> str:
    """With blanks where English has them."""
    text, glued, quoted = "", True, False
    for token in tokens:
        closes = token in _STOPS or token in _CLOSERS or token in ",;:%-/'" or (token == '"' and quoted)
        quoted ^= token == '"'
        text += token if glued or closes else f" {token}"
        glued = token in _OPENERS or token in "-/" or (token == '"' and quoted) or (len(token) > 1 and token[-1] == "'")
    return text
