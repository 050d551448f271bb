import contextlib
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import FERRY, FORMATS, letters, stream, substitute, toy_language

import fstdecipher
from fstdecipher import DecipherError, Reading
from fstdecipher.text.cipher import read_cipher

WORDS = set(FERRY.lower().split()) | {"letter", "second", "cipher", "notebook", "from"}
CIPHER = substitute(letters(FERRY))
NUMBERS = [str(ord(letter) - 90) for letter in CIPHER]


def read(source, kind="auto", **reading):
    return read_cipher(
        stream(source) if isinstance(source, str) else source, kind, Reading(**reading), WORDS.__contains__, 9999
    )


def symbols(cipher):
    return [cipher.text.symbols[token] for token in cipher.text.tokens[cipher.written]]


def pattern(items):
    return [items.index(item) for item in items]


def rows(items, width, between=" "):
    return "\n".join(between.join(items[at : at + width]) for at in range(0, len(items), width)) + "\n"


@pytest.mark.parametrize("path", sorted(FORMATS.iterdir()), ids=lambda path: path.name)
def test_each_form_gives_one_symbol_for_each_letter(path):
    cipher = read(path)
    pairs = {
        (symbol, letter) for symbol, letter in zip(symbols(cipher), letters(FERRY), strict=True) if symbol != "<unk>"
    }
    assert not cipher.of_words
    assert len(pairs) == len(dict(pairs))


