"""What happens when a word is heard."""
