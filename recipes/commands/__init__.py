"""The `default` and `tiny` models, and the backbone and feature generator of `kws learn`."""