FORMS = {
    "one line": CIPHER,
    "grid": rows(CIPHER, 17, ""),
    "grid with a title": "Zodiac 408\n" + rows(CIPHER, 17, ""),
    "groups with a title": "Message No. 7\n\n" + rows(rows(CIPHER.upper(), 5, "").split(), 8),
    "spaced letters": rows(CIPHER, 20),
    "spreadsheet of letters": rows(CIPHER, 20, ",") + ",,,,\n",
    "tabs": rows(NUMBERS, 20, "\t"),
    "bars": rows(NUMBERS, 20, "|"),
    "quoted cells": rows([f'"{number}"' for number in NUMBERS], 20, ","),
    "empty quoted cells": rows([*(f'"{number}"' for number in NUMBERS), '""', '""'], 20, ";"),
    "decimals": rows([f"{number}.0" for number in NUMBERS], 20, ";"),
    "a code fence": "```text\n" + rows(NUMBERS, 20) + "```",
    "a column": rows(NUMBERS, 1),
    "a column with a heading": "cipher\n" + rows(NUMBERS, 1),
    "dashes": rows(NUMBERS, 20, "-"),
    "hex": rows([f"{ord(letter) * 2:02x}" for letter in CIPHER], 16),
    "names": rows([f"{['sun', 'hook', 'triDot'][ord(letter) % 3]}{ord(letter) // 3}" for letter in CIPHER], 12),
    "emoji": "".join(chr(0x1F600 + ord(letter) - 97) for letter in CIPHER),
    "comments": "# copied in 1931\n# page 2\n" + rows(NUMBERS, 20) + "(end of the letter)\n",
    "an answer below": rows(CIPHER, 17, "") + "\nsolution_plaintext=\n" + rows(letters(FERRY), 17, ""),
    "an answer in JSON": f'{{"ciphertext": "{" ".join(NUMBERS)}", "knownSolutionKey": {{"7": "e"}}}}',
    "prose with a title": "Second letter from the notebook\n" + substitute(FERRY),
    "words of numbers": " ".join("-".join(str(ord(c) - 96) for c in letters(word)) for word in FERRY.split()),
    "slashes": " / ".join(" ".join(str(ord(c) - 96) for c in letters(word)) for word in FERRY.split()),
    "dashes and slashes": " / ".join("-".join(str(ord(c) - 96) for c in letters(word)) for word in FERRY.split()),
    "commas and blanks": " ".join(",".join(str(ord(c) - 96) for c in letters(word)) for word in FERRY.split()),
    "colons": ":".join(NUMBERS),
    "a list": "[" + ", ".join(NUMBERS) + "]",
    "a final stop": " ".join(NUMBERS) + ".",
    "in quotes": f'"{CIPHER}"',
    "a stray blank": CIPHER[:99] + " " + CIPHER[99:],
    "a miscounted group": rows(
        [*rows(CIPHER[:300], 5, "").split(), CIPHER[300:304], *rows(CIPHER[304:], 5, "").split()], 8
    ),
    "a hint": "Hint: Z=T\n" + substitute(FERRY),
    "digits for letters": substitute(FERRY.lower()).replace(substitute("e"), "3").replace(substitute("t"), "7"),
    "morse": " / ".join(" ".join(f"{ord(c) - 95:b}"[1:] for c in letters(word)) for word in FERRY.split()).translate(
        {48: ".", 49: "-"}
    ),
    "wide gaps": "   ".join(" ".join(letters(word)) for word in substitute(FERRY).split()),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_that_people_type(form):
    cipher = read(FORMS[form])
    assert pattern(symbols(cipher)) == pattern(CIPHER)
    spaced = ("prose", "words", "slashes", "wide gaps", "blanks", "hint", "digits", "morse")
    assert (cipher.space is not None) == any(word in form for word in spaced)


@pytest.mark.parametrize(
    "text",
    [
        "To be or not to be, to do or not to do.",
        "apples, pears, plums, oranges, lemons, grapes and melons",
        "Love your life more",
        "Meet at 10:30 on 12/25/1944 at pier 39, bring $5000.",
        "flag{this_is_a_secret_4_you}",
        "Hello,\nmy friend.\nGoodbye,\nmy love.\nForever,\nyours.",
    ],
)
def test_short_prose_is_prose(text):
    assert read(substitute(text)).render(list(letters(text))) == text + "\n"


def test_prose_is_written_back_with_its_case_digits_and_punctuation():
    text = "“It's 10 o'Clock,” he said—\n\ttwice (flag{a_b})!\n"
    assert read(substitute(text)).render(list(letters(text))) == text


def test_a_digit_stream_needs_a_width():
    digits = rows("".join(number.zfill(2) for number in NUMBERS), 45, "")
    with pytest.raises(DecipherError, match="--width"):
        read(digits)
    assert pattern(symbols(read(digits, width=2))) == pattern(CIPHER)
    with pytest.raises(DecipherError, match="1 over"):
        read(digits + "7", width=2)


def test_options_override_each_choice():
    assert symbols(read("aB ab, c", layout="characters")) == list("aBab,c")
    assert symbols(read("aB ab, c", layout="characters", case_sensitive="no", nulls=[","])) == list("ABABC")
    assert symbols(read("skip\nab cd ab", layout="tokens", skip_lines=1)) == ["AB", "CD", "AB"]
    assert symbols(read("ab*c def", unreadable="*")) == ["A", "B", "<unk>", *"CDEF"]
    assert read("1 2 0 3 4", space="0").render(list("abcd")) == "ab cd\n"


@pytest.mark.parametrize("between", [" ", "\t", ", ", ";"])
def test_word_codes_keep_their_lines(between):
    made = fstdecipher.encipher(stream(toy_language(50, 0)))
    cipher = read("\n" + made.cipher.replace(" ", between).replace("\n", "\n\n", 1), "word")
    assert cipher.render([made.key[code] for code in symbols(cipher)]) == "\n" + made.plaintext.replace("\n", "\n\n", 1)
    assert len(cipher.text.lines()) == 50


def test_words_and_stops_in_clear():
    cipher = read("12 7 Boston 9 4 8 11. 3 12 7 5 6, the 4 8 9", "word")
    assert cipher.clear == {"Boston": "boston", "the": "the"}
    assert [len(line) for line in cipher.text.lines()] == [7, 9]
    assert cipher.render(symbols(cipher)) == "12 7 Boston 9 4 8 11. 3 12 7 5 6, the 4 8 9\n"


def test_wrapped_word_codes_run_on():
    codes = fstdecipher.encipher(stream(toy_language(50, 0))).cipher.split()
    assert len(read(rows(codes, 12), "word").text.lines()) == 1


@pytest.mark.parametrize("style", ["numbers", "capitals", "prefixed", "words", "spelled"])
def test_word_codes_are_told_from_long_prose(style):
    from benchmarks.speeches import passage, sentences

    plain, rng = passage(sentences("plain"), 3000), random.Random(0)
    words = sorted(set(plain.split()))
    codes = {
        "numbers": [str(number) for number in range(len(words))],
        "capitals": ["".join(rng.choices("ABCDEFGHIJKLMNOPQRSTUVWXYZ", k=5)) for _ in words],
        "prefixed": [f"w{number}" for number in range(len(words))],
        "words": rng.sample(words, len(words)),
        "spelled": [substitute(word) for word in words],
    }[style]
    key = dict(zip(words, codes, strict=True))
    cipher = read("\n".join(" ".join(key[word] for word in line.split()) for line in plain.splitlines()))
    assert cipher.of_words == (style != "spelled")


@given(st.text('ab1 2,;\n"#_?{<-.=Ü', max_size=40), st.sampled_from(["auto", "word", "letter"]))
def test_any_text_is_read_or_refused(text, kind):
    with contextlib.suppress(DecipherError):
        cipher = read(text, kind)
        assert cipher.render(["§"] * len(cipher.written)).count("§") == len(cipher.written) > 0
