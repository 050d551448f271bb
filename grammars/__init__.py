"""Presets, alphabets and folding tables, installed as fstdecipher.grammars."""
