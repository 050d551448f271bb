from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import Backoff, random_lm, random_text

from fstdecipher.lm.kneser_ney import estimate
from fstdecipher.lm.letter_table import STEP, LetterTable
from fstdecipher.lm.marginals import PairModel, with_order, word_frequencies
from fstdecipher.lm.sampling import sample
from fstdecipher.text.symbols import BOUNDARY, FIRST, Text

corpora = st.lists(st.lists(st.sampled_from("abcde"), min_size=1, max_size=7), min_size=1, max_size=12)


def assert_normalised(lm):
    model = Backoff(lm)
    for history in [(), *(ngram for ngram in model.probs if len(ngram) < lm.order)]:
        assert sum(model.prob(history, word) for word in range(len(lm.words))) == pytest.approx(1, abs=1e-5)


@given(corpora, st.integers(1, 5))
def test_any_corpus_gives_distributions(lines, order):
    lm = estimate(Text.from_lines(lines), order, "word")
    assert_normalised(lm)
    assert_normalised(with_order(lm, max(order - 1, 1)))


def test_bigrams_follow_chen_and_goodman():
    rng = np.random.default_rng(0)
    text = Text.from_lines(map(str, rng.zipf(1.4, 8) % 300) for _ in range(400))
    bigrams = Counter(zip(text.tokens[:-1].tolist(), text.tokens[1:].tolist(), strict=True))
    continuations = Counter(second for _, second in bigrams)

    def smoothed(counts, all_counts, word, lower):
        n = Counter(all_counts.values())
        discount = [0, *(k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3))]
        spare = sum(discount[min(count, 3)] for count in counts.values())
        return (counts[word] - discount[min(counts[word], 3)] + spare * lower) / counts.total()

    model = Backoff(estimate(text, 2, "word"))
    for first in (BOUNDARY, 2, 9, 60):
        after = Counter({second: count for (word, second), count in bigrams.items() if word == first})
        for word in range(0, len(text.symbols), 7):
            unigram = smoothed(continuations, continuations, word, 1 / len(text.symbols))
            assert model.prob((first,), word) == pytest.approx(smoothed(after, bigrams, word, unigram), rel=1e-5)


@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_the_trie_walk_backs_off_as_defined(order):
    lm, text = random_lm(1, order), random_text(np.random.default_rng(2), "abcdz", 20, 8)
    tokens = lm.encode(text)
    expected = sum(np.log(Backoff(lm).line_prob(line.tolist())) for line in Text(lm.words, tokens).lines())
    assert lm.log_probs(tokens).sum() == pytest.approx(expected, rel=1e-6)


def test_marginals_match_sampled_text():
    lm = random_lm(3, 3)
    text = Text(lm.words, sample(lm, 400_000))
    assert word_frequencies(lm)[FIRST:] / word_frequencies(lm)[BOUNDARY] == pytest.approx(
        text.counts[FIRST:] / text.counts[BOUNDARY], rel=0.02
    )
    # The sample leaves UNKNOWN out, which makes neighbours of a few words that were none.
    pairs, joint = text.pair_counts().toarray()[FIRST:, FIRST:], PairModel.of(lm).dense()[FIRST:, FIRST:]
    np.testing.assert_allclose(pairs / pairs.sum(), joint / joint.sum(), atol=0.004)


def test_a_restricted_pair_model_pools_the_other_words():
    source = PairModel.of(random_lm(4, 3))
    pool = np.eye(4)[[0, 1, 3, 1, 2, 1]].T
    np.testing.assert_allclose(source.restricted(np.array([0, 1, 4, 2])).dense(), pool @ source.dense() @ pool.T)


def test_the_letter_table_holds_the_model():
    lm = random_lm(5, 4)
    table, model = LetterTable.of(lm), Backoff(lm)
    for ngram in np.random.default_rng(0).integers(FIRST, len(lm.words), (200, 4)).tolist():
        cost = STEP * table.costs.reshape([table.size] * 4)[tuple(ngram)]
        assert cost == pytest.approx(-np.log(model.prob(tuple(ngram[:3]), ngram[3])), abs=STEP * 0.51)
