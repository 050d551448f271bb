"""Cutting a cipher's text into symbols: by the letter, by the character or by the token."""

from collections import Counter

import regex

from fstdecipher.errors import DecipherError
from fstdecipher.options import Kind, Reading
from fstdecipher.text.sheet import Sheet

_SAMPLE = 50_000  # characters that decide the layout
_LETTER = r"(?=[\p{L}\p{So}\p{Co}])\X"
_WIDE_DIGITS = str.maketrans("０１２３４５６７８９", "0123456789")
_FLAG = r"(?<!\S)\p{L}{2,12}\{\w+\}(?![^\s.,])"


def cut(body: str, name: str, kind: Kind, reading: Reading) -> Sheet:
    body = _without_spreadsheet_marks(body)
    sample = body.lstrip()[:_SAMPLE]
    if reading.width:
        return _fixed_width(body, name, reading.width)
    if reading.layout == "characters":
        return _sheet("characters", r"(?!\s)\X", body)
    if reading.layout == "prose":
        return _prose(body, sample)
    if kind != "word" and _are_marked_numbers(sample):
        return _marked_numbers(body)
    if kind == "word" or reading.layout == "tokens" or _are_tokens(sample):
        return _tokens(body, sample)
    if regex.fullmatch(r"[\d\s]+", sample):
        raise DecipherError(f"{name} is an unbroken run of digits. Say how many make one symbol, as in --width 2.")
    words = sample.split()
    if _are_groups(words):
        return _unspaced(f"groups of {len(words[0])}", body, sample)
    rows = [line for line in sample.split("\n") if line.strip()]
    has_words = len(words) > 1.5 * len(rows) or (len(rows) > 3 and len(set(map(len, rows))) > 2)
    if (has_words and sum(map(len, words)) < 13 * len(words)) or regex.search(_FLAG, sample):
        return _prose(body, sample)
    return _unspaced("a grid of characters", body, sample)


def _without_spreadsheet_marks(body: str) -> str:
    """A table of numbers may be saved with 39.0 for 39, and with "" for an empty cell."""
    if regex.fullmatch(r'[\d\s.,;"]+', body):
        body = regex.sub(r'(?<![^\s,;])""(?![^\s,;])', "", body).translate(_WIDE_DIGITS)
        if not regex.search(r"\.(?!0\b)", body):
            return body.replace(".0", "")
    return body


def _sheet(layout: str, symbol: str, body: str, *, prose: bool = False, tokens: bool = False) -> Sheet:
    pieces = regex.split(f"({symbol})", body)
    return Sheet(layout, pieces[1::2], pieces[::2], prose, tokens)


