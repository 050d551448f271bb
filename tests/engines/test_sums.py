"""Brute force ties down the wfst engine, and both tie down each fast path."""

from dataclasses import replace

import numpy as np
import pytest
from oracles import Backoff, line_expectation, pair_expectation, random_channel, random_lm, random_text, readings

from fstdecipher.engines import literal
from fstdecipher.engines.choice import engine_named
from fstdecipher.engines.lines import LineCounter
from fstdecipher.engines.pairs import PairCounter
from fstdecipher.errors import DecipherError
from fstdecipher.lm.marginals import PairModel
from fstdecipher.text.symbols import Text

ENGINES = ["wfst", "fast"]


def problem(seed, order, density, lines=4, longest=4):
    rng = np.random.default_rng(seed)
    lm, cipher = random_lm(seed, order), random_text(rng, "wxyz", lines, longest)
    return lm, random_channel(rng, len(cipher.symbols), len(lm.words), density), cipher


def assert_same(found, expected, tolerance=1e-6):
    np.testing.assert_allclose(found[0], expected[0], rtol=tolerance, atol=tolerance)
    assert found[1] == pytest.approx(expected[1], rel=tolerance)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("order", [1, 2, 3, 4, 5])
@pytest.mark.parametrize(("seed", "density"), [(0, 1), (1, 0.5), (2, 0.1)])
def test_line_counts_match_brute_force(engine, order, seed, density):
    lm, channel, cipher = problem(seed, order, density)
    assert_same(engine_named(engine).line_counter(lm, cipher)(channel), line_expectation(lm, channel, cipher))


@pytest.mark.parametrize("order", [2, 3])
def test_engines_agree_on_lines_too_long_for_brute_force(order):
    lm, channel, cipher = problem(3, order, 0.7, lines=5, longest=900)
    assert_same(LineCounter(lm, cipher)(channel), literal.line_counter(lm, cipher)(channel), 1e-5)


@pytest.mark.parametrize("path", ["wfst", "by_products", "by_arcs"])
@pytest.mark.parametrize(("seed", "density"), [(0, 1), (1, 0.5), (2, 0.1)])
def test_pair_counts_match_brute_force(path, seed, density):
    lm, channel, cipher = problem(seed, 3, density, lines=12)
    source = PairModel.of(lm)
    pairs = cipher.pair_counts()
    count = literal.pair_counter(source, pairs) if path == "wfst" else getattr(PairCounter(source, pairs), path)
    assert_same(count(channel), pair_expectation(source.dense(), channel, cipher))


def test_counts_are_the_gradient_of_the_likelihood():
    lm, channel, cipher = problem(4, 3, 1, lines=20, longest=12)
    count, step = LineCounter(lm, cipher), 1e-5
    nudges = np.exp(step * np.eye(len(channel.probs)))
    up, down = ([count(replace(channel, probs=channel.probs * n**sign))[1] for n in nudges] for sign in (1, -1))
    np.testing.assert_allclose(count(channel).counts, np.subtract(up, down) / (2 * step), atol=1e-6)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("order", [1, 2, 3, 4])
@pytest.mark.parametrize("exponent", [1, 3])
def test_best_paths_match_brute_force(engine, order, exponent):
    lm, channel, cipher = problem(order, order, 0.8, lines=6)
    found = Text(lm.words, engine_named(engine).best_paths(lm, channel, cipher, exponent))
    for line, words in zip(cipher.lines(), found.lines(), strict=True):
        weights = dict(readings(Backoff(lm), channel.dense(), line, exponent))
        assert weights[tuple(words)] == pytest.approx(max(weights.values()), rel=1e-5, abs=0)


def test_a_long_line_does_not_underflow():
    lm, channel, _ = problem(0, 3, 1, lines=30)
    cipher = Text.from_lines(["wxyz" * 25_000])
    counts, log_likelihood = LineCounter(lm, cipher)(channel)
    assert counts.sum() == pytest.approx(100_001)
    assert -1e6 < log_likelihood < -1e4


def test_wfst_engine_refuses_a_lattice_that_will_not_fit(monkeypatch):
    lm, channel, cipher = problem(0, 2, 1, longest=200)
    monkeypatch.setattr("fstdecipher.wfst.flat.MAX_ARCS", 500)
    with pytest.raises(DecipherError, match="--engine fast"):
        literal.line_counter(lm, cipher)(channel)
