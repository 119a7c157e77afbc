"""How well a model hears: clip accuracy, recall, extras, false accepts and delay."""
