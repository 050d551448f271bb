"""The substitution channel: P(cipher symbol | plaintext symbol)."""
