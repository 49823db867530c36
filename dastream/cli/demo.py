"""`dastream demo`: the bundled session through the live pipeline."""

import argparse

from dastream.cli.options import start_logging
from dastream.errors import DastreamError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--headless", action="store_true", help="serve no pages: print the acts and exit")
    add("--no-browser", action="store_true", help="serve the pages, but open no browser")
    add("--port", type=int, default=0, help="the console's port on loopback (default: any free one)")
    add(
        "--model",
        default="kiosk-en",
        metavar="M",
        help="a shipped model's name, or a path (default: kiosk-en)",
    )


def run(args: argparse.Namespace) -> None:
    import asyncio

    from dastream.demo.show import show

    if not 0 <= args.port <= 65535:
        raise DastreamError("--port must be from 0 to 65535")
    start_logging()
    asyncio.run(show(args.model, headless=args.headless, browser=not args.no_browser, port=args.port))
