"""From aligned sentence pairs to weighted phrase rules."""

from typing import NamedTuple

import numpy as np

from fstdecipher.arrays import Floats, Ints, group_sums, ranks_in_groups
from fstdecipher.channel.links import CHOICES, Links, best_in_rows
from fstdecipher.channel.phrases import LONGEST, Phrases, as_phrases, phrase_keys, phrases_at
from fstdecipher.compiled import kernel
from fstdecipher.engines.alignment import Alignment
from fstdecipher.presets import grammar
from fstdecipher.text.bitext import Bitext
from fstdecipher.text.symbols import BOUNDARY, FIRST

LINKED = 0.4
_DISCOUNT = 0.7


class Weights(NamedTuple):
    """The powers of a rule's probabilities, and bonuses in nats, beside the language model's power of 1."""

    phrase_channel: float
    phrase_direct: float
    word_channel: float
    word_direct: float
    word: float
    rule: float
    lone_foreign: float
    lone_english: float
    swap: float

    @classmethod
    def preset(cls, name: str) -> "Weights":
        return cls(**grammar("presets")["weights"][name])


class PhraseCounts(NamedTuple):
    foreign: Ints
    english: Ints
    counts: Floats

    @classmethod
    def of(cls, pairs: Bitext, alignment: Alignment, longest: int = LONGEST) -> "PhraseCounts":
        """Count the pairs of phrases that have a link between them and none that leads out."""
        sure, foreign, english = alignment.probs > LINKED, pairs.foreign.tokens, pairs.english.tokens
        foreign_at, english_at = alignment.foreign_at[sure], alignment.english_at[sure]
        spans = _consistent(
            foreign, _reach(foreign_at, english_at, foreign), english, _reach(english_at, foreign_at, english), longest
        )
        weights = pairs.foreign.spread(pairs.weights)[spans[:, 0]]
        return cls(phrases_at(foreign, *spans.T[:2]), phrases_at(english, *spans.T[2:]), weights).merged()

    @classmethod
    def of_words(cls, links: Links) -> "PhraseCounts":
        joint = best_in_rows(links.joint, CHOICES).tocoo()
        return cls(as_phrases(joint.row), as_phrases(joint.col), joint.data)

    def reversed(self) -> "PhraseCounts":
        return PhraseCounts(self.english, self.foreign, self.counts)

    def plus(self, other: "PhraseCounts", share: float = 1) -> "PhraseCounts":
        foreign, english = np.concatenate([self.foreign, other.foreign]), np.concatenate([self.english, other.english])
        return PhraseCounts(foreign, english, np.r_[self.counts, share * other.counts]).merged()

    def with_words(self, links: Links) -> "PhraseCounts":
        """So that a word which was only seen inside longer phrases has rules of its own."""
        return self.plus(PhraseCounts.of_words(links), 0.1)

    def merged(self) -> "PhraseCounts":
        keys = phrase_keys(self.foreign) * 1_000_003 + phrase_keys(self.english)
        distinct, numbers = np.unique(keys, return_inverse=True)
        example = np.empty(len(distinct), np.int64)
        example[numbers] = np.arange(len(keys))
        return PhraseCounts(self.foreign[example], self.english[example], group_sums(numbers, self.counts))


def weigh(found: PhraseCounts, links: Links, weights: Weights) -> Phrases:
    """The best rules for each foreign phrase, and those for words that stand alone."""
    foreign, english, features = rule_features(found, links)
    return Phrases(foreign, english, (features @ np.array(weights[:-1])).astype(np.float32), weights.swap)


