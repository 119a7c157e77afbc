"""Recordings to a float network."""
