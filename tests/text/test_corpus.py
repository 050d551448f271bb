import gzip
import lzma
import textwrap

import pytest
from samples import FERRY, stream

from fstdecipher import DecipherError
from fstdecipher.text.corpus import read_corpus, spell
from fstdecipher.text.files import read_text
from fstdecipher.text.outputs import replacing

SENTENCES = ["mr smith didn't go to the café", "why not", "j k rowling said so did i", "it was 1999"]


def lines_of(text, between=" "):
    return [between.join(text.symbols[token] for token in line) for line in text.lines()]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(SENTENCES),
        "Mr. Smith didn’t go to the café.\nWhy not?\nJ. K. Rowling said so, did I.\nIt was 1999.\n",
        "Mr. Smith didn't go to the cafe\u0301. “Why not?” J. K. Rowling said so—did I. It was 1999!",
        "Mr. Smith didn't\r\ngo to the café. Why\r\nnot? J. K. Rowling said\r\nso; did I.\r\n\r\nIt was\r\n1999.",
    ],
)
def test_prose_and_lines_give_the_same_sentences(text):
    assert lines_of(read_corpus(stream(text))) == SENTENCES


def test_folders_and_packed_files(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"one two"))
    (tmp_path / "deep/b.xz").write_bytes(lzma.compress(b"three"))
    (tmp_path / ".DS_Store").write_bytes(b"\0\0")
    assert lines_of(read_corpus(tmp_path)) == ["one two", "three"]


def test_spelling_keeps_letters_and_word_breaks():
    corpus = read_corpus(stream("It's 9 éclairs\nno"))
    assert lines_of(spell(corpus), "") == ["its_éclairs", "no"]
    assert lines_of(spell(corpus, spaces=False, sentences_per_line=2), "") == ["itséclairsno"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["53‡‡†305))6*;4826)4‡.)4‡);806*;48†8¶60", "“Odb — é”", "º£µ§¢ÀÇÃ•–"])
def test_usual_encodings_need_no_option(tmp_path, encoding, text):
    (tmp_path / "a").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a") == text


def test_an_encoding_can_be_named(tmp_path):
    (tmp_path / "a").write_bytes("шифр".encode("koi8-r"))
    assert read_text(tmp_path / "a", "KOI8-R") == "шифр"
    with pytest.raises(DecipherError, match="--encoding"):
        read_text(tmp_path / "a", "utf-8")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a").write_text("old")
    with pytest.raises(DecipherError, match="No space"), replacing(path) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_corpus_in_pieces_is_the_same_corpus(tmp_path, monkeypatch, encoding):
    prose = textwrap.fill(f"Café déjà vu, said Mr. É. Smith… It’s {FERRY} " * 8, 50).replace("\n", "\r\n")
    (tmp_path / "file").write_bytes(prose.encode(encoding))
    whole = read_corpus(stream(prose))
    monkeypatch.setattr("fstdecipher.text.files._PIECE", 500)
    for block in range(600, 900, 28):
        monkeypatch.setattr("fstdecipher.text.files._BLOCK", block)
        pieces = read_corpus(tmp_path / "file")
        assert (pieces.symbols, pieces.tokens.tolist()) == (whole.symbols, whole.tokens.tolist())
