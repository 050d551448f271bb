"""Both engines against every alignment and every path, written out."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse

from fstdecipher.channel.edits import Edits
from fstdecipher.channel.links import Links
from fstdecipher.channel.phrases import LONGEST, Phrases
from fstdecipher.engines.alignment import REACH, Aligner, align
from fstdecipher.engines.choice import engine_named
from fstdecipher.lm.kneser_ney import estimate
from fstdecipher.text.bitext import Bitext
from fstdecipher.text.symbols import Text

ENGINES = ["fast", "wfst"]


def text_of(lines, size):
    return Text([str(n) for n in range(size)], np.array([0, *(w for line in lines for w in (*line, 0))], np.int32))


def random_edits(rng):
    return Edits(rng.random((4, 3)), rng.random((3, 2)), rng.random(2), rng.random(2)).normalised()


def deletions(english, may_delete=True):
    """Each way to delete words, as the kept words and the events."""
    if not english:
        yield (), []
        return
    word = english[0]
    for kept, events in deletions(english[1:]):
        yield (word, *kept), [("delete", (word, 0))] * may_delete + events
    for kept, events in deletions(english[1:], False) if may_delete else ():
        yield kept, [("delete", (word, 1)), *events]


def emissions(kept, foreign):
    if not kept and not foreign:
        yield [("insert", 0)]
    for events in emissions(kept, foreign[1:]) if foreign else ():
        yield [("insert", 1), ("substitute", (foreign[0], 0)), *events]
    for events in emissions(kept[1:], foreign[1:]) if foreign and kept else ():
        yield [("insert", 0), ("substitute", (foreign[0], kept[0])), *events]


def unswapped(foreign):
    if not foreign:
        yield (), []
    for rest, events in unswapped(foreign[1:]) if foreign else ():
        yield (foreign[0], *rest), [("swap", 0), *events]
    for rest, events in unswapped(foreign[2:]) if len(foreign) > 1 else ():
        yield (foreign[1], foreign[0], *rest), [("swap", 1), *events]


def brute_force(lines, edits):
    """`lines` are pairs of a foreign line and its English sentences with their probabilities."""
    counts, log_likelihood = edits.zeros(), 0.0
    for foreign, sources in lines:
        paths = [
            (prior * np.prod([getattr(edits, table)[at] for table, at in events]), events)
            for english, prior in sources
            for (kept, deleted), (order, swaps) in product(deletions(english), unswapped(foreign))
            for events in (deleted + swaps + emitted for emitted in emissions(kept, order))
        ]
        total = sum(weight for weight, _ in paths)
        for weight, events in paths:
            for table, at in events:
                getattr(counts, table)[at] += weight / total
        log_likelihood += np.log(total) if total else 0
    return counts, log_likelihood


def assert_same(found, expected):
    assert found[1] == pytest.approx(expected[1], rel=1e-6)
    for got, want in zip(found[0], expected[0], strict=True):
        np.testing.assert_allclose(got, want, atol=1e-6)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("seed", range(3))
def test_unpaired_counts_match_brute_force(engine, seed):
    rng = np.random.default_rng(seed)
    edits, bigrams, lines = random_edits(rng), rng.dirichlet(np.ones(3), 3), [(1,), (2, 3), (3, 3), (1, 2, 1)]
    # No two deletions in a row, so three foreign words come from at most seven English ones.
    sentences = [words for length in range(8) for words in product([1, 2], repeat=length)]
    sources = [(words, bigrams[(0, *words), (*words, 0)].prod()) for words in sentences]
    found = engine_named(engine).unpaired_edits(bigrams, text_of(lines, 4), edits)
    assert_same(found, brute_force([(line, sources) for line in lines], edits))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("seed", range(3))
def test_paired_counts_match_brute_force(engine, seed):
    rng = np.random.default_rng(seed)
    edits = random_edits(rng)
    foreign = [tuple(rng.integers(1, 4, length)) for length in (1, 3, 3, 4, 1)]
    english = [tuple(rng.integers(1, 3, length)) for length in (2, 1, 5, 4, 6)]  # the last pair is impossible
    found = engine_named(engine).paired_edits(Bitext.of(text_of(foreign, 4), text_of(english, 3)), edits)
    assert_same(found, brute_force([(f, [(e, 1)]) for f, e in zip(foreign, english, strict=True)], edits))


def random_phrases(rng, words):
    def phrase(length, size):
        return np.pad(rng.integers(2, size, length), (0, LONGEST - length))

    rules = {((word, 0, 0, 0), tuple(phrase(1, words))) for word in (2, 3, 4)}
    rules |= {
        (tuple(phrase(f, 5)), tuple(phrase(e, words))) for f, e in [(1, 2), (2, 1), (2, 2), (2, 1), (1, 0), (0, 1)]
    }
    foreign, english = np.array(sorted(rules), np.int32).transpose(1, 0, 2)
    return Phrases(foreign, english, rng.normal(-1, 1, len(rules)).astype(np.float32), -0.7)


def readings(rules, line, may_be_silent=True):
    """Every path, as its English and its channel's weight."""

    def matches(at):
        for foreign, english, weight in zip(rules.foreign, rules.english, rules.log_weights, strict=True):
            if line[at : at + np.count_nonzero(foreign)] == list(foreign[foreign > 0]):
                yield np.count_nonzero(foreign), tuple(english[english > 0]), weight

    if not line:
        yield (), 0.0
    for near, first, weight in matches(0):
        steps = [(near, first, weight)] if near or may_be_silent else []
        if near:
            steps += [(near + far, e + first, weight + w + rules.log_swap) for far, e, w in matches(near) if far]
        for length, english, total in steps:
            yield from ((english + rest, total + more) for rest, more in readings(rules, line[length:], length > 0))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("seed", range(6))
