import shlex
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from hypothesis import settings
from samples import stream, toy_language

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


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command line in an empty folder. Anything but a clean exit is raised."""
    monkeypatch.chdir(tmp_path)

    def run(command, status=0, stdin=None):
        result = CliRunner().invoke(main, shlex.split(command), input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
