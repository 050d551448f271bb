import json
import math
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pynini
import pytest
from oracles import Backoff, readings
from samples import ROOT, needs, stream

import fstdecipher
from fstdecipher import DecipherError, Options


def ask(source, *ciphers, **query):
    return json.loads(fstdecipher.inspect(source, ciphers, format="json", **query))


@pytest.fixture(scope="module")
def unfinished(toy):
    """EM stopped so early that paths still compete."""
    return fstdecipher.train(toy.cipher, corpus=toy.corpus, options=Options(method="em", iterations=3))


@pytest.fixture(params=["word", "letter", "translation", "version 1"])
def any_model(request, toy, toy_model, letter_model, phrasebook):
    """With a cipher, and one of its codes."""
    return {
        "word": (toy_model, toy.cipher.read_text()[:60].rsplit(" ", 1)[0], next(iter(toy.key))),
        "letter": (letter_model, text := letter_model.with_name("cipher.txt").read_text(), text[1]),
        "translation": (phrasebook, "Veo el gato viejo, Pepe.", "gato"),
        "version 1": (ROOT / "tests/data/version-1/word.model", "3 1 2", "1"),
    }[request.param]


@pytest.mark.parametrize("part", ["lm", "channel", "cipher", "lattice"])
def test_each_format_holds_the_same_machine(run, any_model, part):
    model, cipher, _ = any_model
    for suffix in ("fst", "far", "att", "json", "dot"):
        run(f"inspect {model} - --part {part} --line 1 -o machine.{suffix}", stdin=cipher)
    fst, document = pynini.Fst.read("machine.fst"), json.loads(Path("machine.json").read_text())
    assert pynini.equal(fst, pynini.Far("machine.far").get_fst())
    arcs = sum(map(fst.num_arcs, fst.states()))
    assert len(document["fst"]["arcs"]) == arcs == len(re.findall(r"(?m)^(.*\t){4}", Path("machine.att").read_text()))
    for name in ("machine.fst", "machine.att"):
        facts = next(iter(ask(name).values()))
        assert (facts["states"], facts["arcs"]) == (fst.num_states(), arcs)
    assert Path("machine.dot").read_text().count("->") <= 40


def test_a_summary_and_a_code(run, any_model):
    model, _, code = any_model
    summary, key = ask(model), {entry.code.lower(): entry for entry in fstdecipher.load_model(model).key}
    assert summary["lm"]["sums_to_one"] and summary["training"]["rows"]
    assert ask(model, code=code)["code"]["rows"][0]["plain"] == key[code.lower()].plain
    assert re.search(r"free parameters +\d", run(f"inspect {model}").stdout)


def test_the_lattice_gives_the_posteriors_of_brute_force(unfinished):
    line = unfinished._codes[2:5]
    weights = dict(readings(Backoff(unfinished._lm), unfinished._channel.dense(), [2, 3, 4]))
    paths = ask(unfinished, stream(" ".join(line)), part="lattice", top=5)["paths"]
    assert paths["log_probability"] == pytest.approx(math.log(sum(weights.values())), abs=1e-4)
    best = sorted(weights, key=weights.get, reverse=True)[:5]
    assert [row["plaintext"] for row in paths["rows"]] == [" ".join(unfinished._lm.words[w] for w in p) for p in best]
    expected = [weights[path] / sum(weights.values()) for path in best]
    assert [row["posterior"] for row in paths["rows"]] == pytest.approx(expected, rel=1e-3)


def test_what_follows_and_how_a_line_scores(toy_model):
    lm = fstdecipher.load_model(toy_model)._lm
    oracle, (a, b) = Backoff(lm), lm.words[2:4]
    rows = ask(toy_model, after=f"{a} {b}".upper(), top=100)["after"]["rows"]
    assert {row["symbol"]: row["probability"] for row in rows} == pytest.approx(
        {word: oracle.prob((2, 3), number) for number, word in enumerate(lm.words)}, rel=1e-4
    )
    score = ask(toy_model, score=f"{a}, {b} zebra.")["score"]
    assert score["log_probability"] == pytest.approx(math.log(oracle.line_prob([2, 3, 1])), abs=1e-4)
    assert "zebra" in score["note"]


