"""Every input gives a result or our own error. FUZZ_EXAMPLES sets how many are tried."""

import io
import json
import os
import zipfile
from contextlib import suppress

import numpy as np
import pytest
import pywrapfst
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from oracles import random_lm
from samples import FORMATS, ROOT, stream

import fstdecipher
from fstdecipher import DecipherError, Options, Reading
from fstdecipher.lm.arpa import format_arpa
from fstdecipher.text.cipher import read_cipher
from fstdecipher.text.keys import read_key
from fstdecipher.text.pairs import read_pairs

fuzz = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 60)),
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],
)
PIECES = [
    *" \t\n\r,;:=|\"'.-/\\#?_{}[]<>0179abZé\0\ufeff",
    "nan",
    "inf",
    "-1",
    "1e999",
    "9" * 30,
    "<s>",
    "</s>",
    "<eps>",
]
NUMBERS = [
    (n % 2**32).to_bytes(4, "little") for n in (0, 1, 2, 50, -1, 2**23, 2**31 - 1, 2**31, 0x7F800000, 0xFF800000)
]
ODD_VALUES = [None, True, -1, 0, 2, 10**30, 1.5, float("nan"), "", "x", "word", "letter", [], [[]], ["x"], {}, {"x": 1}]


@st.composite
def damaged(draw, samples):
    """One of the samples, with a few runs of bytes cut, replaced or put in."""
    data = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 3))):
        new = draw(st.sampled_from([b"", *(piece.encode() for piece in PIECES), *NUMBERS]) | st.binary(max_size=3))
        at = draw(st.integers(0, 10**6)) * 7919 % (len(data) + 1)
        data = data[:at] + new + data[at + draw(st.sampled_from([len(new), len(new), 0, 1, 9, 10**6])) :]
    return data


typed = st.lists(st.sampled_from(PIECES), max_size=40).map(lambda pieces: "".join(pieces).encode())


@fuzz
@given(
    damaged([path.read_bytes()[:1500] for path in sorted(FORMATS.iterdir())]) | typed,
    st.sampled_from(["auto", "word", "letter"]),
    st.sampled_from([Reading(), Reading(width=2), Reading(nulls=["a", "1"], space="b"), Reading(layout="prose")]),
)
def test_ciphers(tmp_path, data, kind, reading):
    (tmp_path / "file").write_bytes(data)
    with suppress(DecipherError):
        cipher = read_cipher(tmp_path / "file", kind, reading, {"the", "cipher"}.__contains__, 1000)
        assert cipher.render(["\U0010ffff"] * len(cipher.written)).count("\U0010ffff") >= len(cipher.written) > 0


@fuzz
@given(damaged([b'code,plain,count\n1,the,3\n"2",of,1\n', b"A=t B=h\nC = e\n", b"el perro\tthe dog\nno\tno\n"]) | typed)
def test_keys_and_pairs(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    with suppress(DecipherError):
        assert all(read_key(tmp_path / "file").values())
    with suppress(DecipherError):
        assert all(pair.foreign and pair.english for pair in read_pairs(tmp_path / "file"))


@fuzz
@given(damaged([format_arpa(random_lm(0, order, ["aa", "bb"])).encode() for order in (1, 3)]))
def test_arpa(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    with suppress(DecipherError):
        fstdecipher.load_lm(tmp_path / "file").save(tmp_path / "binary")
        assert json.loads(fstdecipher.inspect(tmp_path / "binary", score="aa bb", format="json"))["score"]["accepted"]


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("machines"), ROOT / "tests/data/version-1/word.model"
    files = [
        fstdecipher.inspect(model, stream("3 1 2\n1"), part=part, format=form)
        for part, form in [("lm", "fst"), ("channel", "fst"), ("cipher", "far")]
    ]
    pywrapfst.convert(fstdecipher.machine(model), "const").write(str(folder / "const"))
    return [*files, (folder / "const").read_bytes(), b"0 1 the 1 0.5\n1 0 <eps> 2\n0 0 cat 3\n0\n1 2.5\n"]


@fuzz
@given(st.data())
def test_machines(tmp_path, machines, data):
    (path := tmp_path / "file").write_bytes(data.draw(damaged(machines)))
    for query in ({"format": "json"}, {"format": "dot"}, {"format": "fst"}, {"after": "", "score": "the"}):
        with suppress(DecipherError):
            assert fstdecipher.inspect(path, **query)
    for settings_, lm in [({"channel": path}, None), ({}, path)]:
        with suppress(DecipherError):
            options, corpus = Options(**settings_, restarts=1, iterations=2), [] if lm else stream("the cat saw")
            assert fstdecipher.solve(stream("3 1 2"), corpus=corpus, lm=lm, options=options).plaintext


def changed(value, draw):
    """With one part, at any depth, replaced by something odd."""
    if isinstance(value, dict | list) and value and draw(st.integers(0, 5)):
        place = draw(st.sampled_from(sorted(value) if isinstance(value, dict) else range(len(value))))
        value[place] = changed(value[place], draw)
        return value
    return draw(st.sampled_from(ODD_VALUES))


@fuzz
@given(st.sampled_from(sorted((ROOT / "tests/data/version-1").glob("*.model"))), st.data())
def test_models(tmp_path, model, data):
    """The checksums are made right again, so that the damage reaches the loader."""
    with zipfile.ZipFile(model) as original, zipfile.ZipFile(path := tmp_path / "file", "w") as copy:
        chosen = data.draw(st.sampled_from(original.namelist()) | st.just("header.json"))
        for name in original.namelist():
            contents = original.read(name)
            if name == chosen == "header.json":
                contents = json.dumps(changed(json.loads(contents), data.draw))
            elif name == chosen and data.draw(st.booleans()):
                contents = data.draw(damaged([contents]))
            elif name == chosen and len(array := np.load(io.BytesIO(contents))):
                array[data.draw(st.integers(0, len(array) - 1))] = data.draw(
                    st.sampled_from([-2, -1, 0, 1, 2, 5, 10**9])
                )
                np.save(buffer := io.BytesIO(), array)
                contents = buffer.getvalue()
            copy.writestr(name, contents)
    cipher = {"word": "3 1 2 9", "letter": "UIFDBU", "translation": "el gato viejo", "own": "xy"}[model.stem]
    for use in (fstdecipher.decode, fstdecipher.report, lambda *files: fstdecipher.inspect(*files, part="lattice")):
        with suppress(DecipherError):
            assert use(path, stream(cipher))
