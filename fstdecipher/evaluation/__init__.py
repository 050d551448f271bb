"""Making ciphers, and scoring their readings."""