def test_questions_to_a_grammar():
    grammar = pynini.union(
        *(pynini.accep(word, weight=-math.log(p)) for word, p in [("at", 0.2), ("ate", 0.6), ("b", 0.2)])
    )
    rows = ask(grammar, after="at")["after"]["rows"]
    assert {row["symbol"]: row["probability"] for row in rows} == pytest.approx({"e": 0.75, "</s>": 0.25})
    assert ask(grammar, score="ate")["score"]["log_probability"] == pytest.approx(math.log(0.6))
    assert not ask(grammar, score="ta")["score"]["accepted"]
    assert not ask(grammar)["machine"]["sums_to_one"]


def test_stages_show_arcs_being_fixed_and_pruned(toy):
    model = fstdecipher.train(toy.cipher, corpus=toy.corpus, options=Options(method="iterative", top=8, iterations=8))
    channels = [ask(model, stage=number)["channel"] for number in range(1, len(model.stages) + 1)]
    fixed = [channel["fixed_parameters"] for channel in channels]
    assert fixed == [stage.fixed_arcs for stage in model.stages] == sorted(fixed)
    assert channels[0]["free_parameters"] > channels[-1]["free_parameters"]


@needs("dot")
def test_symbols_stay_text_in_drawings_and_the_terminal(run):
    symbols = ["<script>", '"];', "a\\", "&lt;", "\\N", "\x1b[2J"]
    Path("odd.txt").write_text("".join(f"0 {state} {a} {a}x\n" for state in (0, 1) for a in symbols) + "0\n")
    Path("loop.txt").write_text("".join(f"0 0 {a} x\n" for a in symbols) + "0\n")
    for name in ("odd.txt", "loop.txt"):
        texts = " ".join(ElementTree.fromstring(run(f"inspect {name} --format svg").stdout).itertext()).split()
        assert set(texts) >= {*symbols[:-1], "\\x1b[2J"}
        assert "\x1b" not in run(f"inspect {name}").stdout


def test_a_large_machine_is_drawn_as_a_stated_part(toy, toy_model):
    word = toy.plaintext.split()[0]
    assert re.search(
        r"10 of [\d,]+ arcs: the likeliest", fstdecipher.inspect(toy_model, part="lm", format="dot", top=10)
    )
    drawing = fstdecipher.inspect(toy_model, format="dot", around=word)
    assert f"around {word}" in drawing and toy.codes[word] in drawing


def test_a_missing_dot_is_named(toy_model, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(DecipherError, match="Install graphviz"):
        fstdecipher.inspect(toy_model, format="svg")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("{model} --stage 99", 2, "--stage cannot be 99"),
        ("{model} --line 999", 2, "Name the file"),
        ("{model} --code nothing", 1, "no symbol 'nothing'"),
        ("{model} --around x", 2, "Add --format svg"),
        ("{model} --code 1 --format fst", 2, "summary or as json"),
        ("{cipher}x", 1, "no such file"),
        ("{corpus}", 1, "is no model"),
        ("{root}/tests/data/version-1/words.lm --part channel", 2, "Only a model"),
        ("{root}/tests/data/version-1/word.model --part lattice", 2, "Name the cipher"),
    ],
)
def test_a_question_that_has_no_answer(run, toy, toy_model, arguments, status, message):
    command = "inspect " + arguments.format(model=toy_model, cipher=toy.cipher, corpus=toy.corpus, root=ROOT)
    assert message in run(command, status).stderr


@needs("dot")
def test_the_tutorial(tmp_path):
    """Each block of commands runs, and prints the lines that are shown after it."""
    tutorial = (ROOT / "docs/tutorial.md").read_text("utf-8")
    path = f"PATH={Path(sys.executable).parent}:$PATH\n"
    for commands, shown in re.findall(r"(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", tutorial):
        output = subprocess.check_output(["bash", "-ec", path + commands], cwd=tmp_path, text=True)
        assert set(shown.splitlines()) - {""} <= set(output.splitlines())
    pictures = re.findall(r"\(tutorial/(.+?\.svg)\)", tutorial)
    assert sorted(pictures) == sorted(path.name for path in tmp_path.glob("*.svg"))
    for name in pictures:
        made, kept = (
            sorted(filter(str.strip, ElementTree.parse(folder / name).getroot().itertext()))
            for folder in (tmp_path, ROOT / "docs/tutorial")
        )
        assert made == kept
