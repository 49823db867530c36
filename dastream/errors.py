"""The errors that users are meant to see."""


class DastreamError(Exception):
    """Bad input or a missing part. The message is one line that names the cause and the remedy."""


class BadMessage(DastreamError):
    """One message is refused, and the next is served. The text never quotes a transcript."""

    def __init__(self, message: str, site: str | None = None) -> None:
        super().__init__(message)
        self.site = site
        """The site that it was for, where that is known and a valid name."""


class Flooding(BadMessage):
    """A site has passed its rate. These come in numbers, so do not log each."""
