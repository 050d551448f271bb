"""The user's own grammars and channels."""

import json
import math
import subprocess
from pathlib import Path

import numpy as np
import pynini
import pytest
from oracles import Backoff, random_lm
from samples import FERRY, needs, stream

import fstdecipher
from fstdecipher import DecipherError, Options
from fstdecipher.channel.table import Channel
from fstdecipher.engines.lattices import Lattice, LatticeCounter
from fstdecipher.wfst.machine import Arcs, Machine, names_of
from fstdecipher.wfst.own import OwnCascade


def paths(channel, line, state=0):
    """The arcs of every path that writes the line."""
    if not line and np.isfinite(channel.finals[state]):
        yield []
    for arc, (source, _, written, _, target) in enumerate(zip(*channel.arcs, strict=True)):
        if source == state and (not written or line[:1] == [written]):
            yield from ([arc, *rest] for rest in paths(channel, line[bool(written) :], target))


@pytest.mark.parametrize("seed", range(6))
def test_counts_over_any_channel_match_brute_force(seed):
    rng, lm, line = np.random.default_rng(seed), random_lm(seed, 1 + seed % 3, "abc"), [2, 3, 3]
    # Two states, with insertions, and deletions that only lead from state 0 to state 1.
    arcs = [(s, word, code, t) for s in (0, 1) for t in (0, 1) for word in (0, 2, 3, 4) for code in (0, 2, 3)]
    arcs = np.array([arc for arc in arcs if (arc[2] or (arc[0], arc[3]) == (0, 1)) and rng.random() < 0.4]).T
    probs = rng.random(arcs.shape[1])
    channel = Machine(Arcs(*arcs[:3], -np.log(probs), arcs[3]), np.zeros(2), 0, names_of(lm.words), names_of("__xy"))

    expected = np.zeros(channel.size)
    weighted = [
        (p, probs[p].prod() * Backoff(lm).line_prob(filter(None, arcs[1, p].tolist()))) for p in paths(channel, line)
    ]
    total = sum(weight for _, weight in weighted)
    for path, weight in weighted:
        np.add.at(expected, path, weight / total)

    cascade = OwnCascade(lm, None, channel)
    lattice = Lattice.of(cascade.lattice(np.array(line), 0, lm.order), np.r_[False, arcs[2] > 0], 1)
    counts, log_likelihood = LatticeCounter([lattice])(Channel(np.arange(channel.size + 1), arcs[1], probs, 5))
    np.testing.assert_allclose(counts, expected, atol=1e-5)
    assert log_likelihood == pytest.approx(math.log(total), abs=1e-4)
    if lm.order > 1:
        weights = {tuple(path): weight for path, weight in weighted}
        assert weights[tuple(cascade.best_arcs(np.array(line), 1))] == pytest.approx(max(weights.values()))


def word_grammar(*sentences):
    table = pynini.SymbolTable()
    for word in ["<eps>", *" ".join(sentences).split()]:
        table.add_symbol(word)
    grammar = pynini.union(*(pynini.accep(sentence, token_type=table) for sentence in sentences))
    return grammar.set_input_symbols(table).set_output_symbols(table)


def test_a_pynini_grammar_is_a_language(tmp_path):
    grammar = word_grammar("attack at dawn", "hold the bridge at night", "hold fire")
    solution = fstdecipher.solve(stream("7 8\n7 1 2 3 4\n5 3 6\n"), lm=grammar)
    assert solution.plaintext == "hold fire\nhold the bridge at night\nattack at dawn\n"
    solution.model.save(tmp_path / "model")
    assert fstdecipher.decode(tmp_path / "model", stream("5 3 6")).plaintext == "attack at dawn\n"
    trained = fstdecipher.machine(tmp_path / "model")
    line = pynini.accep("5 3 6", token_type=trained.output_symbols())
    assert pynini.shortestpath(trained @ line).project("input").string(trained.input_symbols()) == "attack at dawn"


