"""The exported machines, in pynini and in OpenGrm's programs."""

import shutil
import subprocess

import numpy as np
import pynini
import pytest
from oracles import random_lm, random_text

import fstdecipher
from benchmarks import speed
from fstdecipher.lm.storage import load_lm, save_lm
from fstdecipher.wfst.export import as_fst, symbol_table
from fstdecipher.wfst.machine import names_of
from fstdecipher.wfst.machines import backoff_acceptor

needs_opengrm = pytest.mark.skipif(not shutil.which("baumwelchtrain"), reason="OpenGrm's programs are not on PATH")


def test_composing_the_exports_gives_the_plaintext(toy, toy_model, tmp_path):
    fstdecipher.export(toy_model, tmp_path, toy.cipher)
    lm, channel = (pynini.Fst.read(str(tmp_path / name)) for name in ("lm.fst", "channel.fst"))
    lines = [line.copy() for _, line in pynini.Far(str(tmp_path / "cipher.far"))]
    paths = (pynini.shortestpath(lm @ (channel @ line)).project("input").rmepsilon() for line in lines)
    assert [path.string(lm.input_symbols()) for path in paths] == toy.plaintext.splitlines()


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
