"""The whole of `kws learn`: templates for the phone network, fitted to takes of new words."""
