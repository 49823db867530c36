"""`dastream run`: the live service."""

import argparse
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from dastream.cli.options import add_broker_arguments, add_part_arguments, service_config_from, start_logging
from dastream.errors import DastreamError

if TYPE_CHECKING:
    from dastream.config import Config
    from dastream.runtime.service import Service

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_broker_arguments(
        parser,
        site_help="the site of this machine's microphone (default: kiosk)",
        broker_help="mqtt://HOST:PORT, or mqtts:// for TLS (default: embed one on loopback)",
    )
    add = parser.add_argument
    add("--port", type=int, help="the embedded broker's port (default: 1883; 0 takes any free one)")
    add_part_arguments(parser)
    add("--console", metavar="HOST:PORT", help="serve the console, talking head and reservation pages")
    add("--record", type=Path, metavar="DIR", help="store audio and every input here, for `replay`")
    add(
        "--recognize",
        nargs="?",
        const="sphinx",
        choices=["sphinx", "whisper"],
        help="also run the bundled recogniser on the same microphone (default: sphinx)",
    )
    add("--recognizer-model", metavar="M", help="Whisper's size, hub name or folder")
    add("--language", help="Whisper's language code (default: en)")
    add("--print", action="store_true", help="show the acts here, as `watch` does")


def run(args: argparse.Namespace) -> None:
    import asyncio

    if args.port is not None and not 0 <= args.port <= 65535:
        raise DastreamError("--port must be from 0 to 65535")
    config = service_config_from(
        args, mqtt__embedded_port=args.port, console__listen=args.console, record__folder=args.record
    )
    if args.recognize and not config.microphones:
        raise DastreamError("--recognize needs a microphone")
    if (args.recognizer_model or args.language) and args.recognize != "whisper":
        raise DastreamError("--recognizer-model and --language go with --recognize whisper")
    start_logging()
    asyncio.run(_serve(config, args))


async def _serve(config: "Config", args: argparse.Namespace) -> None:
    from dastream.runtime.display import Display
    from dastream.runtime.service import Service

    service = Service(config)
    service.stop_on_signals()
    async with service:
        if args.print:
            display = Display()
            service.pipeline.listeners.append(lambda _, events: display.show(events))
        if args.recognize:
            _start_recognizers(service, args)
        if service.console_url:
            log.info("the console is at %s", service.console_url)
        if config.record.folder:
            log.info("recording speech and text in %s", config.record.folder)
        topics = ", ".join(name for name, _ in service.pipeline.router.filters[:4])
        log.info("ready: %s on %s, reading %s", service.model.name, service.mqtt.address, topics)
        await service.wait()


def _start_recognizers(service: "Service", args: argparse.Namespace) -> None:
    from dastream.runtime.recognizers import Recognizer

    options = {
        "engine": args.recognize,
        "model": args.recognizer_model,
        "language": args.language,
        "config": args.config,
        "prefix": args.prefix,
        # A broker that the config names may have a password in its URL, which must not show in `ps`.
        "broker": args.broker if service.config.mqtt.broker else service.mqtt.broker,
    }
    arguments = [f"--{name}={value}" for name, value in options.items() if value]
    for site, speaker in service.config.channels:
        recognizer = Recognizer(site, speaker, arguments)
        service.pipeline.listeners.append(recognizer.hear)
        service.supervise(recognizer.run())
