"""Classical models and networks side by side, on the same folds of the same audio."""
