"""A file's control characters must not steer a terminal, or break a picture."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_UNFIT_FOR_A_LABEL = re.compile(r"[\t\n\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def as_label(symbol: str) -> str:
    """Printable, and on one line that reads in its own order."""
    return _UNFIT_FOR_A_LABEL.sub(lambda match: ascii(match[0])[1:-1], printable(symbol))
