"""Back-off n-gram models: P(plaintext)."""
