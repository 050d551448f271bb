"""All that a translation learns from, numbered in one foreign and one English vocabulary."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from scipy import sparse

from fstdecipher.channel.links import Links
from fstdecipher.channel.look_alikes import look_alikes
from fstdecipher.channel.phrases import LONGEST
from fstdecipher.errors import DecipherError
from fstdecipher.limits import CODES, check_limit
from fstdecipher.progress import log
from fstdecipher.text.bitext import Bitext
from fstdecipher.text.pairs import Pair
from fstdecipher.text.sentences import MAX_SENTENCE, Sentences, folded, tokenise
from fstdecipher.text.symbols import Text, numbering


@dataclass(frozen=True, eq=False)
class Material:
    foreign: Text
    """The sentences that have no translation."""
    english: Text
    """The corpus, and the English of the pairs."""
    pairs: Bitext
    dictionary: Bitext
    """Each entry as a tiny pair."""
    capitals: Mapping[str, str]

    @classmethod
    def of(
        cls, foreign: Sentences, english: Sentences, pairs: Sequence[Pair], entries: Iterable[tuple[str, str]]
    ) -> "Material":
        sides = [_sides(pair) for pair in pairs]
        known = [_sides(Pair(code, plain, f"The key's entry {code!r}")) for code, plain in entries]
        sides += [entry for entry in known if max(map(len, entry)) > LONGEST]  # too long for a rule, but a good pair
        known = [entry for entry in known if max(map(len, entry)) <= LONGEST]
        english = Sentences(english.tokens + [side for _, side in sides])
        theirs = Text.from_lines(chain(foreign, (folded(side) for side, _ in sides + known)))
        ours = Text.from_lines(chain(english, (folded(side) for _, side in known)))
        check_limit(max(theirs.types, ours.types), CODES["word"], "A text", "different words", "Use less of it.")

        def last(count: int, before: int) -> Bitext:
            lines = np.arange(-count, 0) - before
            return Bitext.of(theirs.taking(theirs.line_count + lines), ours.taking(ours.line_count + lines))

        material = cls(
            theirs.taking(np.arange(len(foreign.tokens))),
            ours.taking(np.arange(len(english.tokens))),
            last(len(sides), len(known)),
            last(len(known), 0),
            english.capitals(),
        )
        for name, text in [("Foreign", material.all_foreign), ("English", material.english)]:
            log.info("%s", f"{name}: {text.line_count:,} sentences, {text.length:,} tokens of {text.types:,} kinds.")
        return material

    @cached_property
    def all_foreign(self) -> Text:
        return Text.joined([self.foreign, self.pairs.foreign])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.foreign.symbols), len(self.english.symbols)

    @cached_property
    def alike(self) -> sparse.csr_array:
        return look_alikes(self.foreign.symbols, self.english.symbols)

    @cached_property
    def entries(self) -> Links:
        """The dictionary, and each number that both texts have, as links.

        An entry accounts for much of its foreign word, but leaves it other meanings. A phrase is only a hint.
        """
        theirs, ours = (_words_of_lines(side) for side in (self.dictionary.foreign, self.dictionary.english))
        lengths = self.dictionary.foreign.line_lengths
        shares, in_phrases = (
            sparse.csr_array(theirs.T @ sparse.diags_array(chosen / lengths / ours.sum(axis=1)) @ ours)
            for chosen in (lengths == 1, lengths > 1)
        )
        english = numbering(self.english.symbols)
        numbers = [
            (f, english[word]) for f, word in enumerate(self.foreign.symbols) if word.isdigit() and word in english
        ]
        shares += sparse.csr_array((np.ones(len(numbers)), np.array(numbers, int).reshape(-1, 2).T), self.shape)
        counts = (2 + self.all_foreign.counts) / np.maximum(shares.sum(axis=1), 1)
        return Links.of(sparse.csr_array(shares * counts[:, None] + in_phrases))


def _sides(pair: Pair) -> tuple[list[str], list[str]]:
    sides = tokenise(pair.foreign, "foreign"), tokenise(pair.english, "english")
    if not all(sides):
        raise DecipherError(f"{pair.place} lacks one side. Write the foreign text, a tab, and its English.")
    if (length := max(map(len, sides))) > MAX_SENTENCE:
        raise DecipherError(
            f"{pair.place} is too long: a side has {length:,} words and marks, and the limit is {MAX_SENTENCE}. "
            "Split it into sentences."
        )
    return sides


def _words_of_lines(text: Text) -> sparse.csr_array:
    places = np.repeat(np.arange(text.line_count), text.line_lengths), text.tokens[text.tokens > 0]
    return sparse.csr_array((np.ones(text.length), places), (text.line_count, len(text.symbols)))
