"""Compiled kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Not full fast-math: the kernels compare with infinity.
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def kernel(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and let other threads run meanwhile."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def bare_kernel(function: Function) -> Function:
    """A kernel that makes no arrays, and so needs no reference counts, which threads would fight over."""
    return cast(Function, numba.njit(_nrt=False, **_OPTIONS)(function))


def inline_kernel(function: Function) -> Function:
    """A bare kernel that is copied into its callers."""
    return cast(Function, numba.njit(_nrt=False, forceinline=True, **_OPTIONS)(function))
