"""Your own keywords: recording takes, and fine-tuning a shipped network on them."""
