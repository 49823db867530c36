"""One reader for each recogniser's own messages."""
