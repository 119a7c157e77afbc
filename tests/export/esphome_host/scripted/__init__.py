"""A microphone for the `host` platform, which has none."""
