"""Whole-sentence EM: the sentences of the English corpus are themselves the language model.

Each foreign sentence is explained by the English ones that are most like its present translation, or by none, and
each English sentence likewise. A match that differs in one word teaches that word.
"""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fstdecipher.arrays import Ints, ranks_in_groups
from fstdecipher.channel.links import Links
from fstdecipher.channel.phrases import LONGEST
from fstdecipher.engines.alignment import Aligner, align, diagonal_jumps
from fstdecipher.engines.beam import QUICK, best_translations
from fstdecipher.engines.retrieval import SentenceIndex
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.kneser_ney import estimate
from fstdecipher.text.bitext import Bitext
from fstdecipher.text.symbols import Text
from fstdecipher.training.problem import Problem
from fstdecipher.translation.extraction import PhraseCounts, Weights, weigh
from fstdecipher.translation.material import Material

ROUNDS = 10
CANDIDATES, KEPT = 24, 3
TEMPERATURE = 2.0
NOISE = 0.05
"""The share of a match's words that are expected to have no counterpart."""
SEED_SHARE, ALIKE_COUNT, LONE_BOOST, PAIR_WEIGHT = 0.03, 2.0, 2.0, 5.0
_LONGEST_MATCHED = 30  # longer sentences have no near twin
_QUERY_TOKENS = 80_000, 600_000  # the least and the most for each language in a round


class Knowledge(NamedTuple):
    links: Links
    phrases: PhraseCounts
    gain: float = 0.0
    """The log odds of the foreign sentences' being matched, summed."""


class _Sentences(NamedTuple):
    """Distinct sentences, and how often each occurs."""

    text: Text
    repeats: Ints

    @classmethod
    def of(cls, text: Text) -> "_Sentences":
        firsts = dict[bytes, int]()
        numbers = [firsts.setdefault(line.tobytes(), number) for number, line in enumerate(text.lines())]
        lines, repeats = np.unique(np.array(numbers, int), return_counts=True)
        short = text.line_lengths[lines] <= _LONGEST_MATCHED
        return cls(text.taking(lines[short]), repeats[short])

    def some(self, tokens: float, rng: np.random.Generator) -> "_Sentences":
        lines = rng.permutation(self.text.line_count)
        lines = lines[np.cumsum(self.text.line_lengths[lines]) <= tokens]
        return _Sentences(self.text.taking(lines), self.repeats[lines])


@dataclass
class _Language:
    sentences: _Sentences
    lm: NgramModel

    @cached_property
    def index(self) -> SentenceIndex:
        return SentenceIndex(self.sentences.text)


def match_sentences(problem: Problem, material: Material, seed: Links, known: Links) -> Knowledge:
    """Improve on the `seed` in rounds, with phrases a word longer every other round."""
    english = _Language(_Sentences.of(material.english), problem.lm)
    foreign = _Language(_Sentences.of(material.foreign), estimate(material.all_foreign, 3, "word"))
    counts, jumps = (material.all_foreign.counts, material.english.counts), diagonal_jumps(0.7)
    alike = Links.of(sparse.csr_array(material.alike * np.minimum(counts[0], 5)[:, None]))
    prior = seed * SEED_SHARE + alike * ALIKE_COUNT + material.entries
    pairs = Bitext.of(material.pairs.foreign, material.pairs.english, PAIR_WEIGHT)

    def improve(state: Knowledge, number: int) -> Knowledge:
        rng = np.random.default_rng([problem.options.seed, number])
        budget = np.clip(foreign.sentences.text.length, *_QUERY_TOKENS)
        aligner = Aligner.of(state.links, counts, jumps, NOISE)
        theirs, ours = foreign.sentences.some(budget, rng), english.sentences.some(budget, rng)
        forward, gain = _matches(theirs, english, state.phrases, state.links, aligner, 1)
        links, share = state.links.reversed(), min(theirs.repeats.sum() / ours.repeats.sum(), 1)
        opposite = Aligner.of(links, counts[::-1], jumps, NOISE)
        backward, _ = _matches(ours, foreign, state.phrases.reversed(), links, opposite, share)
        if not len(matches := Bitext.joined([forward, backward.reversed(), pairs])):
            return state
        for _ in range(2):
            alignment = align(aligner, matches, least=0.02)
            links = alignment.counted(matches, material.shape) + prior
            links = Links(links.joint, LONE_BOOST * links.lone_foreign, LONE_BOOST * links.lone_english)
            aligner = Aligner.of(links, counts, jumps, NOISE)
        phrases = PhraseCounts.of(matches, alignment, min(1 + number // 2, LONGEST))
        scale = len(problem.cipher.tokens) / (theirs.repeats @ (theirs.text.line_lengths + 1))
        return Knowledge(links, phrases.with_words(links), float(gain * scale))

    links = seed + alike * 0.3 + material.entries + known * PAIR_WEIGHT
    state = Knowledge(links, PhraseCounts.of_words(links))
    for number in range(ROUNDS if len(foreign.sentences.repeats) and len(english.sentences.repeats) else 0):
        if problem.must_stop:
            break
        began, name = time.monotonic(), f"Matching {number + 1}"
        state = problem.checkpoint.once(name, state, lambda: improve(state, number))  # noqa: B023 (it runs at once)
        problem.report(name, state.links.channel(), 1, state.gain + unigram_log_likelihood(problem.cipher), began)
    return state


def _matches(
    queried: _Sentences, other: _Language, phrases: PhraseCounts, links: Links, aligner: Aligner, share: float
) -> tuple[Bitext, float]:
    """The likely matches, weighted by `share` times their posteriors, and the gain over no matches at all."""
    sentences, repeats = queried
    rules = weigh(phrases, links, Weights.preset("draft")).covering(len(sentences.symbols))
    drafts = best_translations(other.lm, rules, sentences, beam=QUICK).english(rules, other.lm.words)
    queries, found = other.index.nearest(drafts, CANDIDATES)
    candidates = Bitext.of(sentences.taking(queries), other.sentences.text.taking(found))
    if not len(candidates):
        return candidates, 0.0
    odds = np.exp(np.minimum(align(aligner, candidates, least=1).gains.mean(axis=1) / TEMPERATURE, 600))
    odds *= other.sentences.repeats[found]
    totals = 1 + np.bincount(queries, odds, len(repeats))
    posteriors = odds / totals[queries]
    kept = np.flatnonzero((ranks_in_groups(queries, posteriors) < KEPT) & (posteriors > 0.05))
    matches = Bitext(candidates.foreign, candidates.english, share * repeats[queries] * posteriors).taking(kept)
    return matches, float(repeats @ np.log(totals))


def unigram_log_likelihood(text: Text) -> float:
    counts = text.counts[text.counts > 0]
    return float(counts @ np.log(counts / counts.sum()))
