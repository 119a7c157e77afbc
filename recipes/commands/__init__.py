"""The `default` and `tiny` models."""
