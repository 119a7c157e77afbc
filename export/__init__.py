"""A calibrated model to each target."""
