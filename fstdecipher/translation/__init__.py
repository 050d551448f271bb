"""Learning to translate: from two unrelated texts, from sentence pairs, or from both."""
