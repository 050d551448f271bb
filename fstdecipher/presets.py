"""The tables in grammars/."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def grammar(name: str) -> dict[str, Any]:
    return tomllib.loads((files("fstdecipher.grammars") / f"{name}.toml").read_text(encoding="utf-8"))
