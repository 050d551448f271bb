"""The ARPA text format of back-off models."""

import math
import re
from collections.abc import Iterator

import numpy as np

from fstdecipher.errors import DecipherError
from fstdecipher.limits import GIVEN_ORDER, check_limit
from fstdecipher.lm.backoff import NgramModel
from fstdecipher.lm.listing import Table, from_listing, unit_of
from fstdecipher.text.symbols import BOUNDARY

_LOG_10 = math.log(10)
_FIELD = re.compile(r"[^ \t]+")  # a no-break space may be part of a word


def format_arpa(lm: NgramModel) -> str:
    counts = [level.stop - level.start for level in lm.levels]
    counts[0] += 1  # <s>
    lines = ["\\data\\", *(f"ngram {order}={count}" for order, count in enumerate(counts, 1))]
    for order in range(1, lm.order + 1):
        lines += ["", f"\\{order}-grams:", *_entries(lm, order)]
    return "\n".join([*lines, "", "\\end\\", ""])


def _entries(lm: NgramModel, order: int) -> Iterator[str]:
    level = lm.levels[order - 1]
    weights = (lm.log_prob[level] / _LOG_10).tolist(), (lm.log_backoff[level] / _LOG_10).tolist()
    for row, log_prob, log_backoff in zip(lm.spelled(order).tolist(), *weights, strict=True):
        words = [lm.words[word] for word in row]
        backoff = f"\t{log_backoff:.7g}" if log_backoff else ""
        if row == [BOUNDARY]:
            yield f"-99\t<s>{backoff}"
            backoff = ""
        elif row[0] == BOUNDARY:
            words[0] = "<s>"
        yield f"{log_prob:.7g}\t{' '.join(words)}{backoff}"


def parse_arpa(text: str, name: str) -> NgramModel:
    if "\\data\\" not in text:
        raise DecipherError(
            f"{name} is not a language model. Make one with `fstdecipher lm`, or give plain text as --corpus."
        )
    head, *sections = re.split(r"(?m)^\\\d+-grams:[ \t]*$", text.split("\\data\\", 1)[1].rsplit("\\end\\", 1)[0])
    promised = [int(count) for count in re.findall(r"ngram\s+\d+\s*=\s*(\d+)", head)]
    check_limit(len(sections), GIVEN_ORDER, name, "orders of n-grams", "Count it with a lower order.")
    numbers: dict[str, int] = {}
    try:
        tables = [_table(section, order, numbers) for order, section in enumerate(sections, 1)]
        if (found := [len(table.rows) for table in tables]) != promised:
            raise ValueError(f"it promises {promised} n-grams and has {found}")
        if all(re.fullmatch("<.+>", word) for word in numbers):
            raise ValueError("it has no words")
    except ValueError as error:
        raise DecipherError(f"{name} is a damaged ARPA file: {error}. Export it again.") from error
    return from_listing(unit_of(list(numbers)), list(numbers), tables)


def _table(section: str, order: int, numbers: dict[str, int]) -> Table:
    rows, weights = [], []
    for line in section.split("\n"):
        if not (fields := _FIELD.findall(line)):
            continue
        if order == 1 and len(fields) > 1:
            numbers.setdefault(fields[1], len(numbers))
        try:
            (log_backoff,) = map(float, fields[order + 1 :] or [0])
            rows.append([numbers[fields[column]] for column in range(1, order + 1)])
            weights.append((float(fields[0]), log_backoff))
            if not (float(fields[0]) <= 1e-3 and log_backoff < 100):
                raise ValueError
        except (ValueError, KeyError, IndexError):
            raise ValueError(f"{line[:60]!r} is no {order}-gram of its words") from None
    log_prob, log_backoffs = np.array(weights).reshape(-1, 2).T * _LOG_10
    return Table(np.array(rows, np.int32).reshape(-1, order), log_prob, log_backoffs)
