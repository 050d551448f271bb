"""Read ciphers with no key, by EM over weighted finite-state transducers."""
