"""Whole translations, from files to English."""

import json
import logging
import runpy
from pathlib import Path

import pytest
import sacrebleu
from samples import FERRY, PAIRS, ROOT, stream, substitute

import fstdecipher
from fstdecipher import DecipherError, Options
from fstdecipher.text.pairs import read_pairs


def bleu(model, dates):
    return fstdecipher.score(stream(fstdecipher.decode(model, dates / "test.es").plaintext), dates / "test.en").bleu


def unpaired(dates, **settings):
    return fstdecipher.train(
        dates / "spanish.txt", corpus=dates / "english.txt", options=Options(kind="translation", **settings)
    )


def test_time_expressions_are_learned_from_unrelated_texts(dates):
    assert bleu(dates / "model", dates) > 60


def test_a_dictionary_helps(dates, tmp_path):
    entries = "lunes,monday\nviernes,friday\nnoche,night\nmeses,months\nseis,six\npasado,last\nmañana,morning\n"
    (tmp_path / "dictionary.csv").write_text(f"Spanish words\n{entries}por la tarde,afternoon\n", "utf-8")
    model = unpaired(dates, key=tmp_path / "dictionary.csv")
    assert bleu(model, dates) > bleu(dates / "model", dates)
    assert {entry.plain for entry in model.key if entry.given} >= {"monday", "friday", "six"}


def test_pairs_help_beside_unpaired_text(dates, tmp_path):
    script = runpy.run_path(str(ROOT / "grammars/examples/time_expressions.py"))
    pairs = script["sample"](script["grammar"]().rmepsilon(), 100, seed=4)
    (tmp_path / "pairs.tsv").write_text("".join(f"{spanish}\t{english}\n" for english, spanish in pairs), "utf-8")
    assert bleu(unpaired(dates, pairs=[tmp_path / "pairs.tsv"]), dates) > bleu(dates / "model", dates) + 5


def test_em_raises_the_likelihood_alike_on_both_engines():
    def likelihood(engine, iterations):
        options = Options(kind="translation", method="em", engine=engine, iterations=iterations)
        model = fstdecipher.train(
            stream("el gato\nel perro\ngato negro"), corpus=stream("the cat\nblack dog"), options=options
        )
        return model.stages[-1].log_likelihood

    assert likelihood("fast", 1) < likelihood("fast", 2) < likelihood("fast", 4) == pytest.approx(likelihood("wfst", 4))


@pytest.mark.parametrize("method", ["refine", "iterative", "em"])
def test_pairs_teach_words_and_their_order(method):
    model = fstdecipher.train(stream(PAIRS), options=Options(kind="translation", parallel=True, method=method))
    assert fstdecipher.decode(model, stream("Tengo el gato viejo.")).plaintext.endswith("have the old cat.\n")


def test_ordinary_text_comes_back_readable(phrasebook):
    text = "Tom quiere el libro negro. Veo el coche.\n\nElla compra el perro 42, Zaragoza.\n"
    expected = "Tom wants the black book. I see the car.\n\nShe buys the dog 42, Zaragoza.\n"
    for engine in ("fast", "wfst"):
        assert fstdecipher.decode(phrasebook, stream(text), engine=engine).plaintext == expected


@pytest.mark.parametrize("engine", ["fast", "wfst"])
def test_marks_and_addresses_stay_where_they_are(phrasebook, engine):
    text = '«Veo el gato», "el perro" (el libro) ana@example.com https://example.com/a?b=1 -5\n'
    reading = fstdecipher.decode(phrasebook, stream(text), engine=engine).plaintext
    assert reading == '«I see the cat», "the dog" (the book) ana@example.com https://example.com/a?b=1 -5\n'


@pytest.mark.parametrize(
    "entries",
    [
        "vaca - cow\npato - duck",
        "English,Spanish\ncow,vaca",
        "vaca\tcow\nel gato de la vieja casa\tthe cat of the old house",
    ],
)
def test_dictionaries_as_people_write_them(tmp_path, entries):
    (tmp_path / "key").write_text(entries)
    model = fstdecipher.train(stream(PAIRS), options=Options(kind="translation", parallel=True, key=tmp_path / "key"))
    assert fstdecipher.decode(model, stream("veo el gato . vaca .")).plaintext == "i see the cat . cow .\n"


