"""`dastream reservation`: the example train-ticket dialog."""

import argparse
import asyncio
import shlex
import shutil

from dastream.cli.options import add_broker_arguments, config_from, start_logging
from dastream.errors import DastreamError
from dastream.reservation.program import Reservation
from dastream.topics import check_name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_broker_arguments(parser)
    parser.add_argument(
        "--speaker", default="visitor", metavar="NAME", help="whom to serve (default: visitor)"
    )
    parser.add_argument(
        "--voice",
        type=shlex.split,
        default=[],
        metavar="COMMAND",
        help="speak each prompt through this command's standard input, such as espeak-ng",
    )


def run(args: argparse.Namespace) -> None:
    config = config_from(args)
    speaker = check_name("speaker", args.speaker)
    if args.voice and not shutil.which(args.voice[0]):
        raise DastreamError(f"there is no program {args.voice[0]!r}: install it, or leave out --voice")
    start_logging()

    async def serve() -> None:
        async with Reservation(config.mqtt, config.site, speaker, args.voice) as reservation:
            await reservation.link.connected.wait()
            print(f"ready: selling tickets at {config.site}; see the console's Reservation page", flush=True)
            await asyncio.Event().wait()

    asyncio.run(serve())
