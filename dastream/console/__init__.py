"""The web pages and their server."""
