"""Sparse matrices as the kernels take them. Unsigned indices spare numba its test for negative ones."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from fstdecipher.arrays import Floats, Ints
from fstdecipher.compiled import inline_kernel


class Rows(NamedTuple):
    starts: Ints
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, matrix: sparse.sparray) -> "Rows":
        rows = matrix.tocsr()
        return cls(rows.indptr.astype(np.int64), rows.indices.astype(np.uint32), rows.data.astype(np.float64))


@inline_kernel
def row_dot(matrix: Rows, row: int, vector: Floats) -> float:
    total = 0.0
    for entry in range(np.uint64(matrix.starts[row]), np.uint64(matrix.starts[row + 1])):
        total += matrix.values[entry] * vector[matrix.columns[entry]]
    return total


@inline_kernel
def add_row(matrix: Rows, row: int, factor: float, vector: Floats) -> None:
    for entry in range(np.uint64(matrix.starts[row]), np.uint64(matrix.starts[row + 1])):
        vector[matrix.columns[entry]] += factor * matrix.values[entry]