@pytest.mark.parametrize("slips", [("mill", "milll"), ("mil", "milll")])
def test_a_slip_in_known_plaintext_is_named(slips):
    lines = [
        f"{substitute(f'we wait at the {end}')}\twe wait at the {slip}\n"
        for end, slip in zip(["mill"] * 2, slips, strict=True)
    ]
    with pytest.raises(DecipherError, match=r"line [12]: the cipher has 15 symbols and its plaintext 1[46] letters"):
        fstdecipher.train(stream("".join(lines)), corpus=stream(FERRY), options=Options(parallel=True))


def test_json_has_ranked_readings_with_alignments(run, phrasebook):
    found = json.loads(
        run(f"decode {phrasebook} - --best 3 --json --save-key key.csv", stdin="Veo el gato viejo.").stdout
    )
    readings = found["translations"]
    assert [one["rank"] for one in readings] == [1, 2, 3] and len({one["english"] for one in readings}) == 3
    assert [one["score"] for one in readings] == sorted((one["score"] for one in readings), reverse=True)
    assert found["other_readings"] == [one["english"] + "\n" for one in readings[1:]]
    for one in readings:
        assert sorted(at for begin, end, _ in one["alignment"] for at in range(begin, end)) == list(range(5))
    assert [3, 4, "old"] in readings[0]["alignment"]
    assert "gato,cat,1,0.9" in Path("key.csv").read_text()


def test_known_plaintext_gives_the_key_for_other_messages(toy):
    lines = zip(toy.cipher.read_text().splitlines(), toy.plaintext.splitlines(), strict=True)
    pairs = "".join(f"{cipher}\t{plain}\n" for cipher, plain in list(lines)[:200])
    model = fstdecipher.train(stream(pairs), corpus=toy.corpus, options=Options(parallel=True))
    assert (model.kind, fstdecipher.decode(model, toy.cipher).plaintext) == ("word", toy.plaintext)

    model = fstdecipher.train(stream(f"{substitute(FERRY)}\t{FERRY}"), options=Options(parallel=True))
    assert fstdecipher.decode(model, stream(substitute("Wait at the mill."))).plaintext == "Wait at the mill.\n"


@pytest.mark.parametrize(
    "text",
    [
        "sí, claro\tyes\nno\tno\n",
        'Spanish,English\r\n"sí, claro",yes\r\n,\r\nno,no\r\n',
        "My pairs\n\nsí, claro ||| yes\nno ||| no\n" + "no ||| no\n" * 5,
        'English,Spanish,Notes\nyes,"sí,\nclaro",\nno,no,checked\n',
        "sep=;\n;es;en\n0;sí, claro;yes\n1;no;no\n",
        "#separator:tab\n#html:false\nsí, claro\t\tyes\nno\t\tno\n",
        "17\tsí, claro\t4\tyes\n18\tno\t9\tno\n",
        "sí, claro\tyes\tCC-BY\nno\tno\tCC-BY",
    ],
)
def test_pairs_as_people_save_them(text):
    assert [pair[:2] for pair in read_pairs(stream(text))][:2] == [("sí, claro", "yes"), ("no", "no")]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("hola\t", "line 3 lacks one side"),
        ("hola", "line 3 lacks one side"),
        ("a " * 200 + "\tb", "line 3 is too long"),
    ],
)
def test_a_bad_pair_is_named_by_its_line(line, message):
    with pytest.raises(DecipherError, match=message):
        fstdecipher.train(stream(f"sí\tyes\n\n{line}\nno\tno"), options=Options(kind="translation", parallel=True))


def test_a_sentence_that_is_too_long_is_reported_and_kept(phrasebook, caplog):
    with caplog.at_level(logging.WARNING):
        reading = fstdecipher.decode(phrasebook, stream("veo\n" + "el perro " * 200)).plaintext
    assert "line 2: a sentence is too long" in caplog.text
    assert reading.count("dog") == 200


def test_bleu_is_sacrebleus():
    reading, truth = (
        ["the cat sat on the mat today", "it is raining , he said"],
        ["the cat sat on a mat", "it is raining"],
    )
    found = fstdecipher.score(stream("\n".join(reading)), stream("\n".join(truth)))
    assert found.bleu == pytest.approx(sacrebleu.corpus_bleu(reading, [truth]).score, abs=0.01)
    assert "tok:13a" in found.bleu_signature
