import re
import shutil
import subprocess
import sys

import pytest
from samples import ROOT, needs

import fstdecipher

pytestmark = needs("make")


def make(folder, *arguments):
    """The commands that it ran."""
    command = ["make", "-C", ROOT, "-o", f"{sys.prefix}/.installed", f"BUILD={folder}/build", f"VENV={sys.prefix}"]
    output = subprocess.run([*command, *arguments], capture_output=True, text=True, check=True).stdout
    return re.findall(r"bin/fstdecipher (\w+)", output)


def test_targets_build_once_and_follow_their_inputs(tmp_path, toy):
    cipher = tmp_path / "it's a $(shell touch oops) `touch oops`; cipher: 1.txt"
    shutil.copy(toy.cipher, cipher)
    arguments = [tmp_path, "lm", "model", "fsts", "decode", f"CORPUS={toy.corpus}", f"CIPHER={cipher}"]
    assert make(*arguments) == ["lm", "train", "export", "decode"]
    assert (tmp_path / "build/plaintext.txt").read_text() == toy.plaintext
    assert {path.name for path in (tmp_path / "build/fsts").iterdir()} == {
        "lm.fst",
        "channel.fst",
        "cipher.far",
        "stages",
    }
    assert make(*arguments) == []
    cipher.write_text(cipher.read_text() * 2)
    assert make(*arguments) == ["train", "export", "decode"]
    assert make(*arguments, "OPTIONS=--method iterative") == ["train", "export", "decode"]
    assert not (ROOT / "oops").exists()


@needs("dot")
def test_translation_with_its_pictures_and_report(tmp_path, dates):
    inputs = ["KIND=translation", f"CORPUS={dates}/english.txt", f"CIPHER={dates}/test.es"]
    assert make(tmp_path, "decode", "draw", "report", *inputs) == ["train", "decode", "export", "report"]
    assert len((tmp_path / "build/plaintext.txt").read_text().splitlines()) == 300
    assert {path.stem for path in (tmp_path / "build/pictures").iterdir()} == {
        "lm",
        "channel",
        "cipher",
        "lattice",
        "stages",
    }


@pytest.mark.parametrize("name", ["checkerboard", "two_alphabets"])
def test_the_examples_of_own_channels_are_deciphered(tmp_path, name):
    assert make(tmp_path, f"example-{name}") == ["solve", "score"]
    folder = tmp_path / "build/examples" / name
    assert fstdecipher.score(folder / "reading.txt", folder / "plain.txt", unit="letter").token_accuracy > 97
