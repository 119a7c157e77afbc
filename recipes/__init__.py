"""How the shipped weights are made. Not installed: run from the checkout."""