def rule_features(found: PhraseCounts, links: Links) -> tuple[Ints, Ints, Floats]:
    """The rules' two sides, and a column for each of the Weights but `swap`."""
    (_, sources), (_, targets) = (np.unique(phrase_keys(side), return_inverse=True) for side in found[:2])
    counts = found.counts**2 / (found.counts + _DISCOUNT)  # a pair that was seen once is often an accident
    channel, direct = (np.log(counts / np.bincount(side, found.counts)[side]) for side in (targets, sources))
    kept = ranks_in_groups(sources, direct + 0.3 * channel) < CHOICES
    foreign, english = found.foreign[kept], found.english[kept]
    features = np.zeros((len(foreign), len(Weights._fields) - 1))
    features[:, 0], features[:, 1] = channel[kept], direct[kept]
    features[:, 2], features[:, 3] = _by_words(foreign, english, links), _by_words(english, foreign, links.reversed())
    features[:, 4], features[:, 5] = np.count_nonzero(english, axis=1), 1

    dropped = FIRST + np.flatnonzero(links.lone_foreign[FIRST:] > 0.05 * links.foreign_totals[FIRST:] + 3)
    unspoken = FIRST + np.argsort(-links.lone_english[FIRST:], kind="stable")[:CHOICES]
    unspoken = unspoken[links.lone_english[unspoken] > 0]
    lone = np.zeros((len(dropped) + len(unspoken), features.shape[1]))
    spurious, silent = lone[: len(dropped)], lone[len(dropped) :]
    spurious[:, [0, 2]] = np.log(links.lone_foreign[dropped] / links.foreign_totals.sum())[:, None]
    spurious[:, [1, 3]] = np.log(links.lone_foreign[dropped] / links.foreign_totals[dropped])[:, None]
    silent[:, [0, 2]] = np.log(links.lone_english[unspoken] / links.english_totals[unspoken])[:, None]
    silent[:, [1, 3]] = np.log(links.lone_english[unspoken] / links.english_totals.sum())[:, None]
    spurious[:, 6], silent[:, 7], silent[:, 4] = 1, 1, 1
    return (
        np.concatenate([foreign, as_phrases(np.r_[dropped, 0 * unspoken])]),
        np.concatenate([english, as_phrases(np.r_[0 * dropped, unspoken])]),
        np.concatenate([features, lone]),
    )


def _by_words(foreign: Ints, english: Ints, links: Links) -> Floats:
    """log P(foreign | english), with each word from its likeliest source."""
    best = links.lone_foreign[foreign] / links.foreign_totals.sum() + 1e-7
    rule, place, source = np.nonzero((foreign[:, :, None] > 0) & (english[:, None, :] > 0))
    if not len(words := english[rule, source]):
        return np.zeros(0)
    probs = np.zeros((len(foreign), LONGEST, LONGEST), np.float32)
    probs[rule, place, source] = links.joint.sorted_indices()[foreign[rule, place], words] / (
        links.english_totals[words] + 0.5
    )
    return np.asarray(np.log(np.maximum(best, probs.max(axis=2))).sum(axis=1, where=foreign > 0))


def _reach(own: Ints, other: Ints, tokens: Ints) -> Ints:
    """For each position, the first and the last one that it is linked to. With no link, the last is -1."""
    reach = np.array([[np.iinfo(np.int32).max], [-1]], np.int32).repeat(len(tokens), axis=1)
    np.minimum.at(reach[0], own, other)
    np.maximum.at(reach[1], own, other)
    return reach


@kernel
def _consistent(foreign: Ints, foreign_reach: Ints, english: Ints, english_reach: Ints, longest: int) -> Ints:
    """Rows of foreign position and length, and English position and length."""
    spans, found = np.empty((len(foreign), 4), np.int32), 0
    for begin in range(len(foreign)):
        low, high = len(english), -1
        for end in range(begin, begin + longest):
            if foreign[end] == BOUNDARY:
                break
            low, high = min(low, foreign_reach[0, end]), max(high, foreign_reach[1, end])
            closed = 0 <= high < low + longest
            for at in range(low, high + 1 if closed else 0):
                closed &= english_reach[0, at] >= begin and english_reach[1, at] <= end
            # The English phrase may take in unlinked words on both sides.
            for first in range(low, high - longest if closed else low, -1):
                if first < low and (english[first] == BOUNDARY or english_reach[1, first] >= 0):
                    break
                for last in range(high, first + longest):
                    if last > high and (english[last] == BOUNDARY or english_reach[1, last] >= 0):
                        break
                    if found == len(spans):
                        spans = np.concatenate((spans, spans))
                    spans[found, 0], spans[found, 1] = begin, end + 1 - begin
                    spans[found, 2], spans[found, 3] = first, last + 1 - first
                    found += 1
    return spans[:found]
