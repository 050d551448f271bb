"""Whole decipherments of word ciphers."""

import random

import numpy as np
import pytest
from samples import stream, toy_language

import fstdecipher
from benchmarks.cases import attempt
from benchmarks.speeches import passage, sentences
from fstdecipher import Options


def solve(toy, cipher=None, **options):
    return fstdecipher.solve(stream(cipher) if cipher else toy.cipher, corpus=toy.corpus, options=Options(**options))


def accuracy(solution, plaintext):
    return fstdecipher.score(stream(solution.plaintext), stream(plaintext)).token_accuracy


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "em"},
        {"method": "em", "train_order": 3, "iterations": 40},
        {"method": "iterative", "top": 10},
        *({"init": init} for init in ["uniform", "random", "frequency"]),
    ],
    ids=str,
)
def test_each_method_and_start_reads_the_toy_language(toy, options):
    solution = solve(toy, **options)
    assert accuracy(solution, toy.plaintext) > 98
    assert solution.verdict == "solved"


def test_iterative_em_fixes_arcs_and_deletes_their_rivals(toy):
    model = solve(toy, method="iterative", top=8, growth=2).model
    assert [stage.codes for stage in model.stages] == [8, 16, 32, len(toy.key)]
    fixed = [stage.fixed_arcs for stage in model.stages]
    assert fixed == sorted(set(fixed))
    alone = np.bincount(model._channel.words)[model._channel.words] == 1
    assert np.count_nonzero(alone & (model._channel.probs == 1)) > fixed[-1] > 0.8 * len(toy.key)
    assert model.stages[-1].free_parameters < len(toy.key)
    assert solve(toy, method="iterative", threshold=1).model.stages[-1].fixed_arcs == 0


@pytest.mark.parametrize("method", ["em", "iterative"])
def test_both_engines_learn_the_same_from_one_seed(toy, method):
    cipher = "".join(toy.cipher.read_text().splitlines(keepends=True)[:12])
    settings = {
        "method": method,
        "kind": "word",
        "init": "random",
        "restarts": 1,
        "iterations": 3,
        "seed": 7,
        "top": 12,
    }
    fast, wfst = (solve(toy, cipher, engine=engine, order=2, **settings) for engine in ("fast", "wfst"))
    np.testing.assert_allclose(fast.model._channel.dense(), wfst.model._channel.dense(), atol=1e-6)
    assert fast.plaintext == wfst.plaintext
    other = solve(toy, cipher, order=2, **settings | {"seed": 8})
    assert other.model.stages[0].log_likelihood != fast.model.stages[0].log_likelihood


def test_likelihood_rises_and_tolerance_zero_runs_every_iteration(toy):
    stages = [solve(toy, method="em", iterations=count, tolerance=0).model.stages[0] for count in (1, 2, 10, 150)]
    assert [stage.iterations for stage in stages] == [1, 2, 10, 150]
    assert np.all(np.diff([stage.log_likelihood for stage in stages]) > 0)
    assert solve(toy, method="em", iterations=150).model.stages[0].iterations < 150


@pytest.mark.parametrize("method", ["refine", "iterative", "em"])
def test_a_partial_key_is_obeyed_and_its_strays_reported(toy, method, caplog):
    (first, _), (second, _), (_, third_word) = list(toy.key.items())[:3]
    solution = solve(toy, method=method, key={first: third_word, second: "Zanzibar", "nowhere": "x"})
    key = {entry.code: entry for entry in solution.key}
    assert (key[first].plain, key[second].plain, key[first].given) == (third_word, "Zanzibar", True)
    assert solution.plaintext.count("Zanzibar") == key[second].count
    assert solution.plaintext.split().count(third_word) == key[first].count
    assert "match no code of the cipher: nowhere" in caplog.text


def test_an_earlier_model_is_a_start(toy, toy_model):
    assert accuracy(solve(toy, method="em", iterations=1, init="uniform"), toy.plaintext) < 60
    assert accuracy(solve(toy, method="em", iterations=1, init=toy_model), toy.plaintext) > 97


