import numpy as np
import pocketsphinx
import pytest
from oracles import Backoff, random_lm

from fstdecipher import DecipherError
from fstdecipher.lm import builtin
from fstdecipher.lm.sampling import sample
from fstdecipher.lm.storage import cached, load_lm, pack, save_lm
from fstdecipher.text.archive import write_archive
from fstdecipher.text.symbols import Text

PRUNED = """written by another program

\\data\\
ngram 1=4
ngram 2=1
ngram 3=1

\\1-grams:
-99 <s> -0.2
-0.5 </s>
-0.4 cat -0.1
-0.6 dog -0.3

\\2-grams:
-0.25 <s> cat -0.05

\\3-grams:
-0.15 cat dog cat

\\end\\
"""


@pytest.mark.parametrize("name", ["a.lm", "a.arpa", "a.arpa.gz", "a.arpa.xz"])
@pytest.mark.parametrize("order", [1, 3])
def test_a_saved_model_loads_as_it_was(tmp_path, name, order):
    lm = random_lm(0, order, ["aa", "b", "c\\", "#"])
    save_lm(lm, tmp_path / name)
    loaded = load_lm(tmp_path / name)
    assert (loaded.words, loaded.unit) == (lm.words, "word")
    assert Backoff(loaded).probs == pytest.approx(Backoff(lm).probs, rel=1e-5)
    assert Backoff(loaded).backoffs == pytest.approx(Backoff(lm).backoffs, rel=1e-5)


def test_a_pruned_arpa_model_keeps_its_probabilities(tmp_path):
    (tmp_path / "a.arpa").write_text(PRUNED)
    lm = load_lm(tmp_path / "a.arpa")
    log_probs = lm.log_probs(lm.encode(Text.from_lines([["cat", "dog", "cat"]]))) / np.log(10)
    assert log_probs == pytest.approx([-0.25, -0.05 - 0.1 - 0.6, -0.15, -0.1 - 0.5])


@pytest.mark.parametrize(("old", "new"), [("ngram 2=1", "ngram 2=7"), ("cat dog cat", "cat cow cat"), ("-0.4", "nan")])
def test_a_damaged_arpa_file_is_refused(tmp_path, old, new):
    (tmp_path / "a.arpa").write_text(PRUNED.replace(old, new))
    with pytest.raises(DecipherError, match=r"a\.arpa is a damaged ARPA file"):
        load_lm(tmp_path / "a.arpa")


@pytest.mark.parametrize("column", ["history", "word", "suffix"])
@pytest.mark.parametrize("value", [-5, 10**6])
def test_an_index_out_of_range_never_reaches_a_kernel(tmp_path, column, value):
    header, arrays = pack(random_lm(0, 3), "lm")
    arrays[f"lm.{column}"][-3] = value
    write_archive(tmp_path / "a.lm", "language model", header, arrays)
    with pytest.raises(DecipherError, match="damaged"):
        load_lm(tmp_path / "a.lm")


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    write_archive(tmp_path / "a.lm", "language model", {"version": 99}, {})
    with pytest.raises(DecipherError, match="Upgrade"):
        load_lm(tmp_path / "a.lm")


def test_the_cache_builds_once_and_mends_itself(tmp_path, monkeypatch):
    monkeypatch.setenv("FSTDECIPHER_CACHE", str(tmp_path))
    builds = []

    def fetch():
        return cached("toy", 1, lambda: builds.append(1) or random_lm(0, 2)).words

    assert fetch() == fetch()
    assert len(builds) == 1
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:100])
    assert fetch() == fetch()
    assert len(builds) == 2
    monkeypatch.setenv("FSTDECIPHER_CACHE", str(file / "not a folder"))
    assert fetch() == random_lm(0, 2).words


def test_the_built_in_english_agrees_with_pocketsphinx():
    lm, theirs = builtin.english(), pocketsphinx.NGramModel.readfile(str(builtin.sphinx_file()))
    text, expected = Text.from_tokens(lm.words, sample(lm, 3000)), []
    for line in text.lines():
        words = ["<s>", *(text.symbols[word] for word in line), "</s>"]
        expected += [theirs.prob(words[max(at - 2, 0) : at + 1][::-1]) for at in range(1, len(words))]
    np.testing.assert_allclose(lm.log_probs(lm.encode(text)), np.array(expected) * np.log(1.0001), atol=1e-3)
