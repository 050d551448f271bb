"""Looking inside models and machines: summaries, answers, drawings and the report."""
