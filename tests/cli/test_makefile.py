import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
def test_targets_build_once_and_follow_their_inputs(tmp_path, toy):
    cipher = tmp_path / "it's a $(shell touch oops) `touch oops`; cipher: 1.txt"
    shutil.copy(toy.cipher, cipher)

    def make(*more):
        settings = [f"CORPUS={toy.corpus}", f"CIPHER={cipher}", f"BUILD={tmp_path}/build", f"VENV={sys.prefix}"]
        command = [
            "make",
            "-C",
            ROOT,
            "-o",
            f"{sys.prefix}/.installed",
            "lm",
            "model",
            "fsts",
            "decode",
            *settings,
            *more,
        ]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return [step for step in ("lm", "train", "export", "decode") if f"fstdecipher {step} " in output]

    assert make() == ["lm", "train", "export", "decode"]
    assert (tmp_path / "build/plaintext.txt").read_text() == toy.plaintext
    assert {path.name for path in (tmp_path / "build/fsts").iterdir()} >= {"lm.fst", "channel.fst", "cipher.far"}
    assert make() == []
    cipher.write_text(cipher.read_text() * 2)
    assert make() == ["train", "export", "decode"]
    assert make("OPTIONS=--method iterative") == ["train", "export", "decode"]
    assert not (ROOT / "oops").exists()
