"""Cutting a cipher's text into symbols: by the letter, by the character or by the token."""

from collections import Counter

import regex

from fstdecipher.errors import DecipherError
from fstdecipher.options import Kind, Reading
from fstdecipher.text.sheet import Sheet

_SAMPLE = 50_000  # characters that decide the layout
_LETTER = r"(?=[\p{L}\p{So}\p{Co}])\X"
_NUMBER_RUN = r"\d+(?:[-.]\d+)+"


def cut(body: str, name: str, kind: Kind, reading: Reading) -> Sheet:
    sample = body.lstrip()[:_SAMPLE]
    if reading.width:
        return _fixed_width(body, name, reading.width)
    if reading.layout == "characters":
        return _sheet("characters", r"(?!\s)\X", body)
    if reading.layout == "prose":
        return _prose(body, sample)
    if kind == "word" or reading.layout == "tokens" or _are_tokens(sample):
        return _tokens(body, sample, kind)
    if regex.fullmatch(r"[\d\s]+", sample):
        raise DecipherError(f"{name} is an unbroken run of digits. Say how many make one symbol, as in --width 2.")
    words = sample.split()
    if _are_groups(words):
        return _sheet(f"groups of {len(words[0])}", r"(?!\s)\X", body)
    if len(words) > 1.5 * len([line for line in sample.split("\n") if line.strip()]):
        return _prose(body, sample)
    return _sheet("a grid of characters", r"(?!\s)\X", body)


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


def _prose(body: str, sample: str) -> Sheet:
    """Digits and punctuation are in clear, unless there are so many that they must be symbols."""
    letters, others = len(regex.findall(_LETTER, sample)), len(regex.findall(r"""[^\s.,'"’“”!?-]""", sample))
    if letters >= 0.7 * others:
        return _sheet("prose", _LETTER, body, prose=True)
    return _sheet("words made of any characters", r"(?!\s)\X", body, prose=True)


def _tokens(body: str, sample: str, kind: Kind) -> Sheet:
    words = sample.split()
    if len(regex.findall(r'"\S+?"(?![^\s,;])', sample)) >= 0.95 * len(regex.findall(r"[^\s,;]+", sample)):
        sheet = _sheet("quoted symbols", r'"\S+?"(?![^\s,;])', body, tokens=True)
        if not regex.search(r"[^\s,;]", "".join(sheet.gaps)):
            sheet.symbols = [regex.sub(r'\\(["\\])', r"\1", symbol[1:-1]) for symbol in sheet.symbols]
            sheet.gaps = [regex.sub(r"[,;]", " ", gap) for gap in sheet.gaps]
            return sheet
    if kind != "word" and len(regex.findall(_NUMBER_RUN, sample)) > 0.6 * len(words) and _short_numbers(sample):
        sheet = _sheet("numbers joined into words", r"\d+", body, prose=len(words) > 1.5 * (sample.count("\n") + 1))
        sheet.gaps = ["" if gap in ("-", ".") else gap for gap in sheet.gaps]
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


def _short_numbers(sample: str) -> bool:
    """Letters, that is, and not the page and line of a book code."""
    return len(set(regex.findall(r"\d+", sample))) <= 100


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
    even = len(words) > 2 and len(words[-1]) <= len(words[0]) and all(len(w) == len(words[0]) for w in words[:-1])
    return even and 3 <= len(words[0]) <= 10 and _repeats(words) < 0.25


def _repeats(words: list[str]) -> float:
    return 1 - len(set(words[:300])) / len(words[:300])


def _are_tokens(sample: str) -> bool:
    """Whether the blanks or commas part symbols, rather than words or rows that are made of symbols."""
    words = sample.split()
    if _delimiter(sample) or sum(len(word) == 1 or word[0] == word[-1] == '"' for word in words) > 0.8 * len(words):
        return True
    if (
        regex.fullmatch(r"[-\d\s,.!?/]+", sample)
        and regex.search(r"\d[-.\s]+\d", sample)
        and not regex.search(r"\d{4}", sample)
    ):
        return True
    if sum(map(len, words)) > 12 * len(words):
        return False
    if len(words) < 4:
        return len(words) > 1 and all(map(str.isdigit, words))
    lengths = Counter(map(len, words))
    if _are_numbers(words) and (sum(map(str.isdigit, words)) > 0.4 * len(words) or _repeats(words) > 0.25):
        return True
    if max(lengths.values()) > 0.8 * len(words) and len(words) > 8:
        return not _are_groups(words) and _repeats(words) > 0.1
    return _repeats(words) > 0.25 and not _is_spelled(words)


def _is_spelled(words: list[str]) -> bool:
    """Whether tokens look like words under a letter key: uneven letters, and the common words short."""
    counts = Counter(regex.sub(r"^\p{P}+|\p{P}+$", "", word.lower()) for word in words)
    characters = Counter("".join(counts))
    total = characters.total()
    unevenness = (
        sum(count * (count - 1) for count in characters.values()) * len(characters) / max(total * (total - 1), 1)
    )
    common = [word for word, _ in counts.most_common(max(len(counts) // 20, 3))]
    shortness = sum(map(len, common)) / len(common) / (total / len(counts))
    digits = sum(any(map(str.isdigit, word)) and any(map(str.isalpha, word)) for word in counts) / len(counts)
    has_rare_words = sum(count == 1 for count in counts.values()) > 0.25 * len(counts)
    return unevenness > 1.2 and shortness < (0.85 if len(words) > 150 else 1.2) and (has_rare_words or digits < 0.1)