def _fixed_width(body: str, name: str, width: int) -> Sheet:
    characters = regex.findall(r"(?![\s,;])\X", body)
    if extra := len(characters) % width:
        raise DecipherError(
            f"{name} has {len(characters)} characters, which leaves {extra} over at --width {width}. "
            "Check the width and the transcription."
        )
    lines = [len(regex.findall(r"(?![\s,;])\X", line)) for line in body.split("\n")]
    gaps, seen = ["", *[" "] * (len(characters) // width - 1), ""], 0
    for length in lines[:-1]:
        seen += length
        gaps[-(-seen // width)] += "\n"
    symbols = ["".join(characters[at : at + width]) for at in range(0, len(characters), width)]
    return Sheet(f"symbols of width {width}", symbols, gaps, tokens=True)


def _unspaced(layout: str, body: str, sample: str) -> Sheet:
    """Every character is a symbol, but for a stray stop or quote among the letters of one alphabet."""
    marks = regex.findall(r"(?![\s\p{L}])\X", sample)
    letters = regex.findall(r"\p{L}", sample)
    if 0 < len(marks) <= 2 + len(letters) / 100 and set(marks) <= set('.,!"“”') and 10 < len(set(letters)) <= 26:
        sheet = _sheet(layout, _LETTER, body)
        sheet.notes.append(f"punctuation ignored: {' '.join(sorted(set(marks)))}")
        return sheet
    return _sheet(layout, r"(?!\s)\X", body)


def _prose(body: str, sample: str) -> Sheet:
    """Digits and punctuation are in clear, unless so many stand inside the words that they must be symbols."""
    words = regex.sub(_FLAG, "flag", sample).split()
    spelled = [word for word in words if regex.search(_LETTER, word)]
    inside = "".join(spelled)
    letters, digits = len(regex.findall(_LETTER, inside)), len(regex.findall(r"\d", inside))
    others = len(regex.findall(r"""[^.,'"’“”!?-]""", inside))
    if len(spelled) < 0.5 * len(words) or letters + digits < 0.75 * others:
        return _sheet("words made of any characters", r"(?!\s)\X", body, prose=True)
    if sum(bool(regex.search(r"\d", word)) for word in spelled) > max(0.25 * len(spelled), 3):
        return _sheet("prose with digits as symbols", rf"\d|{_LETTER}", body, prose=True)
    return _sheet("prose", _LETTER, body, prose=True)


def _are_marked_numbers(sample: str) -> bool:
    """Small numbers with more than blanks and commas between them, and too few kinds to be a book code."""
    marked = regex.fullmatch(r"[-\d\s.,:;/|\[\]!]+", sample) and regex.search(
        r"[-.:/\[]|\d,\d+ \d|\d \d+   +\d", sample
    )
    return bool(marked) and not regex.search(r"\d{4}", sample) and 1 < len(set(regex.findall(r"\d+", sample))) <= 100


def _marked_numbers(body: str) -> Sheet:
    """The commonest gap parts the letters. If the others come about as often as word breaks do, they are those."""
    sheet = _sheet("numbers", r"\d+", body)
    inner = sheet.gaps[1:-1]
    usual = Counter(inner).most_common(1)[0][0]

    def is_break(gap: str) -> bool:
        return gap.strip() != usual.strip() or (not usual.strip() and len(gap) >= 3 * len(usual))

    if 0.1 < sum(is_break(gap) and "\n" not in gap for gap in inner) / len(inner) < 0.4:
        gaps = [regex.sub(r"[^.!]", "", gap) + " " if is_break(gap) else "" for gap in inner]
        return Sheet("numbers in words", sheet.symbols, ["", *gaps, ""], prose=True)
    if marks := set("".join(sheet.gaps)) - set(usual) - set(" \t\n"):
        sheet.notes.append(f"punctuation ignored: {' '.join(sorted(marks))}")
    return sheet


def _tokens(body: str, sample: str) -> Sheet:
    words = sample.split()
    if len(regex.findall(r'"\S+?"(?![^\s,;])', sample)) >= 0.95 * len(regex.findall(r"[^\s,;]+", sample)):
        sheet = _sheet("quoted symbols", r'"\S+?"(?![^\s,;])', body, tokens=True)
        if not regex.search(r"[^\s,;]", "".join(sheet.gaps)):
            sheet.symbols = [regex.sub(r'\\(["\\])', r"\1", symbol[1:-1]) for symbol in sheet.symbols]
            sheet.gaps = [regex.sub(r"[,;]", " ", gap) for gap in sheet.gaps]
            return sheet
    if delimiter := _delimiter(sample):
        body = regex.sub(r'(?<![^\s,;|])"([^"\n]+)"(?![^\s,;|])', r"\1", body)  # a spreadsheet's quotes
        return _sheet(f"tokens between {delimiter!r}", r"\S+", body.replace(delimiter, " "), tokens=True)
    sheet = _sheet("tokens", r"[^\s,;]+" if _are_numbers(words) else r"\S+", body, tokens=True)
    wide = sum(len(gap) > 1 and "\n" not in gap for gap in sheet.gaps)
    if all(len(word) == 1 for word in words) and 0.1 < wide / len(sheet.gaps) < 0.35:
        gaps = ["" if gap == " " else regex.sub(" +", " ", gap) for gap in sheet.gaps]
        return Sheet("spaced-out words", sheet.symbols, gaps, prose=True)
    return sheet


def _delimiter(sample: str) -> str | None:
    """The character, besides blanks, that stands between most tokens."""
    for delimiter in ",;|":
        cells = sample.replace(delimiter, " ").split()
        between = len(cells) - len([line for line in sample.split("\n") if line.strip()])
        tidy = sum(len(cell) == 1 or bool(regex.fullmatch(r"""[\w"'.+^=\[\]-]+""", cell)) for cell in cells)
        if sample.count(delimiter) >= max(0.7 * between, 2) and tidy >= 0.9 * len(cells):
            return delimiter
    return None


def _are_numbers(words: list[str]) -> bool:
    return sum(bool(regex.fullmatch(r"\P{L}*\d\P{L}*", word)) for word in words) >= 0.5 * len(words)


def _are_groups(words: list[str]) -> bool:
    """A group may be miscounted. A few short words can be equally long by chance, unless they are five capitals."""
    width = len(words[0])
    even = sum(len(word) == width for word in words[:-1])
    enough = even >= 6 or (even == len(words) - 1 >= 2 and width == 5 and "".join(words).isupper())
    return enough and even >= 0.8 * (len(words) - 1) and 3 <= width <= 10 and _repeats(words) < 0.25


def _repeats(words: list[str]) -> float:
    return 1 - len(set(words[:300])) / len(words[:300])


def _are_tokens(sample: str) -> bool:
    """Whether the blanks or commas part symbols, rather than words or rows that are made of symbols."""
    words = sample.split()
    if delimiter := _delimiter(sample):
        cells = sample.replace(delimiter, " ").split()
        if _are_numbers(cells) or sum(map(len, cells)) <= 3 * len(cells) or _repeats(cells) > 0.2:
            return True
    if len(words) == 1 or sum(map(len, words)) > 12 * len(words):
        return False
    if sum(len(word) == 1 or word[0] == word[-1] == '"' for word in words) > 0.8 * len(words):
        return True
    if _are_numbers(words) and (sum(map(str.isdigit, words)) > 0.5 * len(words) or _repeats(words) > 0.25):
        return True
    if max(Counter(map(len, words)).values()) > 0.8 * len(words) and len(words) > 20:
        return not _are_groups(words) and _repeats(words) > 0.1
    return len(words) > 30 and _repeats(words) > 0.25 and not _is_spelled(words)


def _is_spelled(words: list[str]) -> bool:
    """Whether tokens look like words under a letter key: uneven letters, and the common words short."""
    counts = Counter(regex.sub(r"^\p{P}+|\p{P}+$", "", word.lower()) for word in words)
    characters = Counter("".join(counts))
    if not (total := characters.total()):  # Morse code, say
        return False
    unevenness = (
        sum(count * (count - 1) for count in characters.values()) * len(characters) / max(total * (total - 1), 1)
    )
    common = [word for word, _ in counts.most_common(max(len(counts) // 20, 3))]
    shortness = sum(map(len, common)) / len(common) / (total / len(counts))
    digits = sum(any(map(str.isdigit, word)) and any(map(str.isalpha, word)) for word in counts) / len(counts)
    has_rare_words = sum(count == 1 for count in counts.values()) > 0.25 * len(counts)
    return unevenness > 1.2 and shortness < (0.85 if len(words) > 150 else 1.2) and (has_rare_words or digits < 0.1)
