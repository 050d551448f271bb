"""The exported machines, in pynini and in OpenGrm's programs."""

import json
import math
import subprocess

import numpy as np
import pynini
import pytest
from oracles import random_lm, random_text
from samples import needs, stream

import fstdecipher
from benchmarks import speed
from fstdecipher.lm.storage import load_lm, save_lm
from fstdecipher.wfst.export import as_fst, symbol_table
from fstdecipher.wfst.machine import names_of
from fstdecipher.wfst.machines import backoff_acceptor

needs_opengrm = needs("baumwelchtrain")


def test_composing_the_exports_gives_the_plaintext(toy, toy_model, tmp_path):
    fstdecipher.export(toy_model, tmp_path, toy.cipher)
    lm, channel = (pynini.Fst.read(str(tmp_path / name)) for name in ("lm.fst", "channel.fst"))
    lines = [line.copy() for _, line in pynini.Far(str(tmp_path / "cipher.far"))]
    paths = (pynini.shortestpath(lm @ (channel @ line)).project("input").rmepsilon() for line in lines)
    assert [path.string(lm.input_symbols()) for path in paths] == toy.plaintext.splitlines()


@needs_opengrm
@pytest.mark.parametrize("kind", ["word", "letter", "translation"])
def test_openfst_reads_the_exports_and_composes_our_plaintext(kind, toy, toy_model, letter_model, phrasebook, tmp_path):
    model, cipher = {
        "word": (toy_model, toy.cipher.read_text().split("\n")[0]),
        "letter": (letter_model, letter_model.with_name("cipher.txt").read_text()[:32]),
        "translation": (phrasebook, "tengo el gato viejo ."),
    }[kind]
    fstdecipher.export(model, tmp_path, stream(cipher))
    script = """set -e; for machine in *.fst stages/*.fst; do fstinfo $machine >/dev/null; done; farextract cipher.far
    fstcompose channel.fst 000000001 | fstarcsort | fstcompose lm.fst - | fstshortestpath | fstproject \\
    | fstrmepsilon | fsttopsort | fstprint | cut -s -f 3"""
    theirs = subprocess.check_output(["bash", "-o", "pipefail", "-c", script], cwd=tmp_path, text=True).split()
    ours = fstdecipher.decode(model, stream(cipher)).plaintext.lower()
    assert ("".join(theirs).split("_") if kind == "letter" else theirs) == ours.split()


@needs_opengrm
def test_ngramperplexity_agrees(toy, toy_model, tmp_path):
    fstdecipher.export(toy_model, tmp_path)
    lines = [*toy.plaintext.splitlines()[:3], " ".join(sorted(toy.codes))]
    (tmp_path / "text").write_text("\n".join([*lines, ""]))
    script = "farcompilestrings --symbols=syms --keep_symbols text | ngramperplexity lm.fst -"
    pynini.Fst.read(str(tmp_path / "lm.fst")).input_symbols().write_text(str(tmp_path / "syms"))
    theirs = float(subprocess.check_output(script, shell=True, cwd=tmp_path, text=True).split()[-1])
    scores = [json.loads(fstdecipher.inspect(toy_model, score=line, format="json"))["score"] for line in lines]
    total, length = sum(score["log_probability"] for score in scores), sum(len(score["rows"]) for score in scores)
    assert math.exp(-total / length) == pytest.approx(theirs, rel=1e-4)


def test_any_symbol_gets_its_own_label():
    symbols = ["</s>", "<unk>", "<unk>", "<epsilon>", "[a]", "\\"]
    assert [label for label, _ in symbol_table(names_of(symbols))] == list(range(6))


@needs_opengrm
@pytest.mark.parametrize("order", [1, 2, 4])
def test_opengrm_reads_the_same_model_from_our_fst(tmp_path, order):
    lm = random_lm(order, order, ["aa", "bb", "cc", "dd"])
    as_fst(backoff_acceptor(lm)).write(str(tmp_path / "lm.fst"))
    info = subprocess.check_output(["ngraminfo", tmp_path / "lm.fst"], text=True)
    assert [line.split()[-1] for line in info.splitlines() if line.startswith(("well-formed", "normalized"))] == [
        "y",
        "y",
    ]
    (tmp_path / "theirs.arpa").write_bytes(subprocess.check_output(["ngramprint", "--ARPA", tmp_path / "lm.fst"]))
    save_lm(lm, tmp_path / "ours.arpa")
    text = random_text(np.random.default_rng(0), lm.words[2:], 30, 8)
    theirs, ours = (load_lm(tmp_path / name) for name in ("theirs.arpa", "ours.arpa"))
    np.testing.assert_allclose(theirs.log_probs(theirs.encode(text)), ours.log_probs(ours.encode(text)), atol=1e-4)


@needs_opengrm
def test_baumwelch_learns_the_same_channel():
    lm, cipher = random_lm(0, 2), random_text(np.random.default_rng(0), "wxyz", 20, 8)
    start = speed.random_start(lm, cipher)
    theirs, _ = speed.train_baumwelch(speed.interpolated_acceptor(lm), cipher, start, 5)
    np.testing.assert_allclose(speed.train_ours("fast", lm, cipher, start, 5), theirs, atol=1e-4)
