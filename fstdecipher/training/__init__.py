"""The methods that find a channel."""
