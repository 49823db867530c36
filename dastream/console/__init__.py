"""Web pages that show the public messages: the console, the talking head and the replay report."""

from pathlib import Path

PAGES = Path(__file__).with_name("pages")
