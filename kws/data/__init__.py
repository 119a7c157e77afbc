"""Folders of audio to features: splits, the feature store, augmentation and synthesis."""
