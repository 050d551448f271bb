"""Whole decipherments of letter and homophonic ciphers, with the built-in English."""

import random
from pathlib import Path

import pytest
from samples import FERRY, FORMATS, letters, stream, substitute

import fstdecipher
from fstdecipher import DecipherError, Options, Reading

WORDS = " ".join(letters(word) for word in FERRY.split()) + "\n"


def solve(cipher, **options):
    return fstdecipher.solve(stream(cipher), options=Options(**options))


def accuracy(solution, plaintext=FERRY):
    return fstdecipher.score(stream(solution.plaintext), stream(plaintext), unit="letter").token_accuracy


def test_prose_keeps_its_form_its_names_and_its_flag():
    text = FERRY[:190] + " Yours, Ormondias Quarrendon. flag{th3_w4ter_is_c0ld}\n"
    solution = solve(substitute(text))
    assert (solution.plaintext, solution.verdict, solution.model.kind) == (text, "solved", "letter")


def test_words_repair_a_short_cipher():
    text = "The weary pilgrim knocked at the castle gate\n"
    assert solve(substitute(text)).plaintext == text


@pytest.mark.parametrize("name", ["five-letter-groups.txt", "grid-hash-row.txt", "decrypt.txt", "carmel.data"])
def test_spaces_and_unreadable_symbols_are_restored(name):
    solution = fstdecipher.solve(FORMATS / name)
    assert (solution.plaintext, solution.verdict) == (WORDS, "solved")


def test_em_reads_a_letter_cipher():
    assert accuracy(solve(substitute(FERRY), method="em")) > 97


@pytest.mark.parametrize("kind", ["letter", "homophonic"])
def test_em_agrees_across_engines(kind):
    settings = {"kind": kind, "method": "em", "train_order": 2, "order": 3, "iterations": 3, "restarts": 2}
    cipher = stream(substitute(FERRY[:60]))
    fast, wfst = (
        fstdecipher.solve(stream(cipher.getvalue()), corpus=stream(FERRY), options=Options(engine=engine, **settings))
        for engine in ("fast", "wfst")
    )
    assert fast.model.stages[0].log_likelihood == pytest.approx(wfst.model.stages[0].log_likelihood)
    assert fast.plaintext == wfst.plaintext


@pytest.mark.parametrize(
    "hint", [{"cribs": ["zebra@4"]}, {"cribs": ["Zebra", "oxen"]}, {"key": {substitute("z"): "Z"}}]
)
def test_cribs_and_keys_are_obeyed(hint):
    solution = solve(substitute("the zebra and oxen"), **hint)
    assert solution.plaintext[4] == "z"
    assert "zebra" in solution.plaintext or "key" in hint


def test_a_crib_opens_a_homophonic_cipher_that_is_too_short():
    text = FERRY[:150]
    cipher = fstdecipher.encipher(stream(text), kind="homophonic", symbols=60, spaces=False).cipher
    without, with_crib = (
        accuracy(solve(cipher, cribs=cribs, restarts=200, iterations=20_000), text)
        for cribs in ([], ["because the river has risen"])
    )
    assert without < 50 < 75 < with_crib


def test_a_crib_that_cannot_fit_is_refused():
    with pytest.raises(DecipherError, match="fits nowhere"):
        solve(substitute(FERRY), cribs=["eel@1"])


def test_nulls_several_messages_and_a_saved_model(tmp_path):
    made = fstdecipher.encipher(stream(FERRY), kind="homophonic", symbols=34, spaces=False)
    *first, last = (line.replace(" ", " 99 ", 3) for line in made.cipher.splitlines())
    solution = fstdecipher.solve(map(stream, first), reading=Reading(nulls=["99"]))
    assert len(solution.plaintext.splitlines()) == 3
    solution.model.save(tmp_path / "model")
    assert letters(solution.plaintext + fstdecipher.decode(tmp_path / "model", stream(last)).plaintext) == letters(
        FERRY
    )


def test_best_readings_differ_and_a_seed_repeats():
    first, again = (solve(substitute("a short riddle"), best=4, seed=3) for _ in range(2))
    assert len({first.plaintext, *first.other_readings}) == 4
    assert (first.plaintext, first.other_readings) == (again.plaintext, again.other_readings)


def test_a_time_limit_gives_the_best_so_far(caplog):
    solution = fstdecipher.solve(FORMATS / "numbers-padded.txt", options=Options(time_limit=0))
    assert solution.model.stages[0].iterations == 1
    assert len(letters(solution.plaintext)) == len(letters(FERRY))
    assert "Stopped early" in caplog.text


@pytest.mark.parametrize(
    ("cipher", "reason"),
    [
        ("".join(random.Random(0).choices("abcdefghijklmnopqrstuvwxyz", k=300)), "random"),
        ("".join(letters(FERRY)[column::7] for column in range(7)), "transposed"),
        (" ".join(map(str, random.Random(0).choices(range(40), k=60))), "too short"),
    ],
    ids=["random", "transposed", "short"],
)
def test_what_cannot_be_read_is_unsolved(cipher, reason):
    solution = solve(cipher, restarts=16)
    assert solution.verdict == "unsolved"
    assert reason in solution.reason


@pytest.mark.parametrize("unit", [None, "word", "letter"])
def test_another_language_with_accents(unit):
    *corpus, text = (Path(__file__).parents[1] / "data/french.txt").read_text("utf-8").strip().split("\n\n")
    corpus = stream("\n".join(corpus))
    language = {"lm": fstdecipher.build_lm(corpus, unit=unit)} if unit else {"corpus": corpus}
    solution = fstdecipher.solve(stream(fstdecipher.encipher(stream(text), kind="letter").cipher), **language)
    assert accuracy(solution, text) > 95
    assert "rivière" in solution.plaintext.lower()


def test_an_earlier_model_starts_the_search(tmp_path):
    solve(substitute(FERRY)).model.save(tmp_path / "model")
    assert solve(substitute(FERRY), init=tmp_path / "model", restarts=1, iterations=1).plaintext == FERRY + "\n"
