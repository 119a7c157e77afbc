"""The phone network, and what keyword search needs beside it."""