def test_a_saved_model_reads_new_text_and_guesses_new_codes(toy, toy_model, caplog):
    plain = toy_language(60, seed=9)
    missing = max(set(plain.split()), key=plain.count)
    lines = [" ".join(toy.codes[word] for word in line.split()) for line in plain.splitlines()]
    assert fstdecipher.decode(toy_model, stream("\n".join(lines))).plaintext == plain

    others = [line for line in toy.cipher.read_text().splitlines() if toy.codes[missing] not in line]
    key = {code: word for code, word in toy.key.items() if word != missing}
    model = solve(toy, "\n".join(others), key=key, kind="word").model
    assert fstdecipher.decode(model, stream("\n".join(lines))).plaintext == plain
    assert "never seen" in caplog.text


@pytest.fixture(scope="module")
def speeches():
    return fstdecipher.build_lm(stream("\n".join(sentences("corpus")))), passage(sentences("plain"), 25_000)


def test_real_english_with_honest_confidence(speeches):
    made = fstdecipher.encipher(stream(speeches[1]))
    trial = attempt(made.cipher, made.key, lm=speeches[0])
    sure = trial.confidences >= 0.9
    assert trial.accuracy > 70
    assert np.average(trial.right[sure], weights=trial.counts[sure]) > 0.95
    assert 100 * np.average(trial.confidences, weights=trial.counts) == pytest.approx(trial.accuracy, abs=6)


def test_homophones_are_noticed(speeches):
    made = fstdecipher.encipher(stream(speeches[1]), homophones=3)
    noticed, forbidden = (
        attempt(made.cipher, made.key, lm=speeches[0], options=Options(homophones=h)) for h in ("auto", "no")
    )
    assert noticed.accuracy > 62 > 50 > forbidden.accuracy


def test_words_in_clear_serve_as_context(speeches):
    plain = passage(sentences("plain"), 600)
    made = fstdecipher.encipher(stream(plain))
    common = sorted(set(plain.split()), key=lambda word: (-plain.split().count(word), word))[::2]
    mixed = made.cipher
    for code, word in made.key.items():
        mixed = mixed.replace(code, word) if word in common else mixed
    trials = [
        attempt(cipher, made.key, lm=speeches[0], options=Options(kind="word")) for cipher in (made.cipher, mixed)
    ]
    without, with_clear = (
        trial.counts @ [e.plain == made.key.get(e.code) and e.plain not in common for e in trial.solution.key]
        for trial in trials
    )
    assert with_clear > 1.2 * without


def test_shuffled_and_short_ciphers_are_unsolved(speeches):
    cipher = fstdecipher.encipher(stream(passage(sentences("plain"), 8000))).cipher
    codes = iter(random.Random(0).sample(cipher.split(), len(cipher.split())))
    shuffled = "\n".join(" ".join(next(codes) for _ in line.split()) for line in cipher.splitlines())
    for text, reason in [(shuffled, "shuffled"), (cipher[:1200], "too short"), ("17", "too short")]:
        solution = fstdecipher.solve(stream(text), lm=speeches[0], options=Options(kind="word"))
        assert solution.verdict == "unsolved"
        assert reason in solution.reason


def test_a_wrong_key_or_a_foreign_file_is_not_called_solved(toy, toy_model):
    words = list(toy.key.values())
    assert solve(toy, key=dict(zip(toy.key, words[1:] + words[:1], strict=True))).verdict == "unsolved"
    assert fstdecipher.decode(toy_model, stream("1 2 3 4")).verdict == "unsolved"


def test_the_wfst_engine_refuses_a_large_cipher_before_training(speeches):
    cipher = fstdecipher.encipher(stream(speeches[1])).cipher
    with pytest.raises(fstdecipher.DecipherError, match="--engine fast"):
        fstdecipher.solve(stream(cipher), lm=speeches[0], options=Options(engine="wfst"))
