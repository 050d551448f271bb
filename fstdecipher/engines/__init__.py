"""Expected counts and best paths of the cascade, by pynini and by compiled kernels."""
