"""A run that is killed carries on, and ends as an unbroken one does."""

import contextlib
import logging
import re
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from samples import FERRY, PAIRS, stream, substitute

import fstdecipher
from fstdecipher import DecipherError, Options
from fstdecipher.text import archive
from fstdecipher.training import checkpoint


class Killed(BaseException):
    pass


def outcome(solution):
    return solution.plaintext, solution.key, [replace(stage, seconds=0) for stage in solution.model.stages]


@pytest.fixture(params=["refine", "iterative", "em", "letters", "translation", "pairs", "own channel"])
def solve(request, toy, dates, example):
    alphabets = example("two_alphabets")
    cipher, corpus, settings = {
        "letters": (substitute(FERRY[:200]), FERRY, {"kind": "letter", "restarts": 30, "iterations": 300}),
        "translation": (
            (dates / "test.es").read_text(),
            (dates / "english.txt").read_text()[:9000],
            {"kind": "translation", "iterations": 5},
        ),
        "pairs": (PAIRS, "the cat", {"kind": "translation", "parallel": True, "method": "em"}),
        "own channel": (
            (alphabets / "cipher.txt").read_text()[:50],
            FERRY,
            {"channel": alphabets / "channel.fst", "restarts": 2, "iterations": 6, "train_order": 2},
        ),
    }.get(request.param) or (
        toy.cipher.read_text()[:3000],
        toy.corpus.read_text()[:20000],
        {"method": request.param, "top": 10, "iterations": 6, "restarts": 2},
    )
    return lambda **more: fstdecipher.solve(stream(cipher), corpus=stream(corpus), options=Options(**settings, **more))


def test_a_run_that_is_killed_again_and_again(solve, tmp_path, monkeypatch):
    unbroken, write, saves = outcome(solve()), archive.write_archive, []

    def write_and_die(*arguments):
        write(*arguments)
        saves.append(arguments[0])
        if len(saves) % 5 == 0:
            raise Killed

    monkeypatch.setattr(checkpoint, "SAVE_SECONDS", 0)
    monkeypatch.setattr(archive, "write_archive", write_and_die)
    for deaths in range(50):
        with contextlib.suppress(Killed):
            assert outcome(solve(checkpoint=tmp_path)) == unbroken and deaths
            return
    pytest.fail("The runs make no progress.")


def test_a_time_limit_spoils_no_later_run(solve, tmp_path):
    solve(checkpoint=tmp_path, time_limit=0)
    assert outcome(solve(checkpoint=tmp_path)) == outcome(solve())


def test_kill_9(run, toy, tmp_path):
    command = (
        f"solve {toy.cipher} --corpus {toy.corpus} --method em --iterations 40 --tolerance 0 --restarts 6 --save-key"
    )
    with subprocess.Popen(
        [sys.executable, "-m", "fstdecipher", *f"{command} a -q --checkpoint saved".split()]
    ) as process:
        while process.poll() is None and not (tmp_path / "saved/em-start-2.checkpoint").exists():
            time.sleep(0.002)
        process.kill()
    (draft := tmp_path / "saved/.1234.part").write_text("half")
    carried_on = run(f"{command} a --checkpoint saved")
    assert "Carrying on" in carried_on.stderr and not draft.exists()
    assert (carried_on.stdout, (tmp_path / "a").read_text()) == (
        run(f"{command} b").stdout,
        (tmp_path / "b").read_text(),
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [("--seed 1", "--seed"), ("--key key", "key"), ("--corpus key", "language"), ("{cipher}", "cipher")],
)
def test_a_checkpoint_of_another_run_is_refused(run, toy, tmp_path, change, message):
    (tmp_path / "key").write_text("{} {}".format(*next(iter(toy.key.items()))))
    command = f"solve {toy.cipher} --corpus {toy.corpus} --method iterative --checkpoint saved"
    run(command)
    saved = {path: path.read_bytes() for path in tmp_path.glob("saved/*")}
    assert re.search(f"a run with another .*{message}", run(f"{command} {change.format(cipher=toy.cipher)}", 1).stderr)
    assert saved == {path: path.read_bytes() for path in tmp_path.glob("saved/*")}


def test_a_damaged_step_is_done_again(toy, tmp_path, caplog):
    def solve():
        return outcome(fstdecipher.solve(toy.cipher, corpus=toy.corpus, options=Options(checkpoint=tmp_path)))

    first, step = solve(), tmp_path / "refinement.checkpoint"
    step.write_bytes(step.read_bytes()[:-100])
    with caplog.at_level(logging.WARNING):
        assert solve() == first
    assert "done again" in caplog.text
    (tmp_path / "run.checkpoint").write_text("junk")
    with pytest.raises(DecipherError, match="Name an empty folder"):
        solve()
