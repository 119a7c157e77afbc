"""A float network to an int8 model with thresholds."""
