"""A real Dask scheduler and workers, as processes on 127.0.0.1."""

import logging
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from samples import FERRY, stream, substitute, toy_language

import fstdecipher
from fstdecipher import DecipherError, Options, cluster, workers

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    with ExitStack() as stack:

        def start(role, *arguments):
            command = [sys.executable, "-m", "dask", role, "--host", "127.0.0.1", "--no-dashboard", *arguments]
            command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", folder / "scheduler.json"]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        def start_worker():
            return start("worker", "--nthreads", "1", "--no-nanny")

        start("scheduler", "--port", "0")
        running = [start_worker(), start_worker()]
        with distributed.Client(scheduler_file=str(folder / "scheduler.json"), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield SimpleNamespace(
                address=client.scheduler.address, client=client, running=running, start_worker=start_worker
            )


def jobs_done(dask):
    return sum(dask.client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize("case", ["lines", "restarts", "refine", "letters", "translation"])
def test_a_cluster_gives_the_result_of_one_machine(dask, toy, dates, case):
    cipher, corpus, settings = {
        "lines": (toy.cipher.read_text(), toy.corpus, {"method": "em", "iterations": 5}),
        "restarts": (toy.cipher.read_text(), toy.corpus, {"method": "em", "iterations": 5, "restarts": 3, "seed": 7}),
        "refine": (toy.cipher.read_text(), toy.corpus, {}),
        "letters": (substitute(FERRY), dates / "english.txt", {"kind": "letter", "restarts": 8}),
        "translation": ((dates / "test.es").read_text(), dates / "test.en", {"kind": "translation", "iterations": 5}),
    }[case]
    before = jobs_done(dask)
    here, there = (
        fstdecipher.solve(stream(cipher), corpus=corpus, options=Options(**settings, **where))
        for where in ({"workers": 1}, {"scheduler": dask.address})
    )
    assert (there.plaintext, there.key) == (here.plaintext, here.key)
    assert jobs_done(dask) >= before + 10


def test_counting_and_decoding(dask, toy, toy_model, tmp_path, monkeypatch):
    text = toy_language(3000, seed=5)
    fstdecipher.build_lm(stream(text), order=4).save(tmp_path / "whole")
    monkeypatch.setattr("fstdecipher.lm.kneser_ney._LEAST_SHARD", 100)
    fstdecipher.build_lm(stream(text), order=4, scheduler=dask.address).save(tmp_path / "in shards")
    assert (tmp_path / "whole").read_bytes() == (tmp_path / "in shards").read_bytes()
    assert fstdecipher.decode(toy_model, toy.cipher, scheduler=dask.address).plaintext == toy.plaintext


def test_the_language_model_is_sent_once(dask, toy, caplog):
    with caplog.at_level(logging.DEBUG, "fstdecipher"):
        fstdecipher.train(
            toy.cipher,
            corpus=toy.corpus,
            options=Options(method="em", iterations=20, tolerance=0, scheduler=dask.address),
        )
    assert (caplog.text.count("Sent a _Machine"), caplog.text.count("Sent a Rows")) == (1, 20)


@pytest.mark.parametrize("killed", [1, 2])
def test_killed_workers_cost_only_time(dask, toy, monkeypatch, killed):
    def solve(**where):
        options = Options(method="em", iterations=6, **where)
        return fstdecipher.solve(toy.cipher, corpus=toy.corpus, options=options).key

    def kill_and_spread(*arguments):
        calls.append(results := workers.spread(*arguments))
        yield next(results)
        for _ in range(killed * (len(calls) == 3)):
            dask.running.pop(0).kill()
            dask.running.append(dask.start_worker())
        yield from results

    expected, calls = solve(), []
    monkeypatch.setattr("fstdecipher.engines.lines.spread", kill_and_spread)
    assert solve(scheduler=dask.address) == expected
    dask.client.wait_for_workers(2, timeout=120)


def test_an_unreachable_scheduler(toy, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(DecipherError, match=f"No Dask scheduler answers at {address}"):
            fstdecipher.build_lm(toy.corpus, scheduler=address)


def test_workers_limits_the_threads():
    with workers.using(1, None):
        assert len(set(workers.on_all_cores(lambda _: time.sleep(0.01) or threading.get_ident(), range(8)))) == 1
