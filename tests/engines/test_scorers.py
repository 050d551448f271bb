"""The kernels behind refinement and key search compute what the model and the machines define."""

import itertools

import numpy as np
import pynini
import pytest
from oracles import random_lm, random_text
from scipy.special import softmax

from fstdecipher.channel.matching import competing_scores
from fstdecipher.channel.table import Channel
from fstdecipher.engines import literal
from fstdecipher.engines.annealing import Puzzle, Words, Workspace, anneal, key_score
from fstdecipher.engines.chance import Schedule
from fstdecipher.engines.context import ContextScorer
from fstdecipher.engines.gibbs import Touches, anneal_homophones
from fstdecipher.engines.spelling import UNKNOWN_WORD, Chart, word_score
from fstdecipher.lm.kneser_ney import estimate
from fstdecipher.lm.language import count_lm
from fstdecipher.lm.letter_table import STEP, LetterTable
from fstdecipher.lm.lexicon import Lexicon
from fstdecipher.text.symbols import FIRST, Text
from fstdecipher.wfst.machines import explicit_lm_acceptor, line_acceptor, spelling_transducer


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_context_scores_are_differences_of_text_probabilities(order):
    rng, lm = np.random.default_rng(order), random_lm(order, order)
    cipher = Text.from_lines(rng.permutation(list("uvwxyz"))[: rng.integers(1, 7)] for _ in range(15))
    key, words = np.r_[0, 1, rng.integers(FIRST, len(lm.words), cipher.types)], np.arange(len(lm.words))
    scorer, codes, zeros = ContextScorer(lm, words, cipher), np.arange(FIRST, len(key)), np.zeros(len(words))
    best, scores = scorer.shortlists(scorer.frames(key), codes, zeros, zeros, len(words) - FIRST)
    for code, candidates, found in zip(codes, best, scores, strict=True):
        totals = [lm.log_probs(np.where(cipher.tokens == code, word, key[cipher.tokens])).sum() for word in candidates]
        np.testing.assert_allclose(found - found[0], np.subtract(totals, totals[0]), atol=1e-4)


def test_competition_gives_the_exact_posteriors_where_there_is_no_cycle():
    words, scores = np.array([[0, 1], [1, 2], [2, 3]]), np.random.default_rng(0).normal(0, 3, (3, 2))
    unmatched, exact = np.full(3, -2.0), np.zeros((3, 3))
    for choice in itertools.product(range(3), repeat=3):
        taken = [words[code, pick] for code, pick in enumerate(choice) if pick < 2]
        if len(set(taken)) == len(taken):
            exact[range(3), choice] += np.exp(np.column_stack([scores, unmatched])[range(3), choice].sum())
    found = competing_scores(words, scores, unmatched, np.full((3, 2), -np.inf))
    np.testing.assert_allclose(softmax(np.column_stack([found, unmatched]), 1), exact / exact[0].sum(), atol=5e-3)


def test_the_stronger_claim_wins_however_large_both_are():
    scores = np.array([[0.0, -5000], [0.0, -4000]])
    found = competing_scores(np.array([[0, 1], [0, 1]]), scores, np.full(2, -9000.0), np.full((2, 2), -np.inf))
    assert found.argmax(axis=1).tolist() == [0, 1]


@pytest.fixture
def letter_problem():
    lm, cipher = random_lm(0, 4, "abc"), random_text(np.random.default_rng(1), "vwxyz", 1, 400)
    cipher = Text.from_tokens(cipher.symbols, np.r_[cipher.tokens[:40], 0])
    puzzle = Puzzle.of(cipher.tokens.astype(np.int32), len(cipher.symbols), LetterTable.of(lm), np.arange(2, 5), True)
    words = Words(lm.trie, Lexicon.of(lm, lm), np.empty(0, np.int32), 0.0)
    keys = [np.array([0, 1, *key], np.int32) for key in itertools.product(range(2, 5), repeat=cipher.types)]
    scores = [key_score(puzzle, words, key, -np.inf, Workspace.of(puzzle))[1] for key in keys]
    return lm, cipher, puzzle, words, keys, scores


def test_a_key_scores_what_the_cascade_gives_it(letter_problem):
    lm, cipher, _, _, keys, scores = letter_problem
    for key, score in list(zip(keys, scores, strict=True))[::20]:
        _, cascade = literal.line_counter(lm, cipher)(Channel.from_key(key, cipher.counts, len(lm.words)))
        line_end = lm.log_probs(key[cipher.tokens])[-1]  # the search lets a message stop anywhere
        assert score == pytest.approx(cascade - line_end, abs=STEP / 2 * cipher.length)
    assert max(scores) - min(scores) > 5 * STEP / 2 * cipher.length


def test_both_annealers_find_the_best_of_all_keys(letter_problem):
    _, _, puzzle, words, keys, scores = letter_problem
    movable, schedule = np.arange(len(keys[0])) >= FIRST, Schedule(20_000, 8.0, 0.5, 0)
    assert anneal(puzzle, words, keys[0], movable, schedule)[1] == pytest.approx(max(scores))
    found = anneal_homophones(puzzle, Touches.of(puzzle), keys[0], np.flatnonzero(movable), schedule)
    assert found.tolist() == keys[np.argmax(scores)].tolist()


@pytest.mark.parametrize("spaces", [True, False])
@pytest.mark.parametrize("order", [2, 3])
def test_word_scores_are_the_best_paths_of_the_spelling_cascade(spaces, order):
    rng, vocabulary = np.random.default_rng(order), ["a", "an", "ant", "tan", "at", "n't", "nt", "t"]
    corpus = random_text(rng, vocabulary, 30, 6)
    words, letters = estimate(corpus, order, "word"), count_lm(corpus, "letter", 2, spaces=spaces)
    lexicon = Lexicon.of(words, letters)
    sentence = explicit_lm_acceptor(words, np.arange(FIRST, len(words.words)), "standard")
    unfinished = sentence.copy()
    for state in unfinished.states():
        unfinished.set_final(state)
    source = pynini.compose(sentence.closure() + unfinished, spelling_transducer(lexicon))
    for _ in range(10):
        spelled = "_"[:spaces].join(rng.choice(vocabulary, 6)).replace("'", "")
        text = letters.encode(Text.from_lines([spelled]))
        closed = np.r_[text[1:-1], [lexicon.space] * spaces].astype(int)
        lattice = pynini.compose(source, line_acceptor(closed, "standard"))
        expected = -float(pynini.shortestdistance(lattice, reverse=True)[lattice.start()])
        no_unknown_words = np.full(len(text), 100 * UNKNOWN_WORD)
        found = word_score(words.trie, lexicon, text, no_unknown_words, Chart.empty(len(text), 60))
        assert found == pytest.approx(expected, abs=1e-3)
