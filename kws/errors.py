"""The error that users are meant to see."""


class KwsError(ValueError):
    """A mistake that the user can mend. The message is one line: the cause, then the remedy."""
