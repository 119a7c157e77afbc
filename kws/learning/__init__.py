"""The whole of `kws learn`: fine-tuning a shipped network on takes of new words."""
