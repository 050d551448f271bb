"""The largest inputs that are taken. Each is far above real use, and is checked before the work that it guards."""

from fstdecipher.errors import TooLargeError

TEXT_BYTES = 250_000_000
"""Of a cipher, a key, or text for translation, once unpacked. A corpus is read piece by piece, and has no limit."""
MODEL_BYTES = 2_000_000_000
"""Of an ARPA or OpenFst file."""
UNPACKING = 100
"""How many times its own size a packed file may give, once that is over 32 MB."""
LINE_SYMBOLS = 10_000_000
CORPUS_WORDS = 5_000_000
CODES = {"word": 1_000_000, "letter": 10_000}
GIVEN_ORDER = 20
"""Of a language model from another program."""
LABEL = 1 << 24


def check_limit(count: int, limit: int, owner: str, things: str, remedy: str) -> None:
    if count > limit:
        raise TooLargeError(f"{owner} has over {limit:,} {things}, which is the limit. {remedy}")