def test_an_exported_channel_and_model_go_back_in(run, toy, toy_model):
    run(f"inspect {toy_model} --part channel -o channel.att")
    run(f"inspect {toy_model} --part lm -o lm.fst")
    assert run(f"solve {toy.cipher} --lm lm.fst --channel channel.att --restarts 1").stdout == toy.plaintext
    assert run(f"solve {toy.cipher} --lm lm.fst").stdout == toy.plaintext


def test_a_channel_with_insertions_finds_the_nulls():
    letters = sorted(set(filter(str.isalpha, FERRY.lower())))
    channel = pynini.string_map([*((a, a) for a in letters), *(("", a) for a in "xz"), (" ", " ")]).closure()
    solution = fstdecipher.solve(
        stream("thxe rivzer hxas risen"), corpus=stream(FERRY), options=Options(channel=channel)
    )
    assert solution.plaintext == "the river has risen\n"
    assert {entry.code: entry.plain for entry in solution.key}.items() >= {"x": "", "z": "", "h": "h"}.items()


def test_an_optimized_channel_gets_a_warning(caplog):
    channel = pynini.string_map((a, b + c) for a in "et" for b in "12" for c in "12").closure()
    for machine, warned in [(channel, False), (channel.copy().optimize(), True)]:
        fstdecipher.train(stream("1122"), corpus=stream(FERRY), options=Options(channel=machine, restarts=1))
        assert ("do not optimize()" in caplog.text) == warned


def test_text_acceptors_have_weights_and_counts_are_no_model(run, toy):
    Path("grammar").write_text("0 1 the 0.5\n1 2 cat 0.25\n2\n")
    assert "-0.750" in run("inspect grammar --score 'the cat'").stdout
    Path("counts").write_text("0 0 the -3.5\n0 0 cat -2.0\n0 -1\n")
    assert "ngrammake" in run(f"solve {toy.cipher} --lm counts", 1).stderr


@needs("ngrammake")
@pytest.mark.parametrize("pruning", ["", "| ngramshrink --method=count_prune --count_pattern=2+:8"])
def test_an_opengrm_model_scores_as_in_opengrm(run, toy, pruning):
    Path("line.txt").write_text(" ".join(sorted(toy.codes)[:9]) + "\n")
    script = f"""ngramsymbols {toy.corpus} syms
    farcompilestrings --symbols=syms --keep_symbols {toy.corpus} | ngramcount --order=3 | ngrammake {pruning} > lm.fst
    farcompilestrings --symbols=syms --keep_symbols line.txt | ngramperplexity lm.fst -"""
    theirs = float(subprocess.check_output(script, shell=True, text=True).split()[-1])
    ours = run(f"inspect lm.fst --score '{Path('line.txt').read_text().strip()}' --format json").stdout
    assert json.loads(ours)["score"]["perplexity"] == pytest.approx(theirs, rel=1e-3)


@pytest.mark.parametrize(
    ("channel", "cipher", "message"),
    [
        ("0 0 a x\n0 0 b <eps>\n0\n", "xx", "epsilon cycle"),
        ("0 0 a x\n0 1 <eps> <eps>\n1 0 <eps> <eps>\n0\n", "xx", "epsilon cycle"),
        ("0 0 1 a\n0 0 2 b\n0\n", "ab", "symbol tables do not match"),
        ("0 0 a x\n0\n", "xy", "symbol 'y', which the channel never writes"),
        ("0 1 a x\n1\n", "xx", "composition is empty"),
        ("0 0 a x\n", "xx", "no final state"),
        ("0 0 a x heavy\n0\n", "xx", "line 1 is neither"),
    ],
)
def test_machines_that_do_not_fit_are_explained(tmp_path, channel, cipher, message):
    (tmp_path / "channel.txt").write_text(channel)
    with pytest.raises(DecipherError, match=message):
        fstdecipher.solve(stream(cipher), corpus=stream(FERRY), options=Options(channel=tmp_path / "channel.txt"))
