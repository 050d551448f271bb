import functools
import runpy
import shlex
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from hypothesis import settings
from samples import FERRY, PAIRS, ROOT, stream, substitute, toy_language

import fstdecipher
from fstdecipher.cli.main import main

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A word cipher of the toy language, with its corpus, plaintext and key."""
    folder, made = tmp_path_factory.mktemp("toy"), fstdecipher.encipher(stream(toy_language(500, seed=1)))
    (folder / "cipher.txt").write_text(made.cipher)
    (folder / "corpus.txt").write_text(toy_language(2000, seed=2))
    codes = {word: code for code, word in made.key.items()}
    return SimpleNamespace(
        cipher=folder / "cipher.txt", corpus=folder / "corpus.txt", plaintext=made.plaintext, key=made.key, codes=codes
    )


@pytest.fixture(scope="session")
def toy_model(toy):
    fstdecipher.train(toy.cipher, corpus=toy.corpus).save(path := toy.cipher.with_name("toy.model"))
    return path


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """The folder of files that a script of grammars/examples writes."""

    @functools.cache
    def example(name):
        runpy.run_path(str(ROOT / f"grammars/examples/{name}.py"))["write"](folder := tmp_path_factory.mktemp(name))
        return folder

    return example


@pytest.fixture(scope="session")
def dates(example):
    """The synthetic time expressions, with `model` learned from no pairs."""
    folder, options = example("time_expressions"), fstdecipher.Options(kind="translation")
    fstdecipher.train(folder / "spanish.txt", corpus=folder / "english.txt", options=options).save(folder / "model")
    return folder


@pytest.fixture(scope="session")
def phrasebook(tmp_path_factory):
    """A model learned from PAIRS."""
    options = fstdecipher.Options(kind="translation", parallel=True)
    fstdecipher.train(stream(PAIRS), options=options).save(path := tmp_path_factory.mktemp("pairs") / "model")
    return path


@pytest.fixture(scope="session")
def letter_model(tmp_path_factory):
    """Of FERRY, whose cipher is beside it. Its own small language models keep it quick to load."""
    folder = tmp_path_factory.mktemp("letters")
    (folder / "cipher.txt").write_text(substitute(FERRY))
    fstdecipher.train(folder / "cipher.txt", corpus=stream(FERRY), options=fstdecipher.Options(kind="letter")).save(
        folder / "model"
    )
    return folder / "model"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command line in an empty folder. Anything but a clean exit is raised."""
    monkeypatch.chdir(tmp_path)

    def run(command, status=0, stdin=None):
        result = CliRunner().invoke(main, shlex.split(command), input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
