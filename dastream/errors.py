"""The one kind of error that users are meant to see."""


class DastreamError(Exception):
    """Bad input or a missing part. The message is one line that names the cause and the remedy."""
