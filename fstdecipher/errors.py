"""The errors that fstdecipher raises on purpose."""


class DecipherError(Exception):
    """Bad input. The message names the cause and the remedy."""


class TooLargeError(DecipherError):
    """An input or a machine past its limit. Some callers try again with less."""


class OptionError(DecipherError, ValueError):
    """An option that no input could make right."""
