"""Networks, and the loop that fits them to a dataset."""