def test_best_translations_match_brute_force(engine, seed):
    rng = np.random.default_rng(seed)
    lm = estimate(Text.from_lines(rng.choice(list("abcd"), (30, 4))), 3, "word")
    rules, lines = random_phrases(rng, len(lm.words)), [rng.integers(2, 5, n).tolist() for n in (1, 3, 4)]
    text = text_of(lines, 5)
    for count in (1, 3):
        paths = engine_named(engine).best_translations(lm, rules, text, count)
        for number, line in enumerate(lines):
            best = {}
            for english, weight in readings(rules, line):
                best[english] = max(best.get(english, -np.inf), weight)
            scores = {e: weight + lm.log_probs(np.array([0, *e, 0])).sum() for e, weight in best.items()}
            assert paths.score[paths.line == number] == pytest.approx(sorted(scores.values())[::-1][:count], abs=1e-4)
            for path in np.flatnonzero(paths.line == number):
                assert scores[tuple(paths.english(rules, lm.words).lines()[path])] == pytest.approx(
                    paths.score[path], abs=1e-4
                )
        for rule, at in zip(rules.foreign[paths.rule], paths.foreign_at, strict=True):
            assert text.tokens[at : at + np.count_nonzero(rule)].tolist() == rule[rule > 0].tolist()


def test_the_aligner_matches_brute_force():
    rng = np.random.default_rng(0)
    foreign, english = [2, 3, 2], [3, 2]
    links = Links(sparse.csr_array(rng.random((4, 4)) * (rng.random((4, 4)) < 0.8)), rng.random(4), rng.random(4))
    aligner = Aligner.of(links, (np.arange(4), np.arange(4)), rng.random((2, 2 * REACH + 1)), 0.1)

    def posteriors(words, sources, joint, own, other):
        def jump(state, target):
            return own.jumps[target - state + REACH] / own.jumps[1 - state + REACH :][: len(sources) + 1].sum()

        table, total = np.zeros((len(words), len(sources) + 1)), 0.0
        for choice in product(range(len(sources) + 1), repeat=len(words)):
            weight, state = 1.0, 0
            for word, at in zip(words, choice, strict=True):
                source = sources[at - 1]
                emitted = joint[word, source] * other.per_link[source] + other.spare[source] * own.frequency[word]
                weight, state = weight * (jump(state, at) * emitted if at else own.null[word]), at or state
            table[range(len(words)), choice] += (weight := weight * jump(state, len(sources) + 1))
            total += weight
        return table[:, 1:] / total, np.log(total / own.frequency[words].prod())

    forward, forward_gain = posteriors(foreign, english, links.joint, aligner.foreign, aligner.english)
    backward, backward_gain = posteriors(english, foreign, links.joint.T.tocsr(), aligner.english, aligner.foreign)
    found = align(aligner, Bitext.of(text_of([foreign], 4), text_of([english], 4)), least=0)
    np.testing.assert_allclose(found.probs, np.sqrt(forward * backward.T).ravel(), rtol=1e-5)
    np.testing.assert_allclose(found.gains, [[forward_gain, backward_gain]])
