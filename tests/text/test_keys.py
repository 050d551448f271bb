import pytest
from hypothesis import given
from hypothesis import strategies as st

from fstdecipher import DecipherError, KeyEntry
from fstdecipher.text.keys import read_key, write_key


@pytest.mark.parametrize(
    "text",
    [
        "12\tthe\n7\tdon't\n",
        "12,the\r\n\r\n7,don't\r\n,\r\n",
        "12 = the\n7=don't\n9 = ?",
        "12 the\n7 don't",
        "count,plain,code\n-,-,\n4,the,12\n1,don't,7",
        "12: the\n7: don't",
        "12=the, 7=don't",
        "Code;Word;Count\n12;the;5\n7;don't;2\n9;;1",
        'My key, so far\n"12","the"\n"7","don\'t"',
        "# from the archive\n12\tthe\n7=don't",
    ],
)
def test_keys_as_people_save_them(tmp_path, text):
    (tmp_path / "key").write_text(text, encoding="utf-16")
    assert read_key(tmp_path / "key") == {"12": "the", "7": "don't"}


@pytest.mark.parametrize(("text", "message"), [("1=a\n2=b\n1=c", "line 3: code 1 means"), ("1=a\n2=b\nwhat", "line 3")])
def test_a_bad_line_is_named(tmp_path, text, message):
    (tmp_path / "key").write_text(text)
    with pytest.raises(DecipherError, match=message):
        read_key(tmp_path / "key")


@given(
    st.lists(st.text("=+-@,;\"'#07aÜ\\|", min_size=1, max_size=4), min_size=1, unique=True),
    st.sampled_from(["k.csv", "k.tsv"]),
)
def test_an_exported_key_reads_back_and_holds_no_formula(tmp_path_factory, codes, name):
    path = tmp_path_factory.mktemp("key") / name
    write_key([KeyEntry(code, "true", 1, 0.5, (("-x", 0.2),)) for code in codes], path)
    assert read_key(path) == dict.fromkeys(codes, "true")
    assert not any(line.removeprefix('"').startswith(tuple("=+-@")) for line in path.read_text("utf-8").splitlines())
