import csv
import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from samples import FERRY, letters, substitute, toy_language


def test_from_text_to_score(run, toy):
    Path("plain.txt").write_text(toy_language(400, seed=4))
    run("encipher plain.txt -o cipher.txt --save-key key.tsv --save-plain truth.txt --seed 3")
    run("lm - -o toy.arpa.gz", stdin=toy.corpus.read_text())
    trained = run("train cipher.txt --lm toy.arpa.gz --method iterative -o toy.model")
    assert trained.stdout == ""
    assert re.search(r"Top \d+: .* free parameters, \d+ fixed arcs, .* log likelihood .* s", trained.stderr)
    reading = run("decode toy.model cipher.txt").stdout
    assert json.loads(run("score - truth.txt --json", stdin=reading).stdout)["token_accuracy"] > 99
    assert run("solve cipher.txt --lm toy.arpa.gz --key key.tsv").stdout == Path("truth.txt").read_text()


def test_json_and_an_edited_key(run, toy):
    document = json.loads(run(f"solve {toy.cipher} --corpus {toy.corpus} --json --save-key key.csv").stdout)
    assert (document["plaintext"], document["verdict"], document["kind"]) == (toy.plaintext, "solved", "word")
    assert {entry["code"]: entry["plain"] for entry in document["key"]} == toy.key
    rows = list(csv.reader(Path("key.csv").read_text().splitlines()))
    assert rows[0] == ["code", "plain", "count", "confidence", "runners_up"]
    Path("key.csv").write_text(f"{';'.join(rows[0])}\n{rows[1][0]};changed;1;1;\n{rows[2][0]};;1;1;\n")
    reading = run(f"solve {toy.cipher} --corpus {toy.corpus} --key key.csv").stdout
    assert reading == toy.plaintext.replace(rows[1][1], "changed")


def test_doubtful_words_are_marked(run, toy, toy_model):
    first, second, *_ = toy.cipher.read_text().split()
    reading = run(f"decode {toy_model} - --mark-doubtful", stdin=f"{first} {second} 1").stdout
    assert re.fullmatch(rf"{toy.key[first]} {toy.key[second]} \[\w+\]\n", reading)


def test_score_counts_tokens_and_types(run):
    Path("a").write_text("The cat, the dog\nthe x\n")
    Path("b").write_text("the cat the cow\na cat too\n")
    assert run("score a b").stdout.startswith("tokens  42.9% of 7\ntypes   20.0% of 5\nedits  4\nBLEU ")


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("solve missing.txt", 1, "missing.txt: no such file"),
        ("solve empty.txt", 1, "empty.txt is empty"),
        ("solve binary", 1, "binary is binary"),
        ("solve broken.gz", 1, "broken.gz is damaged"),
        ("solve {cipher} --corpus dots.txt", 1, "dots.txt has no words"),
        ("solve {cipher} --lm dots.txt", 1, "dots.txt is not a language model"),
        ("solve {cipher} --lm {model}", 1, "not a language model"),
        ("solve {cipher} --corpus {corpus} --kind letter", 1, "--kind homophonic"),
        ("solve {cipher} --corpus {corpus} --save nowhere/model", 1, "folder does not exist"),
        ("decode cut.model {cipher}", 1, "cut.model is damaged"),
        ("decode flipped.model {cipher}", 1, "flipped.model is damaged"),
        ("decode {cipher} {model}", 1, "not a fstdecipher model"),
        ("solve {cipher} --key out.txt", 2, "named twice"),
        ("solve " + "x" * 300, 1, "name too long"),
        ("solve out.txt", 2, "named twice"),
        ("solve {cipher} --iterations 0", 2, "--iterations cannot be 0"),
        ("solve {cipher} --tolerance nan", 2, "--tolerance cannot be nan"),
        ("solve {cipher} --init guess", 2, "--init guess"),
        ("solve {cipher} --encoding klingon", 2, "--encoding klingon"),
        ("solve {cipher} --corpus {corpus} --lm x", 2, "Give one of them"),
        ("lm {corpus} --order 6", 2, "from 1 to 5"),
    ],
)
def test_bad_input_gets_a_sentence_and_loses_nothing(run, toy, toy_model, command, status, message):
    model = toy_model.read_bytes()
    files = {"empty.txt": b" \n", "binary": bytes(range(256)), "broken.gz": b"\x1f\x8b\x08abc", "dots.txt": b"..."}
    files |= {"cut.model": model[:-200], "flipped.model": model[:-900] + b"?" * 99 + model[-801:], "out.txt": b"kept"}
    for name, data in files.items():
        Path(name).write_bytes(data)
    result = run(command.format(cipher=toy.cipher, corpus=toy.corpus, model=toy_model) + " -o out.txt", status)
    assert message in result.stderr
    assert (result.stdout, Path("out.txt").read_text()) == ("", "kept")


def test_control_characters_do_not_reach_the_terminal(run):
    result = run("solve - --null '\x1b[1m'", stdin="\x1b[2J" + substitute(FERRY))
    assert "\x1b" not in result.output
    assert result.stdout.startswith("\\x1b[2")


def test_help_shows_examples_without_loading_the_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "fstdecipher", "solve", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Examples:" in result.stdout
    assert not re.search(r"\b(numpy|numba|pynini)\b", result.stderr)


def test_ctrl_c_gives_the_best_so_far(tmp_path):
    (tmp_path / "cipher").write_text(substitute(FERRY))
    command = [sys.executable, "-m", "fstdecipher", "solve", tmp_path / "cipher", "--restarts", "1000000000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "Reading it as" in line)
        process.send_signal(signal.SIGINT)
        output, notes = process.communicate(timeout=120)
    assert (process.returncode, len(letters(output))) == (0, len(letters(FERRY)))
    assert "Stopped early" in notes


def test_the_readme_example(run):
    readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
    cipher, plain = re.search(r'echo "(.+)" \| fstdecipher solve -\n(?:.*\n)*?# (.+\n)', readme).groups()
    assert run("solve -", stdin=cipher).stdout == plain
