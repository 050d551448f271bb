"""From a model and more text to English."""
