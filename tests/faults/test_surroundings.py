"""Full disks, bad caches, closed pipes, and too little memory."""

import gzip
import io
import os
import resource
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from oracles import random_lm
from samples import stream

import fstdecipher
from fstdecipher import DecipherError, limits
from fstdecipher.lm import storage


def command(arguments, folder, limit=None, **streams):
    """Runs in a process of its own, under a resource limit if one is given."""
    return subprocess.run(
        [sys.executable, "-m", "fstdecipher", *arguments.split()],
        cwd=folder,
        preexec_fn=limit and (lambda: resource.setrlimit(limit[0], (limit[1], limit[1]))),
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "timeout": 240} | streams,
    )


def test_a_full_disk_keeps_the_old_file_and_gives_the_result(toy, toy_model, tmp_path):
    (tmp_path / "model").write_text("whole")
    arguments = f"solve {toy.cipher} --corpus {toy.corpus} --save model --checkpoint saved"
    result = command(arguments, tmp_path, (resource.RLIMIT_FSIZE, 3000))
    assert (result.returncode, result.stdout, (tmp_path / "model").read_text()) == (1, toy.plaintext, "whole")
    assert "this step is not saved" in result.stderr and "Error: Cannot write model" in result.stderr
    assert not list(tmp_path.rglob("*.part"))


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="there is no /dev/full")
def test_a_full_standard_output(toy, toy_model, tmp_path):
    with Path("/dev/full").open("w") as full:
        result = command(f"decode -q {toy_model} {toy.cipher}", tmp_path, stdout=full)
    assert result.returncode == 1 and result.stderr.startswith("Error: Cannot write the result")
    assert len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize("closed", ["stdout", "stderr"])
def test_a_closed_pipe_loses_no_file(toy, toy_model, tmp_path, closed):
    reader, writer = os.pipe()
    os.close(reader)
    result = command(f"solve {toy.cipher} --corpus {toy.corpus} --save model", tmp_path, **{closed: writer})
    os.close(writer)
    assert fstdecipher.load_model(tmp_path / "model").key == fstdecipher.load_model(toy_model).key
    assert (
        "Error" not in result.stderr if closed == "stdout" else (result.returncode, result.stdout) == (0, toy.plaintext)
    )


def test_the_model_cache_mends_itself_and_may_be_unwritable(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("FSTDECIPHER_CACHE", str(tmp_path))
    lm, builds = random_lm(0, 2), []

    def cached():
        return storage.cached("tiny", 1, lambda: builds.append(1) or lm).log_prob.tolist()

    assert (cached(), cached(), len(builds)) == (lm.log_prob.tolist(), lm.log_prob.tolist(), 1)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:300])
    assert (cached(), cached(), len(builds)) == (lm.log_prob.tolist(), lm.log_prob.tolist(), 2)
    monkeypatch.setenv("FSTDECIPHER_CACHE", str(path / "not a folder"))
    assert cached() == lm.log_prob.tolist() and "Cannot write the cache" in caplog.text


def test_two_first_runs_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("FSTDECIPHER_CACHE", str(tmp_path / "new"))
    lm, together = random_lm(0, 3), threading.Barrier(4)

    def build():
        together.wait()
        return lm

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: storage.cached("tiny", 1, build), range(4))) == [lm] * 4
    (path,) = (tmp_path / "new").iterdir()
    assert storage.load_lm(path).log_prob.tolist() == lm.log_prob.tolist()


def test_the_kernel_cache_may_be_damaged_or_unwritable(tmp_path):
    (tmp_path / "double.py").write_text(
        "from fstdecipher.compiled import kernel\n@kernel\ndef f(x): return 2 * x\nprint(f(21))"
    )

    def output(cache):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "XDG_CACHE_HOME": str(cache)}
        return subprocess.check_output([sys.executable, tmp_path / "double.py"], env=environment, text=True)

    assert output(tmp_path / "cache") == "42\n"
    for suffix in ("nbc", "nbi"):
        (path,) = tmp_path.rglob(f"*.{suffix}")
        path.write_bytes(path.read_bytes()[:40])
        assert output(tmp_path / "cache") == "42\n" and path.stat().st_size > 40
    (tmp_path / "__pycache__").write_text("in the way")
    assert output(tmp_path / "double.py" / "cache") == "42\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("solve bomb.gz --corpus {corpus}", "unpack it first"),
        ("lm bomb.gz -o lm", "unpack it first"),
        ("solve sparse --corpus {corpus}", "over 250,000,000 bytes"),
        ("decode claims.model {corpus}", "claims.model is damaged"),
    ],
)
def test_huge_inputs_are_refused_in_little_memory(toy, toy_model, tmp_path, arguments, message):
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(b"a b " * 5_000_000, 9) * 100)
    with (tmp_path / "sparse").open("wb") as file:
        file.truncate(10**10)
    np.lib.format.write_array_header_1_0(
        claim := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": (10**10,)}
    )
    with zipfile.ZipFile(toy_model) as model, zipfile.ZipFile(tmp_path / "claims.model", "w") as claims:
        claims.writestr("header.json", model.read("header.json"))
        claims.writestr("lm.word.npy", claim.getvalue())
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}
    result = command(arguments.format(corpus=toy.corpus), tmp_path, (resource.RLIMIT_AS, 2 * 10**9), env=environment)
    assert result.returncode == 1 and message in result.stderr and "Traceback" not in result.stderr


def test_a_packed_archive_cannot_claim_more_than_its_file(toy_model, tmp_path):
    with zipfile.ZipFile(tmp_path / "packed", "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("header.json", " " * 10**7)
    with pytest.raises(DecipherError, match="bad sizes"):
        fstdecipher.load_model(tmp_path / "packed")


def test_too_many_symbols_and_orders(toy, tmp_path, monkeypatch):
    many = " ".join(map(str, range(limits.CODES["letter"] + 1)))
    with pytest.raises(DecipherError, match=r"over 10,000 different symbols.*--kind"):
        fstdecipher.solve(stream(many), corpus=toy.corpus, options=fstdecipher.Options(kind="homophonic"))
    (tmp_path / "deep.arpa").write_text("\\data\\\n" + "".join(f"\\{order}-grams:\n" for order in range(1, 200)))
    with pytest.raises(DecipherError, match="over 20 orders"):
        fstdecipher.load_lm(tmp_path / "deep.arpa")
    monkeypatch.setattr("fstdecipher.text.cipher.LINE_SYMBOLS", 5)
    with pytest.raises(DecipherError, match="A line has over 5 symbols"):
        fstdecipher.solve(toy.cipher, corpus=toy.corpus)


def test_a_line_of_a_million_symbols_does_not_underflow(toy, toy_model):
    repeats = 10**6 // len(toy.plaintext.split()) + 1
    reading = fstdecipher.decode(toy_model, stream(" ".join(toy.cipher.read_text().split() * repeats)))
    assert reading.plaintext.split() == toy.plaintext.split() * repeats
